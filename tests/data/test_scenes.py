import numpy as np

from eigenscope_data.scenes.autoregressive import ar_mixture
from eigenscope_data.scenes.covariances import EXAMPLE_2, ar_covariance, ar_windows, gaussian_samples


def test_the_examples_have_their_published_eigenvalues():
    expected = [
        [0.3027, 0.3741, 0.5522, 1.0541, 3.1823, 21.1303],
        [1.052, 2.3346, 5.0019, 5.2511, 6.0117, 6.1233],
    ]
    np.testing.assert_allclose(np.linalg.eigvalsh([ar_covariance(), EXAMPLE_2]), expected, atol=1e-4)


def test_samples_have_the_stated_covariance():
    np.testing.assert_allclose(np.cov(ar_windows(samples=200_000).T), ar_covariance(), rtol=0.02)
    np.testing.assert_allclose(np.cov(gaussian_samples(EXAMPLE_2, 200_000).T), EXAMPLE_2, atol=0.05)


def test_a_mixture_has_its_stated_statistics():
    scene = ar_mixture((0.9, 0.2, -0.6), snr=3, samples=400_000)
    X = scene.samples
    np.testing.assert_allclose(X.T @ X / len(X), scene.covariance(), atol=0.05)
    np.testing.assert_allclose(X[3:].T @ X[:-3] / len(X), scene.covariance(3), atol=0.05)


def test_other_settings_keep_the_random_draws():
    a, b = ar_mixture((0.9, 0.5), snr=40), ar_mixture((0.8, 0.5), snr=10)
    np.testing.assert_array_equal(a.mixing, b.mixing)
    np.testing.assert_array_equal(a.sources[:, 1], b.sources[:, 1])
