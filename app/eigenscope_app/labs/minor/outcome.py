"""One run of one rule, measured against the true eigenvectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from eigenscope import State, Status, WeightedMoller, scores
from eigenscope.arrays import Floats, Integers
from eigenscope.minor import taken_eigenvalues
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Found, Outcome, Score, ending_of, state_of
from eigenscope_app.core.runner import Plan, learn, recorded_steps, stays_from, steps_inside, weights_at
from eigenscope_app.labs.minor.rules import MINOR, end_of

GOAL_COSINE, NEAR_COSINE = 0.99, 0.9
TIED, CLOSE = 1e-7, 0.1  # gaps between eigenvalues, as shares of the larger
FADED = 0.1  # of the resting length
SCORES = {
    "steps": Score("Steps to cosines of 0.99", log=True),
    "cosine": Score("Lowest cosine at the end", higher_is_better=True),
    "overlap": Score("Overlap with the eigenvectors to avoid", log=True),
    "length_error": Score("Error of the lengths", log=True),
    "fit_error": Score("Error of the fitted slope or radius", log=True),
    "ordinary_error": Score("Error of ordinary least squares", log=True),
    "tone_error": Score("Error of the frequencies", log=True),
}


@dataclass(frozen=True)
class Columns:
    """Each column of the curves follows one column of W throughout, in the order of their first eigenvectors."""

    of_weights: Integers  # (r,): which column of W that is
    targets: Integers  # (steps, r): the eigenvector that it is scored against
    resting_norms: Floats  # (steps, r)
    true_eigenvalues: Floats  # (steps, r)
    subspace_only: bool  # the cosines end as those with the minor subspace, since no more is identified
    rests: bool  # otherwise `resting_norms` are where it starts
    equation: str


def measured(plan: Plan, order: str, rest: Floats | None = None) -> Work[Outcome[Columns]]:
    """`order` pairs the weighted rule's columns with eigenvectors: by "weights", as "printed", or "best".

    `rest` holds the resting lengths of a rule that does not declare them, or NaN if it has none.
    """
    run = yield from learn(plan)
    truth, steps = plan.problem.truth, recorded_steps(plan.legs[-1].span.stop, run.model.record_every)
    weights = truth.turned(weights_at(run.path, steps), steps, -1)
    cosines, eigenvalues, resting, true = np.empty((4, *weights.shape[:2]))
    overlap, targets = np.empty(len(steps)), np.empty(weights.shape[:2], dtype=int)
    sought_first, rests = (
        slice(None, None, 1 if end_of(plan.kind) == MINOR else -1),
        rest is None or np.isfinite(rest).all(),
    )
    best = _best_targets(weights[-1], truth.covariances[-1].eigenpairs[1][sought_first])
    for span, arguments in plan.legs:
        rule = run.model if len(plan.legs) == 1 else plan.kind(**arguments)
        inside, covariance = steps_inside(steps, span), truth.at(span.start)
        values, vectors = (part[sought_first] for part in covariance.eigenpairs)
        W, taken, subspace_only = weights[inside], best, rule.finds_only_subspace
        if isinstance(rule, WeightedMoller) and order != "best":
            taken = np.arange(rule.size) if order == "printed" else taken_eigenvalues(rule.weights)
        # Where eigenvalues tie, any direction among their eigenvectors is as right as the one that `eigh` gives.
        is_right = np.isclose(values[taken, None], values, rtol=TIED, atol=TIED**2 * values.max())
        is_right |= is_right.any(axis=0) & subspace_only
        for column, among in enumerate(is_right):
            cosines[inside, column] = scores.subspace_cosine(W[:, column], vectors[among])
        eigenvalues[inside] = scores.rayleigh_quotient(W, covariance.R)
        targets[inside], resting[inside], true[inside] = taken, rule.resting_norms, values[taken]
        overlap[inside] = scores.principal_overlap(
            W, vectors[rule.size :][~is_right.any(axis=0)[rule.size :]]
        )
    if rest is not None and rests:
        resting *= rest / resting[-1]
    status, shown, lengths = run.model.status_, np.argsort(targets[0]), scores.norm(weights)
    lowest, has_faded = cosines[-1].min(), bool((lengths[-1] < FADED * resting[-1]).any())
    if lowest <= NEAR_COSINE and _has_stalled(run.model, status):
        status = Status(State.MOVING, int(steps[-1]), status.identifiable)
    found = _found(status, lowest, has_faded)
    arrival = stays_from(steps, (cosines > GOAL_COSINE).all(axis=1)) if found == Found.ANSWER else np.nan
    return Outcome(
        status=status,
        found=found,
        scores={
            "steps": arrival,
            "cosine": lowest,
            "overlap": overlap[-1],
            "length_error": np.abs(lengths[-1] / resting[-1] - 1).max() if rests else np.nan,
        },
        summary=_summary(status, lowest, has_faded, rule, values),
        ending=ending_of(status, f"the lowest cosine ends at {lowest:.4f}"),
        error=1 if has_faded else 1 - lowest,
        seconds=run.seconds,
        steps=steps,
        curves={
            "cosines": cosines[:, shown], "norms": lengths[:, shown], "eigenvalues": eigenvalues[:, shown],
            "overlap": overlap,
        },
        detail=Columns(
            shown, targets[:, shown], resting[:, shown], true[:, shown], subspace_only, bool(rests),
            run.model.equation_in_use,
        ),
    )  # fmt: skip


def of_use(status: Status, error: float, summary: str, ending: str, **measured: Any) -> Outcome[Any]:
    """For the views that put a minor component to use. `error` is 1 at their mark."""
    found = Found.ANSWER if error < 1 else Found.NEAR if error < 4 else Found.MIXTURE
    if status.state in (State.DIVERGED, State.OSCILLATING):
        found, summary = Found.NOTHING, f"{state_of(status)}."
    return Outcome(
        status=status, found=found, summary=summary, ending=ending_of(status, ending), error=error, **measured
    )


def _best_targets(W: Floats, vectors: Floats) -> Integers:
    return linear_sum_assignment(
        scores.direction_cosine(np.nan_to_num(W)[:, None], vectors[: len(W)]), maximize=True
    )[1]


def _has_stalled(model: Any, status: Status) -> bool:
    """On few samples the library cannot tell close eigenvalues from equal ones, and takes a crawl past the wrong
    eigenvector for rest. The truth has shown that they differ."""
    if status.state != State.CONVERGED or status.identifiable or model.finds_only_subspace:
        return False
    own = np.linalg.eigh(model.covariance_)[1].T[:: 1 if end_of(model) == MINOR else -1]
    return bool(scores.direction_cosine(model.components_, own[: model.size]).min() <= NEAR_COSINE)


def _found(status: Status, lowest: float, has_faded: bool) -> Found:
    if status.state == State.DIVERGED or has_faded:
        return Found.NOTHING
    if lowest > GOAL_COSINE and status.state != State.OSCILLATING:
        return Found.ANSWER
    return Found.NEAR if lowest > NEAR_COSINE else Found.MIXTURE


def _summary(status: Status, lowest: float, has_faded: bool, rule: Any, values: Floats) -> str:
    if status.state == State.DIVERGED:
        return f"{state_of(status)}."
    if has_faded:
        return f"{state_of(status)}: the length of w is fading to zero."
    if rule.finds_only_subspace:
        only = f"Only the {end_of(rule)} subspace is identified"
        if not lowest > GOAL_COSINE:
            only = f"The {end_of(rule)} subspace is not reached"
        return f"{state_of(status)}. {only}: the lowest cosine with it is {lowest:.4f}."
    gap = np.min(
        (np.abs(np.diff(values)) / np.maximum(values[1:], values[:-1]).clip(1e-300))[: rule.size], initial=1
    )
    tie = " Two eigenvalues are equal, so either's direction counts." if gap <= TIED else ""
    if TIED < gap < CLOSE and lowest <= GOAL_COSINE:
        tie = f" Two of the true eigenvalues differ by only {100 * gap:.2g} %."
    return f"{state_of(status)}. The lowest cosine ends at {lowest:.4f}.{tie}"
