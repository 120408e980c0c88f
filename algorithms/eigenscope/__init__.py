"""Streaming eigenvector and source-separation algorithms. Arrays are (samples, channels)."""

from eigenscope import scores
from eigenscope.checks import EigenscopeWarning
from eigenscope.extraction import QuasiNewtonCCA, periodicity
from eigenscope.filters import causal_filter
from eigenscope.minor import WeightedMoller, max_stable_eta
from eigenscope.status import State, Status

__all__ = [
    "EigenscopeWarning",
    "QuasiNewtonCCA",
    "State",
    "Status",
    "WeightedMoller",
    "causal_filter",
    "max_stable_eta",
    "periodicity",
    "scores",
]
