import numpy as np
import pytest
import scipy.linalg

from eigenscope import QuasiNewtonCCA, scores
from eigenscope.extraction import DebiasedCCA
from eigenscope_data.scenes.autoregressive import ar_mixture

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")


def both_isrs(trials, coefficients=(0.9, 0.55, 0.3), tau=1, **scene_options):
    """(2, trials): of the paper's rule and of the debiased one, against the wanted source."""
    scenes = (ar_mixture(coefficients, seed=seed, **scene_options) for seed in range(trials))
    return np.transpose(
        [
            [
                scores.isr(kind(tau=tau).partial_fit(scene.samples).weights_[0], scene.mixing, 0)
                for kind in (QuasiNewtonCCA, DebiasedCCA)
            ]
            for scene in scenes
        ]
    )


def test_it_ends_at_the_eigenvectors_of_the_pencil_without_noise():
    scene = ar_mixture(sensors=6, snr=0, samples=60_000, seed=1)
    X = scene.samples - scene.samples.mean(axis=0)
    lagged = X[1:].T @ X[:-1] / len(X)
    values, vectors = np.linalg.eigh(X.T @ X / len(X))
    U = vectors[:, 3:]
    _, turns = scipy.linalg.eigh(U.T @ (lagged + lagged.T) @ U / 2, np.diag(values[3:] - values[:3].mean()))
    model = DebiasedCCA(n_components=3).fit(X)
    assert scores.direction_cosine(model.components_ @ U, turns.T[::-1]).min() > 0.999
    assert max(scores.isr(w, scene.mixing, source) for source, w in enumerate(model.components_)) < -25


@pytest.mark.parametrize(
    ("snr", "gain", "success"),
    [(0, 10, 0.97), (10, 10, 0.97), (20, 3, 0.97), (30, -0.5, 0.97), (40, -0.5, 0.95)],
)
def test_it_beats_the_papers_rule_in_noise(snr, gain, success):
    # At 0 dB the rate is within a standard error of 500 trials from its mark, so it takes more to judge.
    paper, debiased = both_isrs(500 if snr else 2000, snr=snr)
    assert np.median(debiased) <= np.median(paper) - gain
    assert np.mean(debiased < scores.success_threshold(snr)) >= success


@pytest.mark.parametrize(("snr", "tau"), [(0, 1), (10, 1), (20, 1), (40, 1), (40, 6)])
def test_it_is_no_worse_without_spare_sensors(snr, tau):
    paper, debiased = both_isrs(100, tau=tau, sensors=3, snr=snr)
    assert np.median(debiased) <= np.median(paper) + 0.1
    assert np.mean(debiased) <= np.mean(paper) + 0.1
    assert np.mean(debiased > paper + 1) <= 0.05


def test_with_no_floor_in_sight_it_is_the_papers_rule():
    X = ar_mixture(sensors=3, snr=30).samples
    model = DebiasedCCA().fit(X)
    assert (model.n_sources_, model.noise_variance_) == (3, 0)
    np.testing.assert_allclose(model.components_, QuasiNewtonCCA().fit(X).components_, rtol=1e-4)


def test_chance_in_many_spare_directions_does_not_outrank_a_weak_autocorrelation():
    paper, debiased = both_isrs(30, (0.35, 0.15, -0.2), sensors=12, snr=0)
    assert np.median(debiased) < np.median(paper)
    assert debiased.max() < -10


@pytest.mark.parametrize(("sources", "sensors"), [(2, 3), (3, 8), (5, 7), (5, 24)])
@pytest.mark.parametrize("snr", [5, 30])
def test_it_counts_the_sources_and_measures_the_noise(sources, sensors, snr):
    scene = ar_mixture(np.linspace(0.9, 0, sources), sensors=sensors, snr=snr)
    model = DebiasedCCA().fit(scene.samples)
    assert model.n_sources_ == sources
    assert model.noise_variance_ == pytest.approx(scene.noise_variance, rel=0.06)
