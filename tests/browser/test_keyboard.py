"""The page without a mouse, and for a screen reader."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

STOPS = "a, button, input, select, summary, textarea, [tabindex='0']"


def serious(page):
    found = Axe().run(page.page, options={"resultTypes": ["violations"]}).response["violations"]
    return [
        (each["id"], node["target"], node["failureSummary"])
        for each in found
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]


def assert_accessible(page):
    for _ in ("one theme", "the other"):
        assert serious(page) == []
        page.page.evaluate("switchTheme()")


def test_axe_finds_nothing_serious_in_either_theme(visit):
    assert_accessible(visit("/", settle=False))
    page = visit("/minor?view=race").seek(1)
    for panel in ("Slow motion", "Pin", "Edit", "Mathematics"):
        page.press(panel)
    page.page.get_by_text("Share", exact=True).click()
    assert_accessible(page)
    assert_accessible(visit("/extraction?lesson=lag").seek(1))


def test_tab_reaches_every_control_and_comes_round(visit):
    page = visit("/extraction").seek(1).page
    stops = page.locator(f":is({STOPS}):visible")
    stops.evaluate_all(
        "all => all.forEach(each => each.addEventListener('focus', () => (each.isReached = true)))"
    )
    page.locator(".brand").focus()
    for _ in range(stops.count()):
        page.keyboard.press("Tab")
    assert stops.evaluate_all("all => all.filter(each => !each.isReached).map(each => each.outerHTML)") == []


def test_a_focused_slider_leaves_the_presenter_the_other_keys(visit):
    page = visit("/extraction").seek(0.5)
    keys, presenting = page.page.keyboard, page.page.locator(".frame.presenting")
    page.control("snr").locator("[type=range]").press("p")
    expect(presenting).to_be_attached()
    keys.press("ArrowRight")
    assert page.settle().value("snr") > 20 and page.clock == "sample 2,500 of 5,000"
    keys.press(" ")
    expect(page.page.get_by_role("button", name="Pause")).to_be_visible()
    keys.press("Escape")
    expect(presenting).not_to_be_attached()
    page.control("snr").locator("[type=text]").press("p")
    expect(presenting).not_to_be_attached()


def test_the_keys_click_and_zoom_a_plot(visit):
    page = visit("/extraction?view=lags").seek(1)
    keys, unzoom = page.page.keyboard, page.page.get_by_role("button", name="Reset zoom")
    page.page.locator(".surface").nth(1).focus()
    keys.press("Shift+Tab")
    keys.press("ArrowRight")
    keys.press("Enter")
    assert page.settle().value("tau") > 5
    keys.press("+")
    expect(unzoom).to_be_visible()
    keys.press("0")
    expect(unzoom).to_be_hidden()
