import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eigenscope import State, ica
from eigenscope_data.scenes.independent import moving_mixture
from eigenscope_data.scenes.independent_radio import antenna_array

pytestmark = pytest.mark.filterwarnings("error")


def errors(scene, **settings):
    path = ica.BlockICA(record=True, **settings).partial_fit(scene.samples).path_
    return ica.amari_index(path.unmixing, scene.mixing_at(path.ends - 1))


def test_any_chunking_gives_the_same_result():
    X = moving_mixture(samples=5000).samples.copy()
    X[700:950], X[2100:2610] = np.nan, 0
    whole, chunked = ica.BlockICA(record=True).fit(X), ica.BlockICA(record=True)
    for chunk in np.split(X, [0, 1, 2, 199, 200, 1234, 2400, 2401, 4990]):
        buffer = chunk.copy()
        chunked.partial_fit(buffer)
        buffer[:] = 0  # a caller may reuse its buffer
    assert_array_equal(chunked.path_.unmixing, whole.path_.unmixing)
    assert chunked.status_ == whole.status_ and whole.status_.state == State.TRACKING
    assert_array_equal(np.isnan(whole.path_.outputs(X)), np.isnan(X))


def test_a_moving_mixture_wants_a_window_of_middling_length():
    scene = moving_mixture(speed=3)
    short, middling, long = (np.mean(errors(scene, block_length=100, n_blocks=n)[60:]) for n in (1, 6, 60))
    assert middling < 0.05 and middling < 0.7 * min(short, long)


@pytest.mark.parametrize(
    "scene", [moving_mixture(speed=20), antenna_array(samples=8000)], ids=["real", "complex"]
)
def test_outputs_keep_their_order_and_phase(scene):
    path = ica.BlockICA(record=True).fit(scene.samples).path_
    gains = path.unmixing @ scene.mixing_at(path.ends - 1)
    assert (np.vecdot(gains, gains[0]).real > 0.85).all()
    assert np.median(path.iterations) <= 4
    correlations = np.abs(path.outputs(scene.samples).T @ scene.sources.conj()) / len(scene.samples)
    assert (correlations.max(axis=1) > 0.95).all()


def test_memory_is_bounded(mixture):
    X, model = mixture("uniform")[0], ica.BlockICA()
    sizes = [len(pickle.dumps(model.partial_fit(X))) for _ in range(8)]
    assert sizes[-1] < 1.02 * sizes[0]


def test_block_length_and_window_may_change_mid_stream(mixture):
    X, A = mixture("uniform", samples=4000)
    model = ica.BlockICA(block_length=500, record=True).partial_fit(X[:2300])
    model.set_params(block_length=250, n_blocks=4).partial_fit(X[2300:])
    assert model.path_.ends.tolist() == [*range(500, 2001, 500), *range(2250, 4001, 250)]
    assert np.allclose(model.mean_, X[-1000:].mean(axis=0))
    assert (np.vecdot(model.path_.unmixing @ A, model.components_ @ A) > 0).all()


def test_long_silence_freezes_the_answer(mixture):
    X, A = mixture("uniform", samples=4000)
    model = ica.BlockICA().partial_fit(X[:2000] + 5)
    before = model.components_
    assert_array_equal(model.partial_fit(np.zeros((100_050, 4))).components_, before)
    assert model.status_.step == 102_000
    assert ica.amari_index(model.partial_fit(X[2000:2350] + 5).components_, A) < 0.05


def test_a_flat_channel_may_come_back_and_go_again(mixture):
    X, A = mixture("uniform", size=3, samples=9000)
    X[:3000, 1] = X[6000:, 1] = 0
    model = ica.BlockICA(record=True).partial_fit(X[:3000])
    assert model.components_.shape == (2, 3) and "column 1" in model.notices_[0]
    assert ica.amari_index(model.partial_fit(X[3000:6000]).components_, A) < 0.05
    assert model.partial_fit(X[6000:]).components_.any(axis=1).sum() == 2
    assert model.path_.unmixing.shape == (45, 3, 3)


def test_refusals(mixture):
    X = mixture("uniform")[0]
    with pytest.raises(ValueError, match="Shorten block_length"):
        ica.BlockICA().fit(X[:100])
    with pytest.raises(ValueError, match="same channels"):
        ica.BlockICA().partial_fit(X[:5]).partial_fit(X[:, :2])
    with pytest.raises(ValueError, match="began with real"):
        ica.BlockICA().partial_fit(X).partial_fit(X * 1j)
