"""What every lab shares."""

import numpy as np
import pytest
from playwright.sync_api import expect

from driving import running_server

SLIDERS = {
    "minor": {
        "eta": -0.1,
        "d1": -0.05,
        "d2": -0.05,
        "d3": -0.1,
        "ar": -0.1,
        "n": 0.15,
        "r": -0.2,
        "beta": -0.4,
    },
    "extraction": {"tau": 0.1, "beta": -0.4, "snr": -0.2, "ar1": -0.03, "ar2": -0.1, "ar3": -0.1},
    "ecg": {"lag": 0.2, "beta": -0.5},
}


@pytest.mark.parametrize("lab", SLIDERS)
def test_a_lab_opens_playing_fits_the_screen_and_every_slider_changes_the_plots(visit, lab):
    page = visit(f"/{lab}", plays=True)
    expect(page.page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.page.locator(".equation svg").first).to_be_visible()
    bar = page.page.locator(".bar").bounding_box()
    assert bar["y"] + bar["height"] <= 768
    clock = page.seek(0.6).clock
    for name, pull in SLIDERS[lab].items():
        before, value = page.paintings(), page.value(name)
        after = page.drag(name, pull).paintings()
        assert page.value(name) != value, name
        assert after != before, name
        assert all(painted > 50 for painted, _ in after), name
        assert page.clock == clock


def test_the_home_page_shows_each_lab_in_a_line_and_a_picture(visit, server):
    page = visit("/", settle=False).page
    assert page.locator("main li").count() >= 3
    assert page.locator("main img").evaluate_all("images => images.every(image => image.naturalWidth > 0)")
    page.get_by_role("heading", name="Fetal ECG").click()
    expect(page.locator(".plot h2").first).to_contain_text("Simulated", timeout=60_000)


def test_just_past_the_limit_the_page_says_that_it_did_not_converge_and_why(visit):
    page = visit("/minor").choose("scene", "Example 2: fixed matrix").choose("covariance", "Exact")
    assert page.sentence.startswith("Converged by step")
    expect(page.page.locator('.control[data-name="ar"]')).to_have_count(0)
    page.type("eta", 1.02 * 0.19992)
    assert page.sentence.startswith("Not converged")
    assert "η is above the limit 0.1999" in page.sentence


def test_the_transport_bar_and_its_keys(visit):
    page = visit("/extraction", reduced_motion="reduce")
    assert page.clock == "sample 5,000 of 5,000"
    half = page.seek(0.5).paintings()
    assert page.clock == "sample 2,500 of 5,000"
    assert page.press("Step").clock == "sample 2,501 of 5,000"
    page.page.keyboard.press("ArrowLeft")
    assert page.paintings() == half
    page.press("Play")
    expect(page.page.locator(".transport output")).not_to_have_text("sample 2,500 of 5,000")
    page.press("Restart").press("Pause")
    assert float(page.page.get_by_label("Playhead", exact=True).input_value()) < 500


def test_a_live_change_is_marked_and_leaves_the_past_alone(visit):
    page = visit("/extraction").seek(0.25)
    early = page.page.locator(".key b").first.inner_text()
    page.seek(0.5).press("Live").type("ar1", 0.1)
    expect(page.page.locator(".transport .ticks i")).to_have_count(1)
    assert page.value("ar1") == 0.1
    assert page.seek(0.25).page.locator(".key b").first.inner_text() == early
    assert page.value("ar1") == 0.9
    page.page.reload()
    expect(page.settle().page.get_by_role("button", name="Live", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    page.press("Reset")
    expect(page.page.locator(".transport .ticks i")).to_have_count(0)


def test_zoom_survives_sliders_and_playing(visit):
    page = visit("/extraction")
    mouse, unzoom = page.page.mouse, page.page.get_by_role("button", name="Reset zoom")
    mouse.move(*page.point(0, 0.3, 0.3))
    mouse.down()
    mouse.move(*page.point(0, 0.7, 0.7), steps=5)
    mouse.up()
    expect(unzoom).to_be_visible()
    page.drag("snr", 0.1).press("Restart")
    expect(unzoom).to_be_visible()
    unzoom.click()
    expect(unzoom).to_be_hidden()


def test_typed_values_and_arrow_keys_show_what_was_used(visit):
    page = visit("/minor")
    assert page.type("n", 2).value("r") == 2
    assert page.type("n", 900).value("n") == 16
    assert page.type("steps", "2,000").value("steps") == 2000
    assert page.type("eta", "0,005").value("eta") == 0.005
    assert page.type("ar", "nonsense").value("ar") == 0.88
    page.control("n").locator("[type=range]").press("ArrowLeft")
    assert page.settle().value("n") == 15


def test_the_theme_follows_the_system_and_the_switch(visit, server):
    page = visit(server.address.replace("localhost", "127.0.0.1") + "/ecg", color_scheme="dark").seek(1)
    dark = page.paintings()
    expect(page.page.locator(".frame")).to_have_attribute("data-theme", "dark")
    assert page.press("Switch between light and dark").paintings() != dark


def test_daisy_opens_on_the_fetal_period(visit, recordings):
    with running_server(recordings / "daisy/foetal_ecg.dat") as server:
        assert server.opening.endswith("/ecg")
        page = visit(server.opening)
        expect(page.control("lag")).to_contain_text("τ = 112 samples")
        assert "134 a minute" in page.sentence
        assert page.click_plot(2, 0.615, 0.4).value("lag") == pytest.approx(896, abs=4)
        page.context.close()


def test_pointing_at_a_plot_reads_the_recordings_own_values(visit, recordings):
    file = recordings / "daisy/foetal_ecg.dat"
    table = np.loadtxt(file)
    with running_server(file) as server:
        page = visit(server.opening).tick("high_pass", False).seek(1)
        page.page.mouse.move(*page.point(0, 0.5, 0.5))
        at, *leads = (
            float(cell.replace("−", "-")) for cell in page.page.locator(".values:visible b").all_inner_texts()
        )
        assert leads == pytest.approx(table[round(at * 250), 1:], rel=1e-3)
        page.context.close()
