"""The menus, slow motion, pinning, the map and presenting."""

from playwright.sync_api import expect


def test_the_keyboard_passes_through_the_menus(visit):
    page = visit("/minor").page
    for menu, first in (("Lessons", "1. What is a minor component?"), ("Share", "Copy the link")):
        summary = page.get_by_text(menu, exact=True)
        summary.press("Tab")
        expect(page.locator(".tools > button:focus")).to_have_count(1)
        summary.press("Enter")
        expect(page.get_by_role("button", name=first)).to_be_visible()
        page.keyboard.press("Tab")
        expect(page.get_by_role("button", name=first)).to_be_focused()
        page.keyboard.press("Escape")
        expect(summary).to_be_focused()


def test_slow_motion_follows_the_playhead(visit):
    page = visit("/minor").seek(0.01).press("Slow motion")
    matrices = page.page.locator(".matrix")
    expect(matrices).to_have_count(6)
    following = matrices.last.text_content()
    page.press("Step")
    expect(matrices.first).to_have_text(following)


def test_a_pinned_run_stays_under_the_live_one(visit):
    page = visit("/minor").seek(1).press("Pin").type("eta", 0.005)
    expect(page.page.locator(".pinned tr").last).to_have_text("Step η0.020.005")
    with_ghost = page.paintings()[0][0]
    assert page.press("Pin").paintings()[0][0] < 0.8 * with_ghost
    expect(page.page.locator(".pinned")).to_be_hidden()


def test_a_map_can_be_cancelled_and_a_click_adopts_a_cell(visit):
    page = visit("/minor").press("Tune")
    panel = page.page.locator(".tuning")
    panel.get_by_label("Trials a cell").select_option("30")
    panel.get_by_role("button", name="Cancel").click()
    expect(panel).to_contain_text("Stopped.")
    assert float(panel.get_attribute("data-progress")) < 1
    panel.get_by_label("Trials a cell").select_option("1")
    panel.get_by_label("Vertical to").fill("-0.5")
    panel.get_by_label("Vertical to").press("Enter")
    expect(panel).to_have_attribute("data-progress", "1", timeout=90_000)
    page.click_plot(-1, 0.6, 0.2)
    assert -0.7 < page.value("ar") <= -0.5
    assert page.value("eta") != 0.02


def test_presenting_folds_the_controls_and_enlarges_the_type(visit):
    page = visit("/extraction").seek(0.5)
    width = page.page.locator(".plots").bounding_box()["width"]
    page.page.locator(".sentence").click()
    page.page.keyboard.press("p")
    assert page.page.locator(".plots").bounding_box()["width"] > width + 250
    expect(page.page.locator(".sentence")).to_have_css("font-size", "17.5px")
    page.page.keyboard.press("ArrowRight")
    assert page.clock.startswith("sample 2,501")
    page.page.keyboard.press("Escape")
    assert page.page.locator(".plots").bounding_box()["width"] == width
