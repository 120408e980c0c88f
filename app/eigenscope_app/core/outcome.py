"""What was measured on a run. The sentence, a race's table, a map's cell, a lesson and the report all read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from eigenscope import State, Status
from eigenscope.arrays import Array, Floats
from eigenscope_app.core.picture import Tone

Detail = TypeVar("Detail")


class Found(StrEnum):
    """What the run ended on."""

    ANSWER = "answer"
    NEAR = "near"  # the answer, but short of the lab's mark
    OTHER = "other"  # something else, cleanly
    MIXTURE = "mixture"
    NOISE = "noise"
    NOTHING = "nothing"
    UNSCORED = "unscored"  # there is no truth to compare with


class Cause(NamedTuple):
    """A suspect, until a rerun without it has ended otherwise."""

    name: str  # of the control that the rerun moves; "live" for live changes
    words: str  # they lead up to the rerun's `ending`
    rerun: Any  # a View


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(Generic[Detail]):
    status: Status
    found: Found
    scores: Mapping[str, float]  # NaN where the run gives none
    summary: str  # in words
    detail: Detail  # what else its view draws
    ending: str = ""  # a clause, for when this run is the test of a cause
    error: float = 0.0  # how far from the answer, on a scale where half as far matters
    source: int | None = None  # the one that came out, counted from 0
    cause: Cause | None = None
    seconds: float = 0.0  # of processor time, in the method
    steps: Array = field(default_factory=lambda: np.zeros(1))
    curves: Mapping[str, Floats] = field(default_factory=dict)  # one row a step, NaN after divergence

    @property
    def diverged(self) -> bool:
        return self.status.state == State.DIVERGED

    @property
    def is_unstable(self) -> bool:
        return self.status.state in (State.DIVERGED, State.OSCILLATING)

    @property
    def grade(self) -> int:
        """0 if unstable, 1 if wrong, 2 if near, and 3 if there is nothing to find fault with."""
        return (
            0 if self.is_unstable else {Found.ANSWER: 3, Found.UNSCORED: 3, Found.NEAR: 2}.get(self.found, 1)
        )

    def is_better_than(self, other: "Outcome[Any]") -> bool:
        """Clearly so: slipping across a mark is not enough to name a cause, nor is a wrong run that has
        merely not blown up yet."""
        if other.is_unstable:
            return self.grade > 1 or (self.grade == 1 and self.status.state != State.MOVING)
        return self.grade > other.grade and 2 * self.error <= other.error

    @property
    def sentence(self) -> str:
        return f"{self.summary} {self.cause.words}" if self.cause else self.summary

    @property
    def tone(self) -> Tone:
        return "bad" if self.grade < 2 else "good" if self.grade == 3 and self.status.is_sound else "neutral"


def state_of(status: Status) -> str:
    """Without the library's doubts, which a known truth settles."""
    return str(Status(status.state, status.step))


def ending_of(status: Status, otherwise: str) -> str:
    return {State.DIVERGED: "it diverges", State.OSCILLATING: "it oscillates"}.get(status.state, otherwise)


class Definition(NamedTuple):
    """Of something that is plotted or put in a table, in the views that are named."""

    name: str
    latex: str
    words: str
    views: str  # with spaces between


@dataclass(frozen=True)
class Score:
    label: str
    higher_is_better: bool = False
    log: bool = False

    def median(self, values: ArrayLike) -> float:
        return float(median(values, self.higher_is_better))


def ranked(values: ArrayLike, higher_is_better: bool = False) -> Floats:
    """Sorted along the trials. One that failed counts as the worst, so that failures cannot flatter a method."""
    values = np.asarray(values, dtype=float)
    return np.sort(np.where(np.isnan(values), -np.inf if higher_is_better else np.inf, values), axis=0)


def median(values: ArrayLike, higher_is_better: bool = False) -> Floats:
    """Along the trials. NaN unless most of them have a value."""
    order = ranked(values, higher_is_better)
    with np.errstate(invalid="ignore"):
        middle = (order[(len(order) - 1) // 2] + order[len(order) // 2]) / 2
    return np.where(np.isfinite(middle), middle, np.nan)
