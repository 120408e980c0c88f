"""What a method keeps of its way to the answer, for animation."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from eigenscope.arrays import Array, Floats
from eigenscope.ica.ordering import follow

Watcher = Callable[[Array], None]


@dataclass(frozen=True, eq=False)
class Path:
    """Frame 0 is the start and the last frame is the result. Rows keep their order and phase throughout."""

    unmixing: Array  # (frames, k, channels), on the caller's channels
    rotations: Array  # (frames, k, k), on the whitened signals
    seconds: Floats  # (frames,) since the fit began
    stack: Array | None  # (matrices, k, k): a diagonaliser's matrices of the whitened signals

    @property
    def matrices(self) -> Array | None:
        """(frames, matrices, k, k): the stack as each frame's outputs see it."""
        if self.stack is None:
            return None
        W = self.rotations[:, None]
        return W @ self.stack @ W.conj().mT


class Recorder:
    """Call it with the unmixing matrix of the whitened signals after each step."""

    def __init__(self, active: bool) -> None:
        self.active = active
        self.began = perf_counter()
        self.frames: list[Array] = []
        self.seconds: list[float] = []

    def __call__(self, W: Array) -> None:
        if self.active:
            self.frames.append(W / np.linalg.norm(W, axis=1, keepdims=True))
            self.seconds.append(perf_counter() - self.began)

    def path(self, final: Array, whitener: Array, stack: Array | None) -> Path | None:
        if not self.active:
            return None
        frames = [final]
        for W in reversed(self.frames[:-1]):
            frames.append(follow(W, frames[-1]))
        rotations = np.array(frames[::-1])
        return Path(rotations @ whitener, rotations, np.array(self.seconds), stack)
