"""Traces in lanes, one under another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.picture import Axis, Line
from eigenscope_app.core.traces import Window, typical_range

VISIBLE_SECONDS = 6.0
LANE_HEIGHT = 0.62  # of a typical signal; the rest is room for its highest peaks and for marks


def lane(window: Window, signal: Floats, row: int, sized_by: Floats | None = None, **style: Any) -> Line:
    """A trace in row `row` of a `lanes` axis, kept out of its neighbours' rows."""
    (middle,), (height,) = typical_range((signal if sized_by is None else sized_by)[:, None])
    line = window.line(signal, **{"head": False, **style})
    line.scale, line.true_y = None, line.y
    line.y = (LANE_HEIGHT * (np.asarray(line.y) - middle) / height).clip(-0.5, 0.5) - row
    return line


def lanes(names: Sequence[str]) -> Axis:
    return Axis("", 0.45 - len(names), 0.55, ticks=[(-row, name) for row, name in enumerate(names)])
