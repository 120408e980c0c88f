import pytest
from playwright.sync_api import expect


def test_a_race_counts_its_failures_and_can_be_plotted_against_time(visit):
    page = visit("/extraction").press("Race").press("Barros").type("trials", 20).seek(1)
    rows = page.page.locator(".table tr")
    expect(rows).to_have_count(7)
    expect(rows.filter(has_text="Cichocki")).to_contain_text("of 20")
    expect(page.page.locator(".notices")).to_contain_text("Reconstructed")
    before = page.paintings()
    assert page.choose("across", "Elapsed time").paintings() != before


def test_clicks_set_the_start_and_the_lag(visit):
    page = visit("/extraction").preset("Figure 1: the two landscapes").click_plot(1, 0.3, 0.7)
    assert page.value("start_x") < 0
    assert page.value("start_y") < 0
    page.press("Reset").press("Lags").click_plot(0, 0.53, 0.4)
    assert page.value("tau") == pytest.approx(10, abs=1)
    assert "s₄, s₂, s₃ and s₁" in page.preset("Figure 6: extracted in turn").sentence
