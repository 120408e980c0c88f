from dataclasses import replace

import numpy as np
import pytest

from eigenscope.ecg import NO_RHYTHM, STAGES
from eigenscope_app.core import job
from eigenscope_app.core.picture import Line, Shade
from eigenscope_app.core.settings import Change
from eigenscope_app.labs.ecg import LAB, findings, outcome, ready
from eigenscope_app.labs.ecg.by_lag import FIGURED, RIVALS
from eigenscope_app.labs.ecg.problem import SIMULATION
from eigenscope_data import read
from eigenscope_data.scenes.abdominal import simulate
from stirring import check, stir

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

RECORDING = simulate(seconds=12, rate=500, leads=4).recording
VIEWS = [view.name for view in LAB.views if not view.is_endless]


@pytest.fixture(scope="module")
def daisy(recordings):
    return read(recordings / "daisy/foetal_ecg.dat")


def picture(playhead=0.0, **values):
    return LAB.picture(LAB.settings(**values), playhead)


def labelled(plot, label):
    (mark,) = (mark for mark in plot.marks if mark.label == label)
    return mark


def shaded(plot, text):
    return [(mark.start, mark.stop) for mark in plot.marks if isinstance(mark, Shade) and mark.text == text]


def column(table, heading):
    return [row[table.header.index(heading)] for row in table.rows]


def running(shown):
    return labelled(shown.plots[1], "weights known at each moment")


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_survives_random_settings(view):
    assert stir(LAB, seed=1, rounds=12, view=view) == []
    assert stir(LAB, seed=2, rounds=4, view=view, recording=RECORDING) == []


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_says_what_it_is_for_and_that_it_is_simulated(view):
    shown = picture(view=view)
    assert "not for diagnosis" in shown.notices[0]
    assert any("Simulated" in plot.title for plot in shown.plots)


def test_a_recording_disables_the_simulation_with_the_reason():
    reasons = LAB.view(LAB.settings(recording=RECORDING, cancel_first=False)).unavailable()
    assert reasons.keys() == set(SIMULATION)
    assert "recording is in use" in reasons["scenario"]


@pytest.mark.parametrize("view", VIEWS)
def test_without_a_rate_the_refusal_says_where_to_give_one(view):
    with pytest.raises(ValueError, match=r'under "Your recording", or with --rate'):
        picture(view=view, recording=replace(RECORDING, rate=None))


def test_by_hand_opens_on_the_fetal_period_and_shades_the_settling(daisy):
    shown = picture(recording=daisy)
    assert "τ = 112 samples" in shown.hints["lag"].caption
    assert shown.tone == "good" and "Automatic" not in shown.sentence
    ((start, stop),) = shaded(shown.plots[1], "settling")
    assert start == 0 and 1 < stop < 5


def test_by_hand_draws_only_what_is_known_at_each_moment():
    later_noise = RECORDING.samples.copy()
    later_noise[2500:] = np.random.default_rng(0).normal(0, 20, later_noise[2500:].shape)
    a, b = (
        running(picture(recording=replace(RECORDING, samples=samples), lag=436.0, cancel_first=False))
        for samples in (RECORDING.samples, later_noise)
    )
    np.testing.assert_allclose(np.abs(a.y[a.x < 4.9]), np.abs(b.y[b.x < 4.9]))
    assert not np.allclose(np.abs(a.y), np.abs(b.y))


def test_a_live_lag_settles_again():
    shown = picture(changes=(Change(10.0, "lag", 872.0),))
    assert [start for start, _ in shaded(shown.plots[1], "settling")] == [0, 10]
    assert "872 ms" in shown.sentence


def test_a_recording_is_tuned_with_the_mother_cancelled_and_a_wrong_lag_is_no_success(recordings):
    recording = read(recordings / "challenge-2013/a59.hea")
    shown, true_rate = picture(recording=recording), 60 / np.median(np.diff(recording.beats))
    assert shown.tone == "good" and f"fetal heartbeat, about {true_rate:.0f} a minute" in shown.sentence
    assert 60_000 / shown.hints["lag"].mark == pytest.approx(true_rate, abs=5)
    for lag in (280.0, 520.0, 794.0):
        assert picture(recording=recording, lag=lag).tone != "good"
    raw = picture(recording=recording, cancel_first=False)
    assert (raw.tone, raw.outcome.cause.name) == ("bad", "cancel_first") and "214" not in raw.sentence


def test_daisy_and_the_papers_presets_keep_the_raw_leads(daisy):
    presets = [values for name, values in LAB.presets.items() if name.startswith("Figure")]
    for values in ({"recording": daisy}, {}, *({"recording": RECORDING, **each} for each in presets)):
        assert LAB.view(LAB.settings(**values)).settings.cancel_first is False
    assert LAB.view(LAB.settings(recording=RECORDING)).settings.cancel_first is True


@pytest.mark.parametrize(("scenario", "words"), [("pause", "no fetal beat"), ("signal loss", "signal lost")])
def test_a_stretch_without_beats_is_named_and_shaded_and_has_no_rate(scenario, words):
    shown = picture(7.0, view="automatic", scenario=scenario)
    np.testing.assert_allclose(shaded(shown.plots[0], words), [(8, 12)], atol=0.8)
    assert f"{words.capitalize()} from" in shown.sentence and shown.tone != "good"
    for label in ("fetus", "reference"):
        assert np.nanmin(labelled(shown.plots[1], label).y) > 120


def test_a_reference_that_marks_the_mother_is_drawn_under_her():
    scene = simulate(leads=4)
    shown = picture(view="automatic", recording=replace(scene.recording, beats=scene.maternal_beats))
    assert "The reference marks the mother" in shown.sentence and shown.tone == "good"
    assert -1.5 < labelled(shown.plots[0], "reference").y[0] < -1


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_doubts_an_impossible_rate(view):
    shown = picture(view=view, recording=replace(RECORDING, rate=125.0))
    assert "The sampling rate is too low" in shown.sentence and shown.tone != "good"


def test_where_the_fixed_lag_fails_the_sentence_points_to_the_view_that_works(recordings):
    settings = LAB.settings(recording=read(recordings / "challenge-2013/a29.hea"))
    assert "The Automatic view finds the fetal beats" in LAB.picture(settings).sentence
    assert LAB.picture(settings.replace(view="automatic")).tone == "good"


def test_clicks_snap_to_a_peak_of_the_curve_that_was_clicked(daisy):
    settings = LAB.settings(recording=daisy, view="rivals")
    assert LAB.view(settings).click("periodicity", 880, 0) == {"lag": 892}
    assert LAB.view(settings).click("autocorrelation", 725, 0) == {"lag": 740}


def test_figure_12_all_but_liu_find_the_fetus(daisy):
    shown = picture(recording=daisy, **LAB.presets["Figures 11 and 12: the fetus"])
    scores = dict(zip(FIGURED, (float(row[-1].replace("−", "-")) for row in shown.table.rows), strict=True))
    assert scores.pop("liu") < 0.2
    assert min(scores.values()) > 0.5
    assert [name for _, name in shown.plots[0].y.ticks] == [RIVALS[name].title for name in FIGURED]


def test_figure_13_takes_the_mothers_period(daisy):
    shown = picture(recording=daisy, **LAB.presets["Figure 13: the mother"])
    assert "τ = 185 samples" in shown.hints["lag"].caption


def test_automatic_marks_the_beats_in_seconds_and_reads_the_rates():
    traces, rates, _ = picture(view="automatic", recording=RECORDING).plots
    beats = labelled(traces, "fetal beat").x
    assert len(beats) > 20
    assert np.median(np.abs(beats[:, None] - RECORDING.beats).min(axis=1)) < 0.01
    rates = picture(view="automatic", fetal_rate=170, maternal_rate=65).plots[1]
    assert np.nanmedian(labelled(rates, "fetus").y) == pytest.approx(170, abs=4)
    assert np.nanmedian(labelled(rates, "mother").y) == pytest.approx(65, abs=4)


def test_reference_beats_and_a_scalp_lead_never_steer():
    scalp = np.c_[RECORDING.samples, np.random.default_rng(0).normal(size=len(RECORDING.samples))]
    misleading = replace(
        RECORDING, samples=scalp, channels=[*RECORDING.channels, "scalp"], units=None,
        reference_channels=("scalp",), beats=RECORDING.beats + 0.2,
    )  # fmt: skip
    plain, misled = (picture(view="automatic", recording=each) for each in (RECORDING, misleading))
    np.testing.assert_array_equal(*(labelled(each.plots[0], "fetal beat").x for each in (plain, misled)))
    assert "F1 0.0" in misled.sentence and misled.tone != "good"
    assert len(labelled(misled.plots[0], "missed or extra").x) > 40


def test_the_mother_alone_is_said_plainly():
    shown = picture(**LAB.presets["The mother alone"])
    assert shown.sentence.startswith(NO_RHYTHM)
    assert [mark.label for mark in shown.plots[0].marks if mark.label] == ["maternal beat"]


def test_noise_has_no_rates_to_plot():
    noise = replace(RECORDING, samples=np.random.default_rng(0).normal(size=(5000, 4)), beats=None)
    shown = picture(view="automatic", recording=noise)
    check(shown, LAB)
    assert shown.sentence == f"{NO_RHYTHM}."


def test_low_confidence_is_shaded_and_loses_its_colour():
    traces = picture(14.0, **LAB.presets["Too faint to be sure"]).plots[0]
    start, stop = shaded(traces, "uncertain")[0]
    (line,) = (mark for mark in traces.marks if isinstance(mark, Line) and mark.colour == "fetal")
    assert np.isnan(line.y[(line.x >= start) & (line.x < stop)]).all() and np.isfinite(line.y).any()
    assert any(start < beat < stop for beat in labelled(traces, "uncertain").x)


@pytest.mark.parametrize("view", VIEWS)
def test_a_gap_is_drawn_as_a_gap(view):
    samples = RECORDING.samples.copy()
    samples[1500:2500] = np.nan
    shown = picture(3.0, view=view, recording=replace(RECORDING, samples=samples))
    check(shown, LAB)
    lines = [mark for plot in shown.plots if plot.scrolls for mark in plot.marks if isinstance(mark, Line)]
    for line in lines:
        inside = (line.x > 3.05) & (line.x < 4.95)
        assert inside.any() and np.isnan(line.y[inside]).all()
    if view == "automatic":
        np.testing.assert_allclose(shaded(shown.plots[0], "signal lost"), [(3, 5)], atol=0.8)


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_has_a_preset_that_shows_its_worth(stage):
    (preset,) = (values for values in LAB.presets.values() if values.get("stage") == stage)
    shown = picture(**preset)
    check(shown, LAB)
    heading, loss = ("Averaged beat over scatter", 2) if stage == "refine" else ("F1", 0.1)
    *_, with_it, without = (float(cell.removesuffix(" dB")) for cell in column(shown.table, heading))
    assert with_it - without > loss
    assert "(shown)" in shown.table.rows[-1][0]


def test_views_and_windows_recompute_nothing(monkeypatch):
    settings = LAB.settings(recording=RECORDING)
    sentences = [LAB.picture(settings.replace(view=view)).sentence for view in VIEWS]
    for module, name in ((findings, "in_steps"), (outcome, "learn"), (ready, "periodicity")):
        monkeypatch.delattr(module, name)
    assert [LAB.picture(settings.replace(view=view), 11.0).sentence for view in VIEWS] == sentences


def test_long_work_shows_the_leads_first_and_resumes_when_asked_again(monkeypatch):
    monkeypatch.setattr(job, "REDRAW_SECONDS", -1)
    monkeypatch.setattr(job, "BRIEF_SECONDS", 0)
    settings = LAB.settings(view="automatic", recording=simulate(seconds=150, leads=4).recording)
    for dropped in LAB.draw(settings, 0.0):
        assert "as recorded" in dropped.plots[0].title
        if dropped.progress > 0:
            break
    first, *_, last = LAB.draw(settings, 100.0)
    assert dropped.progress < first.progress < last.progress == 1
    assert last.tone == "good"


def test_a_refusal_is_repeated_not_forgotten():
    settings = LAB.settings(view="automatic", recording=RECORDING.select(stop=2))
    for _ in range(2):
        with pytest.raises(ValueError, match="too short"):
            LAB.picture(settings)
