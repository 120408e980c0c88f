"""Handouts, opened from disk with no network."""

import numpy as np
import pytest
from playwright.sync_api import expect

from eigenscope_app.cli import main
from eigenscope_data.scenes.abdominal import simulate


def offline(visit, path, **options):
    page = visit(path.as_uri(), offline=True, **options)
    assert page.page.evaluate("performance.getEntriesByType('resource').map(each => each.name)") == []
    return page


def asked_for(page, first, second="None", values=3):
    page.page.get_by_text("Share").click()
    page.page.get_by_role("button", name="Handout").click()
    for label, choice in (("Slider", first), ("Second slider", second), ("Values of each", str(values))):
        page.page.get_by_label(label, exact=True).select_option(label=choice)
    expect(page.page.locator(".size")).to_contain_text("About", timeout=60_000)
    return page.page.get_by_role("dialog")


def saved(page, folder):
    with page.page.expect_download() as started:
        page.page.get_by_role("button", name="Save the handout").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def held_values(page, name):
    """Found as a reader would, with the arrow keys."""
    track, values = page.control(name).locator("[type=range]"), []
    track.press("Home")
    while (value := page.settle().value(name)) not in values:
        values.append(value)
        track.press("ArrowRight")
    return values


def alike(*pages):
    """What stands around the plots differs, and paintings compare only at one size."""
    for page in pages:
        page.page.locator(".plots").evaluate(
            "plots => Object.assign(plots.style, {flex: 'none', height: '440px'})"
        )


def shown(page, share):
    page.seek(share).settle()
    return page.sentence, page.clock, page.paintings(), axes(page)


def axes(page):
    """Bokeh's own canvases, which a handout paints with less work than the live page does."""
    canvases = page.page.locator(".plot:visible .bk-Canvas canvas")
    images = canvases.evaluate_all("canvases => canvases.map(canvas => canvas.toDataURL())")
    assert images
    return [hash(image) for image in images]


def test_two_sliders_show_what_the_live_page_does_at_each_value_held(visit, tmp_path):
    live = visit("/minor", color_scheme="dark")
    label = live.control("ar").locator("label").inner_text()
    words = asked_for(live, "Step η", label).inner_text()
    path = saved(live, tmp_path)
    assert "own recording" not in words
    assert f"About {path.stat().st_size / 1e6:.1f} MB"[:8] in words
    page = offline(visit, path, color_scheme="dark")
    alike(page, live)
    etas, ars, seen = held_values(page, "eta"), held_values(page, "ar"), set()
    assert 0.02 in etas and len(etas) >= 3 and len(ars) >= 3
    for ar in ars:
        page.type("ar", ar), live.type("ar", ar)
        for eta in etas:
            seen.add(str(picture := shown(page.type("eta", eta), 0.7)))
            assert picture == shown(live.type("eta", eta), 0.7)
    assert len(seen) > len(etas) + len(ars)
    assert page.type("eta", 0.021).value("eta") == 0.02
    assert page.drag("eta", -0.45).value("eta") in set(etas) - {0.02}


def test_a_handout_of_ones_own_recording_says_so_and_scrolls_as_the_live_page(visit, tmp_path):
    np.savez(tmp_path / "mine.npz", fs=250, data=simulate(seconds=10, seed=3).recording.samples)
    live = visit("/recording").give(tmp_path / "mine.npz", saying="The labs get")
    live.page.get_by_role("button", name="Open in Fetal ECG").click()
    live.page.wait_for_url("**/ecg*")
    label = live.settle().press("By hand").control("lag").locator("label").inner_text()
    expect(asked_for(live, label)).to_contain_text("someone's own recording, mine.npz")
    page = offline(visit, saved(live, tmp_path))
    expect(page.page.get_by_role("note")).to_contain_text("someone's own recording, mine.npz")
    alike(page, live)
    lag = held_values(page, "lag")[1]
    page.type("lag", lag), live.type("lag", lag)
    assert [shown(page, share) for share in (0.2, 0.95)] == [shown(live, share) for share in (0.2, 0.95)]


@pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
def test_a_lesson_is_finished_in_its_handout(visit, tmp_path):
    path = tmp_path / "lesson.html"
    assert main(["handout", "--lesson", "step-limit", "--out", str(path)]) == 0
    page = offline(visit, path)
    explanation = expect(page.page.locator(".explanation"))
    assert "Converged" not in page.sentence
    page.press("It converges several times sooner").type("eta", 0.001)
    explanation.to_contain_text("does not settle")
    assert page.press("Try it").value("eta") == 0.1
    explanation.to_contain_text("Right.")
    for option, verdict in (("Everything blows up at once", "Not quite."), ("No, it blows up", "Right.")):
        page.press("Next").press(option).press("Try it")
        explanation.to_contain_text(verdict)
    page.press("Next").page.reload()
    page.settle().type("eta", 0.5)
    explanation.to_have_text("Not there yet.")
    page.type("eta", 0.1)
    explanation.to_contain_text("Done.")
    with page.page.expect_download() as started:
        page.press("Download my answers")
    rows = started.value.path().read_text(encoding="utf-8-sig").splitlines()
    assert [row.rsplit(",", 1)[1] for row in rows[1:]] == ['"right"', '"wrong"', '"right"', '"done"']
