"""Lessons on the live page."""

import csv

from playwright.sync_api import expect

OWN_LESSON = r"""title = "=<i>Mine</i>"
lab = "extraction"
[[steps]]
text = 'Look at $\tau^2$ and <img src="x">.'
question = "And with more noise?"
options = ["Worse", "Better"]
answer = 1
change = { snr = 0 }
explanation = "So it is."
[[steps]]
text = "Look again."
question = "How low?"
answer = -30
tolerance = 2
unit = "dB"
change = { snr = 10 }
explanation = "It is not."
after = { isr = [50, 60] }
"""


def explanation(page):
    return expect(page.page.locator(".explanation"))


def test_a_lesson_keeps_its_place_and_gives_back_the_earlier_settings(visit):
    page = visit("/minor").type("ar", 0.6)
    page.page.get_by_text("Lessons").click()
    page.page.get_by_role("button", name="How long a step can be").click()
    expect(page.page.locator(".control:visible")).to_have_count(1)
    expect(page.page.get_by_role("button", name="Try it")).to_be_disabled()
    assert page.press("It ends on other vectors").press("Try it").value("eta") == 0.1
    explanation(page).to_contain_text("Not quite.")
    assert page.press("Next").press("Nothing: the limit is cautious").press("Try it").value("eta") == 0.204

    page.page.get_by_text("Share").click()
    friend = visit(page.press("Copy the link").page.url)
    expect(friend.page.get_by_text("Step 2 of")).to_be_visible()
    assert friend.value("eta") == 0.19, "they have yet to predict"

    page.page.reload()
    assert page.settle().value("eta") == 0.204
    explanation(page).to_contain_text("Not quite. The first error")
    page.press("Leave the lesson")
    assert [page.value(name) for name in ("ar", "eta")] == [0.6, 0.02]
    page.page.wait_for_url(lambda url: "lesson" not in url)


def test_the_answer_shows_only_while_the_run_bears_it_out(visit):
    page = visit("/extraction?lesson=lag")
    assert "comes out" not in page.sentence + page.press("Source 2").sentence
    explanation(page.type("ar1", 0.72)).to_contain_text("does not settle")
    assert "source 1 comes out" in page.sentence
    explanation(page.type("ar1", 0.2)).to_contain_text("Right.")
    assert "source 2 comes out" in page.sentence
    explanation(page.type("ar1", 0.8)).to_contain_text("does not settle")
    expect(page.page.locator("[data-right]")).to_have_count(0)


def test_a_link_solves_no_ones_task_and_two_tabs_share_their_answers(visit):
    page = visit("/minor?lesson=step-limit&step=4")
    start = page.value("eta")
    other = page.context.new_page()
    other.goto(page.page.url.split("&")[0])
    expect(other.get_by_text("Step 1 of")).to_be_visible(timeout=60_000)
    explanation(page.type("eta", 0.5)).to_have_text("Not there yet.")
    page.page.wait_for_url("**eta=0.5&**")
    page.page.reload()
    explanation(page.settle()).to_have_text("Not there yet.")
    explanation(page.type("eta", 0.1)).to_contain_text("Done.")
    page.page.wait_for_url("**&eta=0.1&**")
    assert visit(page.page.url).value("eta") == start != 0.1

    other.get_by_role("button", name="It ends on other vectors").click()
    with page.page.expect_download() as started:
        page.press("Download my answers")
    rows = list(csv.reader(started.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert (rows[1][3], rows[4][4]) == ("It ends on other vectors", "done")
    assert started.value.suggested_filename == "eigenscope-answers-how-long-a-step-can-be.csv"


def test_an_unknown_lesson_says_so(visit):
    expect(visit("/minor?lesson=nope").page.get_by_role("alert")).to_contain_text("There is no lesson 'nope'")


def test_a_dropped_lesson_opens_in_its_lab_is_checked_and_gives_a_sheet(visit, tmp_path):
    (tmp_path / "mine.toml").write_text(OWN_LESSON)
    page = visit("/minor").type("ar", 0.6)
    page.page.locator("input[type=file]").set_input_files(tmp_path / "mine.toml")
    expect(page.page.locator(".lesson h2")).to_have_text("=<i>Mine</i>", timeout=60_000)
    expect(page.page.locator(".lesson .typeset")).to_be_visible()
    expect(page.page.locator(".lesson :is(img, svg, i)")).to_have_count(0)
    expect(page.page.locator(".faults")).to_contain_text("Step 2, after the change: isr is -")
    explanation(page.settle().press("Worse").press("Try it")).to_have_text("Right. So it is.")
    page.press("Next").page.reload()
    page.settle().page.get_by_label("Your answer").fill("-29")
    explanation(page.press("Try it")).to_contain_text("does not show what the lesson expects")

    with page.page.expect_download() as started:
        page.press("Download my answers")
    rows = list(csv.reader(started.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert rows[1:] == [
        ["'=<i>Mine</i>", "1", "And with more noise?", "Worse", "right"],
        ["'=<i>Mine</i>", "2", "How low?", "−29 dB", "open"],
    ]
    page.page.get_by_role("button", name="Finish").click()
    page.page.wait_for_url("**/minor?*")
    assert page.settle().value("ar") == 0.6
