import numpy as np
import pytest
import tensorly
from numpy.testing import assert_allclose
from pyriemann.geometry.ajd import rjd
from tensorly.decomposition import parafac as tensorly_parafac

from eigenscope import EigenscopeWarning, State, ica
from eigenscope.ica import families

pytestmark = pytest.mark.filterwarnings("error::eigenscope.EigenscopeWarning", "error::RuntimeWarning")
both_fields = pytest.mark.parametrize("field", [float, complex])


def normal(generator, shape, field=float):
    values = generator.standard_normal(shape)
    return values + 1j * generator.standard_normal(shape) if field is complex else values


@both_fields
@pytest.mark.parametrize("orthogonal", [True, False])
@pytest.mark.parametrize("unit", [1e-12, 1e6])
def test_an_exact_stack_is_recovered(field, orthogonal, unit):
    generator = np.random.default_rng(0)
    A = normal(generator, (6, 6), field)
    A = np.linalg.qr(A).Q if orthogonal else A
    stack = unit * A * normal(generator, (5, 1, 6), field) @ A.conj().T
    result = ica.joint_diagonalize(stack, orthogonal=orthogonal, record=True)
    assert result.unmixing.dtype == field
    assert ica.amari_index(result.unmixing, A) < 1e-7
    assert_allclose(result.mixing @ result.diagonalized @ result.mixing.conj().T, stack, atol=1e-9 * unit)
    assert_allclose(result.sweeps[-1], result.diagonalized, atol=1e-9 * unit)


@pytest.mark.parametrize("seed", range(5))
def test_jacobi_descends_to_the_optimum_of_rjd(seed):
    generator = np.random.default_rng(seed)
    basis, noise = np.linalg.qr(normal(generator, (7, 7))).Q, 0.1 * normal(generator, (9, 7, 7))
    stack = basis * normal(generator, (9, 1, 7)) @ basis.T + noise + noise.mT
    shares = ica.off_diagonal_share(ica.joint_diagonalize(stack, record=True).sweeps)
    assert (np.diff(shares) < 1e-14).all()
    assert shares[-1] <= ica.off_diagonal_share(rjd(stack)[1]) + 1e-12


def test_ties_and_zeros_settle():
    basis = np.linalg.qr(normal(np.random.default_rng(0), (4, 4))).Q
    for stack in ([basis * [1, 1, 1, 2] @ basis.T], np.zeros((2, 3, 3)), [[[0, 1], [1, 0]]], [[[2]]]):
        assert ica.off_diagonal_share(ica.joint_diagonalize(stack).diagonalized) < 1e-14


@both_fields
def test_a_pair_is_diagonalised_exactly(field):
    A = normal(np.random.default_rng(0), (4, 4), field)
    Phi, Q = A @ A.conj().T, A * [1, -2, 3, 0] @ A.conj().T
    assert ica.amari_index(ica.diagonalize_pair(Phi, Q).unmixing, A) < 1e-10
    with pytest.raises(ValueError, match="positive definite"):
        ica.diagonalize_pair(Q, Phi)


@both_fields
@pytest.mark.parametrize(("shape", "rank"), [((5, 6, 7), 4), ((3, 9, 8), 5), ((4, 4, 1), 1)])
def test_parafac_recovers_exact_factors(field, shape, rank):
    generator = np.random.default_rng(0)
    factors = [normal(generator, (size, rank), field) for size in shape]
    tensor = np.einsum("ia,ja,ka->ijk", *factors)
    result = ica.parafac(tensor, rank)
    assert result.status.state == State.CONVERGED and result.error < 1e-10
    assert (np.diff(result.weights) <= 0).all()
    assert_allclose(result.to_tensor(), tensor, atol=1e-8)
    assert ica.amari_index(np.linalg.pinv(result.factors[1]), factors[1]) < 1e-7


@pytest.mark.filterwarnings("ignore:Trying to compute SVD")
@pytest.mark.parametrize(("shape", "rank"), [((4, 4, 16), 4), ((12, 9, 20), 6), ((6, 7, 8), 9)])
def test_parafac_fits_as_well_as_tensorly(shape, rank):
    for seed in range(4):
        generator = np.random.default_rng(seed)
        tensor = np.einsum("ia,ja,ka->ijk", *(normal(generator, (size, rank)) for size in shape))
        tensor += 0.05 * tensor.std() * normal(generator, shape)
        peer = tensorly.cp_to_tensor(tensorly_parafac(tensor, rank, random_state=0))
        assert ica.parafac(tensor, rank).error <= 1.0001 * np.linalg.norm(tensor - peer) / np.linalg.norm(
            tensor
        )


def test_parafac_survives_too_high_a_rank():
    assert ica.parafac(np.ones((3, 4, 5)), 3).error < 1e-9


def test_bad_input_and_early_stops_are_named():
    noise = normal(np.random.default_rng(0), (4, 5, 5))
    for call, message in (
        (lambda: ica.parafac(noise[0], 2), "three axes"),
        (lambda: ica.parafac(noise, 0), "at least 1"),
        (lambda: ica.parafac(0 * noise, 1), "all zeros"),
        (lambda: ica.joint_diagonalize(noise.T), "square"),
        (lambda: ica.joint_diagonalize(noise * np.nan), "NaN"),
        (lambda: ica.diagonalize_pair(np.eye(5), noise[0]), "Hermitian"),
        (lambda: ica.SOBI(tau=5).fit(noise.reshape(50, 2)), "shorter lags"),
        (lambda: ica.JointDiagonalization(family="windows").fit(noise.reshape(50, 2)), "fewer windows"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.warns(EigenscopeWarning, match="Not converged"):
        ica.parafac(noise, 3, max_iter=2)
    with pytest.warns(EigenscopeWarning, match="Not converged"):
        ica.joint_diagonalize(noise, max_iter=1)


@pytest.mark.parametrize("kind", ["laplace", "BPSK", "16-QAM"])
def test_the_cumulant_matrices_are_the_tensor_in_another_basis(mixture, kind):
    X, _ = mixture(kind, size=3)
    z = ica.whiten(X).transform(X)
    R, P = z.T @ z.conj() / len(z), z.T @ z / len(z)
    tensor = np.einsum("ti,tj,tk,tl->ijkl", z, z.conj(), z, z.conj()) / len(z)
    tensor -= np.einsum("ij,kl->ijkl", R, R) + np.einsum("il,kj->ijkl", R, R)
    tensor -= np.einsum("ik,jl->ijkl", P, P.conj())
    ours = families.cumulant_matrices(z.T, np.ones(len(z), bool))[0, 1:].reshape(-1, 9)
    slices = tensor.reshape(9, 9)
    assert_allclose(ours.T @ ours.conj(), slices @ slices.conj().T, atol=1e-10)


def test_lag_pairs_skip_gaps_without_closing_them():
    Z = normal(np.random.default_rng(0), (2, 101))
    usable = np.arange(101) % 7 != 3
    pairs = [np.outer(Z[:, t], Z[:, t - 2]) for t in range(2, 101) if usable[t] and usable[t - 2]]
    expected = np.mean(pairs, axis=0)
    found = families.lagged_covariances(Z * usable, usable, [2]).mean(axis=0)[1]
    assert_allclose(found, (expected + expected.T) / 2)


@pytest.mark.parametrize("method", [ica.SOBI, ica.AMUSE])
def test_opposite_frequencies_are_told_apart(method):
    A = normal(np.random.default_rng(0), (2, 2), complex)
    tones = np.exp(1j * np.outer(np.arange(3000), [0.4, -0.4]))
    assert ica.amari_index(method().fit(tones @ A.T).components_, A) < 0.01
