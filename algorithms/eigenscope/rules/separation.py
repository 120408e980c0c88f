"""Written rules that separate sources: extraction by a lag, and ICA sample by sample."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.extraction.base import ExtractionRule
from eigenscope.ica.fastica import FastICA
from eigenscope.ica.fixed_point import random_unitary
from eigenscope.rank import canonical_signs
from eigenscope.rules.base import WrittenRule
from eigenscope.rules.loop import Block
from eigenscope.status import State, Status

# ICA is judged by how its outputs correlate with those of FastICA on the latest samples.
LATEST = 2000
SOLVED_CORRELATION = 0.95
# A slow source looks faint at first. Within this many warm-ups, a whitening that has turned out to give an output
# this much power is dropped.
EARLY, MISJUDGED_POWER = 64, 10


class WrittenExtraction(WrittenRule, ExtractionRule):
    """The rule moves one filter. Later ones follow the same rule, and are deflated after each step."""

    family = "extraction"
    offers = ("x", "x_lag", "R0", "Rtau", "t", "power", "beta")

    def _block_for(self, X: Floats, memory: Floats, trace: Floats) -> Block:
        sums, needs_pair = (self._R0, self._Rtau, self._pairs), "x_lag" in self.inputs
        return super()._block_for(X, memory, trace)._replace(sums=sums, tau=self.tau, needs_pair=needs_pair)

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        self._paired_last = len(memory) > self.tau and memory[-1 - self.tau] > 0
        self._run(X, memory, trace)

    def _waits(self) -> str | None:
        lacks_pair = "x_lag" in self.inputs and not self._paired_last
        return super()._waits() or ("for a sample τ earlier" if lacks_pair else None)

    def _given(self, before: Self, x: Floats) -> dict[str, Any]:
        R0, Rtau = self._seen.copy()
        return super()._given(before, x) | {"x_lag": before._earlier(self.tau), "R0": R0, "Rtau": Rtau}


class WrittenICA(WrittenRule):
    """B starts as a whitening of the first samples, so a rule of the form B <- B + F(y) B works in any unit.

    It has no more rows than the samples have rank, and starts again if that number changes.
    """

    family = "ica"
    offers = ("x", "y", "t", "power", "beta")

    n_components = param.Integer(
        None, allow_None=True, bounds=(1, None), label="Components",
        doc="How many outputs, from the strongest principal components. By default, all that hold signal.",
    )  # fmt: skip
    seed = param.Integer(0, bounds=(0, None), allow_None=True, label="Seed", doc="Chooses the random start.")

    _first_rows: Floats
    _renewal = "fitted to the span of the samples so far"

    @property
    def components_(self) -> Floats:
        """(k, channels): in the rule's own order, scaled so that outputs have unit variance."""
        rows = self.weights_[: len(self._rows())]
        return rows * self._scales()[:, None]

    @property
    def running_output_(self) -> Floats:
        return self.path_.output[:, : len(self._rows())] * self._scales()

    @property
    def status_(self) -> Status:
        """A fixed step never stands still, so outputs that are separated at the end are tracking."""
        status = super().status_
        if status.state in (State.DIVERGED, State.OSCILLATING):
            return status
        solved, identifiable = self._judged_by_fastica()
        state = State.CONVERGED if status.state == State.CONVERGED else State.TRACKING
        if not solved:
            return Status(State.MOVING, self._sketch.steps, identifiable)
        return replace(status, state=state, identifiable=identifiable)

    def _judged_by_fastica(self) -> tuple[bool, bool]:
        """Whether the latest outputs are its outputs, and whether it finds them identifiable."""
        if not self._outputs or len(self._latest) < 10 * self._warm_up:
            return False, True
        ours = self._latest @ self.components_.T
        try:
            judge = FastICA(stop_early=False).fit_quietly(ours)
        except ValueError:  # the outputs have collapsed
            return False, True
        if len(judge.components_) < self._outputs:
            return False, True
        likeness = np.abs(np.corrcoef(ours.T, judge.transform(ours).T)[: self._outputs, self._outputs :])
        return bool((likeness.max(axis=0) >= SOLVED_CORRELATION).all()), judge.status_.identifiable

    def _scales(self) -> Floats:
        rows, R, tiny = self._rows(), self._R, np.finfo(float).tiny
        signs = canonical_signs(rows @ R / np.sqrt(R.diagonal().clip(tiny)))
        return signs / np.sqrt(np.sum(rows @ R * rows, axis=1).clip(tiny))

    def _rows(self) -> Floats:
        return self._weights[: self._outputs or None]

    def _begin(self, channels: int) -> Floats:
        if (self.n_components or 0) > channels:
            raise ValueError(f"n_components is {self.n_components}, but there are only {channels} channels.")
        self._R, self._latest, self._outputs = np.zeros((channels, channels)), np.zeros((0, channels)), 0
        return np.zeros((self.n_components or channels, channels))

    def _learns(self) -> bool:
        return self._outputs > 0

    def _advance(self, centred: Floats, memory: Floats, trace: Floats) -> None:
        self._latest = np.concatenate([self._latest, centred[memory > 0]])[-LATEST:]
        trace[:, self._outputs :] = 0
        self._run(centred, memory, trace)

    def _recheck(self) -> None:
        V = self.span_.whitener
        count = min(len(V), len(self._weights))
        if count < len(V):
            values, vectors = np.linalg.eigh(self._R)
            V = (vectors[:, -count:] / np.sqrt(values[-count:].clip(1e-300))).T
        if count and (count != self._outputs or self._began_badly()):
            self._outputs, self._weights[:] = count, 0
            # The signs of eigenvectors are arbitrary, and must not choose the start.
            start = random_unitary(count, False, self.seed) * canonical_signs(V)
            self._weights[:count] = self._first_rows = start @ V
            self._own_state, self._clock[:] = self._update.first_state(self._rows()), 0
        elif 0 < count < self.n_features_in_:
            # A rule B <- F B can never leave the span of its first rows, which few samples chose.
            self._weights[:count] = self._rows() @ self._R @ V.T @ V

    def _began_badly(self) -> bool:
        powers = np.sum(self._first_rows @ self._R * self._first_rows, axis=1)
        return self._gate.admitted <= EARLY * self._warm_up and powers.max() > MISJUDGED_POWER

    def _covariance(self) -> Floats:
        return self._R

    def _metric(self) -> Floats:
        return self._R

    def _given(self, before: Self, x: Floats) -> dict[str, Any]:
        return super()._given(before, x) | {"y": before._rows() @ x}
