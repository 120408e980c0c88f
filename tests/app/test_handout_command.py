"""The command that writes handouts, and the site."""

import json
import re
from urllib.parse import unquote

import numpy as np
import pytest

from eigenscope_app import lessons
from eigenscope_app.cli import main
from eigenscope_app.commands import reproduce
from eigenscope_app.core.job import finish
from eigenscope_app.core.stored import Experiment, restored
from eigenscope_app.handouts import handout, site
from eigenscope_app.labs import LABS
from eigenscope_app.papers import SOURCES
from eigenscope_app.papers.running import run_exhibit
from eigenscope_app.web.archive import Archive

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

WRONG = (
    'title = "</script>"\nlab = "minor"\n[[steps]]\ntext = "a"\nquestion = "b"\nanswer = 2\ntolerance = 0\n'
)
WRONG += 'explanation = "c"\nchange = { covariance = "exact" }\nafter = { cosine = [2, 3] }\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lessons, "_ADDED", {})
    for name in ("minor", "extraction"):
        document = Experiment.of(name, LABS[name].settings()).document()
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    endless = Experiment.of("ica", LABS["ica"].settings(view="stream"))
    (tmp_path / "stream.json").write_text(json.dumps(endless.document()))
    (tmp_path / "wrong one.toml").write_text(WRONG)
    (tmp_path / "refused").mkdir()
    (tmp_path / "refused/endless.toml").write_text(WRONG.replace('covariance = "exact"', 'view = "stream"'))
    return tmp_path


def test_overlapping_arrays_are_stored_once():
    noise, archive = np.random.default_rng(0).normal(size=50_000), Archive()
    archive.add({"y": noise[:40_000]})
    alone = archive.size
    assert [archive.add({"y": part}) for part in (noise[777:30_000], noise[:40_000])] == [1, 0]
    assert archive.size < 1.02 * alone < 40_000 * 4 * 4 / 3


def test_the_size_is_said_before_writing_and_is_near_the_truth(folder, capsys):
    words = ["handout", "extraction.json", "--slider", "snr=0:30", "--values", "21", "--out", "page.html"]
    assert main([*words, "--dry-run"]) == 0
    assert not (folder / "page.html").exists()
    said = float(re.search(r"about ([\d.]+) MB", capsys.readouterr().out)[1])
    assert main(words) == 0
    assert said == pytest.approx((folder / "page.html").stat().st_size / 1e6, rel=0.1)


def test_the_largest_lesson_is_fitted_into_ten_megabytes():
    made = handout.Handout.of_lesson(lessons.named("lag"))
    finish(made.estimate())
    finish(made.fill())
    assert 5e6 < len(made.html().encode()) <= 10e6


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("extraction.json --slider snr --slider ar1 --values 30", "the limit is 50.0 MB"),
        ("minor.json --slider eta --slider ar --values 99", "the limit is 1,000"),
        ("minor.json --slider method", "'method' is no slider here. Choose from"),
        ("minor.json --slider eta --slider ar --slider n", "at most two"),
        ("stream.json", "A stream has no end"),
        ("--lesson refused/endless.toml", "page.html: A stream has no end"),
        ("minor.json --file mine.edf", "ran on a simulation"),
        ("--lesson nope", "no lesson 'nope'"),
        ("--lesson lag --slider eta", "go with an experiment"),
        ("--all --lessons nowhere", "no lesson in nowhere"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_work(folder, capsys, monkeypatch, words, cause):
    monkeypatch.setattr(handout.Handout, "fill", lambda self: pytest.fail("the work began"))
    assert main(["handout", *words.split(), "--out", "page.html"]) == 1
    assert cause in capsys.readouterr().err
    assert not (folder / "page.html").exists()


def test_a_step_that_changes_the_view_holds_no_view_that_cannot_be_reached():
    lesson = lessons.parse(WRONG.replace('covariance = "exact"', 'view = "geometry"'))
    assert handout.Handout.of_lesson(lesson).runs == 2


def test_a_rules_own_step_is_the_usual_slider_whatever_its_name():
    lab = LABS["minor"]
    settings, _ = restored(lab.settings(), {"method": "typed", "update": "W - lr*(R@W - W@W.T@R@W)"})
    assert handout.usual_sliders(lab, lab.view(settings))[0] == "typed.lr"


def test_a_wrong_claim_is_named_and_a_title_stays_text(folder, capsys):
    assert main(["handout", "--lesson", "wrong one.toml", "--out", "page.html"]) == 0
    assert "Step 1, after the change: cosine is" in capsys.readouterr().err
    assert "<title>&lt;/script&gt;" in (folder / "page.html").read_text(encoding="utf-8")


def test_the_links_of_the_site_stay_inside_it_and_reach_every_file(folder, monkeypatch):
    """With few values, two small lessons and one exhibit, since the whole takes minutes."""
    (folder / "01-own.toml").write_text(WRONG)
    monkeypatch.setattr(lessons, "FOLDER", folder / "none")
    monkeypatch.setattr(site, "LAB_VALUES", 2)
    monkeypatch.setattr(reproduce, "_run_all", lambda trials: [run_exhibit(SOURCES[0].exhibits[0], 1)])
    assert main(["handout", "--all", "--lessons", ".", "--out", "site"]) == 0
    linked = set()
    for page in (folder / "site").glob("*.html"):
        markup = re.sub(r"<script.*?</script>", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        linked |= {unquote(link) for link in re.findall(r'(?:href|src)="(?!#|data:)([^"]*)"', markup)}
    assert linked == {file.name for file in (folder / "site").iterdir()}
    assert linked >= {
        "index.html",
        "papers.html",
        "lesson-wrong one.html",
        *(f"{name}.html" for name in LABS),
    }
