"""Blind source extraction by lagged correlation."""

from eigenscope.extraction.barros import Barros
from eigenscope.extraction.base import ExtractionRule
from eigenscope.extraction.batch import BatchCCA
from eigenscope.extraction.cichocki import Cichocki
from eigenscope.extraction.debiased import DebiasedCCA
from eigenscope.extraction.deflation import householder_basis
from eigenscope.extraction.descent import CostGradient, QuotientGradient
from eigenscope.extraction.in_turn import extract_in_turn
from eigenscope.extraction.liu import Liu, WhitenedLiu
from eigenscope.extraction.pencil import periodicity
from eigenscope.extraction.quasi_newton import QuasiNewtonCCA
from eigenscope.extraction.sda import SDA

METHODS: dict[str, type[ExtractionRule]] = {
    "quasi-newton": QuasiNewtonCCA,
    "debiased": DebiasedCCA,
    "liu": Liu,
    "liu-whitened": WhitenedLiu,
    "cichocki": Cichocki,
    "quotient-gradient": QuotientGradient,
    "cost-gradient": CostGradient,
    "barros": Barros,
    "sda": SDA,
    "batch-cca": BatchCCA,
}

__all__ = [
    "METHODS", "SDA", "Barros", "BatchCCA", "Cichocki", "CostGradient", "DebiasedCCA", "ExtractionRule", "Liu",
    "QuasiNewtonCCA", "QuotientGradient", "WhitenedLiu", "extract_in_turn", "householder_basis", "periodicity",
]  # fmt: skip
