"""Separation by joint diagonalisation: any family of matrices with any solver, and the named pairings."""

from dataclasses import replace
from typing import Any

import numpy as np
import param

from eigenscope.arrays import Array, Mask
from eigenscope.ica import families, parameters
from eigenscope.ica.base import BatchSeparator, Solution
from eigenscope.ica.diagonalize import clearest_matrix, least_squares, off_diagonal_share, pencil
from eigenscope.ica.identifiability import GAUSSIAN_OUTPUTS, at_most_one_gaussian, profiles_differ
from eigenscope.ica.jacobi import jacobi
from eigenscope.ica.mathematics import JACOBI, PENCIL
from eigenscope.ica.recorder import Recorder
from eigenscope.ica.whitening import Whitening
from eigenscope.mathematics import Declaration, Statement
from eigenscope.status import Status
from eigenscope.terms import Term

STATISTICS = {"lags": "lags", "windows": "time windows", "cumulants": "non-Gaussianity"}
FAMILY_EQUATIONS = {
    "lags": r"Q_k = E[z(t)\,z^*(t-k\tau)]",
    "windows": r"Q_k = E[z\,z^*]\ \text{in window}\ k",
    "cumulants": r"Q_k\ \text{from}\ \operatorname{cum}(z_i, \bar z_j, z_m, \bar z_n)",
}
SOLVER_EQUATIONS = {
    "jacobi": r"\min_{W W^* = I} \sum_k \operatorname{off}(W Q_k W^*)",
    "parafac": r"\min_{A, \Lambda_k} \sum_k \lVert Q_k - A\,\Lambda_k A^* \rVert^2,\quad W = A^{-1}",
    "pencil": r"Q_k\,w = \lambda\,w\ \text{for the clearest}\ k",
}
ALIKE = {
    "lags": "Two outputs have the same autocorrelation at these lags, so they may still be mixed. "
    "Try other lags, cumulants or time windows.",
    "windows": "The power of two outputs changes alike from window to window, so they may still be mixed. "
    "Try other windows, cumulants or lags.",
    "cumulants": "Two outputs are too alike in kurtosis for one matrix to part them. Try JADE or FastICA.",
}


class Diagonalizer(BatchSeparator):
    """Builds a stack of matrices from the whitened signals, and makes it diagonal."""

    family: Any  # "lags", "windows" or "cumulants": fixed, or a parameter

    @property
    def statistic(self) -> str:
        return STATISTICS[self.family]

    def explain_step(self, step: int) -> list[Term]:
        """W acts on the whitened signals."""
        path = self._path_with(step)
        W, following = frames = path.rotations[step : step + 2]
        before, after = off_diagonal_share(frames[:, None] @ path.stack @ frames[:, None].conj().mT)
        return [
            Term("share off the diagonals", before),
            Term("W", W),
            Term("this step: W ← G W, with G", following @ np.linalg.inv(W)),
            Term("next share", after),
            Term("next W", following),
        ]

    def _parts(self, Z: Array, usable: Mask) -> Array:
        raise NotImplementedError

    def _diagonalize(self, stack: Array, recorder: Recorder) -> tuple[Array, Status]:
        return pencil(stack, recorder)

    def _solve(self, samples: Array, usable: Mask, whitening: Whitening, recorder: Recorder) -> Solution:
        Z = whitening.matrix @ (np.where(usable[:, None], samples, whitening.mean) - whitening.mean).T
        parts = self._parts(Z, usable)
        stack = parts.mean(axis=0)
        W, status = self._diagonalize(stack, recorder)
        if len(parts) == 1:
            doubt = None if at_most_one_gaussian(W, [Z[:, usable]]) else GAUSSIAN_OUTPUTS
        else:
            doubt = None if profiles_differ(W @ parts @ W.conj().T) else ALIKE[self.family]
        return Solution(W, status, doubt, stack)


class AMUSE(Diagonalizer):
    """The pencil of the covariance and one lagged covariance. The sources must differ at that lag."""

    title = "AMUSE"
    equation = r"Q\,w = \lambda\,\Phi\,w,\quad \Phi = E[x x^*],\ Q = E[x(t)\,x^*(t-\tau)]"
    _declared = Declaration(
        model=Statement(
            r"x = A\,s,\quad y = W x",
            "The channels mix uncorrelated sources, whose autocorrelations differ at lag τ.",
        ),
        cost=Statement(
            r"\operatorname{off}(W Q\,W^*),\quad W \Phi\,W^* = I",
            "Separated outputs are uncorrelated both now and across the lag. One generalised "
            "eigendecomposition makes this zero, with no iteration.",
        ),
        source=PENCIL,
        symbols={
            r"\Phi": "The covariance of the channels.",
            "Q": "Their covariance at lag τ, made symmetric.",
        },
    )
    family = "lags"

    tau = parameters.count(
        1, 100, "Lag τ", "The delay at which the sources' autocorrelations differ.", "samples"
    )

    def _parts(self, Z: Array, usable: Mask) -> Array:
        return _clearest_pair(families.lagged_covariances(Z, usable, [self.tau]))


class FOBI(Diagonalizer):
    """The pencil of the covariance and one fourth-order matrix. The sources must differ in kurtosis."""

    title = "FOBI"
    equation = r"Q\,w = \lambda\,w,\quad Q = E[\,|z|^2 z z^*]"
    _declared = Declaration(
        cost=Statement(
            r"\operatorname{off}(W Q\,W^*),\quad W W^* = I",
            "Q is diagonal for independent outputs. One eigendecomposition makes this zero, and parts the"
            " sources that differ in kurtosis.",
        ),
        source=PENCIL,
        symbols={"Q": "The covariance, with each sample weighted by its squared length."},
    )
    family = "cumulants"

    def _parts(self, Z: Array, usable: Mask) -> Array:
        return families.weighted_covariance(Z, usable)


class _Sweeping(Diagonalizer):
    max_iter = parameters.max_iter(1000, "The most sweeps over all pairs of outputs.")
    tol = parameters.tol(1e-6)

    @property
    def step_name(self) -> str:
        return "sweep"

    def _diagonalize(self, stack: Array, recorder: Recorder) -> tuple[Array, Status]:
        return jacobi(stack, self.max_iter, self.tol, recorder)


class JADE(_Sweeping):
    """Jacobi rotations on the fourth-order cumulants. At most one source may be Gaussian."""

    title = "JADE"
    equation = (
        r"\min_{W W^* = I} \sum_{k,l} \operatorname{off}(W C_{kl} W^*),"
        r"\quad (C_{kl})_{ij} = \operatorname{cum}(z_i, \bar z_j, z_k, \bar z_l)"
    )
    _declared = Declaration(
        cost=Statement(
            r"\textstyle\sum_{k,l} \operatorname{off}(W C_{kl} W^*)",
            "Every cumulant matrix is diagonal for independent outputs. Each rotation of a pair of "
            "outputs lowers this sum as far as that pair can.",
        ),
        source=JACOBI,
        symbols={"C": "A matrix of cumulants. There is one for each pair k, l."},
    )
    family = "cumulants"

    def _parts(self, Z: Array, usable: Mask) -> Array:
        return families.cumulant_matrices(Z, usable)


class SOBI(_Sweeping):
    """Jacobi rotations on lagged covariances. The sources may be Gaussian, but must differ in spectrum."""

    title = "SOBI"
    equation = (
        r"\min_{W W^* = I} \sum_\tau \operatorname{off}(W R_\tau W^*),\quad R_\tau = E[z(t)\,z^*(t-\tau)]"
    )
    _declared = Declaration(
        cost=Statement(
            r"\textstyle\sum_\tau \operatorname{off}(W R_\tau W^*)",
            "Separated outputs are uncorrelated at every lag. Each rotation of a pair of outputs lowers "
            "this sum as far as that pair can.",
        ),
        source=JACOBI,
        symbols={
            r"R_\tau": "The covariance of the whitened signals at lag τ, made symmetric.",
            r"\tau": ("The lag. The sum runs over multiples of the shortest.", "tau"),
        },
    )
    family = "lags"

    n_lags = parameters.count(12, 100, "Lags", "How many lagged covariances to use.")
    tau = parameters.count(1, 50, "Lag τ", "The lags are τ, 2τ, 3τ and so on.", "samples")

    def _parts(self, Z: Array, usable: Mask) -> Array:
        return families.lagged_covariances(Z, usable, range(self.tau, self.tau * self.n_lags + 1, self.tau))


class JointDiagonalization(SOBI):
    """Any family with any solver. The defaults give SOBI."""

    title = "Joint diagonalisation"
    equation = r"Q_k \approx A\,\Lambda_k A^*,\quad \Lambda_k\ \text{diagonal}"
    _declared = Declaration(
        model=Statement(
            r"z = A\,s,\quad y = W z",
            "The whitened channels still mix the sources. Matrices that are diagonal for the sources are "
            "all made diagonal again by one W.",
        ),
        cost=Statement(
            r"\textstyle\sum_k \operatorname{off}(W Q_k W^*)",
            "Jacobi rotations lower this sum. Parafac goes on to fit the matrices in least squares "
            "instead, and the pencil makes one term zero and ignores the rest.",
        ),
        source=JACOBI,
        symbols={
            "A": "The mixing matrix as the whitening leaves it, which is unknown.",
            "Q": ("A matrix that is diagonal for separated sources.", "family"),
            "k": "Counts the matrices.",
            r"\Lambda": "A diagonal matrix: what each source adds to that Q.",
        },
        variants=(*SOLVER_EQUATIONS.values(), *FAMILY_EQUATIONS.values(), FOBI.equation),
    )

    family: "param.Selector[str]" = param.Selector(
        default="lags",
        objects=["lags", "windows", "cumulants"],
        label="Matrices",
        doc="Lags separate sources with different spectra, windows those whose power changes differently, "
        "and cumulants those that are not Gaussian.",
        metadata={"live": False},
    )
    solver: "param.Selector[str]" = param.Selector(
        default="jacobi",
        objects=["jacobi", "parafac", "pencil"],
        label="Solver",
        doc="Jacobi rotates. Parafac goes on from there in least squares, free of the rotation. "
        "The pencil solves exactly for the covariance and the one matrix with the clearest eigenvalues.",
        metadata={"live": False},
    )
    n_windows = parameters.count(10, 50, "Time windows", "How many equal stretches to compare.", least=2)

    @property
    def step_name(self) -> str:
        return "sweep" if self.solver == "jacobi" else "iteration"

    @property
    def equation_in_use(self) -> str:
        if (self.family, self.solver) == ("cumulants", "pencil"):
            return FOBI.equation
        return SOLVER_EQUATIONS[self.solver] + r",\quad " + FAMILY_EQUATIONS[self.family]

    def unused_parameters(self) -> dict[str, str]:
        families = {"n_lags": "lags", "tau": "lags", "n_windows": "windows"}
        unused = {
            name: f"Only when the matrices are {own}." for name, own in families.items() if own != self.family
        }
        if self.solver == "pencil":
            unused |= dict.fromkeys(("max_iter", "tol"), "The pencil is solved in one step.")
        return unused

    def _parts(self, Z: Array, usable: Mask) -> Array:
        if self.family == "lags":
            parts = super()._parts(Z, usable)
        elif self.family == "windows":
            parts = families.window_covariances(Z, usable, self.n_windows)
        elif self.solver == "pencil":  # each eigenmatrix shows one source only, but their sum shows all
            parts = families.weighted_covariance(Z, usable)
        else:
            parts = families.cumulant_matrices(Z, usable)
        return _clearest_pair(parts) if self.solver == "pencil" else parts

    def _diagonalize(self, stack: Array, recorder: Recorder) -> tuple[Array, Status]:
        if self.solver == "pencil":
            return pencil(stack, recorder)
        W, swept = super()._diagonalize(stack, recorder)
        if self.solver == "jacobi":
            return W, swept
        # Unless the covariance weighs as much as the largest matrix, the weak sources' columns go to
        # fitting the sampling error of a strong one.
        weighted = np.concatenate([stack[:1] * np.abs(np.linalg.eigvalsh(stack)).max(), stack[1:]])
        W, status = least_squares(weighted, W, self.max_iter, self.tol, recorder)
        return W, replace(status, step=swept.step + status.step)


def _clearest_pair(parts: Array) -> Array:
    return parts[:, [0, clearest_matrix(parts.mean(axis=0))]]
