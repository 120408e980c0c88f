import numpy as np
import pytest

from eigenscope_data import public
from eigenscope_data.scenes import abio
from eigenscope_data.scenes.autoregressive import ar_mixture, random_coefficients, third_order_mixture


def test_third_order_sources_have_the_variance_and_autocorrelation_that_they_claim():
    scene = third_order_mixture(5, sensors=6, snr=10, samples=300_000, seed=1)
    for tau in (0, 1, 4):
        later, earlier = scene.sources[tau:], scene.sources[: 300_000 - tau]
        np.testing.assert_allclose((later * earlier).mean(axis=0), scene.autocorrelation(tau), atol=0.05)
    np.testing.assert_allclose(scene.autocorrelation(0), 1)
    assert not scene.autocorrelation(10_000).any()


@pytest.mark.parametrize("motion", ["still", "drift", "jump"])
def test_the_stated_mixing_is_the_one_that_made_each_sample(motion):
    scene = ar_mixture(snr=np.inf, samples=400, motion=motion)
    mixings = scene.mixing_at(np.arange(1, 401))
    np.testing.assert_allclose(np.einsum("tij,tj->ti", mixings, scene.sources), scene.samples, atol=1e-12)
    np.testing.assert_array_equal(scene.mixing, ar_mixture().mixing)
    changes = np.count_nonzero(np.diff(mixings, axis=0).any(axis=(1, 2)))
    assert changes == {"still": 0, "drift": 399, "jump": 1}[motion]


def test_more_random_coefficients_keep_the_earlier_ones():
    many = random_coefficients(64, seed=3)
    assert many[:3] == random_coefficients(3, seed=3)
    assert 0 < min(many) < 0.2 < 0.8 < max(many) < 1


def test_abio7_has_the_autocorrelations_that_the_paper_lists(recordings):
    scene = abio.abio_mixture(public.locate(abio.KEY))
    np.testing.assert_allclose(scene.autocorrelation(1), [0.0367, 0.8422, 0.6273, 0.9997], atol=2e-3)
    np.testing.assert_allclose(scene.samples, scene.sources @ abio.MIXING.T)


def test_bad_scenes_are_refused(tmp_path):
    np.savetxt(tmp_path / "other.txt", np.random.default_rng(0).standard_normal((50, 3)))
    for attempt, cause in [
        (lambda: abio.abio_mixture(tmp_path / "other.txt"), "not ICALAB's ABio7"),
        (lambda: ar_mixture(motion="spin"), "no motion"),
        (lambda: ar_mixture(snr=np.nan), "SNR"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attempt()
