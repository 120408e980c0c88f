"""Making an estimator class from a family and an update."""

import keyword
import re
from collections.abc import Mapping
from typing import Any

from eigenscope.rules.base import RuleType, WrittenRule, slider
from eigenscope.rules.eigenvectors import WrittenMinor, WrittenPrincipal
from eigenscope.rules.errors import RuleError
from eigenscope.rules.loop import Update
from eigenscope.rules.separation import WrittenExtraction, WrittenICA

FAMILIES: dict[str, type[WrittenRule]] = {
    kind.family: kind for kind in (WrittenMinor, WrittenPrincipal, WrittenExtraction, WrittenICA)
}
# What each family's weights may be called, the usual name first. A lower-case w is a vector.
LETTERS = {"minor": ("W", "w"), "principal": ("W", "w"), "extraction": ("w",), "ica": ("B",)}


def family_base(family: str) -> type[WrittenRule]:
    if not isinstance(family, str) or family not in FAMILIES:
        raise RuleError(f'The family comes first, as in @rule("minor"). Choose among {list(FAMILIES)}.')
    return FAMILIES[family]


def check_name(family: str, name: str) -> None:
    """Refuse a parameter's name that would hide something of the estimator's own."""
    base = family_base(family)
    taken = {*dir(base), *base.offers, *LETTERS[family], *base.parameters_for("W", base.offers)}
    taken |= {"title", "equation", "inputs", "own_parameters", "n_components", "function"}
    if name in taken:
        raise RuleError(
            f"A parameter cannot be called {name}, which the estimator uses. Choose another name."
        )
    # A final underscore marks what was learnt, but is also the only way to write lambda.
    if not re.fullmatch(r"[^\W_](\w*[^\W_])?", name) and not keyword.iskeyword(name.removesuffix("_")):
        raise RuleError(f"A parameter cannot be called {name}. Leave out the underscore at its start or end.")


def estimator_class(
    family: str, name: str, update: Update, ranges: Mapping[str, Any], **attributes: Any
) -> type[Any]:
    base = family_base(family)
    return RuleType(name, (base,), {
        **base.parameters_for(update.letter, update.inputs),
        **{name: slider(name, declared) for name, declared in ranges.items()},
        "inputs": update.inputs, "own_parameters": tuple(name for name in ranges if name != "beta"),
        "_update": update, "_letter": update.letter, **attributes,
    })  # fmt: skip
