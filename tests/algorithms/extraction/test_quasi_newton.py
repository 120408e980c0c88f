import numpy as np
import pytest
import scipy.linalg
import scipy.signal

import eigenscope as es
from eigenscope import scores
from eigenscope.extraction import householder_basis
from eigenscope_data.scenes.autoregressive import ar_mixture

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")


def newton_step(w, R0, Rtau):
    p = Rtau @ w
    lam, q = w @ p, np.linalg.solve(R0, p)
    return 3 * lam * q / (lam**2 + 2 * p @ q)


def test_as_printed_is_the_papers_recursion():
    X = ar_mixture(snr=20, samples=400).samples
    R0, Rtau, w = np.eye(4), np.eye(4), np.ones(4)
    for t, x in enumerate(X):
        R0 = 0.99 * R0 + np.outer(x, x)
        Rtau = 0.99 * Rtau + np.outer(x, X[t - 2] if t >= 2 else 0 * x)
        w = newton_step(w, R0, Rtau)
    model = es.QuasiNewtonCCA(tau=2, beta=0.99, as_printed=True, centre=False).fit(X)
    assert scores.fit_error(model.weights_[0], w) < -100


def test_streamed_deflation_is_householder_deflation():
    X = ar_mixture(snr=20, samples=300).samples
    path = es.QuasiNewtonCCA(n_components=2, centre=False, record_every=1).fit(X).path_.weights
    R0, lagged = X.T @ X, X[1:].T @ X[:-1]
    first, a = path[-1, 0], R0 @ path[-1, 0]
    B = householder_basis(a)
    np.testing.assert_allclose(np.c_[a / np.linalg.norm(a), B].T @ B, np.eye(4)[:, 1:], atol=1e-12)
    before = path[-2, 1] - first * (a @ path[-2, 1]) / (a @ first)
    shifted = (lagged + lagged.T) / 2 + R0
    expected = B @ newton_step(B.T @ before, B.T @ R0 @ B / len(X), B.T @ shifted @ B / len(X))
    np.testing.assert_allclose(path[-1, 1], expected, rtol=1e-8)


def test_it_ends_at_the_generalised_eigenvectors():
    scene = ar_mixture(snr=30, samples=20_000, seed=3)
    X = scene.samples - scene.samples.mean(axis=0)
    lagged = X[1:].T @ X[:-1]
    values, vectors = scipy.linalg.eigh((lagged + lagged.T) / 2, X.T @ X)
    model = es.QuasiNewtonCCA(n_components=3).fit(X)
    np.testing.assert_allclose(model.eigenvalues_, values[:0:-1], atol=2e-3)
    assert scores.direction_cosine(model.transform(X).T, (X @ vectors).T[:0:-1]).min() > 0.9999
    np.testing.assert_allclose(np.cov(model.transform(X).T), np.eye(3), atol=1e-3)
    cost = scores.cost(model.weights_[0], scene.covariance(), scene.covariance(1))
    assert cost == pytest.approx(1 - np.log(0.9), rel=0.01)


def test_success_over_500_trials():
    scenes = (ar_mixture((0.9, 0.55, 0.3), sensors=4, snr=40, seed=seed) for seed in range(1000, 1500))
    isr = [
        scores.isr(es.QuasiNewtonCCA().fit(scene.samples).components_[0], scene.mixing, 0) for scene in scenes
    ]
    assert np.mean(np.array(isr) < scores.success_threshold(40)) >= 0.95


@pytest.mark.parametrize(("as_printed", "source"), [(False, 0), (True, 2)])
def test_only_the_printed_rule_falls_for_a_negative_eigenvalue(as_printed, source):
    for seed in range(20):
        scene = ar_mixture((0.6, 0.3, -0.9), seed=seed)
        model = es.QuasiNewtonCCA(as_printed=as_printed).fit(scene.samples)
        assert scores.isr(model.components_[0], scene.mixing, source) < -15


def test_a_new_lag_restarts_the_lagged_sum_alone():
    scene = ar_mixture((0.6, 0.3, -0.9), samples=10_000)
    model = es.QuasiNewtonCCA(tau=1).partial_fit(scene.samples[:5000])
    model.set_params(tau=2).partial_fit(scene.samples[5000:])
    assert scores.isr(model.components_[0], scene.mixing, 2) < -25
    assert model.eigenvalues_[0] == pytest.approx(0.81, abs=0.08)


def test_refusals_name_their_cause():
    X = ar_mixture(snr=np.inf, samples=500).samples
    for model, samples, cause in [
        (es.QuasiNewtonCCA(tau=500), X, "shorter lag"),
        (es.QuasiNewtonCCA(n_components=4), X, "rank 3"),
        (es.QuasiNewtonCCA(n_components=5), X, "only 4 channels"),
        (es.QuasiNewtonCCA(), X[:, :1], "several channels"),
        (es.QuasiNewtonCCA(), X[:9], "longer recording"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(samples)


def test_periodicity_is_the_top_eigenvalue_at_each_lag():
    X = ar_mixture(snr=10, samples=30_000).samples
    X -= X.mean(axis=0)
    curve = es.periodicity(np.c_[X, X[:, 0], np.full(len(X), 0.1)], 150)
    for lag in (1, 7, 150):
        lagged = X[lag:].T @ X[:-lag]
        assert curve[lag] == pytest.approx(scipy.linalg.eigvalsh(lagged + lagged.T, 2 * X.T @ X)[-1])


def test_the_fetal_heartbeat_in_daisy(recordings):
    X = es.causal_filter(np.loadtxt(recordings / "daisy/foetal_ecg.dat")[:, 1:], 250, high_pass=3)
    model = es.QuasiNewtonCCA(tau=112, record_every=1).fit(X)
    final, running = model.transform(X)[:, 0], model.running_output_[:, 0]
    beats, _ = scipy.signal.find_peaks(np.abs(final), height=0.5 * np.abs(final).max(), distance=25)
    assert len(beats) == 22
    assert 60 * 250 / np.diff(beats).mean() == pytest.approx(134, abs=1)
    maternal, _ = scipy.signal.find_peaks(np.abs(X[:, 7]), height=0.5 * np.abs(X[:, 7]).max(), distance=100)
    alone = [beat for beat in maternal if np.abs(beats - beat).min() > 15]
    assert len(alone) >= 8
    assert max(np.abs(final[beat - 4 : beat + 5]).max() for beat in alone) < 0.3 * np.abs(final[beats]).mean()
    for start in range(1000, 2500, 250):
        assert np.corrcoef(final[start : start + 250], running[start : start + 250])[0, 1] > 0.95
