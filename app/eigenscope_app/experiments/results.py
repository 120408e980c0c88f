"""Results that mean the same in every lab."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Array

MOST_SHOWN = 6  # rows or columns of a term


@dataclass(frozen=True)
class Separation:
    """What a lab's method makes of the visitor's recording."""

    components: Array  # (k, channels): the final weights
    final: Array  # (samples, k)
    running: Array | None = None  # None for a batch method

    @classmethod
    def by(cls, model: Any, samples: Array) -> Self:
        """From a fitted estimator; a streaming one must have recorded its path."""
        running = getattr(model, "running_output_", None)
        if running is not None and len(running) < len(samples):
            raise ValueError(f"{model.status_}, so there is nothing to save.")
        return cls(model.components_, model.transform(samples), running)


@dataclass(frozen=True)
class Term:
    """One part of an update, with its numbers at the playhead. A vector is a column."""

    label: str
    value: ArrayLike

    def cells(self) -> list[list[str]]:
        array = np.asarray(self.value)
        matrix = array.reshape(len(array) if array.ndim else 1, -1)
        cut_rows, cut_columns = (size > MOST_SHOWN for size in matrix.shape)
        shown = matrix[: MOST_SHOWN - cut_rows, : MOST_SHOWN - cut_columns]
        digits = 2 if np.iscomplexobj(shown) else 3
        rows = [
            [f"{value:.{digits}g}".replace("-", "−") for value in row] + ["…"] * cut_columns
            for row in shown.tolist()
        ]
        return rows + [["⋮"] * len(rows[0])] * cut_rows
