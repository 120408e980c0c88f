"""What holds for every separating estimator."""

import pickle
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eigenscope import EigenscopeWarning, State, ica

pytestmark = pytest.mark.filterwarnings("error")

BATCH = [
    ica.FastICA(),
    ica.FastICA(algorithm="deflation"),
    ica.JADE(),
    ica.SOBI(),
    ica.AMUSE(),
    ica.FOBI(),
    ica.JointDiagonalization(solver="parafac"),
]


@pytest.fixture(params=[*BATCH, ica.BlockICA(block_length=1000, n_blocks=8)], ids=repr)
def model(request):
    return clone(request.param)


@pytest.fixture(params=BATCH, ids=repr)
def batch(request):
    return clone(request.param)


def assert_separates(model, mixing):
    assert model.components_.shape == mixing.T.shape
    assert ica.amari_index(model.components_, mixing) < 0.05


def test_real_input_gives_real_outputs_of_unit_variance(model, easy):
    X, A = easy
    outputs = model.fit_transform(X)
    assert_separates(model, A)
    assert outputs.dtype == np.float64
    assert_allclose(outputs.std(axis=0), 1, atol=1e-6)
    assert model.status_.identifiable and model.notices_ == []


def test_complex_mixing_is_separated(model, easy):
    X, A = easy
    turn = np.array([[1, 1j, 0], [0.5j, 1, 0.3], [0, -1j, 1 + 1j]])
    assert_separates(model.fit(X @ turn.T), turn @ A)
    assert_allclose(model.inverse_transform(model.transform(X @ turn.T)), X @ turn.T, atol=1e-9)


def test_a_component_can_be_removed(model, easy):
    X, A = easy
    outputs = model.fit_transform(X)
    assert_allclose(model.inverse_transform(outputs), X, atol=1e-9)
    outputs[:, np.abs(model.components_ @ A)[:, 0].argmax()] = 0
    left = model.inverse_transform(outputs) @ np.linalg.inv(A).T
    assert_allclose(left.std(axis=0), [0, 1, 1], atol=0.08)
    with pytest.raises(ValueError, match="set its column to zero"):
        model.inverse_transform(outputs[:, :2])


@pytest.mark.parametrize("unit", [1e-12, 1e6, np.array([1e-9, 1, 1e5])], ids=str)
def test_units_do_not_matter(model, easy, unit):
    assert_allclose(clone(model).fit_transform(easy[0] * unit), model.fit_transform(easy[0]), atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
@pytest.mark.parametrize("redundancy", ["average", "duplicate"])
def test_lost_rank_is_named(model, easy, redundancy, dtype):
    X, A = easy
    spread = np.vstack([np.eye(3), [0.5, -0.7, 0.2] if redundancy == "average" else [0, 1, 0]])
    if redundancy == "average":
        spread -= spread.mean(axis=0)
    with pytest.warns(EigenscopeWarning, match="rank is 3, not 4"):
        model.fit((300 * X @ spread.T).astype(dtype))
    assert_separates(model, spread @ A)


@pytest.mark.parametrize(("level", "first"), [(0, 0), (0.1, 0.1), (32767, 0)])
def test_a_flat_or_railed_channel_is_left_out(model, easy, level, first):
    X, A = np.insert(easy[0], 1, level, axis=1), np.insert(easy[1], 1, 0, axis=0)
    X[0, 1] = first
    with pytest.warns(EigenscopeWarning, match="left out: column 1"):
        model.fit(X)
    assert_separates(model, A)
    assert not model.components_[:, 1].any()


def test_gaps_and_silence_are_left_out(model, easy):
    X = easy[0].copy()
    X[10, 0], X[500, 2], X[3000:3600], X[5000:6500] = np.nan, np.inf, np.nan, 0
    is_stream = isinstance(model, ica.BlockICA)  # for which gaps are routine
    with nullcontext() if is_stream else pytest.warns(EigenscopeWarning, match="2,102 of 8,000 samples"):
        outputs = model.fit_transform(X)
    assert_separates(model, easy[1])
    assert_array_equal(np.isnan(outputs).all(axis=1), ~np.isfinite(X).all(axis=1))


def test_storage_does_not_matter(model, easy):
    counts = (easy[0] / np.abs(easy[0]).max() * 32767).astype(np.int16)
    expected = model.fit(counts.astype(float)).components_
    for X in (counts, counts.astype(">f8"), np.asfortranarray(counts), counts.repeat(2, axis=0)[::2]):
        assert_allclose(model.fit(X).components_, expected, atol=1e-8)
        assert_array_equal(X, counts)


def test_refusals_name_the_cause_and_keep_the_earlier_fit(model, easy):
    X = easy[0]
    with pytest.raises(ValueError, match=r"no samples yet|no answer before"):
        model.transform(X)
    before = model.fit(X).components_
    for bad, message in (
        (X[:300].T, "transposed"),
        (X.T, "transposed"),
        (0 * X + 1, "flat"),
        (X[:, 0], "2-D"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(bad)
    with pytest.raises(ValueError, match="choose 1 to 3"):
        model.set_params(n_components=4).fit(X)
    assert_array_equal(model.components_, before)


def test_white_gaussian_sources_are_not_identifiable(model, mixture):
    with pytest.warns(EigenscopeWarning, match="not identifiable"):
        assert not model.fit(mixture("gaussian")[0]).status_.identifiable


@pytest.mark.parametrize("method", [ica.FastICA, ica.JADE, ica.SOBI, ica.JointDiagonalization])
def test_too_few_iterations_are_reported(method, easy):
    with pytest.warns(EigenscopeWarning, match="Not converged"):
        assert method(max_iter=1).fit(easy[0]).status_.state == State.MOVING


def test_fewer_components_than_sensors(model, easy):
    generator = np.random.default_rng(1)
    spread = generator.standard_normal((6, 3))
    X = easy[0] @ spread.T + 0.01 * generator.standard_normal((len(easy[0]), 6))
    assert_separates(model.set_params(n_components=3).fit(X), spread @ easy[1])


def test_one_component(model, easy):
    assert_allclose(model.fit_transform(easy[0][:, :1]).std(), 1)


def test_order_and_sign_are_canonical(batch, easy):
    reference = ica.FastICA(seed=5).fit_transform(easy[0])
    outputs = batch.fit_transform(easy[0][:, ::-1])
    assert (np.mean(outputs * reference, axis=0) > 0.99).all()


@pytest.mark.parametrize("turn", [1, 1j])
def test_the_path_ends_at_the_result_and_never_flips(batch, easy, turn):
    X = easy[0] * [1, turn, 1]
    plain = clone(batch).fit(X)
    path = batch.set_params(record=True).fit(X).path_
    assert plain.path_ is None
    assert_array_equal(batch.components_, plain.components_)
    assert_allclose(path.unmixing[-1], batch.components_)
    assert len(path.unmixing) == len(path.seconds) == batch.status_.step + 1
    assert (np.diff(path.seconds) > 0).all()
    overlaps = np.vecdot(path.rotations[1:], path.rotations[:-1])
    assert_allclose(np.angle(overlaps), 0, atol=1e-9)
    if path.matrices is not None:
        assert_allclose(path.matrices[0, 0], np.eye(3), atol=1e-9)
        assert (
            ica.off_diagonal_share(path.matrices[-1]) < 0.05 * ica.off_diagonal_share(path.matrices[0]) + 1e-3
        )


def test_scikit_learn_manners(model, easy):
    outputs = make_pipeline(StandardScaler(), model).fit_transform(easy[0])
    assert_allclose(outputs, model.fit_transform(easy[0]), atol=1e-3)
    assert_array_equal(pickle.loads(pickle.dumps(model)).components_, model.components_)


@pytest.mark.parametrize("method", ica.METHODS.values())
def test_controls_can_be_generated(method):
    assert method.title and method.equation
    for name in method().get_params():
        assert method.param[name].doc and "live" in method.param[name].metadata


def test_whitening(easy):
    whitening = ica.whiten(easy[0])
    z = whitening.transform(easy[0])
    assert_allclose(z.T @ z / len(z), np.eye(3), atol=1e-12)
    assert_allclose(z @ whitening.inverse.T + whitening.mean, easy[0], atol=1e-12)


@pytest.mark.parametrize("method", [ica.FastICA, ica.JADE])
def test_held_symbols_are_not_taken_for_dropouts(method, mixture):
    X, A = mixture("BPSK", size=2, samples=1000)
    assert_separates(method().fit(X.repeat(20, axis=0)), A)
