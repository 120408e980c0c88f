"""Rules written as a NumPy function or typed as text, the textbook rules, and their linearisation."""

from eigenscope.rules.base import WrittenRule
from eigenscope.rules.decorator import USER_RULES, load_rules, rule
from eigenscope.rules.eigenvectors import step_parameter
from eigenscope.rules.errors import RuleError
from eigenscope.rules.linearisation import Linearisation, Mode, linearise
from eigenscope.rules.textbook import (
    EASI,
    GHA,
    ONLINE_ICA_METHODS,
    PAST,
    PRINCIPAL_METHODS,
    NaturalGradient,
    OjaPrincipal,
)
from eigenscope.rules.typed.update import as_typed, typed_rule

__all__ = [
    "EASI", "GHA", "ONLINE_ICA_METHODS", "PAST", "PRINCIPAL_METHODS", "USER_RULES", "Linearisation", "Mode",
    "NaturalGradient", "OjaPrincipal", "RuleError", "WrittenRule", "as_typed", "linearise", "load_rules", "rule",
    "step_parameter", "typed_rule",
]  # fmt: skip
