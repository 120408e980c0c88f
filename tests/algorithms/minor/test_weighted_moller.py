import numpy as np
import pytest

import eigenscope as es
from eigenscope import scores
from eigenscope_data.scenes.covariances import EXAMPLE_2, ar_covariance, ar_windows, gaussian_samples

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")


def printed_step(W, R, d, eta):
    D = np.diag(d)
    return W + eta * (W @ W.T @ R @ W @ D - R @ W @ (2 * W.T @ W @ D - np.eye(len(d))))


def test_a_number_for_eta_is_the_papers_update():
    model = es.WeightedMoller(eta=0.02, record_every=1).fit_covariance(EXAMPLE_2, steps=300)
    W = model.path_.weights[0].T
    for _ in range(300):
        W = printed_step(W, EXAMPLE_2, (3, 2, 1), 0.02)
    np.testing.assert_allclose(model.weights_.T, W, atol=1e-12)


def test_one_sample_covariance_is_the_papers_update():
    X = gaussian_samples(EXAMPLE_2, 200)
    model = es.WeightedMoller(eta=1e-3, covariance="sample", centre=False, record_every=1).fit(X)
    W = model.path_.weights[0].T
    for x in X:
        W = printed_step(W, np.outer(x, x), (3, 2, 1), 1e-3)
    np.testing.assert_allclose(model.weights_.T, W, atol=1e-12)


@pytest.mark.parametrize("eta", [0.02, None])
def test_example_2(eta):
    model = es.WeightedMoller(weights=(3, 2, 1), eta=eta).fit_covariance(EXAMPLE_2)
    assert scores.direction_cosine(model.components_, np.linalg.eigh(EXAMPLE_2)[1].T[:3]).min() > 0.999
    np.testing.assert_allclose(model.eigenvalues_, [1.0520, 2.3346, 5.0019], atol=5e-5)
    np.testing.assert_allclose(scores.norm(model.weights_), np.array([3, 2, 1]) ** -0.5, atol=1e-6)
    assert model.status_.state == es.State.CONVERGED


def test_the_largest_weight_takes_the_largest_minor_eigenvalue():
    model = es.WeightedMoller(weights=(2, 3, 1), eta=0.02).fit_covariance(EXAMPLE_2)
    np.testing.assert_allclose(
        scores.rayleigh_quotient(model.weights_, EXAMPLE_2), [2.3346, 5.0019, 1.052], atol=1e-4
    )


@pytest.mark.parametrize("R", [EXAMPLE_2, ar_covariance(), ar_covariance(0.2, 4)])
@pytest.mark.parametrize("d", [(3, 2, 1), (1,), (1, 9), (2, 2, 1), (1.2, 0.1, 5, 1)])
def test_the_step_limit_matches_a_numerical_jacobian(R, d):
    values, vectors = np.linalg.eigh(R)
    rest = vectors[:, np.argsort(np.argsort(d))] / np.sqrt(d)
    nudges = 1e-6 * np.eye(rest.size).reshape(-1, *rest.shape)
    columns = [printed_step(rest + e, R, d, 1) - printed_step(rest - e, R, d, 1) - 2 * e for e in nudges]
    modes = np.linalg.eigvals(np.reshape(columns, (rest.size, -1)) / 2e-6)
    modes = modes[np.abs(modes) > 1e-6]
    assert es.max_stable_eta(values[::-1], d) == pytest.approx(
        np.min(-2 * modes.real / np.abs(modes) ** 2), rel=1e-6
    )


def test_just_under_the_limit_converges_and_just_over_does_not():
    limit = es.max_stable_eta(np.linalg.eigvalsh(EXAMPLE_2), (3, 2, 1))
    assert limit == pytest.approx(0.19992, abs=1e-5)
    assert es.WeightedMoller(eta=0.98 * limit).fit_covariance(EXAMPLE_2).status_.state == es.State.CONVERGED
    assert es.WeightedMoller(eta=1.02 * limit).fit_covariance(EXAMPLE_2).status_.state == es.State.OSCILLATING


def test_divergence_is_a_status_and_a_warning_never_a_nan():
    with pytest.warns(es.EigenscopeWarning, match="Diverged at step"):
        model = es.WeightedMoller(eta=0.9, record_every=1).fit(ar_windows())
    assert model.status_ == es.Status(es.State.DIVERGED, model.path_.steps[-1] + 1)
    assert np.isfinite(model.path_.weights).all()
    assert np.isfinite(model.components_).all()


def test_a_crawl_is_not_convergence():
    assert es.WeightedMoller(eta=1e-8).fit_covariance(EXAMPLE_2).status_.state == es.State.MOVING


def test_equal_weights_find_only_the_subspace_and_say_so():
    model = es.WeightedMoller(weights=(1, 1, 1), eta=0.02).fit_covariance(EXAMPLE_2)
    vectors = np.linalg.eigh(EXAMPLE_2)[1].T
    assert scores.principal_overlap(model.weights_, vectors[3:]) < 1e-6
    assert scores.direction_cosine(model.components_, vectors[:3]).min() < 0.99
    assert (model.status_.state, model.status_.identifiable) == (es.State.CONVERGED, False)


def test_the_running_covariance_ends_at_the_batch_answer():
    X = ar_windows(samples=20_000) + 1e4
    np.testing.assert_allclose(
        es.WeightedMoller().fit(X).eigenvalues_, np.linalg.eigvalsh(np.cov(X.T))[:3], rtol=1e-3
    )


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_guarded_step_copes_with_single_samples(unit):
    model = es.WeightedMoller(weights=(1,), covariance="sample").fit(
        gaussian_samples(EXAMPLE_2, 20_000) * unit
    )
    assert scores.direction_cosine(model.components_[0], np.linalg.eigh(EXAMPLE_2)[1][:, 0]) > 0.99


@pytest.mark.parametrize("weights", [(), (1, -1), (1, np.nan), "abc", (1,) * 7])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match=r"weights|components"):
        es.WeightedMoller(weights=weights).fit_covariance(EXAMPLE_2)


@pytest.mark.parametrize("R", [np.ones((9, 6)), np.triu(EXAMPLE_2), -EXAMPLE_2, EXAMPLE_2 * np.nan])
def test_what_is_no_covariance_is_refused(R):
    with pytest.raises(ValueError, match=r"R (must|is no)"):
        es.WeightedMoller().fit_covariance(R)
