"""What a step of a lesson says of a run, held against the run's Outcome."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from eigenscope_app.core.controls import brief
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.view import View

Claims = Mapping[str, Any]

ROUNDING = 1e-12


def unmet(claims: Claims, lab: Lab, view: View) -> list[str]:
    """The claims that the view's run does not bear out, each with what was measured."""
    if not claims:
        return []
    measured = _measured(lab, view)
    return [
        f"{name} is {_worded(measured[name])}, not {_worded(claim)}"
        if name in measured
        else f"this view measures no {brief(name)}"
        for name, claim in _flat(claims).items()
        if name not in measured or not _holds(name, claim, measured[name])
    ]


def exclude_each_other(first: Claims, second: Claims) -> bool:
    """Whether no run can meet both."""
    ours, theirs = _flat(first), _flat(second)
    pairs = [(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()]
    return any(a[1] < b[0] or b[1] < a[0] if _is_range(a) and _is_range(b) else a != b for a, b in pairs)


def of_outcome(claims: Claims) -> Claims:
    """A claim on the sentence's wording is for its author to check. It never decides what a learner is told."""
    return {name: claim for name, claim in claims.items() if name != "sentence"}


def _flat(claims: Claims) -> dict[str, Any]:
    flat = dict(claims)
    if isinstance(flat.get("median"), dict):
        flat |= {f"median {name}": claim for name, claim in flat.pop("median").items()}
    return flat


def _measured(lab: Lab, view: View) -> dict[str, Any]:
    picture = view.picture()
    if (outcome := picture.outcome) is None:
        return {"sentence": picture.sentence}
    trials = getattr(view.result, "first", None) or [outcome]
    return {
        **outcome.scores,
        **{
            f"median {name}": lab.scores[name].median(
                [each.scores.get(name, float("nan")) for each in trials]
            )
            for name in outcome.scores.keys() & lab.scores.keys()
        },
        "found": outcome.found,
        "state": outcome.status.state,
        "identifiable": outcome.status.identifiable,
        "source": None if outcome.source is None else outcome.source + 1,
        "cause": outcome.cause and outcome.cause.name,
        "sentence": picture.sentence,
    }


def _is_range(claim: Any) -> bool:
    return isinstance(claim, list) and len(claim) == 2 and all(isinstance(end, Real) for end in claim)


def _holds(name: str, claim: Any, value: Any) -> bool:
    if _is_range(claim):
        return isinstance(value, Real) and bool(claim[0] <= value <= claim[1] + ROUNDING)
    if name == "sentence":
        return isinstance(claim, str) and claim in value
    return not isinstance(claim, list) and bool(claim == value or (claim is False and value is None))


def _worded(value: Any) -> str:
    if _is_range(value):
        return f"from {_worded(value[0])} to {_worded(value[1])}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)[:200]
