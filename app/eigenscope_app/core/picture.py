"""What a lab shows, as plain data. The browser animates it without asking the server for anything.

Colours are names from web/static/theme.css, so that a picture suits both themes: "ink", "muted", "theory",
"warn", "fetal", "maternal", "m0" to "m11" for methods, "u0" to "u3" for the user's, "typed", and "c0" to "c5" for
components and sources.
"""

import importlib
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

FIGURE_ENDINGS = (".pdf", ".svg", ".png")

Tone = Literal["good", "neutral", "bad"]


class Measured(NamedTuple):
    """A mark's true values over the whole run, where it is drawn scaled, shifted, thinned or in part."""

    y: Any  # for a band, the pair of low and high; for an image, its cells
    x: ArrayLike | None = None  # by default as drawn
    rate: float | None = None  # in place of x: samples in one of its units, from 0
    rows: Sequence[float] = ()  # of an image: where each row of cells lies


@dataclass
class Mark:
    _: KW_ONLY
    label: str = ""  # in the legend
    name: str = ""  # where the page needs no label, since a table or the axis names it
    is_decoration: bool = False
    # For the pointer, where y is drawn shifted or scaled: the true value is scale[0] + scale[1] y, or else `true_y`.
    scale: tuple[float, float] | None = None
    true_y: ArrayLike | None = None
    # For files and figures.
    legend: str = ""  # its key, where the page explains it in words. Of an image, the key of its hatching.
    measured: Measured | None = None
    colour: str = "ink"
    alpha: float = 1.0
    # (m,) rising times. Arrays then have a first axis of m, and the playhead chooses among them.
    frames: ArrayLike | None = None
    blend: bool = False  # move smoothly from frame to frame


@dataclass
class Line(Mark):
    """NaN breaks the line. With `time`, it grows as the playhead passes each point."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    time: ArrayLike | None = None
    preview: bool = True  # show the part still to come, faintly
    head: bool = True  # a dot at the playhead
    readout: int | None = None  # decimals of the current value in the legend
    width: float = 2.0
    dashed: bool = False
    arrow: bool = False


@dataclass
class Band(Mark):
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    _: KW_ONLY
    time: ArrayLike | None = None


@dataclass
class Dots(Mark):
    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    time: ArrayLike | None = None
    trail: float | None = None  # how long a dot stays, in units of the timeline
    size: float = 2.0
    shape: Literal["dot", "ring", "cross", "star", "down"] = "dot"


@dataclass
class Image(Mark):
    """`values` is (rows, columns), first row at the bottom. NaN is hatched, or left clear."""

    values: ArrayLike
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    limits: tuple[float, float]
    _: KW_ONLY
    ramp: Literal["depth", "heat"] = "depth"  # a quiet backdrop, deepest where low; or a colour scale
    smooth: bool = True
    hatch: bool = True
    key: tuple[str, str] | None = None  # captions for the two ends of the ramp, in the legend


@dataclass
class Rule(Mark):
    """A dashed line across the plot, at one x or one y."""

    _: KW_ONLY
    x: float | None = None
    y: float | None = None
    text: str = ""


@dataclass
class Shade(Mark):
    """A shaded stretch of x."""

    start: float
    stop: float
    text: str = ""


@dataclass
class Text(Mark):
    x: float
    y: float
    text: str
    _: KW_ONLY
    align: Literal["left", "center", "right"] = "center"


@dataclass
class Axis:
    label: str
    low: float
    high: float
    log: bool = False
    ticks: Sequence[tuple[float, str]] | None = None  # named positions in place of numbers

    def __post_init__(self) -> None:
        # Over two decades or fewer, Bokeh would space the ticks of a log axis linearly.
        if self.log and self.ticks is None and self.high < 120 * self.low:
            decade = 10.0 ** math.floor(math.log10(self.low))
            rounds = (factor * decade * 10**power for power in range(4) for factor in (1, 2, 5))
            self.ticks = [(value, f"{value:,g}") for value in rounds if self.low <= value <= self.high]

    @classmethod
    def around(cls, label: str, *values: ArrayLike, log: bool = False) -> "Axis":
        """Round limits that hold the finite values, so that an axis stays still while a slider moves."""
        joined = np.concatenate([np.ravel(part) for part in values]).astype(float)
        joined = joined[np.isfinite(joined) & ((joined > 0) | (not log))]
        low, high = (float(joined.min()), float(joined.max())) if len(joined) else (1.0, 1.0)
        if log:
            below, above = math.floor(2 * math.log10(low) - 0.1), math.ceil(2 * math.log10(high) + 0.1)
            return cls(label, 10 ** (below / 2), 10 ** (above / 2), log=True)
        spread = max(high - low, 1e-6 * abs(high)) or 1.0
        step = 10 ** math.floor(math.log10(spread / 2))
        step *= 5 if spread > 14 * step else 2 if spread > 6 * step else 1
        return cls(label, math.floor(low / step - 0.2) * step, math.ceil(high / step + 0.2) * step)


@dataclass
class Plot:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    _: KW_ONLY
    help: str = ""
    columns: int = 1  # cells of the grid that it spans
    rows: int = 1
    scrolls: bool = False  # x is a window on the timeline, which follows the playhead
    square: bool = False  # equal units on both axes
    click: str = ""  # if set, a click calls the lab's `click` with this name and the position


@dataclass
class Timeline:
    end: float
    unit: Literal["step", "sample", "s", "iteration", "sweep", "block"] = "step"
    seconds: float = 12.0  # to play it through at normal speed
    # The playheads that this picture serves. Outside them the browser asks for the next window.
    window: tuple[float, float] | None = None
    update: float = 1.0  # how far one update of the method moves the playhead
    start: float = 0.0  # seconds into the file at playhead 0. It is added to every time that is shown.
    is_endless: bool = False  # there is nothing to play: the page keeps asking for the present
    arrived: float = 0.0  # of a stream: `time.time()` when the newest sample drawn had come


@dataclass
class Hint:
    """What a run adds to a slider."""

    value: float | None = None  # the value used, where the setting leaves it to the data
    mark: float | None = None
    caption: str = ""
    curve: tuple[ArrayLike, ArrayLike] | None = None  # drawn along the track; y from 0 to 1
    aside: str = ""  # the value in other terms


@dataclass
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    colours: Sequence[str] = ()  # one a row
    # For files, where they say more than the page: the header and rows with spreads, in words and as numbers.
    worded: Sequence[Sequence[str]] = ()
    numbers: Sequence[Sequence[Any]] = ()


@dataclass
class Sound:
    """Offered as a button. Every sound is brought to the same safe peak."""

    label: str
    samples: ArrayLike
    rate: float  # browsers play 3000 Hz and up

    def __post_init__(self) -> None:
        samples = np.nan_to_num(np.asarray(self.samples, dtype=float))
        self.samples = 0.5 * samples / (np.abs(samples).max() or 1)


@dataclass
class Action:
    """A button that sets controls, makes another request, opens a page, or starts the work of a topic."""

    label: str
    _: KW_ONLY
    values: dict[str, object] | None = None
    request: dict[str, object] | None = None
    address: str | None = None
    topic: str | None = None


@dataclass
class Picture:
    plots: Sequence[Plot]
    timeline: Timeline
    sentence: str
    _: KW_ONLY
    tone: Tone = "neutral"
    outcome: Any = field(
        default=None, repr=False
    )  # of the first trial, of the method whose equation is shown
    equation: str = ""
    columns: Sequence[float] = (1, 1)  # relative widths and heights of the grid
    rows: Sequence[float] = (1, 1)
    hints: dict[str, Hint] = field(default_factory=dict)
    notices: Sequence[str] = ()
    table: Table | None = None
    sounds: Sequence[Sound] = ()
    actions: Sequence[Action] = ()
    progress: float = 1.0  # below 1 while more pictures of the same settings follow
    subject: str = ""  # what is shown; when it changes, zoom is dropped and playing starts again

    def to_holoviews(self, playhead: float | None = None) -> Any:
        """An hv.Layout of the finished plots, with labelled curves. Scrolling traces show the stretch at `playhead`."""
        return importlib.import_module("eigenscope_app.figures.elements").layout(self, playhead)

    def save(
        self, path: Any, plot: int | None = None, columns: int = 2, playhead: float | None = None
    ) -> None:
        """A figure of all plots or one, counted from 0, as .pdf, .svg or .png, one or two columns wide."""
        importlib.import_module("eigenscope_app.figures.printing").save(self, path, plot, columns, playhead)

    def _repr_png_(self) -> Any:
        return importlib.import_module("eigenscope_app.figures.printing").preview(self)
