"""A minor or principal rule's mean step on an exact covariance, as a map of its rows and its own state."""

import math
from collections.abc import Callable

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.minor.base import MinorRule
from eigenscope.rules.eigenvectors import WrittenMinor

NUDGE = 1e-5
# What the differences cannot resolve: outright, and as a share of the largest change that a step makes.
ROUNDING, RESOLUTION = 1e-10, 1e-8
# The mean updates that bring a rule's own state near enough to its rest for Newton's method.
SETTLING_STEPS = 60
# A search for the step limit takes at most about this many steps for each weight and sample.
PROBING_STEPS = 80
# Few enough that a state which only fades, as PAST's does with no forgetting, is not taken to rest.
STATE_ITERATIONS = 12


class MeanStep:
    """At update `t`. The state is one vector, empty for most rules; `owners` has the name of each entry."""

    def __init__(self, model: MinorRule, R: Floats, near: Floats, t: int) -> None:
        self._model, self._t = model, t
        self.first_state, self.owners = np.zeros(0), np.zeros(0, str)
        if not isinstance(model, WrittenMinor):
            self._built_in = model._mean_step(R, near)
            return
        MinorRule._step_on(model, R, 0)
        self._points = np.zeros((1, len(R)))
        if "x" in model.inputs:
            # These have covariance R, so the mean of an update that is quadratic in x is exact.
            values, vectors = np.linalg.eigh(R)
            self._points = (vectors * np.sqrt(len(R) * values.clip(0))).T
        model._update.check_work(near, PROBING_STEPS * near.size * len(self._points))
        if model.state_names:
            parts = model._update.first_state(near)
            self.first_state = np.concatenate([part.ravel() for part in parts])
            self.owners = np.repeat(model.state_names, [part.size for part in parts])

    def __call__(self, W: Floats, state: Floats, t: int | None = None) -> tuple[Floats, Floats]:
        model = self._model
        if not isinstance(model, WrittenMinor):
            return self._built_in(W), state
        block = model._block_for(self._points, np.full(1, math.inf), np.empty((1, *W.shape)))
        rows, kept = np.zeros_like(W), np.zeros_like(state)
        for x in self._points:
            at = block._replace(W=W.copy(), X=x[None].copy(), one_sample=False)
            at.clock[0] = (t or self._t) - 1
            if len(state):
                flat = state.copy()
                parts = np.split(flat, np.cumsum([part.size for part in block.state])[:-1])
                at = at._replace(state=tuple(map(np.reshape, parts, map(np.shape, block.state))))
            model._update.run(at)
            if len(state):
                kept += flat
            else:
                # −w is the same answer as w, and QR returns either. A state would have to turn with it.
                at.W[np.sum((at.W + W) ** 2, axis=1) < 0.01 * np.sum(W * W, axis=1)] *= -1
            rows += at.W
        return rows / len(self._points), kept / len(self._points)

    def spread_samples(self) -> bool:
        """Change to samples of the same covariance but heavier tails. Returns whether the rule reads any."""
        if reads := "x" in getattr(self._model, "inputs", ()):
            self._points = np.vstack([math.sqrt(2) * self._points, 0 * self._points])
        return reads

    def settled(self, W: Floats) -> Floats:
        """The state that moves least, among those that follow the first while the rows are held."""
        if not len(self.first_state):
            return self.first_state
        states = [self(W, self.first_state, t=1)[1]]
        while len(states) < SETTLING_STEPS and np.abs(states[-1]).max() < 1e50:
            states.append(self(W, states[-1])[1])
        moves = np.nan_to_num(np.abs(np.diff(states, axis=0)).max(axis=1), nan=np.inf)
        return states[moves.argmin() if len(moves) else 0]

    def units(self, W: Floats, state: Floats) -> Floats:
        """For each entry of the state, a size like that of its array: as it is, or after a large error in W."""
        if not len(state):
            return state
        error = np.random.default_rng(0).standard_normal(W.shape) * np.abs(W).max()
        sizes = np.fmax(np.abs(state), 10 * np.abs(self(W + 0.1 * error, state)[1] - state))
        return np.array([sizes[self.owners == name].max() or 1.0 for name in self.owners])

    def rest(self, W: Floats, state: Floats, units: Floats) -> tuple[Floats, Floats] | None:
        """The lengths and the state that a step leaves alone, if Newton's method finds any."""

        def at(z: Floats) -> tuple[Floats, Floats]:
            return W * np.exp(z[: len(W)])[:, None], state + units * z[len(W) :]

        def change(z: Floats) -> Floats:
            rows, kept = at(z)
            moved, later = self(rows, kept)
            growth = np.sum((moved - rows) * rows, axis=1) / np.sum(rows * rows, axis=1)
            return np.concatenate([growth, (later - kept) / units])

        limits = (STATE_ITERATIONS, 1e-13) if len(state) else (40, 1e-14)
        root = _root(change, np.zeros(len(W) + len(state)), *limits)
        return None if root is None else at(root)


def _root(change: Callable[[Floats], Floats], z: Floats, iterations: int, tolerance: float) -> Floats | None:
    for _ in range(iterations):
        now = change(z)
        if np.abs(now).max() < tolerance:
            return z
        slope = np.array([change(z + NUDGE * unit) - now for unit in np.eye(len(z))]).T / NUDGE
        if not np.isfinite(slope).all() or np.abs(slope).max() < ROUNDING:
            break
        z = z - np.linalg.lstsq(slope, now, rcond=ROUNDING)[0].clip(-1, 1)
    return None
