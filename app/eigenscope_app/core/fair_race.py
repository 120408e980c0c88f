"""Tuning each racer for itself, on other trials than those that are raced."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenscope_app.core.job import finish
from eigenscope_app.core.outcome import Score
from eigenscope_app.core.sweep import spaced

if TYPE_CHECKING:
    from eigenscope_app.core.view import View

# No race has this many trials, so these draws are never raced.
SEARCHED, CONFIRMING = range(1000, 1007), range(1007, 1018)
LEAST_WINS = 8  # of the confirming trials. A value that is no better gets as many about once in nine times.
COARSE, FINE = 9, 7


def tuned_racers(view: "View", score: Score) -> Iterator[dict[str, Any]]:
    """Progress, and last the values. One slider at a time."""
    knobs, values = view.knobs(), dict[str, Any]()
    view = view.but(memo=view.memo.copy())
    for done, (method, name) in enumerate(knobs):
        yield {"progress": done / len(knobs), "doing": view.registry[method].title}
        now = view.but(**values)
        best = _searched(now, method, name, score)
        # The best of many noisy medians flatters itself, so it must also win on trials that did not choose it.
        if best != now.value_of(name):
            ours, theirs = (
                _badness(each, method, score, CONFIRMING) for each in (now.but(**{name: best}), now)
            )
            if sum(one < other for one, other in zip(ours, theirs, strict=True)) >= LEAST_WINS:
                values[name] = best
    yield {"values": values}


def _searched(view: "View", method: str, name: str, score: Score) -> Any:
    """Along the whole track, and then about the best place."""
    best, tried = view.value_of(name), dict[Any, Any]()
    candidates = [best, *spaced(view.settings, name, COARSE)]
    for _ in range(2):
        for value in candidates:
            if value not in tried:
                trials = sorted(_badness(view.but(**{name: value}), method, score, SEARCHED))
                # Failures count first: the step that is quickest in the median is often one that blows up at times.
                tried[value] = sum(trial[0] for trial in trials), trials[len(trials) // 2]
        best, places = min(tried, key=tried.__getitem__), sorted(tried)
        at = places.index(best)
        candidates = spaced(
            view.settings, name, FINE, (places[max(at - 1, 0)], places[min(at + 1, len(places) - 1)])
        )
    return best


def _badness(view: "View", method: str, score: Score, trials: range) -> list[tuple[Any, ...]]:
    """Of each trial: whether it is unstable, its score, and its error for where there is no score."""
    try:
        outcomes = [finish(view.measure(method, trial)) for trial in trials]
    except ValueError:
        return [(True, np.inf, np.inf)] * len(trials)
    sign = -1 if score.higher_is_better else 1
    values = [[sign * outcome.scores.get(view.raced_score, np.nan), outcome.error] for outcome in outcomes]
    return [
        (outcome.is_unstable, *pair)
        for outcome, pair in zip(outcomes, np.nan_to_num(values, nan=np.inf).tolist(), strict=True)
    ]
