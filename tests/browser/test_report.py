"""The report on the papers, as the real command writes it, in a browser with no network."""

from playwright.sync_api import expect

from driving import PATIENCE_MS, LabPage
from eigenscope_app.cli import main
from eigenscope_app.papers import SOURCES

EXHIBITS = [exhibit for source in SOURCES for exhibit in source.exhibits]


def test_a_section_of_each_lab_paints_offline(browser, tmp_path):
    assert main(["reproduce", "--out", str(tmp_path), "--trials", "2"]) == 0
    tab = LabPage(browser, (tmp_path / "index.html").as_uri(), offline=True)
    page = tab.page
    expect(page.locator(".summary a")).to_have_count(sum(len(exhibit.claims) for exhibit in EXHIBITS))
    page.get_by_role("link", name="Theorem 2").click()
    expect(page.get_by_role("heading", name="Theorem 2")).to_be_in_viewport()

    expect(page.locator(".frame")).to_have_count(len(EXHIBITS))
    for index in {exhibit.lab: index for index, exhibit in enumerate(EXHIBITS)}.values():
        frame = page.locator(".frame").nth(index)
        frame.evaluate("frame => frame.scrollIntoView()")
        expect(frame).to_have_attribute("data-settled", "true", timeout=PATIENCE_MS)
    # The neighbours of a section are drawn with it.
    expect(page.locator(".frame:not(:empty):not([data-settled])")).to_have_count(0, timeout=PATIENCE_MS)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    painted = [count for count, _ in tab.paintings()]
    assert len(painted) >= 12 and min(painted) > 50
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.locator(".summary > :nth-child(3)").first.bounding_box()["width"] > 300
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    tab.context.close()
    assert tab.complaints == []
