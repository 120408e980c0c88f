"""A multichannel recording, wherever it came from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Recording:
    samples: NDArray[np.float64]  # (samples, channels), NaN in gaps
    rate: float | None  # samples a second; None when the file does not say
    channels: list[str]
    name: str = ""
    units: list[str] | None = None
    notices: tuple[str, ...] = ()  # what was left out or changed, and why
    beats: NDArray[np.float64] | None = None  # reference beats in seconds, for scoring only
