"""Minor component extraction."""

from eigenscope.minor.base import MinorRule
from eigenscope.minor.stability import max_stable_eta, taken_eigenvalues
from eigenscope.minor.weighted_moller import WeightedMoller

METHODS: dict[str, type[MinorRule]] = {
    "weighted-moller": WeightedMoller,
}

__all__ = ["METHODS", "MinorRule", "WeightedMoller", "max_stable_eta", "taken_eigenvalues"]
