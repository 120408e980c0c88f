"""Pictures of work that is under way: they are true, they say so, and they leave the finished one as it is."""

from dataclasses import replace

import numpy as np
import pytest

import eigenscope as es
from eigenscope_app.core import job
from eigenscope_app.labs import LABS
from eigenscope_app.labs.extraction import problem as extraction_problem
from eigenscope_data.scenes.abdominal import simulate
from stirring import check

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

RECORDING = simulate(seconds=60, rate=250, leads=4).recording
UNCUT = {
    "minor": "geometry fit spectrum",
    "extraction": "landscapes",
    "ica": "contrast",
    "ecg": "automatic stages",
}
VIEWS = [
    (name, view.name)
    for name, lab in LABS.items()
    for view in lab.views
    if not view.is_endless and view.name not in UNCUT[name].split()
]


def pictures(monkeypatch, lab, playhead=0.0, recording=RECORDING, **values):
    """The early one reads 10 s, or as far as its traces need."""
    view = LABS[lab].view(LABS[lab].settings(recording=recording, **values))
    monkeypatch.setattr(type(view), "early_values", 10_000 * len(view.methods))
    return view, (picture for picture in view.pictures(playhead) if picture.equation)


@pytest.mark.parametrize(("lab", "name"), VIEWS)
def test_a_long_recording_first_shows_its_start_and_says_so(monkeypatch, lab, name):
    view, shown = pictures(monkeypatch, lab, view=name)
    first, *_, last = shown
    check(first, LABS[lab])
    assert first.sentence.startswith("So far, up to ") and first.progress < 1 and first.outcome is None
    assert "So far" not in last.sentence and last.progress == 1
    assert first.subject == last.subject
    if last.timeline.unit not in ("iteration", "sweep"):
        assert first.timeline.end == last.timeline.end
    # The next window needs no early picture.
    assert [picture.progress for picture in view.pictures(1.0)] == [1]


@pytest.mark.parametrize("lab", ["minor", "extraction"])
def test_an_early_curve_is_the_start_of_the_finished_one(monkeypatch, lab):
    _, (first, *_, last) = pictures(monkeypatch, lab, beta=0.999)
    early, whole = (picture.plots[0].marks[-1] for picture in (first, last))
    count = len(early.x) - 1
    assert 50 < count < len(whole.x) / 2 and first.plots[0].x == last.plots[0].x
    np.testing.assert_allclose(early.y[:count], whole.y[:count], atol=1e-6)
    assert last.sentence == LABS[lab].picture(LABS[lab].settings(recording=RECORDING, beta=0.999)).sentence


def test_an_early_trace_is_the_librarys_and_reaches_the_playhead(monkeypatch):
    _, shown = pictures(monkeypatch, "ecg", 15.0, lag=440.0, cancel_first=False)
    trace = next(shown).plots[1].marks[-1]
    model = es.QuasiNewtonCCA(tau=110, record_every=25).fit(
        es.causal_filter(RECORDING.samples, 250, high_pass=3.0)
    )
    assert trace.x[0] < 9 and 19 < trace.x[-1] < 30
    expected = model.running_output_[np.round(250 * trace.x).astype(int), 0]
    np.testing.assert_allclose(np.abs(trace.y), np.abs(expected), atol=1e-6)


def test_there_is_no_early_trace_near_the_end(monkeypatch):
    _, shown = pictures(monkeypatch, "extraction", 50.0)
    assert not any("up to" in picture.sentence for picture in shown)


@pytest.mark.parametrize("filling", [np.nan, 0.0])
def test_a_gap_at_the_start_is_not_judged(monkeypatch, filling):
    samples = RECORDING.samples.copy()
    samples[:4000] = filling
    _, shown = pictures(monkeypatch, "extraction", recording=replace(RECORDING, samples=samples))
    assert not any("up to" in picture.sentence for picture in shown)


def test_noise_first_shows_the_levels_that_it_has_measured(monkeypatch):
    monkeypatch.setattr(job, "BRIEF_SECONDS", 0)
    lab = LABS["extraction"]
    first, *_, last = lab.draw(lab.settings(view="success", sweep_trials=1))
    assert first.sentence.startswith("So far: ")
    assert first.table.rows[0][1:] == ["…", "…", last.table.rows[0][3], "…", "…"]
    assert list(first.plots[0].marks[0].x) == [20]


@pytest.mark.parametrize(
    "values", [{"view": "automatic"}, *({"view": "stages", "stage": stage} for stage in ("cancel", "track"))]
)
def test_the_mother_is_shown_while_the_fetus_is_sought(monkeypatch, values):
    monkeypatch.setattr(job, "BRIEF_SECONDS", 0)
    lab, hers = LABS["ecg"], simulate(maternal_rate=61).maternal_beats
    first, *_, last = lab.draw(lab.settings(maternal_rate=61, **values))
    check(first, lab)
    assert (
        first.sentence == f"So far: {len(hers)} maternal beats found. The fetus has not been looked for yet."
    )
    assert first.progress < 1 and first.outcome is None and len(first.plots) == len(last.plots)
    marks = {mark.label: mark for plot in first.plots for mark in plot.marks}
    assert not marks.keys() & {"fetal beat", "missed or extra", "uncertain"}
    if values["view"] == "automatic":
        np.testing.assert_allclose(marks["maternal beat"].measured.x, hers, atol=0.02)
    assert last.tone == "good"


def test_online_shows_its_first_racer_unless_the_others_are_known(monkeypatch):
    monkeypatch.setattr(job, "BRIEF_SECONDS", 0)
    lab = LABS["ica"]
    first, *_, last = lab.draw(settings := lab.settings(view="online"))
    assert first.sentence.startswith("So far: ")
    assert [row[:-1] for row in first.table.rows] == [last.table.rows[-1][:-1]]
    assert [picture.progress for picture in lab.draw(settings.replace(**{"easi.mu": 0.004}))] == [1]


def test_an_early_picture_says_that_its_batch_solution_is_short(monkeypatch):
    monkeypatch.setattr(extraction_problem, "MOST_EARLY_VALUES", 0)
    view, (first, *_, last) = pictures(monkeypatch, "extraction")
    assert "The batch solution is that of the first 2,500 samples so far." in first.notices
    again = next(view.but(beta=0.999).pictures(0.0))  # the whole one is known by now
    assert again.progress < 1 and again.notices == last.notices


def test_early_components_are_those_of_the_samples_at_the_playhead(monkeypatch):
    _, shown = pictures(monkeypatch, "ica", 50.0, view="rebuild")
    trace = next(shown).plots[0].marks[0]
    inputs = RECORDING.samples[np.round(250 * trace.x).astype(int)]
    assert trace.x[0] < 45 and trace.x[-1] > 55 and np.ptp(trace.y) > 0.5
    assert np.linalg.lstsq(np.c_[inputs, np.ones(len(inputs))], trace.y)[1] < 1e-12
