"""Typed text as an estimator."""

import functools
from collections.abc import Iterator
from typing import Any

from eigenscope.arrays import Floats
from eigenscope.extraction.base import ExtractionRule
from eigenscope.rules.errors import RuleError
from eigenscope.rules.families import estimator_class
from eigenscope.rules.loop import Block
from eigenscope.rules.typed import latex, machine
from eigenscope.rules.typed.program import Program
from eigenscope.rules.typed.shapes import Shapes
from eigenscope.rules.typed.syntax import Node, parse
from eigenscope.terms import Term

MAX_VALUES = 1_000_000
# In multiply-adds, each of about a nanosecond.
MAX_STEP_WORK, MAX_RUN_WORK = 2_000_000, 10_000_000_000

RANGES = {"eta": (0.02, 1e-4, 1.0), "mu": (0.002, 1e-5, 0.1)}
OTHER_RANGE = (1.0, -2.0, 2.0)


def typed_rule(family: str, text: str, /, **ranges: tuple[float, float, float]) -> type[Any]:
    """The estimator whose next weights are the expression `text`, which need not be trusted.

    A new name becomes a parameter, and `name=(default, low, high)` gives it a range of your own.
    A fault raises a `RuleError` whose `start` and `stop` mark its term.
    """
    if not isinstance(text, str):
        raise RuleError(f"A typed rule is text, not {type(text).__name__}.")
    return _typed_rule(family, text, tuple((name, tuple(ranges[name])) for name in sorted(ranges)))


def as_typed(kind: Any, text: str | None = None, family: str | None = None) -> type[Any]:
    """The `update_text` of a rule, or an edit of it, with that rule's sliders and by default in its family."""
    if text is None and kind.update_text is None:
        raise RuleError(f"{kind.title} cannot be written as one expression.")
    family = family or getattr(kind, "family", "extraction" if issubclass(kind, ExtractionRule) else "minor")
    ranges = {
        name: (parameter.default, *parameter.softbounds)
        for name, parameter in kind.param.objects(False).items()
        if getattr(parameter, "softbounds", None) and parameter.default is not None
    }
    return typed_rule(family, kind.update_text if text is None else text, **ranges)


@functools.lru_cache(maxsize=128)
def _typed_rule(family: str, text: str, ranges: tuple[tuple[str, Any], ...]) -> type[Any]:
    update, known = TypedUpdate(family, text), RANGES | dict(ranges)
    return estimator_class(
        family, "TypedRule", update, {name: known.get(name, OTHER_RANGE) for name in update.shapes.parameters},
        title="Typed rule", equation=latex.equation(update.lines, update.shapes), update_text=text,
        __module__=__name__, _recipe=lambda: (_typed_rule, (family, text, ranges)),
    )  # fmt: skip


class TypedUpdate:
    backend = "compiled"

    def __init__(self, family: str, text: str) -> None:
        self.lines = parse(text)
        self.shapes = Shapes(family, self.lines)
        self.letter, self.inputs, self._text = self.shapes.letter, tuple(self.shapes.inputs), text
        self._programs: dict[tuple[int, ...], Program] = {}

    def wait(self) -> None:
        """There is nothing to compile."""

    def first_state(self, W: Floats) -> Any:
        self.check_work(W, 0)
        return self._program(W).state()

    def check_work(self, W: Floats, steps: int) -> None:
        program = self._program(W)
        work = program.work * (len(W) if self.letter == "w" else 1)
        if program.size > MAX_VALUES or work > MAX_STEP_WORK:
            problem = (
                f"On {W.shape[1]} channels this rule is too large to type. Use fewer, or write a function."
            )
        elif work * steps > MAX_RUN_WORK:
            problem = f"This typed rule may take at most {MAX_RUN_WORK // work:,} steps. Shorten the run or the rule."
        else:
            return
        raise RuleError.in_text(problem, 0, len(self._text))

    def run(self, block: Block) -> None:
        machine.loop(*block)

    def terms(self, block: Block, given: dict[str, Any]) -> list[Term]:
        program = self._program(block.W)
        cells, operations, _ = program.state()
        values = dict(zip(("beta", *self.shapes.parameters), block.values, strict=True)) | given
        if "y" in given:
            values["x"] = block.X[-1]
        for name in values.keys() & program.given.keys():
            program.given[name].view(cells)[...] = values[name]
        machine.execute(cells, operations)
        shown = [(f"{name} = {node.text}", node) for name, node in self.lines[:-1]]
        shown += [(node.text, node) for node in _terms_of(self.lines[-1][1])]
        return [
            Term(" ".join(label.split()), program.places[node].view(cells).copy()[()])
            for label, node in shown
        ]

    def _program(self, W: Floats) -> Program:
        if W.shape not in self._programs:
            self._programs[W.shape] = Program(self.lines, self.shapes, len(W), W.shape[1])
        return self._programs[W.shape]


def _terms_of(node: Node, outermost: bool = True) -> Iterator[Node]:
    """The terms of a sum. One such as eta*(a - b) comes after its own a and b."""
    if node.kind in ("+", "-"):
        for operand in node.operands:
            yield from _terms_of(operand, outermost)
    elif node.operands:
        if outermost and node.kind in ("*", "/"):
            for factor in node.operands:
                yield from _terms_of(factor, False) if factor.kind in ("+", "-") else ()
        yield node
