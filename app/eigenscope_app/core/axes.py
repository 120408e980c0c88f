"""Views choose axes that stay still under a slider. Where that would hide a curve, the axis gives way."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from eigenscope_app.core.picture import Axis, Line, Plot

LEAST_SHOWN = 0.1  # of a curve's points
FURTHEST = 10  # lengths of the axis. Following a blow-up further would flatten the other curves.


def showing_curves(plot: Plot) -> Plot:
    if plot.scrolls:  # a trace is scaled to its axis
        return plot
    x, y = plot.x, plot.y
    for mark in plot.marks:
        if isinstance(mark, Line) and not mark.is_decoration:
            x, y = _reaching(x, mark.x), _reaching(y, mark.y)
    return replace(plot, x=x, y=y)


def _reaching(axis: Axis, values: ArrayLike) -> Axis:
    """Out to the middle of a curve that is hardly seen, or else to its nearest point."""
    values = np.ravel(values)
    values = values[np.isfinite(values) & ((values > 0) | (not axis.log))]
    below, above = np.count_nonzero(values < axis.low), np.count_nonzero(values > axis.high)
    if (below and above) or below + above <= (1 - LEAST_SHOWN) * len(values):
        return axis
    warp = np.log if axis.log else np.asarray
    middle, nearest = np.median(values), values.max() if below else values.min()
    low, high, at = warp([axis.low, axis.high, middle])
    target = middle if max(low - at, at - high) < FURTHEST * (high - low) else nearest
    if axis.low <= target <= axis.high:
        return axis
    wide = Axis.around(axis.label, axis.low, axis.high, target, log=axis.log)
    return Axis(axis.label, *((wide.low, axis.high) if below else (axis.low, wide.high)), log=axis.log)
