"""Minor component extraction."""

from eigenscope.minor.base import MinorRule
from eigenscope.minor.batch import BatchEigh
from eigenscope.minor.douglas import Douglas, MDouglas
from eigenscope.minor.inverse_iteration import InverseIteration
from eigenscope.minor.moller import Moller, MollerSubspace
from eigenscope.minor.oja import Oja, OJAn
from eigenscope.minor.peng import Peng
from eigenscope.minor.sequential import Sequential
from eigenscope.minor.stability import max_stable_eta, taken_eigenvalues
from eigenscope.minor.weighted_moller import WeightedMoller

METHODS: dict[str, type[MinorRule]] = {
    "weighted-moller": WeightedMoller,
    "inverse-iteration": InverseIteration,
    "mdouglas": MDouglas,
    "douglas": Douglas,
    "moller-subspace": MollerSubspace,
    "sequential": Sequential,
    "moller": Moller,
    "oja": Oja,
    "ojan": OJAn,
    "peng": Peng,
    "batch-eigh": BatchEigh,
}

__all__ = [
    "METHODS",
    "BatchEigh",
    "Douglas",
    "InverseIteration",
    "MDouglas",
    "MinorRule",
    "Moller",
    "MollerSubspace",
    "OJAn",
    "Oja",
    "Peng",
    "Sequential",
    "WeightedMoller",
    "max_stable_eta",
    "taken_eigenvalues",
]
