"""Methods over many trials: one way to run them, to sum them up, and to put them in a table.

Every line and every number is a median, in which a trial that diverged counts as the worst.
"""

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eigenscope.arrays import Array, Floats
from eigenscope_app.core.drawing import growing, shown
from eigenscope_app.core.job import Progress, Work, within
from eigenscope_app.core.outcome import Outcome, median, ranked
from eigenscope_app.core.picture import Axis, Band, Mark, Measured, Table
from eigenscope_app.rule_files import without_folder

BAND = (0.1, 0.9)

Trials = Sequence[Outcome[Any]]


class RacerError(ValueError):
    """One entrant of several could not run."""

    entrant: Any = None


class Column(NamedTuple):
    header: str
    value: Callable[[Trials], Any]
    words: Callable[[Any, int], str] = lambda value, trials: str(value)
    sample: Callable[[Trials], Floats] | None = None  # of a median: the trials' values, ranked
    unit: str = ""


def median_of(
    header: str, of: str | Callable[[Outcome[Any]], float], decimals: int = 0, unit: str = "",
    higher_is_better: bool = False, missing: str = "–",
) -> Column:  # fmt: skip
    """Of a score, by its name, or of a function of the outcome."""

    def sample(trials: Trials) -> Floats:
        return ranked(
            [trial.scores[of] if isinstance(of, str) else of(trial) for trial in trials], higher_is_better
        )

    def value(trials: Trials) -> float:
        return float(median(sample(trials))) if trials else np.nan

    def words(value: float, trials: int) -> str:
        return shown(value, decimals, unit, missing)

    return Column(f"Median {header}", value, words, sample, unit.strip())


def middle_band(order: Floats) -> list[Any]:
    """The ends of the middle 80 % of ranked trials."""
    return [order[round(share * (len(order) - 1))] if len(order) else np.nan for share in BAND]


def count_of(header: str, test: Callable[[Outcome[Any]], Any]) -> Column:
    return Column(header, lambda trials: sum(map(test, trials)), lambda count, trials: f"{count} of {trials}")


def states(trials: Trials) -> str:
    counts = Counter(trial.status.state for trial in trials).most_common()
    return ", ".join(f"{count} {state}" for state, count in counts) if len(trials) > 1 else counts[0][0]


STATUS, DIVERGED = Column("Status", states), count_of("Diverged", lambda outcome: outcome.diverged)


@dataclass(frozen=True)
class Race:
    trials: Mapping[Any, Trials]  # by entrant

    @property
    def first(self) -> Trials:
        return next(iter(self.trials.values()))

    def values(self, column: Column) -> dict[Any, Any]:
        return {entrant: column.value(trials) for entrant, trials in self.trials.items()}

    def best(self, column: Column, higher_is_better: bool = False) -> tuple[list[Any], float]:
        """The entrants that share the best value in a column; none if none has one."""
        values = {entrant: value for entrant, value in self.values(column).items() if np.isfinite(value)}
        best = (max if higher_is_better else min)(values.values(), default=np.nan)
        return [entrant for entrant, value in values.items() if value == best], best

    def table(
        self, columns: Sequence[Column], registry: Mapping[str, Any], colours: Mapping[str, str]
    ) -> Table:
        header = [column.header for column in columns]
        if len(self.first) == 1:
            header = [
                words[0].upper() + words[1:] for words in (each.removeprefix("Median ") for each in header)
            ]
        rows = [
            [registry[name].title, *(column.words(column.value(trials), len(trials)) for column in columns)]
            for name, trials in self.trials.items()
        ]
        titles = [registry[name].title for name in self.trials]
        worded, numbers = self.for_files(columns, header, titles)
        return Table(["Method", *header], rows, [colours[name] for name in self.trials], worded, numbers)

    def for_files(
        self, columns: Sequence[Column], header: Sequence[str], titles: Sequence[str]
    ) -> tuple[Any, Any]:
        """In words and as numbers, with each median's spread and the count of trials."""
        worded, numbers = [], []
        for title, trials in zip(titles, self.trials.values(), strict=True):
            words: dict[str, Any] = {"Method": title, "Trials": len(trials)}
            values = dict(words)
            for column, name in zip(columns, header, strict=True):
                value, unit = column.value(trials), f" ({column.unit})" * bool(column.unit)
                values[name + unit], said = value, column.words(value, len(trials))
                if column.sample and len(self.first) > 1:
                    low, high = middle_band(order := column.sample(trials))
                    measure = name.removeprefix("Median ")
                    values |= {
                        f"10th percentile of {measure}{unit}": low,
                        f"90th percentile of {measure}{unit}": high,
                    }
                    values[f"Trials with {measure}"] = int(np.isfinite(order).sum())
                    ends = " to ".join(
                        column.words(end, 0).removesuffix(f" {column.unit}") for end in (low, high)
                    )
                    name, said = f"{name} (middle 80 %)", f"{said} ({ends})"
                words[name] = said
            worded.append(list(words.values()))
            numbers.append(list(values.values()))
        return [list(words), *worded], [list(values), *numbers]

    @property
    def notices(self) -> list[str]:
        policy = "Lines are medians of the trials, and bands hold their middle 80 %. One that diverged counts as the worst."
        return [policy] if len(self.first) > 1 else []


def race(
    entrants: Sequence[Any], trials: int, measure: Callable[[Any, int], Work[Outcome[Any]]], enough: int = 0
) -> Work[Race]:
    """Trial by trial, so that every entrant has something to show early. With `enough`, the entrants of the
    first trial are shown so many at a time."""
    done: list[Outcome[Any]] = []
    width, count = len(entrants), len(entrants) * trials

    def after(runs: int) -> Race:
        return Race({entrant: done[place:runs:width] for place, entrant in enumerate(entrants[:runs])})

    for index in range(count):
        trial, place = divmod(index, width)
        runs = trial * width or (enough and index - index % enough)
        so_far = functools.partial(after, runs) if runs else None
        if trial:  # in the first, a run that is kept needs no picture before it
            yield Progress(index / count, so_far)
        try:
            done.append((yield from within(measure(entrants[place], trial), index, count, so_far)))
        except ValueError as error:
            if width == 1 or getattr(error, "stop", None) is not None:  # the editor points at a typed term
                raise
            failure = RacerError(without_folder(error))
            failure.entrant = entrants[place]
            raise failure from error
    return after(count)


def summed_up(
    steps: Array, curves: Sequence[Floats], axis: Axis, colour: str, higher_is_better: bool = False,
    banded: bool = True, **style: Any,
) -> list[Mark]:  # fmt: skip
    """The growing median of the trials' curves, over their band. Where they diverged, it runs off the axis."""
    if len(curves) < 2:
        return [growing(steps, curve, colour, **style) for curve in curves]
    order = ranked(curves, higher_is_better)
    line = growing(steps, median(order), colour, **style)
    edges = middle_band(order)
    low, high = (
        np.nan_to_num(edge, neginf=min(0, axis.low), posinf=2 * axis.high - axis.low).clip(
            style.get("floor", -np.inf)
        )
        for edge in edges
    )
    measured = Measured([np.where(np.isinf(edge), np.nan, edge) for edge in edges])
    band = Band(
        steps, low, high, time=steps, colour=colour, name=line.name or line.label, measured=measured,
        legend=f"middle 80 % of {len(curves)} trials",
    )  # fmt: skip
    return [band, line] if banded else [line]
