import numpy as np
import pytest
from sklearn.base import clone

from eigenscope.checks import EigenscopeWarning
from eigenscope.ecg import PeriodicComponents
from eigenscope_data.scenes.abdominal import simulate


@pytest.fixture(scope="module")
def scene():
    return simulate(scenario="deceleration")


@pytest.fixture(scope="module")
def samples(scene):
    return np.gradient(scene.recording.samples, axis=0)  # wander repeats at any lag


@pytest.mark.parametrize("heart", ["fetal", "maternal"])
def test_it_isolates_the_heart_whose_beats_it_is_given(scene, samples, heart):
    model = PeriodicComponents(beats=getattr(scene, f"{heart}_beats"), rate=250)
    output = model.fit_transform(samples)[:, 0]
    own = np.gradient(getattr(scene, heart), axis=0) @ model.components_[0]
    assert np.corrcoef(output, own)[0, 1] > 0.9
    assert 0.75 < model.eigenvalues_[0] < 1.05


def test_outputs_are_white_and_ordered_in_any_unit(scene, samples):
    model = PeriodicComponents(beats=scene.fetal_beats, rate=250, n_components=None)
    outputs = model.fit_transform(samples)
    np.testing.assert_allclose(np.cov(outputs.T, bias=True), np.eye(8), atol=1e-8)
    assert (np.diff(model.eigenvalues_) <= 0).all()
    np.testing.assert_allclose(clone(model).fit_transform(samples * 1e-12), outputs, atol=1e-6)


def test_gaps_and_flat_channels_are_left_out(scene, samples):
    model = PeriodicComponents(beats=scene.fetal_beats, rate=250)
    damaged = np.column_stack([samples, np.ones(len(samples))])
    damaged[1000:1500] = np.inf
    with pytest.warns(EigenscopeWarning, match="column 8"):
        output = clone(model).fit_transform(damaged)[:, 0]
    assert np.isnan(output[1000:1500]).all()
    assert np.corrcoef(output[1500:], model.fit_transform(samples)[1500:, 0])[0, 1] > 0.99


@pytest.mark.parametrize("beats", [None, [1, 2], [100, 200, 300]])
def test_it_needs_beats_within_the_recording(samples, beats):
    with pytest.raises(ValueError, match="three beats"):
        PeriodicComponents(beats=beats, rate=250).fit(samples)
