import numpy as np
import pytest

import eigenscope as es
from eigenscope_app.core.settings import Change
from eigenscope_app.labs.minor import LAB, step_limits
from eigenscope_app.labs.minor.fit import SHAPES
from eigenscope_app.labs.minor.settings import RACERS
from eigenscope_app.web.session import Session
from eigenscope_data import Recording
from eigenscope_data.scenes.covariances import EXAMPLE_2, ar_windows, gaussian_samples
from stirring import check, stir

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning", "error::RuntimeWarning")
VIEWS = [view.name for view in LAB.views]


def result(**values):
    return LAB.view(LAB.settings(**values)).result


def run(**values):
    return result(**values).trials["weighted-moller"][0]


@pytest.mark.parametrize("view", VIEWS)
def test_random_settings_always_give_a_picture(view):
    assert stir(LAB, 3, 12 if view == "map" else 40, view=view) == []


@pytest.mark.parametrize("name", LAB.presets)
def test_every_preset_draws(name):
    check(next(LAB.draw(LAB.settings(**LAB.presets[name]), 0)), LAB)


def test_the_lab_runs_the_library():
    expected = es.WeightedMoller(eta=0.02, seed=5).fit(ar_windows(seed=5))
    assert run(seed=5).status == expected.status_
    np.testing.assert_allclose(
        run(seed=5).curves["norms"][-1], np.linalg.norm(expected.weights_[::-1], axis=1)
    )


def test_the_printed_order_scores_0_1_0():
    np.testing.assert_allclose(
        run(**LAB.presets["The printed column order is reversed"]).curves["cosines"][-1], [0, 1, 0], atol=0.01
    )


def test_a_live_change_keeps_the_past_and_the_state():
    plain, changed = run(), run(changes=(Change(2000, "d1", 6.0),))
    before = plain.steps < 2000
    np.testing.assert_array_equal(changed.curves["norms"][before], plain.curves["norms"][before])
    assert changed.curves["cosines"][~before].min() > 0.98
    assert changed.curves["norms"][-1, 2] == pytest.approx(6**-0.5, rel=1e-3)


def test_a_race_pairs_columns_fairly_and_shares_its_start():
    settings = LAB.settings(
        view="race", scene="example-2", covariance="exact", methods=list(RACERS), trials=3
    )
    trials = LAB.view(settings).result.trials
    assert all(np.isfinite(each.scores["steps"]) for each in trials["mdouglas"])
    assert len({tuple(each.detail.of_weights) for each in trials["mdouglas"]}) > 1
    starts = [
        trials[name][1].curves["overlap"][0]
        for name in ("weighted-moller", "douglas", "inverse-iteration", "sequential")
    ]
    np.testing.assert_allclose(starts, starts[0])


def test_diverged_trials_are_counted():
    settings = LAB.settings(covariance="exact", eta=0.045, trials=20)
    trials = LAB.view(settings).result.trials
    lost = sum(each.diverged for each in trials["weighted-moller"])
    assert 0 < lost < 20
    assert f"{lost} diverged" in LAB.picture(settings).sentence
    (row,) = LAB.picture(settings.replace(view="race", methods=["weighted-moller"])).table.rows
    assert f"{lost} diverged" in row[2]


def test_nothing_on_the_map_converges_past_the_boundary_and_a_click_sets_the_sliders():
    settings = LAB.settings(view="map", scene="example-2")
    (_, grid), eigenvalues = LAB.view(settings).result, np.linalg.eigvalsh(EXAMPLE_2)
    limits, spreads = step_limits.boundary(eigenvalues, 3)
    etas = step_limits.centres(step_limits.eta_range(eigenvalues), grid.shape[1])
    edge = np.interp(step_limits.centres(step_limits.SPREADS, len(grid)), spreads, limits)[:, None]
    assert np.isnan(grid[etas > 1.02 * edge]).all()
    assert np.isfinite(grid[etas < 0.5 * edge]).all()
    session = Session(LAB, settings)
    session.apply({"click": ["map", 0.05, 4.0]})
    assert (session.settings.eta, session.view.weights(session.settings)) == (0.05, (4, 2, 1))


@pytest.mark.parametrize("scene", ["rotating", "jumping"])
def test_only_forgetting_follows_a_moving_covariance(scene):
    assert run(scene=scene).curves["cosines"][-1, 0] < 0.9
    assert run(scene=scene, beta=0.99).curves["cosines"][-50:, 0].mean() > 0.97


@pytest.mark.parametrize("shape", ["line", "circle"])
def test_total_least_squares_beats_ordinary(shape):
    fit = result(view="fit", shape=shape, seed=11)
    ordinary, total = (abs(curves[-1, 0] - SHAPES[shape][2][0]) for curves in fit.curves.values())
    assert total < ordinary / 2


def test_the_fitted_lines_are_numpys():
    fit = result(view="fit", method="batch-eigh")
    np.testing.assert_allclose(fit.curves["ordinary"][-1], np.polyfit(*fit.detail.T, 1))
    along = np.linalg.svd(fit.detail - fit.detail.mean(axis=0), full_matrices=False)[2][0]
    assert fit.curves["total"][-1, 0] == pytest.approx(along[1] / along[0])


def test_the_spectrum_follows_both_tones():
    spectrum = result(view="spectrum", seed=11).curves
    assert np.quantile(np.abs(spectrum["peaks"] - spectrum["truth"]), 0.9) < 0.01


def test_a_recording_has_its_redundancy_and_flat_channel_named():
    X = gaussian_samples(EXAMPLE_2) * 1e-6
    recording = Recording(np.c_[X - X.mean(axis=1, keepdims=True), np.ones(len(X))], None, list("abcdefg"))
    picture = LAB.picture(LAB.settings(recording=recording))
    check(picture, LAB)
    assert "left out: g" in " ".join(picture.notices)
    assert "is that redundancy" in " ".join(picture.notices)
    for view in ("curves", "race"):
        assert all("channels" in refusal for refusal in stir(LAB, 1, 15, recording=recording, view=view))


def test_a_crawl_past_the_second_eigenvector_is_not_called_converged():
    picture = LAB.picture(LAB.settings(method="moller", steps=300))
    assert picture.sentence.startswith("Not converged: still moving at step 300.")
    cosines = picture.outcome.curves["cosines"][:, 0]
    assert cosines[150] + 0.01 < cosines[-1] < 0.2
