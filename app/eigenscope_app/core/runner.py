"""The one way that an estimator is taken through a problem and its live changes."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.rules import WrittenRule
from eigenscope.terms import Term
from eigenscope_app.core.job import Progress, Work, finish
from eigenscope_app.core.problem import Problem

CURVE_POINTS = 600
# One step of the work takes this many samples, or fewer if samples x channels² would pass STEP_WORK.
LONGEST_STEP, STEP_WORK = 2**16, 20_000_000
WRITTEN_STEP = 1024  # nobody knows what a written rule costs


class Leg(NamedTuple):
    """A stretch between live changes, and the method's arguments in it."""

    span: slice
    arguments: dict[str, Any]


class Plan(NamedTuple):
    kind: Any  # an Estimator class
    problem: Problem[Any]
    legs: Sequence[Leg]

    @property
    def stop(self) -> int:
        return self.legs[-1].span.stop

    def until(self, stop: int) -> "Plan":
        begun = [leg for leg in self.legs if leg.span.start < stop] or self.legs[:1]
        return self._replace(
            legs=[Leg(slice(span.start, min(span.stop, stop)), kept) for span, kept in begun]
        )


@dataclass(frozen=True, eq=False)
class Run:
    plan: Plan
    model: Any
    seconds: float  # of processor time

    @functools.cached_property
    def path(self) -> Any:
        return self.model.path_

    @functools.cached_property
    def running_output(self) -> Floats:
        """(samples,): of an extraction rule, through the weights known at each moment."""
        return padded(self.path.output[:, 0] * self.model.signs_[0], self.plan.stop)


def learn(
    plan: Plan, step: int = LONGEST_STEP, so_far: Callable[[Run], Any] | None = None, model: Any = None
) -> Work[Run]:
    """`so_far` makes a partial result from a run that is under way. A `model` carries on from earlier samples."""
    problem, total, seconds = plan.problem, plan.stop, 0.0
    step = max(1, min(step, STEP_WORK // len(problem.channels) ** 2)) if is_streaming(plan.kind) else total
    step = min(step, WRITTEN_STEP) if issubclass(plan.kind, WrittenRule) else step
    for span, arguments in plan.legs:
        model = _compiled(plan.kind)(**arguments) if model is None else model.set_params(**arguments)
        for start in range(span.start, span.stop, step):
            yield Progress(
                start / total,
                functools.partial(so_far, Run(plan, model, seconds)) if so_far and start else None,
            )
            began = time.thread_time()
            problem.feed(model, slice(start, min(start + step, span.stop)))
            seconds += time.thread_time() - began
    return Run(plan, model, seconds)


def is_streaming(kind: Any) -> bool:
    return hasattr(kind, "partial_fit")


def terms_at(plan: Plan, index: int) -> list[Term]:
    """What the method does on one sample, once it has read all before it."""
    index = min(index, len(plan.problem) - 1)
    model = finish(learn(plan.until(index))).model
    return plan.problem.explain(model.set_params(**plan.until(index + 1).legs[-1].arguments), index)


@functools.lru_cache(maxsize=64)
def _compiled(kind: Any) -> Any:
    """So that compiling never counts as a streaming method's time."""
    if issubclass(kind, WrittenRule):
        kind.try_out()
    elif "record_every" in kind.param:
        kind(record_every=1).partial_fit(np.random.default_rng(0).standard_normal((40, 4)))
    return kind


def weights_at(path: Any, steps: Integers) -> Floats:
    """(len(steps), k, channels). NaN once the rule has diverged."""
    weights = path.weights[np.searchsorted(path.steps, steps).clip(max=len(path.steps) - 1)]
    weights[steps > path.steps[-1]] = np.nan
    return weights


def padded(output: Array, samples: int) -> Array:
    """A running output, with NaN for the samples that its run did not reach."""
    return np.concatenate([output, np.full((samples - len(output), *output.shape[1:]), np.nan)])


def stride(steps: int, points: int = CURVE_POINTS) -> int:
    """How often to record. Odd, so that a cycle of period 2 still shows."""
    return steps // points | 1


def recorded_steps(steps: int, every: int) -> Integers:
    return np.append(np.arange(0, steps, every), steps)


def steps_inside(steps: Integers, span: slice) -> slice:
    """Which of the recorded steps have their last sample in `span`."""
    first, last = np.searchsorted(steps, [span.start, span.stop], side="right")
    return slice(first if span.start else 0, last)


def stays_from(steps: Array, good: Any) -> float:
    """The first step from which `good` holds to the end; NaN if it fails at the end."""
    if not good[-1]:
        return np.nan
    bad = np.flatnonzero(~good)
    return float(steps[bad[-1] + 1 if len(bad) else 0])
