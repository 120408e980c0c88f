"""Blind source extraction by lagged correlation."""

from eigenscope.estimator import Estimator
from eigenscope.extraction.deflation import householder_basis
from eigenscope.extraction.pencil import periodicity
from eigenscope.extraction.quasi_newton import QuasiNewtonCCA

METHODS: dict[str, type[Estimator]] = {
    "quasi-newton": QuasiNewtonCCA,
}

__all__ = ["METHODS", "QuasiNewtonCCA", "householder_basis", "periodicity"]
