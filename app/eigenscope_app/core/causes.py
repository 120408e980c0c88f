"""Why a run ended as it did. A cause is named only once a rerun without it has ended otherwise."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eigenscope_app.core.controls import caption
from eigenscope_app.core.drawing import listed
from eigenscope_app.core.job import Progress, Work, within
from eigenscope_app.core.outcome import Cause, Outcome

if TYPE_CHECKING:
    from eigenscope_app.core.view import View


def explained(view: "View", outcome: Outcome[Any], trial: int = 0, so_far: Any = None) -> Work[Outcome[Any]]:
    """`outcome`, of the view's own method, with its cause. Live changes are named also when they help."""
    if view.stop:
        return outcome
    so_far, count = so_far or (lambda: outcome), itertools.count(1)

    def rerun(other: "View") -> Work[Outcome[Any]]:
        done = next(count)
        yield Progress(done / (done + 1), so_far)
        return (
            yield from within(iter(view.memo.job(_ended, other, trial, slot=done)), done, done + 1, so_far)
        )

    def naming(cause: Cause, other: Outcome[Any]) -> Outcome[Any]:
        return replace(outcome, cause=cause._replace(words=f"{cause.words} {other.ending}."))

    if view.settings.changes and _differ(outcome, (yield from rerun(view.but(changes=())))):
        for suspect in _live_suspects(view):
            if _differ(outcome, other := (yield from rerun(suspect.rerun))):
                lead = "That is thanks to" if outcome.is_better_than(other) else "The cause is"
                return naming(suspect._replace(words=f"{lead} {suspect.words}"), other)
    for suspect in itertools.chain(_too_late(view), view.suspects(outcome)) if outcome.grade < 3 else ():
        if (other := (yield from rerun(suspect.rerun))).is_better_than(outcome):
            return naming(suspect, other)
    return outcome


def _ended(view: "View", trial: int) -> Work[Outcome[None]]:
    """On a copy of the memo, so that the page's own scene stays in it."""
    view = view.but(memo=view.memo.copy())
    return replace((yield from view.measure(view.method, trial)), detail=None, curves={})


def _differ(one: Outcome[Any], other: Outcome[Any]) -> bool:
    swapped = None not in (one.source, other.source) and one.source != other.source
    return swapped or one.is_better_than(other) or other.is_better_than(one)


def _live_suspects(view: "View") -> Iterator[Cause]:
    """Each slider's changes, and then all of them together."""
    changes = view.settings.changes
    for name in dict.fromkeys(change.name for change in changes):
        parameter, (first, *later) = (
            view.settings.control(name),
            (each for each in changes if each.name == name),
        )
        what = (
            f"{parameter.label}, from"
            if later
            else f"{parameter.label} to {caption(parameter, first.value)} at"
        )
        words = f"the live change of {what} {view.moment(first.at)}: without it"
        yield Cause("live", words, view.but(changes=tuple(each for each in changes if each.name != name)))
    yield Cause("live", "the live changes together: without them", view.but(changes=()))


def _too_late(view: "View") -> Iterator[Cause]:
    if latest := {change.name: change.value for change in view.settings.changes}:
        moved = listed([view.settings.control(name).label for name in latest])
        yield Cause(
            "live", f"The live change of {moved} came too late: made at the start,", view.but(**latest)
        )
