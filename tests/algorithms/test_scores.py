import numpy as np
import pytest

from eigenscope import scores


def test_isr_is_equation_29_and_success_needs_the_intended_source():
    w = np.array([0.1, -1, 0.3])
    assert scores.isr(w, np.eye(3)) == pytest.approx(10 * np.log10((np.sum(w**2) - 1) / 2))
    assert scores.isr(w, np.eye(3), source=0) > 0
    assert scores.isr(np.array([0, 2.0, 0]), np.eye(3)) == scores.FLOOR_DB


def test_fit_error_is_the_distance_between_projectors():
    w, v = np.random.default_rng(0).standard_normal((2, 5))
    distance = np.linalg.norm(np.outer(w, w) / (w @ w) - np.outer(v, v) / (v @ v))
    assert scores.fit_error(w, v) == pytest.approx(10 * np.log10(distance))


def test_cost_on_the_matrices_of_figure_1():
    R0, Rtau = np.diag([1.0, 2]), np.diag([4.0, 2])
    np.testing.assert_allclose(scores.cost(np.diag([1, 0.5**0.5]), R0, Rtau), [1 - np.log(4), 1])
    assert np.isnan(scores.cost(np.ones(2), R0, -Rtau))


def test_overlap_with_the_principal_subspace():
    W = np.array([[[2.0, 0, 0], [0, 1, 0]], [[0, 0, 3], [0, 1, 1]]])
    np.testing.assert_allclose(scores.principal_overlap(W, np.eye(3)[2:]), [0, 0.75**0.5])
