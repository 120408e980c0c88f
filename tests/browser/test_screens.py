"""Every view on phones, projectors and large screens, and with a finger."""

import pytest
from playwright.sync_api import expect

from eigenscope_app.labs import LABS

PHONE = {"width": 390, "height": 844}
PROJECTOR = {"width": 1280, "height": 720}
SCREENS = [PHONE, {"width": 844, "height": 390}, {"width": 1920, "height": 1080}, PROJECTOR]
LEAST = 100
MEASURE = """async frame => {
    for (let frames = 0; frames < 4; frames++) await new Promise(requestAnimationFrame)
    const plots = [...frame.querySelectorAll(".plots > .plot:not([hidden]) .surface")]
    const scrollers = [document.documentElement, frame, ...frame.querySelectorAll(".show, .side, .groups, .plots")]
    return {
        smallest: Math.min(...plots.flatMap(plot => [plot.offsetWidth, plot.offsetHeight])),
        sideways: Math.max(...scrollers.map(each => each.scrollWidth - each.clientWidth)),
        beyond: document.documentElement.scrollHeight - innerHeight,
        overlap: Math.max(...plots.map(plot => plot.getBoundingClientRect().bottom))
            - frame.querySelector(".plots").getBoundingClientRect().bottom,
    }
}"""

IS_ON_TOP = """each => {
    const { x, y, width, height } = each.getBoundingClientRect()
    return each.contains(each.getRootNode().elementFromPoint(x + width / 2, y + height / 2))
}"""


def assert_fits(page, *what):
    found = page.page.locator(".frame").evaluate(MEASURE)
    assert found["smallest"] >= LEAST, (what, found)
    assert max(found["sideways"], found["beyond"], found["overlap"]) <= 0, (what, found)


@pytest.mark.parametrize("lab", LABS)
def test_every_view_paints_and_fits_every_screen(visit, lab):
    page = visit(f"/{lab}")
    for view in LABS[lab].views:
        page.press(view.title)
        if not view.is_endless:
            assert all(painted > 50 for painted, _ in page.seek(0.9).paintings()), view.title
        for screen in SCREENS:
            page.page.set_viewport_size(screen)
            if screen is PROJECTOR:
                page.page.keyboard.press("p")
                expect(page.page.locator(".frame.presenting")).to_be_attached()
            assert_fits(page, view.title, screen)
        page.page.keyboard.press("Escape")


def test_on_a_projector_nothing_covers_or_flattens_the_plots(visit):
    page = visit("/ecg", viewport=PROJECTOR).seek(0.5).press("Present").press("Slow motion")
    expect(page.page.locator(".matrix").first).to_be_in_viewport()
    page.page.locator(".surface:visible").first.focus()
    page.page.keyboard.press("Tab")
    for plot in page.page.locator(".surface:visible").all():
        plot.focus()
        assert plot.evaluate(IS_ON_TOP)
    assert_fits(page, "slow motion")
    page.press("Controls")
    side, plots = (page.page.locator(part).bounding_box() for part in (".side", ".plots"))
    assert 250 < side["width"] <= plots["x"]
    page.page.mouse.move(*page.point(0, 0.5, 0.5))
    page.page.mouse.wheel(0, 5000)
    assert_fits(page, "the wheel")
    expect(page.page.locator(".plot:visible").last).to_be_in_viewport()


def test_a_finger_scrolls_the_plots_and_moves_a_slider_under_them(visit):
    page = visit("/extraction", viewport=PHONE, has_touch=True, is_mobile=True).seek(1)
    device = page.context.new_cdp_session(page.page)

    def swipe(x, y, across, down):
        for step in range(6):
            points = [{"x": x + across * step / 5, "y": y + down * step / 5}]
            device.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if step else "touchStart", "touchPoints": points},
            )
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    track = page.control("snr").locator("[type=range]")
    track.scroll_into_view_if_needed()
    box, share, before = track.bounding_box(), float(track.input_value()) / 1000, page.paintings()
    swipe(box["x"] + 11 + share * (box["width"] - 22), box["y"] + box["height"] / 2, -80, 0)
    assert page.settle().value("snr") < 20 and page.paintings() != before
    expect(page.page.locator(".plot").first).to_be_in_viewport(ratio=1)
    page.page.touchscreen.tap(*page.point(0, 0.5, 0.4))
    expect(page.page.locator(".values:visible")).to_have_count(1)
    swipe(*page.point(0, 0.5, 0.7), 0, -100)
    assert page.page.locator(".show").evaluate("show => show.scrollTop") > 50
    expect(page.page.get_by_role("button", name="Reset zoom")).to_be_hidden()
    expect(page.page.locator(".values:visible")).to_have_count(0)
    for button, opened in (("Slow motion", ".terms"), ("Edit", ".editor textarea")):
        page.press(button).page.locator(".show").evaluate("show => show.scrollTop = 0")
        expect(page.page.locator(opened)).to_be_in_viewport(ratio=0.99)
        assert page.page.locator(opened).evaluate(IS_ON_TOP), button
    assert_fits(page.press("Tune"), "Tune")
    assert page.page.locator(".tuning .fields").evaluate("card => card.scrollHeight <= card.offsetHeight")
    page.page.set_viewport_size(SCREENS[1])
    assert page.page.get_by_label("Playhead", exact=True).bounding_box()["width"] >= 60
    assert_fits(page.press("Mathematics"), "Mathematics")
    expect(page.page.locator(".tuning")).to_be_hidden()
