"""The declaration that a written rule gets from its family and from the names that it uses."""

import inspect
from dataclasses import replace
from typing import Any

from eigenscope.mathematics import MIXTURE, Declaration, Glossary, Statement
from eigenscope.minor.mathematics import EIGENVECTORS
from eigenscope.rules.typed.latex import symbol
from eigenscope.rules.typed.syntax import FUNCTIONS

POWER: Glossary = {symbol("power"): "The total power: the sum of the channels' variances."}
# What each family adds to the declarations of its base classes.
FAMILIES = {
    "minor": Declaration(symbols=POWER),
    "principal": Declaration(
        Statement(
            EIGENVECTORS,
            "The principal components are the eigenvectors with the largest eigenvalues: the directions in "
            "which the samples vary most.",
        ),
        symbols=POWER,
    ),
    "extraction": Declaration(symbols={**POWER, symbol("x_lag"): "The sample τ earlier."}),
    "ica": Declaration(
        Statement(
            r"x = A\,s,\quad y = B\,x",
            "The channels mix independent sources. B is to undo the mixing, up to their order and scale.",
        ),
        symbols={
            **POWER,
            **MIXTURE,
            "B": "The unmixing matrix, with one row for each output.",
            "y": "The outputs: the estimates of the sources.",
        },
    ),
}
KNOWN = {"orth", "triu", "tanh", "log"}  # explained for every rule, or in no need of it
TYPED_FUNCTIONS: Glossary = {
    **{rf"\operatorname{{{name}}}": f"NumPy's function {name}." for name in FUNCTIONS.keys() - KNOWN},
    r"\operatorname{diag}": "The diagonal of a matrix as a vector, or a vector as a diagonal matrix.",
    r"\odot": "The product entry by entry.",
    r"\circ": "Marks a power that is taken entry by entry.",
}


def declaration(kind: Any, inherited: Declaration) -> Declaration:
    family = FAMILIES[kind.family].over(inherited)
    if "_declared" in vars(kind):  # a textbook rule
        return kind._declared.over(family)
    own: dict[str, str | tuple[str, str]] = {
        symbol(name): (kind.param[name].doc or f"The rule's own parameter {name}.", name)
        for name in kind.own_parameters
    }
    own |= {symbol(name): "Kept by the rule from one update to the next." for name in kind.state_names}
    if "t" in kind.inputs:
        own["t"] = "The number of updates so far."
    function = getattr(kind, "function", None)
    if function:
        own.setdefault(symbol(function.__name__), "The rule's Python function.")
    else:
        named = [name for name, _ in kind._update.lines if name and name != kind._letter]
        own |= {symbol(name): "Defined in the update." for name in named} | dict(TYPED_FUNCTIONS)
    # A name of the rule's own may be a letter of the model too, and then has both meanings.
    for taken in family.completed().symbols:
        if entry := own.get(taken.latex):
            both = f"In the model: {taken.words} In the update: "
            own[taken.latex] = both + entry if isinstance(entry, str) else (both + entry[0], entry[1])
    # An equation of the user's own may leave out an input or a parameter.
    names = " ".join(map(symbol, (*kind.inputs, *kind.own_parameters))) if function else ""
    summary = inspect.getdoc(function) or "" if function else ""
    return replace(family, symbols={**family.symbols, **own}, variants=(names,), summary=summary)
