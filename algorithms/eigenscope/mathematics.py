"""What a method says of itself beside its update: the model, the cost, the symbols and the source."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

# By LaTeX: what the symbol means, alone or with the name of the parameter that it stands for.
Glossary = Mapping[str, str | tuple[str, str]]

NOTATION: Glossary = {
    "E": "The mean over the samples.",
    "I": "The identity matrix.",
    r"(\cdot)^\top": "The transpose.",
    r"(\cdot)^*": "The conjugate transpose. For real numbers it is the transpose.",
    r"\bar{(\cdot)}": "The complex conjugate. It leaves a real number as it is.",
    r"(\cdot)'": "The derivative.",
    r"\operatorname{tr}": "The trace: the sum of the diagonal.",
    r"\operatorname{diag}": "The diagonal of a matrix, without the rest.",
    r"\operatorname{triu}": "The upper triangle of a matrix, with its diagonal.",
    r"\operatorname{orth}": "Makes the columns orthonormal, in their order.",
    "x": "One sample of all channels, less their mean.",
    "t": "The time, in samples.",
    r"\beta": ("The forgetting factor: the share of the past that each sample keeps.", "beta"),
    r"\eta": ("The step size.", "eta"),
    r"\mu": ("The step size.", "mu"),
}
MIXTURE: Glossary = {
    "s": "The sources, which are unknown.",
    "A": "The mixing matrix, which is unknown: how much of each source reaches each channel.",
    "z": "The whitened sample: its entries are uncorrelated and have variance 1.",
    "V": "The whitening matrix.",
}

_WORDS = re.compile(r"\\text\{[^{}]*\}")
_NAME = re.compile(
    r"((?:\\(?:hat|tilde)\s*)?(?:\\(?:mathrm|operatorname)\{[^{}]*\}|\\[A-Za-z]+|[^\W\d_]|[*']))"
    r"(?=(_(?:\{[^{}]*\}|\\[A-Za-z]+|\w))?)"
)


@dataclass(frozen=True)
class Statement:
    latex: str
    words: str


@dataclass(frozen=True)
class Symbol:
    latex: str
    words: str
    parameter: str | None = None  # the estimator's parameter that it stands for


@dataclass(frozen=True)
class Mathematics:
    """What was not declared is None or empty: a user's rule has no cost and no source."""

    model: Statement | None
    cost: Statement | None
    symbols: tuple[Symbol, ...]  # in the order in which they occur
    source: str
    summary: str = ""  # the docstring of a user's rule

    def beside(self, *equations: str) -> "Mathematics":
        """With only the symbols of the model, the cost and these equations, such as `equation_in_use`."""
        formulas = [statement.latex for statement in (self.model, self.cost) if statement]
        return replace(self, symbols=occurring(self.symbols, " ".join([*formulas, *equations])))


@dataclass(frozen=True)
class Declaration:
    """What one class adds to its bases, as its `_declared`. Symbols that no formula uses are left out."""

    model: Statement | None = None
    cost: Statement | None = None
    source: str = ""
    symbols: Glossary = field(default_factory=dict)
    variants: tuple[str, ...] = ()  # the other forms that the equation takes
    summary: str = ""

    def over(self, base: "Declaration") -> "Declaration":
        """Only the model and the symbols are inherited: the rest belongs to one equation."""
        return replace(self, model=self.model or base.model, symbols={**base.symbols, **self.symbols})

    def completed(self, equation: str = "", parameters: Iterable[str] = ()) -> Mathematics:
        symbols, names = [], set(parameters)
        for latex, entry in {**NOTATION, **self.symbols}.items():
            words, name = (entry, None) if isinstance(entry, str) else entry
            symbols.append(Symbol(latex, words, name if name in names else None))
        whole = Mathematics(self.model, self.cost, tuple(symbols), self.source, self.summary)
        return whole.beside(equation, *self.variants)


def declaration_of(kind: type) -> Declaration:
    """From the `_declared` of the class and its bases."""
    declared = Declaration()
    for base in reversed(kind.__mro__):
        if vars(base).keys() & {"_declared", "equation"}:
            declared = vars(base).get("_declared", Declaration()).over(declared)
    return declared


def occurring(symbols: Iterable[Symbol], latex: str) -> tuple[Symbol, ...]:
    """Those that `latex` uses. A subscript is part of a name where a symbol has it, as R₀ does, or else an index."""
    known = {_key(symbol.latex): symbol for symbol in symbols}

    def found(text: str) -> Iterator[Symbol]:
        at = 0
        while name := _NAME.search(text, at):
            key, at = _key(name[1]), name.end()
            if name[2] and key + _key(name[2]) in known:
                key, at = key + _key(name[2]), name.end(2)
            if key in known:
                yield known[key]

    return tuple(dict.fromkeys(found(_WORDS.sub(" ", latex))))


def _key(latex: str) -> str:
    return re.sub(r"\(\\cdot\)|[\s{}^]", "", latex)
