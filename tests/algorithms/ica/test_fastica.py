import numpy as np
import pytest
from numpy.testing import assert_allclose
from picard import picard
from scipy.io import loadmat
from scipy.stats import differential_entropy, kurtosis
from sklearn.decomposition import FastICA as SklearnFastICA

from eigenscope import ica
from eigenscope_data import read

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")


def successes(model, mixture, kind, trials):
    problems = (mixture(kind, seed) for seed in range(trials))
    return sum(ica.amari_index(model.fit(X).components_, A) < 0.06 for X, A in problems)


@pytest.mark.parametrize("method", [ica.FastICA, ica.JADE])
@pytest.mark.parametrize("kind", ["uniform", "laplace", "QPSK", "16-QAM", "BPSK"])
def test_defaults_separate_95_of_100(mixture, method, kind):
    assert successes(method(), mixture, kind, 100) >= 95


@pytest.mark.parametrize("algorithm", ["symmetric", "deflation"])
@pytest.mark.parametrize("contrast", ["sqrt", "log", "kurtosis", "auto"])
@pytest.mark.parametrize("kind", ["uniform", "laplace", "QPSK"])
def test_every_contrast_and_scheme(mixture, algorithm, contrast, kind):
    assert successes(ica.FastICA(algorithm=algorithm, contrast=contrast), mixture, kind, 10) >= 8


def test_the_printed_rule_needs_circular_sources(mixture):
    printed = ica.FastICA(as_printed=True, max_iter=50)
    assert successes(printed, mixture, "QPSK", 10) == 10
    assert successes(printed, mixture, "uniform", 10) == 0
    assert successes(printed, mixture, "BPSK", 10) <= 1


@pytest.mark.parametrize("kind", ["uniform", "laplace", "exponential", "logistic", "ternary", "double gamma"])
def test_as_accurate_as_the_peers(mixture, kind):
    errors = []
    for seed in range(20):
        X, A = mixture(kind, seed, samples=4000)
        whitener, rotation, _ = picard(X.T, random_state=0)
        peer = SklearnFastICA(whiten_solver="eigh", random_state=0, tol=1e-7).fit(X)
        found = [ica.FastICA().fit(X).components_, peer.components_, rotation @ whitener]
        errors.append(ica.amari_index(found, A))
    ours, *peers = np.mean(errors, axis=0)
    # The peers' tanh is the ideal score for logistic sources, so there a tie is the most to be had.
    assert ours <= min(peers) * (1.05 if kind == "logistic" else 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_as_accurate_as_scikit_learn_on_abio7(recordings):
    sources = loadmat(recordings / "icalab" / "ABio7.mat")["benchcicbar"].T
    # Two of the sources are Gaussian, so the angle between them is chance: the mean needs many mixtures.
    errors = []
    for seed in range(60):
        A = np.random.default_rng(seed).standard_normal((7, 7))
        X = sources / sources.std(axis=0) @ A.T
        peer = SklearnFastICA(whiten_solver="eigh", random_state=0).fit(X)
        errors.append(ica.amari_index([ica.FastICA().fit(X).components_, peer.components_], A))
    ours, theirs = np.mean(errors, axis=0)
    assert ours <= 1.05 * theirs


def test_it_starts_where_it_is_told(mixture):
    X, A = mixture("uniform", size=2)
    model = ica.FastICA(start=ica.rotation(0.3), record=True).fit(X)
    assert ica.amari_index(model.path_.rotations[0], ica.rotation(0.3).T) < 1e-12
    assert ica.amari_index(model.components_, A) < 0.05
    with pytest.raises(ValueError, match="2 x 2"):
        ica.FastICA(start=np.eye(3)).fit(X)


def test_outliers_do_not_mislead_the_default():
    generator = np.random.default_rng(0)
    sources = generator.uniform(-1, 1, (5000, 4)) + 8 * (generator.random((5000, 4)) < 1e-3)
    A = generator.standard_normal((4, 4))
    assert ica.amari_index(ica.FastICA().fit(sources @ A.T).components_, A) < 0.08


def test_many_gaussian_channels_are_not_identifiable(mixture):
    assert not ica.FastICA().fit(mixture("gaussian", size=32, samples=5000)[0]).status_.identifiable


def test_the_kurtosis_rule_has_scikit_learns_fixed_point(mixture):
    X, _ = mixture("uniform", size=33, samples=20_000)
    peer = SklearnFastICA(fun="cube", tol=1e-12, random_state=0).fit(X)
    assert ica.amari_index(ica.FastICA(contrast="kurtosis", tol=1e-5).fit(X).components_, peer.mixing_) < 1e-5


@pytest.mark.parametrize("method", [ica.FastICA, ica.JADE])
def test_the_fetal_ecg_in_daisy(recordings, method):
    from scipy.signal import find_peaks

    outputs = method().fit_transform(np.loadtxt(recordings / "daisy" / "foetal_ecg.dat")[:, 1:])
    trains = [find_peaks(y * np.sign(np.sum(y**3)), height=2, distance=70)[0] for y in outputs.T]
    assert any(len(beats) == 22 and np.abs(np.diff(beats) - 112).max() <= 4 for beats in trains)


@pytest.mark.parametrize("method", [ica.FastICA, ica.JADE, ica.SOBI])
def test_speech4(recordings, method):
    speech = loadmat(recordings / "icalab" / "Speech4.mat")["Speech4"].T
    A = np.random.default_rng(0).standard_normal((4, 4))
    model = method().fit(speech / speech.std(axis=0) @ A.T)
    assert ica.isr(model.components_, A).max() < -25
    assert ica.amari_index(model.components_, A) < 0.02


def test_the_kurtosis_landscape_is_half_the_excess_kurtosis(mixture):
    X, _ = mixture("laplace", size=2)
    z, angles = ica.whiten(X).transform(X), np.linspace(0, np.pi, 7)
    expected = [np.abs(kurtosis(z @ ica.rotation(angle).T)) / 2 for angle in angles]
    assert_allclose(ica.contrast_landscape(z, angles), expected, atol=1e-7)


@pytest.mark.parametrize("contrast", ["sqrt", "log", "kurtosis", "auto"])
def test_the_landscape_peaks_at_separation_and_is_flat_for_gaussians(mixture, contrast):
    X, A = mixture("uniform", size=2, samples=5000)
    whitening, angles = ica.whiten(X), np.linspace(0, np.pi / 2, 90)
    heights = ica.contrast_landscape(whitening.transform(X), angles, contrast).sum(axis=1)
    assert ica.amari_index(ica.rotation(angles[heights.argmax()]) @ whitening.matrix, A) < 0.05
    noise = np.random.default_rng(0).standard_normal((100_000, 4))
    for gaussian in (noise[:, :2], noise.view(complex)):
        z = ica.whiten(gaussian).transform(gaussian)
        assert ica.contrast_landscape(z, [0, 1], contrast, phase=0).max() < 0.08 * heights.max()


def test_scores_in_closed_form():
    assert ica.amari_index([[0, 2j], [-3, 0]], np.eye(2)) == 0
    assert ica.amari_index(np.ones((3, 3)), np.eye(3)) == pytest.approx(1)
    assert_allclose(
        ica.amari_index([np.eye(2), [[1, 0.1], [0.1, 1]], np.zeros((2, 2))], np.eye(2)), [0, 0.1, 1]
    )
    assert_allclose(ica.isr([[1, 0.1j], [0.01, 1], [0, 0]], np.eye(2)), [-20, -40, 0])
    with pytest.raises(ValueError, match="channels"):
        ica.isr(np.eye(2), np.eye(3))


def test_outputs_can_be_laid_beside_their_sources(mixture):
    X, A = mixture("QPSK")
    B = ica.FastICA().fit(X).components_
    assert_allclose(ica.match_sources(B, A) @ B @ A * np.sqrt(2), np.eye(4), atol=0.06)


@pytest.fixture
def eeg(user_files):
    return read(user_files / "mne_test.edf").samples[:, :32]


def test_on_real_eeg_it_stops_early_and_removes_as_much_information_as_scikit_learn(eeg):
    """Both have white outputs, so the lower sum of entropies has the lower mutual information."""
    entropies = []
    for seed in range(3):
        ours, peer = ica.FastICA(seed=seed), SklearnFastICA(random_state=seed, max_iter=1000)
        entropies.append(
            [differential_entropy(model.fit_transform(eeg), axis=0).sum() for model in (ours, peer)]
        )
        assert ours.status_.state == "converged"
        assert ours.status_.step < 80
    assert np.less(*np.mean(entropies, axis=0))


def test_stopping_early_only_cuts_the_path_short(eeg):
    early, full = (ica.FastICA(stop_early=each, record=True).fit(eeg) for each in (True, False))
    assert full.status_.step > 2 * early.status_.step > 100
    same_step = full.path_.weights[early.status_.step]
    assert ica.amari_index(early.components_, np.linalg.inv(same_step)) < 1e-6


@pytest.mark.parametrize("settings", [{"tol": 1e-4}, {"contrast": "log"}, {"max_iter": 50}])
def test_a_tight_tolerance_a_named_contrast_and_a_short_run_never_stop_early(eeg, settings):
    early, full = (ica.FastICA(stop_early=each, **settings).fit(eeg) for each in (True, False))
    assert early.status_ == full.status_
    np.testing.assert_array_equal(early.components_, full.components_)
