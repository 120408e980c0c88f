import numpy as np
import pytest

from eigenscope.extraction import METHODS
from eigenscope_app.core import job
from eigenscope_app.core.picture import Image
from eigenscope_app.core.settings import Change
from eigenscope_app.labs.extraction import LAB
from eigenscope_app.web.session import Session
from eigenscope_data import public
from eigenscope_data.recording import Recording
from eigenscope_data.scenes.autoregressive import ar_mixture
from stirring import check, stir

pytestmark = [
    pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
VIEWS = [view.name for view in LAB.views]


def picture(**values):
    return LAB.picture(LAB.settings(**values))


def run_extraction(settings):
    return LAB.view(settings).result


def recording(samples=6000, rate=None):
    X = ar_mixture(snr=20, samples=samples).samples * 40 + 300
    X = np.c_[X, np.full(samples, 7.0), X[:, 0]]
    X[:30], X[2000:2300] = np.nan, np.nan
    return Recording(X, rate, list("ABCDEF"), "mine.csv")


@pytest.mark.parametrize("view", VIEWS)
def test_random_settings_give_a_picture_or_a_clear_refusal(view):
    refusals = stir(LAB, 0, 30, view=view)
    assert all(any(remedy in text for remedy in ("Choose", "Use a shorter")) for text in refusals), refusals
    assert len(refusals) <= 8


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("rate", [None, 250.0])
def test_every_view_serves_a_recording_with_gaps_and_lost_rank(view, rate):
    assert stir(LAB, 1, 8, view=view, recording=recording(rate=rate)) == []


@pytest.mark.parametrize("name", LAB.presets)
def test_every_preset_draws(name):
    check(next(LAB.draw(LAB.settings(**LAB.presets[name]), 0)), LAB)


@pytest.mark.parametrize("method", METHODS)
def test_the_first_view_shows_any_method_and_owns_up_to_reconstruction(method):
    shown = picture(method=method)
    check(shown, LAB)
    assert shown.equation == METHODS[method]().equation_in_use
    assert ("Reconstructed" in " ".join(shown.notices)) == METHODS[method].reconstructed


def test_a_race_scores_what_the_single_run_does_and_counts_failures():
    settings = LAB.settings(view="race", trials=25, methods=["quasi-newton", "liu", "cost-gradient"], eta=1.0)
    trials = LAB.view(settings).result.trials
    assert trials["quasi-newton"][0].scores["isr"] == pytest.approx(
        LAB.score(LAB.settings(), 0)["isr"], abs=1e-3
    )
    rows = LAB.picture(settings).table.rows
    assert rows[1][1].startswith(f"{sum(each.scores['isr'] < -20 for each in trials['liu'])} of 25")
    assert rows[2][1:3] == ["0 of 25 (0.0 %)", "25 of 25"]


def test_sinr_is_the_outputs_own():
    scene, scores = ar_mixture(snr=5), LAB.score(LAB.settings(view="race", snr=5.0), 0)
    output = METHODS["quasi-newton"]().fit_transform(scene.samples)[:, 0]
    share = np.corrcoef(output, scene.sources[:, 0])[0, 1] ** 2
    assert scores["sinr"] == pytest.approx(10 * np.log10(share / (1 - share)), abs=0.6)


@pytest.mark.parametrize("method", ["quasi-newton", "debiased", "cichocki", "sda"])
def test_a_live_change_leaves_the_past_alone(method):
    plain = run_extraction(LAB.settings(method=method))
    changed = run_extraction(
        LAB.settings(method=method, changes=(Change(2500, "ar1", 0.1), Change(3000, "tau", 2)))
    )
    past = plain.steps <= 2500
    np.testing.assert_allclose(changed.curves["isr"][past], plain.curves["isr"][past], atol=1e-6)
    assert (plain.detail.stretches[-1].wanted, changed.detail.stretches[-1].wanted) == (0, 1)


@pytest.mark.parametrize("motion", ["drift", "jump"])
def test_only_forgetting_follows_a_moving_mixing(motion):
    late = [
        run_extraction(LAB.settings(motion=motion, beta=beta, samples=20_000)).curves["isr"][-100:].mean()
        for beta in (1, 0.997)
    ]
    assert late[1] < min(-15, late[0] - 5)


def test_the_landscapes_take_a_click_and_hatch_where_j_is_undefined():
    session = Session(LAB, LAB.settings(**LAB.presets["Where J is undefined"]))
    shown = LAB.picture(session.settings)
    quotient, cost = (
        next(mark for mark in plot.marks if isinstance(mark, Image)) for plot in shown.plots[:2]
    )
    assert np.isfinite(quotient.values).all()
    assert 0.1 < np.isnan(cost.values).mean() < 0.9
    session.apply({"click": ["start", -1.5, 0.4]})
    ring = LAB.picture(session.settings).plots[1].marks[-1]
    np.testing.assert_allclose([ring.x[0], ring.y[0]], [-1.5, 0.4])


def test_the_lags_say_who_leads_and_when_it_is_too_close():
    assert "source 3 leads source 1" in picture(view="lags", ar1=0.6, ar3=-0.9, tau=2).sentence
    assert "too close" in picture(view="lags", ar2=0.89).sentence


def test_without_the_file_the_stand_in_is_labelled(monkeypatch):
    monkeypatch.setattr(public, "locate", lambda key: None)
    shown = picture(view="turn", scene="abio")
    assert "synthetic stand-ins" in shown.notices[0]
    assert "s₄, s₂, s₃ and s₁" in shown.sentence


def test_a_long_recording_fills_in_travels_in_windows_and_is_learnt_once(monkeypatch):
    monkeypatch.setattr(job, "REDRAW_SECONDS", -1)
    monkeypatch.setattr(job, "BRIEF_SECONDS", 0)
    settings = LAB.settings(recording=recording(200_000, 250.0))
    *waiting, shown = LAB.draw(settings, 0)
    assert 0 <= waiting[0].progress < waiting[-1].progress < 1
    assert LAB.view(settings).unavailable()["snr"] == "Your recording is in use."
    assert any("left out: E" in notice for notice in shown.notices)
    assert shown.plots[0].marks[0].y[-1] < -20
    (later,) = LAB.draw(settings, 400.0)
    trace = later.plots[3].marks[0]
    assert len(trace.x) < 10_000
    assert trace.x[0] < 400 < trace.x[-1]
