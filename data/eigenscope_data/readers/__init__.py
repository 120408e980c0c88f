"""Files in, recordings out."""

from pathlib import Path

import numpy as np

from eigenscope_data.recording import Recording


def read(path: str | Path, *, rate: float | None = None) -> Recording:
    """Read a plain numeric table. An evenly rising first column is time, and gives the rate."""
    path = Path(path)
    try:
        samples = np.loadtxt(path, ndmin=2)
    except (OSError, ValueError) as error:
        raise ValueError(f"{path.name} cannot be read as a table of numbers.") from error
    steps = np.diff(samples[:, 0])
    if len(steps) and steps[0] > 0 and np.allclose(steps, steps[0]):
        samples, rate = np.ascontiguousarray(samples[:, 1:]), rate or round(float(1 / steps.mean()), 6)
    return Recording(samples, rate, [f"ch{n + 1}" for n in range(samples.shape[1])], path.name)
