"""The defaults on data as it really comes."""

import numpy as np
import pytest

import eigenscope as es
from eigenscope import scores
from eigenscope_data.scenes.covariances import gaussian_samples

pytestmark = [
    pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning"),
    pytest.mark.parametrize("kind", [es.WeightedMoller, es.InverseIteration]),
]

BASIS = np.linalg.qr(np.random.default_rng(1).standard_normal((5, 5)))[0]
COVARIANCE = BASIS * [0.3, 1, 2.5, 6, 10] @ BASIS.T


@pytest.fixture
def X():
    return gaussian_samples(COVARIANCE, 6000, seed=2)


def agreement(model, X):
    return scores.direction_cosine(model.components_, np.linalg.eigh(np.cov(X.T))[1].T[:3]).min()


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1e6, 0), (1, 1e6)])
def test_units_and_offsets_change_nothing(kind, unit, offset, X):
    np.testing.assert_allclose(
        kind().fit(X * unit + offset).components_, kind().fit(X).components_, atol=1e-6
    )
    assert agreement(kind().fit(X), X) > 0.999


@pytest.mark.parametrize("store", [np.float64, np.float32, lambda X: np.round(X * 1000).astype(np.int16)])
def test_a_null_direction_is_named_as_a_redundancy(kind, store, X):
    referenced = store(X - X.mean(axis=1, keepdims=True))
    with pytest.warns(es.EigenscopeWarning, match="rank is 4.*redundancy"):
        model = kind().fit(referenced)
    assert agreement(model, referenced) > 0.999
    np.testing.assert_allclose(model.components_[0], 5**-0.5, atol=0.01)


def test_a_flat_channel_is_named_and_left_out(kind, X):
    with pytest.warns(es.EigenscopeWarning, match="left out: column 2"):
        model = kind().fit(np.insert(X, 2, 32767.0, axis=1))
    assert not model.components_[:, 2].any()
    np.testing.assert_allclose(model.eigenvalues_, np.linalg.eigvalsh(np.cov(X.T))[:3], rtol=1e-2)


def test_a_flat_channel_may_come_back(kind, X):
    X[:2000, 0] = 0
    model = kind(beta=0.998).fit(X)
    assert model.notices_ == []
    assert scores.direction_cosine(model.components_, BASIS.T[:3]).min() > 0.97


def test_long_silence_is_survived(kind, X):
    model = kind(beta=0.99).fit(np.concatenate([X[:4000], np.zeros((100_000, 5)), X[4000:]]))
    np.testing.assert_allclose(model.components_, kind(beta=0.99).fit(X).components_, atol=1e-9)
    assert scores.direction_cosine(model.components_[0], BASIS[:, 0]) > 0.98


def test_white_noise_is_not_identifiable(kind):
    assert not kind().fit(gaussian_samples(np.eye(5))).status_.identifiable
