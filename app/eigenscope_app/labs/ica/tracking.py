"""The run of a method that streams, block by block or sample by sample, measured along the way."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenscope import State, Status
from eigenscope.arrays import Array
from eigenscope.ica import amari_index
from eigenscope.path import Path
from eigenscope_app.core.outcome import Found, Outcome, state_of
from eigenscope_app.core.runner import Run, padded, recorded_steps
from eigenscope_app.labs.ica.outcome import SEPARATED, errors_along, final_scores, require_two
from eigenscope_app.labs.ica.problem import Mixtures

TRACKING = 2 * SEPARATED  # for a mixture that moves
FEWEST_BLOCKS = 3


@dataclass(frozen=True, eq=False)
class Track:
    """The run of a streaming method, as far as it has got."""

    problem: Mixtures
    model: Any
    path: Path
    total: int  # the samples that the finished run covers

    @cached_property
    def outputs(self) -> Array:
        """Running, for the samples seen so far."""
        if self.path.output is not None:
            return padded(self.path.output, self.total)
        seen = self.model.status_.step  # in whole blocks
        is_finished = self.total - seen < self.model.block_length
        return self.path.outputs(self.problem.samples[: self.total if is_finished else seen])


def of_blocks(run: Run) -> Outcome[Track] | None:
    """None before the first block with two signals in it."""
    if not run.model.__sklearn_is_fitted__() or (path := run.model.path_).weights.shape[1] < 2:
        return None
    iterations = f"of {np.median(path.iterations):.0f} iterations in the median"
    return _tracked(run, path, f"Tracking over {len(path.steps):,} blocks, {iterations}.")


def of_samples(run: Run) -> Outcome[Track]:
    """A frame stands for a block. Frames that a diverging rule did not reach are NaN."""
    model, whole, total = run.model, run.path, run.plan.legs[-1].span.stop
    rows = len(model.components_)
    # The rule's own scale is arbitrary, and the last frame must be its components.
    scales = np.sum(model.components_ * whole.weights[-1, :rows], axis=1) / np.sum(
        whole.weights[-1, :rows] ** 2, axis=1
    ).clip(1e-300)
    require_two(rows if whole.weights[-1].any() else 0)
    path = Path(
        whole.steps[1:], whole.weights[1:, :rows] * scales[:, None], model.running_output_,
        seconds=run.seconds * whole.steps[1:] / whole.steps[-1], means=model.mean_[None],
    )  # fmt: skip
    outcome = _tracked(run, path, f"Tracking over {total:,} samples.")
    if model.status_.state != State.DIVERGED:
        return outcome
    steps = recorded_steps(total, model.record_every)[1:]
    curves = {name: padded(curve[:-1], len(steps)) for name, curve in outcome.curves.items()}
    return replace(
        outcome, status=model.status_, found=Found.NOTHING, summary=f"{state_of(model.status_)}.", error=1.0,
        scores=dict.fromkeys(outcome.scores, np.nan), steps=steps,
        curves=curves | {"seconds": run.seconds * steps / whole.steps[-1]},
    )  # fmt: skip


def _tracked(run: Run, path: Path, summary: str) -> Outcome[Track]:
    problem: Any = run.plan.problem
    scores, curves = final_scores(path.weights[-1], problem), {"error": errors_along(path.weights, problem)}
    found, error = Found.UNSCORED, 0.0
    if problem.truth:
        curves["tracking"] = amari_index(path.weights, problem.truth.mixing_at(path.steps - 1))
        changed = run.plan.legs[-1].span.start
        since = max(int(np.sum(path.steps > changed)), FEWEST_BLOCKS)
        scores["tracking"] = error = float(np.median(curves["tracking"][-since:]))
        found = Found.ANSWER if error < TRACKING else Found.MIXTURE
        summary = f"Tracking{' poorly' * (error >= TRACKING)}, with a median Amari index of {error:.3f}"
        summary += " since the last live change." if changed else "."
    return Outcome(
        # Whether the last block happened to settle says nothing of the whole run.
        status=Status(State.TRACKING, run.model.status_.step, bool(problem.truth) or run.model.status_.identifiable),
        found=found, scores=scores, summary=summary, ending=f"the median is {error:.3f}", error=error,
        seconds=path.seconds[-1], steps=path.steps, curves={**curves, "seconds": path.seconds},
        detail=Track(problem, run.model, path, run.plan.legs[-1].span.stop),
    )  # fmt: skip
