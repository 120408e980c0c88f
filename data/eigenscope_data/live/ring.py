"""The latest samples, in memory that never grows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Ring:
    """Sample i lives in row i modulo `size`. Not thread-safe."""

    def __init__(self, size: int, channels: int) -> None:
        self.size = size
        self.count = 0
        self._rows = np.empty((size, channels))  # the system supplies a page only when it is first written

    @property
    def oldest(self) -> int:
        return max(0, self.count - self.size)

    def append(self, samples: Floats) -> None:
        self.count += len(samples)
        samples = samples[-self.size :]
        head, tail = self._views(self.count - len(samples), self.count)
        head[:], tail[:] = samples[: len(head)], samples[len(head) :]

    def skip(self, missing: int) -> None:
        self.count += missing
        for rows in self._views(self.count - min(missing, self.size), self.count):
            rows[:] = np.nan

    def read(self, start: int, stop: int) -> Floats:
        """A copy, with NaN for what is older than the ring."""
        first = min(max(start, self.oldest), stop)
        return np.concatenate(
            [np.full((first - start, self._rows.shape[1]), np.nan), *self._views(first, stop)]
        )

    def _views(self, start: int, stop: int) -> tuple[Floats, Floats]:
        row = start % self.size
        head = self._rows[row : row + stop - start]
        return head, self._rows[: stop - start - len(head)]
