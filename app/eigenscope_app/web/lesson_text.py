"""A lesson as the browser gets it, with its mathematics typeset. Its file may be anyone's."""

import functools
import hashlib
import itertools
import re
import time
from typing import Any

import ziamath
from latex2mathml.symbols_parser import convert_symbol

from eigenscope_app.core.turns import in_turn
from eigenscope_app.lessons import Lesson
from eigenscope_app.lessons.lesson import QUOTING
from eigenscope_app.web.typeset import FONT

MOST_FORMULAS = 400
MOST_LETTERS = 300
MOST_WORK = 1500  # of one formula: see `_work`
MOST_SECONDS = 5.0  # of processor time, for a whole lesson
SIZE = 16
# As in Pandoc, so that "$5 and $10" stays text.
FORMULA = re.compile(r"\\\$|\$(?=[^\s$])([^$]*[^\s$\\])\$(?!\d)")
DISPLAYED = re.compile(r"(?<![^\s(])\$\$([^$]+)\$\$")
# What TOML's double quotes make of \tau, \beta, \frac, \rho and \nu.
SWALLOWED = re.compile(r"^\n[a-z]|[\t\x08\f\r][a-z]")
# Besides symbols. None takes a length, a colour or an address, or defines a macro.
STRUCTURES = re.compile(
    r"\\(?:[dt]?frac|binom|sqrt|left|right|[bB]igg?[lr]?|text|operatorname|math(?:rm|bf|it|sf|cal|bb)|boldsymbol"
    r"|hat|widehat|bar|overline|underline|tilde|widetilde|vec|d?dot|q?quad|begin|end|[lc]?dots|top|to|[lg]eq?|neq?"
    r"|arg|min|max|lim|sup|inf|log|ln|exp|det|sinh?|cosh?|tanh?|[lr][vV]ert|[lr]angle|mid|Pr)"
)
CLOSERS = {"{": "}", r"\left": r"\right", r"\begin": r"\end"}
# These nest without braces too.
WRAPPERS = {rf"\{name}" for name in ("sqrt", "frac", "dfrac", "tfrac", "binom", "widehat", "widetilde")}

Pieces = list[Any]  # text, and formulas


class Typesetter:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self._count, self._deadline = 0, time.thread_time() + MOST_SECONDS

    def __call__(self, text: str) -> Pieces:
        pieces: Pieces = []
        text = DISPLAYED.sub(lambda found: f"${found[1].strip()}$", text)
        if any(map(SWALLOWED.search, text.split("$")[1:-1:2])):
            self._name(f"A formula in “{_short(text)}” has lost a backslash. {QUOTING}")
        for index, part in enumerate(FORMULA.split(text)):
            pieces.append("$" if part is None else self._formula(part) if index % 2 else part)
        return [piece for piece in pieces if piece]

    def _formula(self, latex: str) -> Any:
        self._count += 1
        try:
            if self._count > MOST_FORMULAS:
                raise ValueError(f"a lesson may have {MOST_FORMULAS}")
            if time.thread_time() > self._deadline:
                raise ValueError("the lesson's formulas take too long to set")
            return in_turn(lambda: _typeset(latex))
        except ValueError as error:
            self._name(f"The formula ${_short(latex)}$ is shown as text: {error}.")
            return f"${latex}$"

    def _name(self, fault: str) -> None:
        if len(self.faults) < 5:
            self.faults.append(fault)


def _short(text: str) -> str:
    """Not as `repr` would give it, which doubles the author's backslashes."""
    return "".join(each if each.isprintable() else " " for each in text[:40]) + "…" * (len(text) > 40)


@functools.lru_cache(maxsize=MOST_FORMULAS)
def _typeset(latex: str) -> dict[str, Any]:
    """The page uses the SVG only as a mask, in which nothing can run or load. Lengths are in em."""
    if len(latex) > MOST_LETTERS or _work(latex) > MOST_WORK:
        raise ValueError("it is too long or too deeply nested")
    for command in re.findall(r"\\[a-zA-Z]+|\\\\\s*\[|\\.|%", latex):
        if (
            not (len(command) == 2 or STRUCTURES.fullmatch(command) or convert_symbol(command))
            or command == "%"
        ):
            raise ValueError(f"{command} is not among the commands for lessons")
    with FONT:
        try:
            formula = ziamath.Latex(latex, size=SIZE, inline=True)
            _, top, width, height = map(float, formula.svgxml().attrib["viewBox"].split())
            svg = formula.svg()
        except Exception:  # the converter's errors share no base
            raise ValueError("it is no LaTeX that can be set") from None
    return {"latex": latex, "svg": svg, "em": [width / SIZE, height / SIZE, (top + height) / SIZE]}


def _work(latex: str) -> int:
    """Roughly how often a symbol is laid out. Each group around it doubles that, and a stretching bracket does more."""
    awaited, unbraced, work = list[str](), 0, 0
    for token, following in itertools.pairwise([*re.findall(r"\\[a-zA-Z]+|\\.|\S", latex), ""]):
        if token in CLOSERS:
            awaited.append(CLOSERS[token])
        elif awaited[-1:] == [token]:
            awaited.pop()
        unbraced += token in WRAPPERS and following[:1] in ("\\", "[")
        work += 2 ** (2 * len(awaited) - awaited.count("}") + unbraced)
    return work


def described(lesson: Lesson) -> dict[str, Any]:
    """Its claims stay here, where the outcome is."""
    typeset = Typesetter()
    steps = [
        {
            **{name: getattr(step, name) for name in ("kind", "answer", "tolerance", "unit")},
            **{name: typeset(getattr(step, name)) for name in ("text", "question", "explanation")},
            "options": [typeset(option) for option in step.options],
            "controls": lesson.controls(step),
            "start": step.set,
            "tried": step.set | step.change,
        }
        for step in lesson.steps
    ]
    # Answers are kept under this, so those to other questions are never taken for them.
    asked = [lesson.title, *((step.question, step.options, step.answer) for step in lesson.steps)]
    key = hashlib.sha256(repr(asked).encode()).hexdigest()[:16]
    names = {"title": lesson.title, "stem": lesson.stem, "lab": lesson.lab, "key": key}
    return {**names, "steps": steps, "faults": typeset.faults}
