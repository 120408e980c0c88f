"""The defaults on data as it really comes."""

import numpy as np
import pytest

import eigenscope as es
from eigenscope import scores
from eigenscope.extraction import DebiasedCCA
from eigenscope_data.scenes.autoregressive import ar_mixture

pytestmark = [
    pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning"),
    pytest.mark.parametrize("kind", [es.QuasiNewtonCCA, DebiasedCCA]),
]


def likeness(model, X, scene, last=2000):
    return abs(np.corrcoef(model.transform(X)[-last:, 0], scene.sources[-last:, 0])[0, 1])


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1e6, 0), (1, 1e5)])
def test_units_and_offsets_change_nothing(kind, unit, offset):
    X = ar_mixture().samples
    np.testing.assert_allclose(kind().fit_transform(X * unit + offset), kind().fit_transform(X), atol=1e-5)


@pytest.mark.parametrize("beta", [1, 0.999, 0.99])
def test_spare_sensors_without_noise(kind, beta):
    scene = ar_mixture(sensors=6, snr=np.inf, samples=100_000)
    model = kind(beta=beta).fit(scene.samples)
    assert model.span_.rank == 3
    assert scores.isr(model.components_[0], scene.mixing, 0) < (-12 if beta == 0.99 else -22)


@pytest.mark.parametrize("store", [np.float64, np.float32, lambda X: np.round(X * 1000).astype(np.int16)])
@pytest.mark.parametrize(
    "spoil", [lambda X: X - X.mean(axis=1, keepdims=True), lambda X: X[:, [0, 1, 2, 3, 1]]]
)
def test_lost_rank_is_found_and_named(kind, store, spoil):
    scene = ar_mixture(sensors=5, snr=30)
    X = store(spoil(scene.samples))
    with pytest.warns(es.EigenscopeWarning, match="rank is 4, not 5"):
        model = kind().fit(X)
    assert likeness(model, X, scene) > 0.98


def test_a_railed_channel_is_named_and_left_out(kind):
    scene = ar_mixture()
    X = np.insert(scene.samples, 1, 32767.0, axis=1)
    with pytest.warns(es.EigenscopeWarning, match="left out: column 1"):
        model = kind().fit(X)
    assert model.components_[0, 1] == 0
    assert likeness(model, X, scene) > 0.99


def test_a_channel_may_go_flat_and_come_back(kind):
    scene = ar_mixture(sensors=5, samples=120_000)
    X = scene.samples.copy()
    X[5000:110_000, 0] = 3.0
    model = kind(beta=0.995).partial_fit(X[:110_000])
    assert "column 0" in model.notices_[0]
    assert scores.isr(model.components_[0], scene.mixing, 0) < -12
    assert model.partial_fit(X[110_000:]).notices_ == []
    assert likeness(model, X, scene) > 0.9


@pytest.mark.parametrize("level", [0.0, 0.7])
def test_long_silence_is_survived(kind, level):
    scene = ar_mixture()
    X = np.concatenate([scene.samples[:3000], np.full((100_000, 4), level), scene.samples[3000:]])
    undisturbed = kind(beta=0.99).fit(scene.samples).components_
    np.testing.assert_allclose(kind(beta=0.99).fit(X).components_, undisturbed, atol=1e-4)


def test_a_very_short_memory_does_not_collapse_the_weights(kind):
    model = kind(tau=40, beta=0.8).fit(ar_mixture(samples=20_000).samples)
    assert model.status_.state != es.State.DIVERGED
    assert np.abs(model.weights_).max() > 1e-2


def test_white_sources_are_not_identifiable(kind):
    with pytest.warns(es.EigenscopeWarning, match="not identifiable"):
        kind().fit(ar_mixture((0, 0, 0)).samples)
    assert kind().fit(ar_mixture().samples).status_.identifiable
