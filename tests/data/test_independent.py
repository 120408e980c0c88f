import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigenscope import ica
from eigenscope_data.scenes.independent import (
    Statistic,
    changing_power,
    gaussian_ar,
    moving_mixture,
    waveforms,
    white_sources,
)
from eigenscope_data.scenes.independent_radio import antenna_array
from eigenscope_data.scenes.sounds import sounds

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

SCENES = [waveforms, white_sources, antenna_array, gaussian_ar, changing_power, sounds, moving_mixture]
CLAIMS = [
    *((scene, {}) for scene in SCENES[:-1]),
    (waveforms, {"kinds": ("sine", "sawtooth", "square", "triangle")}),
    (white_sources, {"kinds": ("gaussian", "gaussian", "uniform")}),
    (white_sources, {"kinds": ("gaussian", "uniform")}),
    (gaussian_ar, {"coefficients": (0.8, 0.8)}),
    (changing_power, {"depth": 0}),
    (sounds, {"kinds": ("melody", "voice", "drums", "bird")}),
    (moving_mixture, {"speed": 0, "samples": 4000}),
]
FAMILIES = {Statistic.NON_GAUSSIANITY: "cumulants", Statistic.LAGS: "lags", Statistic.WINDOWS: "windows"}


def trials(model, scenes):
    """The median Amari index, and the share of fits that call themselves identifiable."""
    fits = [
        (
            ica.amari_index(model.fit(scene.samples).components_, scene.mixing_at(0)),
            model.status_.identifiable,
        )
        for scene in scenes
    ]
    return np.median(fits, axis=0)[0], np.mean(fits, axis=0)[1]


@pytest.mark.parametrize(("make", "settings"), CLAIMS)
def test_the_claimed_statistics_separate_and_no_others(make, settings):
    scenes = [make(seed=seed, **settings) for seed in range(9)]
    for statistic, family in FAMILIES.items():
        error, identifiable = trials(ica.JointDiagonalization(family=family), scenes)
        if statistic in scenes[0].separable_by:
            assert error < 0.04 and identifiable > 0.75, statistic
        else:
            assert error > 0.07 and identifiable < 0.25, statistic


@pytest.mark.parametrize("solver", ["jacobi", "parafac", "pencil"])
@pytest.mark.parametrize("family", FAMILIES.values())
def test_every_family_with_every_solver_separates_the_sounds(family, solver):
    model = ica.JointDiagonalization(family=family, solver=solver)
    assert trials(model, [sounds(seed=seed) for seed in range(3)])[0] < 0.05


def test_no_one_matrix_separates_the_moving_mixture():
    scene = moving_mixture()
    assert ica.amari_index(ica.FastICA().fit(scene.samples).components_, scene.mixing).mean() > 0.2


@pytest.mark.parametrize("make", SCENES)
def test_the_truth_explains_the_samples(make):
    scene = make(snr=20, sensors=5)
    mixed = np.einsum("tij,tj->ti", scene.mixing_at(np.arange(len(scene.samples))), scene.sources)
    assert_allclose((scene.samples - mixed).var(axis=0), 0.01, rtol=0.15)
    assert_allclose(scene.sources.var(axis=0), 1, rtol=0.2)
    assert len(scene.names) == scene.sources.shape[1]


@pytest.mark.parametrize("make", SCENES)
def test_settings_leave_the_draws_alone(make):
    clean, noisy, noisier = (make(seed=3, snr=snr, samples=1500).samples for snr in (np.inf, 40, 20))
    assert_allclose(noisier - clean, 10 * (noisy - clean), atol=1e-12)
    short, long = make(seed=3, samples=1500), make(seed=3, samples=3000, sensors=6)
    for a, b in zip(short.sources.T, long.sources[:1500].T, strict=True):
        assert abs(np.corrcoef(a, b)[0, 1]) == pytest.approx(1)
    assert_array_equal(make(seed=3, samples=1500).samples, short.samples)
    assert not np.allclose(make(seed=4, samples=1500).samples, short.samples)


def test_sounds_have_a_rate_and_bad_names_are_refused():
    assert sounds().rate == 8000 and len(sounds().samples) == 32_000
    for make in (waveforms, white_sources, antenna_array, sounds):
        with pytest.raises(ValueError, match="choose among"):
            make(["oboe"])
