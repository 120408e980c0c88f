"""One method's way from its start to its answer, measured against the true mixing where there is one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigenscope import State
from eigenscope.arrays import Array, Floats
from eigenscope.ica import amari_index, match_sources, off_diagonal_share
from eigenscope.path import Path
from eigenscope.scores import kurtosis
from eigenscope_app.core.outcome import Found, Outcome, Score
from eigenscope_app.core.runner import Run
from eigenscope_app.labs.ica.problem import Mixtures
from eigenscope_app.labs.ica.unseen import subtracted

MOST_FRAMES, STEPS_BETWEEN = 25, 4
SEPARATED, MIXED = 0.05, 0.15  # Amari indices
WORDS = {
    Found.ANSWER: ": the sources are separated",
    Found.NEAR: ", and the outputs are a little mixed",
    Found.MIXTURE: ", and the outputs are mixed",
}
SCORES = {
    "amari": Score("Amari index", log=True),
    "tracking": Score("Median Amari index along the run", log=True),
    "kurtosis": Score("Mean |kurtosis| of the outputs", higher_is_better=True),
    "iterations": Score("Iterations or sweeps to converge", log=True),
    "off_diagonal": Score("Share off the diagonals", log=True),
}


@dataclass(frozen=True, eq=False)
class Unmixing:
    """The run of a batch method."""

    problem: Mixtures
    model: Any
    path: Path
    arrangement: Array  # (k, k): the order and phases in which the outputs are shown

    @property
    def steps(self) -> int:
        return len(self.path.rotations) - 1

    @cached_property
    def rotations(self) -> Array:
        """(steps + 1, k, k)"""
        return self.arrangement @ self.path.rotations

    @cached_property
    def off_diagonal(self) -> Floats:
        """(steps + 1,): the share that a diagonaliser makes small. The covariance is left out."""
        assert self.path.stack is not None
        return np.array([off_diagonal_share(W @ self.path.stack[1:] @ W.conj().T) for W in self.rotations])

    @cached_property
    def film(self) -> tuple[Floats, Array]:
        """Times and rotations to animate. Frames between the steps make a cloud turn rather than shrink."""
        between = min(STEPS_BETWEEN, (MOST_FRAMES - 1) // self.steps)
        if between:
            times = np.arange(self.steps * between + 1) / between
        else:  # most happens early
            times = np.unique(np.r_[0, np.geomspace(1, self.steps, MOST_FRAMES - 1).round()])
        before = np.minimum(times.astype(int), self.steps - 1)
        share = (times - before)[:, None, None]
        rows = (1 - share) * self.rotations[before] + share * self.rotations[before + 1]
        return times, rows / np.linalg.norm(rows, axis=-1, keepdims=True)

    def whitened(self, picks: Any = slice(None)) -> Array:
        return self.model.whitening_.transform(self.problem.samples[picks])

    def outputs(self, picks: Any = slice(None)) -> Array:
        return self.outputs_of(self.problem.samples[picks])

    def outputs_of(self, samples: Array) -> Array:
        return self.model.whitening_.transform(samples) @ self.rotations[-1].T

    @cached_property
    def signals(self) -> tuple[Array, Array]:
        """All of the whitened and the separated signals, kept for the next window."""
        whitened = self.whitened()
        return whitened, whitened @ self.rotations[-1].T

    @property
    def patterns(self) -> Array:
        """(channels, k): each shown output's share in the channels."""
        return self.model.mixing_ @ self.arrangement.conj().T

    def without(self, removed: list[int], filtered: bool = False) -> Array:
        """The channels, as recorded or `filtered`, less the removed outputs. Directions that the method left out stay in."""
        samples = (self.problem if filtered else self.problem.as_recorded).samples
        if not removed:
            return samples
        outputs = self.outputs_of(samples)[:, removed]
        if samples is not self.problem.samples:
            problem = self.problem
            return subtracted(samples, outputs, self.patterns[:, removed], problem.rate or 1, problem.filters)
        return samples - outputs @ self.patterns[:, removed].T


def of_batch(run: Run, start: Array | None = None) -> Outcome[Unmixing]:
    """With a `start`, outputs keep the places that it gives them. Otherwise each lies beside its source."""
    problem: Any = run.plan.problem
    model, path, arrangement = run.model, run.path, np.eye(require_two(len(run.model.components_)))
    if start is not None:
        arrangement = start @ path.rotations[0].conj().T
    elif problem.truth:
        arrangement = match_sources(model.components_, problem.truth.mixing_at(-1))
    unmixing = Unmixing(problem, model, path, arrangement)
    scores = final_scores(path.weights[-1], problem)
    scores["iterations"] = unmixing.steps if model.status_.state == State.CONVERGED else np.nan
    if path.stack is not None:
        scores["off_diagonal"] = unmixing.off_diagonal[-1]
    curves = {"error": errors_along(path.weights, problem), "seconds": path.seconds}
    status, step = model.status_, f"{model.step_name} {unmixing.steps}"
    lead = (
        f"Converged by {step}"
        if status.state == State.CONVERGED
        else f"Not converged: {status.state} at {step}"
    )
    if problem.truth:
        found, error = separation_at(scores["amari"]), scores["amari"]
        summary = f"{lead}{WORDS[found]} (Amari index {error:.3f})."
        if not status.identifiable:
            chance = ", so this may be chance" if found == Found.ANSWER else ""
            summary += f" Judged by {model.statistic}, some outputs are too alike{chance}."
    else:
        found, error = (Found.UNSCORED, 0) if status.state == State.CONVERGED else (Found.NEAR, 1)
        summary = f"{lead}, with {len(arrangement)} components."
        summary += " Some are too alike to be told apart." * (not status.identifiable)
    return Outcome(
        status=status, found=found, scores=scores, summary=summary, error=error,
        ending=f"the index is {error:.3f}" if problem.truth else f"it converges by {step}",
        seconds=path.seconds[-1], steps=path.steps, curves=curves, detail=unmixing,
    )  # fmt: skip


def separation_at(amari: float) -> Found:
    return Found.ANSWER if amari < SEPARATED else Found.NEAR if amari < MIXED else Found.MIXTURE


def final_scores(unmixing: Array, problem: Mixtures) -> dict[str, float]:
    outputs = unmixing @ problem.samples[problem.spread(20_000)].T
    known = {"amari": float(amari_index(unmixing, problem.truth.mixing_at(-1)))} if problem.truth else {}
    return {**known, "kurtosis": float(np.abs(kurtosis(outputs)).mean())}


def require_two(directions: int) -> int:
    if directions < 2:
        raise ValueError("These channels hold one signal only. Choose channels that differ and are not flat.")
    return directions


def errors_along(unmixing: Array, problem: Mixtures) -> Floats:
    """Each frame's Amari index against the mixture as it ends or, with no truth, against the last frame."""
    if problem.truth:
        return amari_index(unmixing, problem.truth.mixing_at(-1))
    return amari_index(unmixing, patterns_of(unmixing[-1], problem))


def patterns_of(unmixing: Array, problem: Mixtures) -> Array:
    """(channels, k): an inverse of `unmixing` that does not depend on the channels' units."""
    scale = problem.samples[problem.spread(2000)].std(axis=0)
    return scale[:, None] * np.linalg.pinv(unmixing * scale)
