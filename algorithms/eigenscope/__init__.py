"""Streaming eigenvector and source-separation algorithms. Arrays are (samples, channels)."""

import importlib
from typing import TYPE_CHECKING, Any

from eigenscope import scores
from eigenscope.checks import EigenscopeWarning
from eigenscope.ecg import FetalMonitor, PeriodicComponents, fetal_ecg
from eigenscope.extraction import DebiasedCCA, QuasiNewtonCCA, periodicity
from eigenscope.filters import CausalFilter, causal_filter
from eigenscope.ica import JADE, SOBI, FastICA, joint_diagonalize, parafac
from eigenscope.minor import InverseIteration, WeightedMoller, max_stable_eta
from eigenscope.path import Path
from eigenscope.status import State, Status
from eigenscope.terms import Term

if TYPE_CHECKING:
    from eigenscope.rules import (
        EASI,
        GHA,
        PAST,
        NaturalGradient,
        OjaPrincipal,
        RuleError,
        linearise,
        load_rules,
        rule,
        typed_rule,
    )

__all__ = [
    "EASI",
    "GHA",
    "JADE",
    "PAST",
    "SOBI",
    "CausalFilter",
    "DebiasedCCA",
    "EigenscopeWarning",
    "FastICA",
    "FetalMonitor",
    "InverseIteration",
    "NaturalGradient",
    "OjaPrincipal",
    "Path",
    "PeriodicComponents",
    "QuasiNewtonCCA",
    "RuleError",
    "State",
    "Status",
    "Term",
    "WeightedMoller",
    "causal_filter",
    "fetal_ecg",
    "joint_diagonalize",
    "linearise",
    "load_rules",
    "max_stable_eta",
    "parafac",
    "periodicity",
    "rule",
    "scores",
    "typed_rule",
]


def __getattr__(name: str) -> Any:
    """The names from `eigenscope.rules`, which is imported only when one is used."""
    if name not in __all__:
        raise AttributeError(f"module 'eigenscope' has no attribute {name!r}")
    return getattr(importlib.import_module("eigenscope.rules"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
