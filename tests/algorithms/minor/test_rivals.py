"""Each rule against its equation and an eigendecomposition, on both examples of the paper."""

import numpy as np
import pytest

import eigenscope as es
from eigenscope import minor, scores
from eigenscope_data.scenes.covariances import EXAMPLE_2, ar_covariance, ar_windows, gaussian_samples

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
both_examples = pytest.mark.parametrize("R", [ar_covariance(), EXAMPLE_2], ids=["example 1", "example 2"])
SEEDS = range(7000, 7100)

DIRECTIONS = {
    minor.Moller: lambda W, R, G, S: W * S - (2 * G - 1) * (R @ W),
    minor.MollerSubspace: lambda W, R, G, S: W @ S - R @ W @ (2 * G - np.eye(3)),
    minor.Douglas: lambda W, R, G, S: -(R @ W @ G @ G - W @ S),
    minor.MDouglas: lambda W, R, G, S: -(R @ W @ G @ G - W @ S) + 0.1 * (R @ W - W * np.diag(S)),
    minor.Oja: lambda W, R, G, S: -(R @ W - S * W),
    minor.OJAn: lambda W, R, G, S: -(R @ W - S * W / G),
    minor.Peng: lambda W, R, G, S: -(G * (R @ W) - S * W / G),
}


def eigenvectors(R):
    return np.linalg.eigh(R)[1].T


def lowest_cosine(model, R):
    return scores.direction_cosine(model.components_, eigenvectors(R)[: model.size]).min()


@pytest.mark.parametrize("kind", DIRECTIONS)
def test_a_rule_is_its_equation(kind):
    path = kind(eta=0.002, start="normal", record_every=1).fit_covariance(EXAMPLE_2 / 4, steps=40).path_
    assert len(path.steps) == 41
    for W, following in zip(path.weights[:-1].mT, path.weights[1:].mT, strict=True):
        change = DIRECTIONS[kind](W, EXAMPLE_2 / 4, W.T @ W, W.T @ EXAMPLE_2 @ W / 4)
        np.testing.assert_allclose(following, W + 0.002 * change, rtol=1e-10)


@both_examples
@pytest.mark.parametrize(
    ("model", "steps"),
    [
        (minor.Moller(), 12_000),
        (minor.OJAn(), 12_000),
        (minor.Peng(), 12_000),
        (minor.Sequential(steps_per_unit=10_000), 30_000),
        (minor.MDouglas(), 120_000),
        (minor.InverseIteration(), 400),
        (minor.BatchEigh(), 20),
    ],
    ids=repr,
)
def test_it_finds_the_eigenvectors(model, steps, R):
    found = [lowest_cosine(model.set_params(seed=seed).fit_covariance(R, steps), R) > 0.99 for seed in SEEDS]
    assert sum(found) >= 97


@both_examples
@pytest.mark.parametrize("kind", [minor.Douglas, minor.MollerSubspace])
def test_it_finds_only_the_subspace(kind, R):
    models = [kind(seed=seed).fit_covariance(R, 5000) for seed in SEEDS]
    assert max(scores.principal_overlap(model.weights_, eigenvectors(R)[3:]) for model in models) < 1e-3
    assert np.median([lowest_cosine(model, R) for model in models]) < 0.9
    assert not any(model.status_.identifiable for model in models)


@both_examples
def test_ojas_norm_is_unstable_either_way(R):
    for seed in SEEDS:
        w = np.random.default_rng(seed).standard_normal((1, 6))
        w /= np.linalg.norm(w)
        assert minor.Oja(initial=1.01 * w).fit_covariance(R, 3000).status_.state == es.State.DIVERGED
        fading = minor.Oja(eta=0.002, initial=0.7 * w).fit_covariance(R, 10_000)
        assert scores.norm(fading.weights_[0]) < 0.01
        assert fading.status_.state == es.State.MOVING


def test_mdouglas_fails_with_the_other_sign():
    assert lowest_cosine(minor.MDouglas(alpha=0.1).fit_covariance(EXAMPLE_2, 20_000), EXAMPLE_2) < 0.99


def test_sequential_units_wait_and_pass_their_error_on():
    model = minor.Sequential(steps_per_unit=10, record_every=1).fit_covariance(EXAMPLE_2, 5000)
    np.testing.assert_array_equal(model.path_.weights[20, 2], model.path_.weights[0, 2])
    assert scores.direction_cosine(model.weights_[2], eigenvectors(EXAMPLE_2)[2]) < 0.99


def steps_until_mean_cosines_hold(models, truth):
    survivors = [model.path_ for model in models if model.status_.state != es.State.DIVERGED]
    cosines = np.mean([scores.direction_cosine(path.weights, truth) for path in survivors], axis=0)
    return survivors[0].steps[np.flatnonzero(cosines.min(axis=1) < 0.99)[-1] + 1]


@both_examples
def test_the_guarded_step_converges_from_anywhere_in_any_unit_in_half_the_steps(R):
    truth = eigenvectors(R)[2::-1]
    printed = [
        es.WeightedMoller(eta=0.02, seed=seed, record_every=5).fit_covariance(R, 12_000) for seed in SEEDS
    ]
    for unit in (1e-6, 1, 1e6):
        guarded = [
            es.WeightedMoller(start="normal", seed=seed, record_every=5).fit_covariance(R * unit**2, 6000)
            for seed in SEEDS
        ]
        assert min(lowest_cosine(model, R) for model in guarded) > 0.999
        assert all(model.status_.state == es.State.CONVERGED for model in guarded)
        assert (
            steps_until_mean_cosines_hold(guarded, truth) <= steps_until_mean_cosines_hold(printed, truth) / 2
        )


def test_inverse_iteration_needs_no_more_samples_than_batch_eigh():
    truth, samples = (
        eigenvectors(ar_covariance())[:3],
        [ar_windows(samples=3000, seed=seed) for seed in SEEDS],
    )
    needed = [
        steps_until_mean_cosines_hold([make().fit(X) for X in samples], truth)
        for make in (
            lambda: es.InverseIteration(record_every=10),
            lambda: minor.BatchEigh(solve_every=2, record_every=10),
        )
    ]
    assert needed[0] <= 1.1 * needed[1]


def test_batch_eigh_is_eigh():
    X = gaussian_samples(EXAMPLE_2, 500) + 5
    np.testing.assert_allclose(
        minor.BatchEigh().fit(X).eigenvalues_, np.linalg.eigvalsh(np.cov(X.T, bias=True))[:3]
    )


@pytest.mark.parametrize("kind", [es.WeightedMoller, es.InverseIteration])
def test_forgetting_follows_a_jump(kind):
    after = EXAMPLE_2[::-1, ::-1]
    X = np.concatenate([gaussian_samples(EXAMPLE_2, 6000), gaussian_samples(after, 2000, seed=1)])
    cosines = [
        scores.direction_cosine(kind(beta=beta).fit(X).components_[0], eigenvectors(after)[0])
        for beta in (1, 0.997)
    ]
    assert cosines[0] < 0.95 < 0.98 < cosines[1]
