"""Each method's declared cost against what its code does."""

import itertools

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import scipy.signal

import eigenscope as es
from eigenscope import extraction, ica, minor, rules
from eigenscope.ecg import tracking
from eigenscope.minor.mathematics import QUOTIENT, SUBSPACE_POWER
from eigenscope_data.scenes.autoregressive import ar_mixture

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")


def gradient(cost, at):
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([(cost(at + step) - cost(at - step)) / 2e-6 for step in steps], at.shape)


RNG = np.random.default_rng(0)
BASIS = np.linalg.qr(RNG.standard_normal((5, 5))).Q
R = BASIS @ np.diag([0.4, 0.8, 1.3, 2, 3]) @ BASIS.T
EIGEN_RULES = [
    kind
    for kind in (minor.METHODS | rules.PRINCIPAL_METHODS).values()
    if issubclass(kind, minor.MinorRule) and kind is not es.PAST
]


def variance(rows):
    return np.trace(np.linalg.solve(rows @ rows.T, rows @ R @ rows.T))


def step_of(kind, rows):
    return (kind(eta=1e-3, initial=rows).fit_covariance(R, 1).weights_ - rows) / 1e-3


@pytest.mark.parametrize("kind", [kind for kind in EIGEN_RULES if kind is not minor.Oja])
def test_an_eigenvector_rule_rests_at_the_extreme_of_its_cost(kind):
    assert kind is minor.Sequential or kind.mathematics().cost.latex in (QUOTIENT, SUBSPACE_POWER)
    rows = kind().fit_covariance(R, 6000).weights_
    values = np.linalg.eigvalsh(R)[:: -1 if "greatest" in kind.mathematics().cost.words else 1]
    assert variance(rows) == pytest.approx(values[: len(rows)].sum(), rel=1e-3)


@pytest.mark.parametrize(
    ("kind", "factor"),
    [
        (minor.Oja, -0.5),
        (minor.MollerSubspace, -0.5),
        (minor.Douglas, -0.5),
        (es.OjaPrincipal, 0.5 / R.trace()),
    ],
)
def test_on_orthonormal_weights_the_step_is_the_gradient(kind, factor):
    rows = scipy.linalg.orth(R[:, : kind().size]).T
    np.testing.assert_allclose(step_of(kind, rows), factor * gradient(variance, rows), atol=1e-7)
    assert not np.allclose(step_of(kind, 2 * rows), factor * gradient(variance, 2 * rows), atol=1e-3)


def test_the_single_units_at_other_lengths():
    for length in (0.6, 0.8, 1.5):
        w = length * np.full((1, 5), 5**-0.5)
        slope = gradient(variance, w)
        np.testing.assert_allclose(step_of(minor.OJAn, w), -(length**2) / 2 * slope, atol=1e-7)
        assert np.vdot(step_of(minor.Peng, w), slope) < 0
        assert (np.vdot(step_of(minor.Moller, w), slope) < 0) == (length**2 > 0.5)


def test_the_plain_gradients_of_extraction():
    lagged, w = R @ R / 4, np.arange(1.0, 6) / 5
    for kind, cost in (
        (extraction.CostGradient, lambda w: w @ R @ w - np.log(w @ lagged @ w)),
        (extraction.QuotientGradient, lambda w: -(w @ lagged @ w) / (w @ R @ w)),
    ):
        before, after = kind(eta=0.01).iterate(R, lagged, w, 1)
        np.testing.assert_allclose(after - before, -0.01 * gradient(cost, w), atol=1e-8)


@pytest.mark.parametrize("kind", [es.QuasiNewtonCCA, extraction.BatchCCA, extraction.Barros])
def test_the_rules_without_a_step_end_at_the_least_cost(kind):
    model = kind().fit(ar_mixture(snr=30, samples=5000, seed=1).samples)
    R0, lagged, w = model.covariance_, model.lagged_covariance_, model.weights_[0]
    largest = scipy.linalg.eigh(lagged, R0, eigvals_only=True)[-1]
    assert w @ R0 @ w - np.log(w @ lagged @ w) == pytest.approx(1 - np.log(largest), abs=2e-3)


def test_the_predictor_rules_follow_one_samples_gradient():
    w, b, x, past = BASIS[0], np.array([0.7, -0.2]), BASIS[1] + BASIS[0], R[:2]

    def error(w, b):
        return (w @ (x - b @ past)) ** 2

    def moved(update, state):
        weights, taps = w.copy(), b.copy()
        update(weights, taps, x, past, x - b @ past, 0.01, np.array(state))
        return weights, taps

    share = gradient(lambda w: error(w, b) / (w @ x) ** 2, w)
    np.testing.assert_allclose(moved(extraction.liu._liu, [0.0, 0.0])[0], w - 0.005 * share, atol=1e-8)
    lower = w - 0.005 * gradient(lambda w: error(w, b), w)
    for update in (extraction.liu._whitened, extraction.cichocki._rule):
        np.testing.assert_allclose(moved(update, [1.0, 1.0])[0], lower / np.linalg.norm(lower), atol=1e-8)
    taps = moved(extraction.cichocki._rule, [1.0, 1.0])[1]
    np.testing.assert_allclose(taps, b - 0.005 * gradient(lambda b: error(w, b), b), atol=1e-8)


def test_the_online_ica_rules_follow_their_costs():
    B, x, heavy_tails = R + BASIS, BASIS[2], np.outer([9.0, 9.0, 0.0], np.ones(5))

    def contrast(B):
        return 2 * np.log(np.cosh(B @ x)).sum()

    def step(kind):
        return (kind.function(B, B @ x, heavy_tails.copy(), 1000, 1e-7)[0] - B) / 1e-7

    natural = gradient(lambda B: contrast(B) - np.linalg.slogdet(B)[1], B) @ B.T @ B
    np.testing.assert_allclose(step(es.NaturalGradient), -natural, atol=1e-3)
    relative, y = gradient(contrast, B) @ B.T, B @ x
    turn = relative - relative.T
    np.testing.assert_allclose(step(es.EASI), -(np.outer(y, y) - np.eye(5) + turn) @ B, atol=1e-3)


def test_past_solves_its_least_squares():
    X, beta = np.random.default_rng(1).standard_normal((300, 5)) @ R, 0.9
    W, P, outputs = BASIS[:, :2], np.eye(2), []
    for t, x in enumerate(X, 1):
        outputs.append(W.T @ x)
        W, P = es.PAST.function(W, x, P, t, 1.0, beta)
    weights = np.sqrt(beta ** np.arange(len(X))[::-1, None])
    np.testing.assert_allclose(W.T, np.linalg.lstsq(weights * outputs, weights * X)[0], atol=1e-8)


def test_fastica_ends_where_its_contrast_is_level():
    X = np.random.default_rng(2).laplace(size=(4000, 5)) @ R
    Y = es.FastICA(contrast="log", algorithm="deflation", tol=1e-6).fit_transform(X)
    slopes = [
        np.abs(gradient(lambda w: np.log(0.1 + (Y @ w) ** 2 / (w @ w)).mean(), w)).max() for w in np.eye(5)
    ]
    assert min(slopes) < 1e-4  # the first found; the later ones are also held orthogonal to it


def test_sda_ends_at_a_minimum_of_its_cost():
    X = ar_mixture(snr=10, sensors=3, samples=3000, seed=1).samples
    V = np.linalg.inv(np.linalg.cholesky(np.cov(X.T, bias=True)))
    Z = (X - X.mean(axis=0)) @ V.T
    stack = np.array([lagged_covariance(Z, k) for k in range(4)])

    def cost(w):
        """With the best d and t, and the best length of w."""
        values = np.linalg.svdvals(stack @ w)
        return 1 - values[0] ** 2 / np.sum(values**2)

    w = extraction.SDA().fit(X).components_[0] @ np.linalg.inv(V)
    best = scipy.optimize.minimize(cost, w, tol=1e-12).x
    assert abs(w @ best) / np.linalg.norm(w) / np.linalg.norm(best) > 1 - 1e-4
    assert cost(w) < cost(w + 0.1) / 2


def lagged_covariance(X, lag):
    product = X[lag:].T @ X[: len(X) - lag] / (len(X) - lag)
    return (product + product.T) / 2


def test_debiased_cca_rests_where_the_autocorrelation_without_noise_is_greatest():
    X = ar_mixture(snr=0, sensors=6, samples=20_000, seed=1).samples
    model, X = es.DebiasedCCA().fit(X), X - X.mean(axis=0)
    clean, lagged = lagged_covariance(X, 0) - model._C, lagged_covariance(X, 1)
    best = scipy.linalg.eigh(lagged, clean, eigvals_only=True)[-1]
    ours, plain = (
        w @ lagged @ w / (w @ clean @ w)
        for w in (model.weights_[0], extraction.BatchCCA().fit(X).weights_[0])
    )
    assert 0 <= best - ours < (best - plain) / 10
    assert np.linalg.eigvalsh(model._C)[-1] == pytest.approx(model.noise_variance_, rel=0.05)


def coloured_mixture():
    rng = np.random.default_rng(3)
    noise = rng.laplace(size=(3, 1500)) ** [[1], [3], [1]] * (
        1 + np.sin(np.outer([1, 2, 5], np.arange(1500)) / 300) / 2
    )
    sources = [
        scipy.signal.lfilter([1], [1, -a], each) for a, each in zip((0.8, 0.1, -0.5), noise, strict=True)
    ]
    return np.transpose(sources) @ R[:3, :3]


def off(matrices):
    return np.sum((np.asarray(matrices) * (1 - np.eye(3))) ** 2)


def cumulants(Y):
    pairs = np.einsum("ij,kl->ijkl", *[np.eye(3)] * 2)
    moments = np.einsum("ti,tj,tk,tl->ijkl", Y, Y, Y, Y) / len(Y)
    return moments - pairs - pairs.transpose(0, 2, 1, 3) - pairs.transpose(0, 2, 3, 1)


def lags(Y):
    return [lagged_covariance(Y, 2 * k) for k in (1, 2, 3)]


def windows(Y):
    return [lagged_covariance(part, 0) for part in np.split(Y, 10)]


def turns_of(cost, Y):
    """The cost as the outputs turn from where they are, by an angle for each pair."""
    return lambda angles: cost(Y @ scipy.linalg.expm(np.cross(np.eye(3), angles)))


@pytest.mark.parametrize(
    ("model", "matrices", "is_exact"),
    [
        (ica.AMUSE(tau=2), lambda Y: lagged_covariance(Y, 2), True),
        (ica.FOBI(), lambda Y: Y.T * np.sum(Y**2, axis=1) @ Y / len(Y), True),
        (ica.JADE(), cumulants, False),
        (ica.SOBI(tau=2, n_lags=3), lags, False),
        (ica.JointDiagonalization(family="windows"), windows, False),
        (ica.JointDiagonalization(family="cumulants"), cumulants, False),
    ],
)
def test_a_diagonaliser_ends_at_the_least_of_its_cost(model, matrices, is_exact):
    Y = model.fit_transform(coloured_mixture())
    np.testing.assert_allclose(lagged_covariance(Y, 0), np.eye(3), atol=1e-9)
    cost, here = turns_of(lambda Y: off(matrices(Y)), Y), np.zeros(3)
    assert np.abs(gradient(cost, here)).max() < 1e-4 * np.abs(gradient(cost, here + 0.1)).max()
    assert cost(here) < (1e-20 if is_exact else min(map(cost, np.random.default_rng(0).normal(size=(20, 3)))))


def test_the_pencil_makes_one_term_zero_and_parafac_ends_at_its_least_squares():
    X = coloured_mixture()
    pencil, parafac, jacobi = (
        ica.JointDiagonalization(solver=solver, tau=2, n_lags=3, tol=1e-10).fit_transform(X)
        for solver in ("pencil", "parafac", "jacobi")
    )
    assert min(map(off, lags(pencil))) < 1e-20
    white = np.array(lags(jacobi))
    stack = np.array([np.eye(3) * np.abs(np.linalg.eigvalsh([np.eye(3), *white])).max(), *white]).reshape(
        4, 9
    )

    def misfit(A):
        return np.linalg.lstsq(scipy.linalg.khatri_rao(A, A), stack.T)[1].sum()

    A = np.linalg.inv(np.linalg.lstsq(jacobi, parafac)[0].T)
    assert np.abs(gradient(misfit, A)).max() < 1e-3 * np.abs(gradient(misfit, np.eye(3))).max()


def test_block_ica_ends_where_the_contrast_of_its_window_alone_is_level():
    X = np.random.default_rng(2).laplace(size=(3000, 3)) @ R[:3, :3]
    Y = ica.BlockICA(block_length=500, n_blocks=2, contrast="log", tol=1e-9, max_iter=500).fit(X).transform(X)
    window, whole = (
        np.abs(gradient(turns_of(lambda Y: np.log(0.1 + Y**2).mean(), part), np.zeros(3))).max()
        for part in (Y[-1000:], Y)
    )
    assert window < whole / 100


def test_periodic_components_make_the_correlation_from_beat_to_beat_greatest():
    rng = np.random.default_rng(4)
    beats = np.cumsum(rng.integers(90, 110, 80))
    pulses = np.convolve(np.isin(np.arange(beats[-1]), beats), np.hanning(15), "same")
    X = np.column_stack([4 * pulses, rng.normal(size=(len(pulses), 2))]) @ R[:3, :3] + 0.3 * rng.normal(
        size=(len(pulses), 3)
    )
    model, X = es.PeriodicComponents(beats=beats).fit(X), X - X.mean(axis=0)
    times = np.arange(beats[0], beats[-3])
    nearest = np.abs(times[:, None] - beats).argmin(axis=1)
    later = times + np.diff(beats)[nearest]

    def correlation(w):
        return np.mean((X[times] @ w) * (X[later] @ w)) / np.mean((X @ w) ** 2)

    best = -scipy.optimize.minimize(lambda w: -correlation(w), np.ones(3)).fun
    assert correlation(model.components_[0]) == pytest.approx(best, abs=1e-3)
    assert model.eigenvalues_[0] == pytest.approx(best, abs=0.02)


def test_the_fetal_train_has_the_most_evidence_less_its_penalty():
    rng = np.random.default_rng(5)
    gap = round(tracking.RATE * 60 / 140)
    beats = gap // 2 + np.cumsum([0, *rng.integers(gap - 3, gap + 4, 9)])
    evidence = np.full(beats[-1] + gap // 2, -50.0)
    rivals = beats + rng.choice([-9, -6, 6, 9], len(beats))
    rivals[[0, 1, -2, -1]] = beats[[0, 1, -2, -1]]  # the train goes on unseen past both ends
    evidence[beats], evidence[rivals] = 20, 20 + rng.uniform(0, 4, len(beats))

    def score(train):
        logs = np.log(np.diff(train) / (tracking.RATE * 60 / 140))
        return (
            evidence[train].sum()
            - np.sum((logs / 0.35) ** 2) / 2
            - 1.5 * np.log1p((np.diff(logs) / 0.025) ** 2).sum()
        )

    best = max(map(np.array, itertools.product(*zip(beats, rivals, strict=True))), key=score)
    assert list(tracking.track(evidence, np.ones(len(evidence), bool), tracking.FETAL)[0]) == list(best)
    assert list(best) != list(rivals)  # which has the most evidence
