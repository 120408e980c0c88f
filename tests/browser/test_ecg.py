from playwright.sync_api import expect


def test_the_automatic_view_follows_the_simulation(visit):
    page = visit("/ecg").press("Automatic").type("fetal_rate", 180)
    assert "about 18" in page.sentence or "about 179" in page.sentence
    assert page.choose("scenario", "Mother alone").sentence.startswith("No fetal rhythm found")
    expect(page.page.locator('.control[data-name="fetal_strength"]')).to_have_count(0)
    expect(page.page.locator(".notices")).to_contain_text("not for diagnosis")


def test_switching_a_stage_back_on_finds_the_fetus_again(visit):
    page = visit("/ecg").preset("Without cancelling")
    assert page.sentence.startswith("No fetal rhythm found")
    assert "fetal beats, about" in page.tick("cancel").sentence
    expect(page.page.locator(".card.table")).to_contain_text("All (shown)")
