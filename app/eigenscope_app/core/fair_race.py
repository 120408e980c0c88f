"""Tuning each racer for itself, on other trials than those that are raced."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenscope_app.core.job import finish
from eigenscope_app.core.outcome import Score, median, ranked
from eigenscope_app.core.sweep import spaced

if TYPE_CHECKING:
    from eigenscope_app.core.view import View

# No race has this many trials, so these draws are never raced.
TRIALS = range(1000, 1007)
COARSE, FINE = 9, 7


def tuned_racers(view: "View", score: Score) -> Iterator[dict[str, Any]]:
    """Progress, and last the values. One slider at a time: along its whole track, then about the best place."""
    knobs, values = view.knobs(), dict[str, Any]()
    view = view.but(memo=view.memo.copy())
    for done, (method, name) in enumerate(knobs):
        yield {"progress": done / len(knobs), "doing": view.registry[method].title}
        best, tried = view.value_of(name), dict[Any, Any]()
        candidates = [best, *spaced(view.settings, name, COARSE)]
        for _ in range(2):
            for value in candidates:
                if value not in tried:
                    tried[value] = _badness(view.but(**values | {name: value}), method, score)
            # Of equals the first wins, so a slider that changes nothing stays.
            best, places = min(tried, key=tried.__getitem__), sorted(tried)
            at = places.index(best)
            ends = places[max(at - 1, 0)], places[min(at + 1, len(places) - 1)]
            candidates = spaced(view.settings, name, FINE, ends)
        values[name] = best
    yield {"values": values}


def _badness(view: "View", method: str, score: Score) -> tuple[Any, ...]:
    """Failures count first: the step that is quickest in the median is often one that blows up at times."""
    try:
        outcomes = [finish(view.measure(method, trial)) for trial in TRIALS]
    except ValueError:
        return (np.inf,)
    sign = -1 if score.higher_is_better else 1
    scores = [sign * outcome.scores.get(view.raced_score, np.nan) for outcome in outcomes]
    return (
        sum(outcome.is_unstable for outcome in outcomes),
        ranked(scores)[len(scores) // 2],
        np.nan_to_num(median([outcome.error for outcome in outcomes]), nan=np.inf),
    )
