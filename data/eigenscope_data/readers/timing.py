"""Place rows on an even grid, given a column of times or a counter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Grid:
    positions: Array  # each row's sample number
    step: float  # time from one sample to the next, in the column's unit
    wobble: float  # how far the stamps stray from the grid, peak to peak
    tick: float  # the usual advance of the stamps, which may be coarser than a step
    exact: bool  # whether the stamps are fine enough to show a single missing row

    @property
    def span(self) -> float:
        return self.step * float(self.positions[-1])

    @property
    def is_even(self) -> bool:
        """Jitter and clock drift pass; a change of rate does not."""
        return self.wobble <= max(min(25 * self.step, self.span / 10), 2 * self.tick, self.span / 1000)

    def rate(self, seconds_per_unit: float) -> float:
        """The roundest rate that the stamps allow: 360 Hz stamped to the millisecond is 360."""
        rate = 1 / (self.step * seconds_per_unit)
        doubt = rate * max(self.wobble / self.span, 1e-9)
        rounded = (float(f"{rate:.{digits}g}") for digits in range(2, 12))
        return next((candidate for candidate in rounded if abs(candidate - rate) <= doubt), rate)


def restarts(times: Array) -> NDArray[np.intp]:
    """The rows at which time begins anew. Jitter can step back too, but not far."""
    steps = np.diff(times)
    forward = steps[steps > 0]
    far = 10 * np.median(forward) if len(forward) else 0
    return np.flatnonzero((steps < -far) | ((steps < 0) & (times[1:] == times[0]))) + 1


def fit_grid(times: Array) -> Grid | None:
    """The even grid behind rounded or jittery stamps; None if they do not advance."""
    times = times - times[0]
    steps = np.diff(times)
    if times[-1] <= 0:
        return None
    if _doubles_by_rounding(steps):
        tick, exact_hops = 2 * float(steps.min()), None
    else:
        tick, exact_hops = float(np.quantile(steps[steps > 0], 0.9, method="lower")), _exact_hops(steps)
    hops = _rough_hops(times, tick) if exact_hops is None else exact_hops
    positions = np.concatenate([[0.0], np.cumsum(hops)])
    centred = positions - positions.mean()
    step = float(np.sum(centred * times) / np.sum(centred**2))
    if not 0 < step < np.inf:
        return None
    return Grid(positions, step, float(np.ptp(times - step * positions)), tick, exact_hops is not None)


def counter_positions(counts: Array) -> Array | None:
    """Sample numbers from a counter that goes up by one and may wrap round; None for anything else."""
    hops = np.diff(counts)
    if len(hops) == 0 or (counts != np.round(counts)).any() or counts.min() < 0:
        return None
    hops[hops < 0] += np.ptp(counts) + 1
    if hops.min() < 1 or np.mean(hops == 1) < 0.8 or np.ptp(counts) < min(len(hops), 7):
        return None
    return np.concatenate([[0.0], np.cumsum(hops)])


def _doubles_by_rounding(steps: Array) -> bool:
    """800 Hz stamped to the millisecond doubles every fourth step; lost rows keep no such rhythm."""
    unit = steps.min()
    if unit <= 0 or abs(np.log10(unit) - np.round(np.log10(unit))) > 0.01:
        return False
    spacing = np.diff(np.flatnonzero(np.round(steps / unit) == 2))
    if len(spacing) < 4:
        return False
    usual = np.median(spacing)
    return bool(np.mean(abs(spacing - usual) <= (1 if usual < 10 else 2)) > 0.9)


def _exact_hops(steps: Array) -> Array | None:
    """Samples from each row to the next, if every step is plainly a whole number of them."""
    if steps.min() <= 0:
        return None
    usual = np.quantile(steps, 0.5, method="lower")
    # Rounding alone makes steps of two sizes, one unit apart, which average to the true step.
    single = steps[steps < 1.55 * usual]
    hops = np.round(steps / single.mean())
    is_jitter = np.ptp(single) > 0.5 * usual and len(np.unique(np.round(single / usual, 3))) > 3
    return None if hops.min() < 1 or is_jitter else hops


def _rough_hops(times: Array, tick: float) -> Array:
    """A long step is a gap only if the delay stays: after a late packet the stamps catch up."""
    steps, rows = np.diff(times), np.arange(len(times))
    hops = np.ones(len(steps))
    ticks = np.flatnonzero(steps > 0) + 1
    if len(ticks) < 3:
        return hops
    lag = int(np.clip(len(ticks) // 8, 1, 64))
    step = np.median((times[ticks[lag:]] - times[ticks[:-lag]]) / (ticks[lag:] - ticks[:-lag]))
    if step <= 0:
        return hops
    reach = max(32, int(2 * tick / step))

    def around(row: int, delay: Array) -> tuple[Array, Array]:
        return delay[max(row - reach, 0) : row], delay[row : row + reach]

    delay = times / step - rows
    sides = ((row, *around(row, delay)) for row in (np.flatnonzero(steps > 1.49 * tick) + 1).tolist())
    gaps = [row for row, before, after in sides if after.min() > before.max()]
    # To count the rows in a long gap, measure the step over all the time outside the gaps.
    outside = (rows[1:] > ticks[0]) & (rows[1:] <= ticks[-1]) & ~np.isin(rows[1:], gaps)
    if steps[outside].sum() <= 0:
        return hops
    step = steps[outside].mean()
    delay = times / step - rows
    for row in gaps:
        before, after = around(row, delay)
        hops[row - 1] += np.round(np.clip(after.min() - before.min(), 0, steps[row - 1] / step))
    return hops
