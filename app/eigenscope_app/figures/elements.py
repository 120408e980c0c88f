"""A finished picture as HoloViews objects, styled for whichever of Bokeh and Matplotlib is loaded."""

import importlib
import re
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np

from eigenscope_app.core.picture import Axis, Band, Dots, Image, Line, Mark, Picture, Plot, Rule, Shade, Text
from eigenscope_app.core.series import clock_offset, frame_of, series_names, title_of, x_label

_THEME = (Path(__file__).parents[1] / "web/static/theme.css").read_text(encoding="utf-8")
COLOURS = dict(re.findall(r"--([\w-]+): (#[^;]+);", _THEME.partition('[data-theme="dark"]')[0]))
POINTS_A_PIXEL = 0.5  # a figure in print is smaller than its card on the page
MARKERS = {  # for Bokeh and for Matplotlib
    "dot": ("circle", "o"), "ring": ("circle", "o"), "cross": ("x", "X"), "star": ("star", "*"),
    "down": ("inverted_triangle", "v"),
}  # fmt: skip
PLAYHEAD_PLACE = 0.9  # across a scrolling plot, as on the page


def layout(picture: Picture, playhead: float | None = None) -> hv.Layout:
    if not picture.plots:
        raise ValueError("There are no plots here.")
    backends = [name for name in hv.Store.renderers if name in ("bokeh", "matplotlib")] or ["bokeh"]
    whole = hv.Layout([overlay(picture, plot, playhead, backends) for plot in picture.plots]).cols(2)
    for backend in backends:
        more = {"sublabel_format": ""} if backend == "matplotlib" else {}
        whole = whole.opts(shared_axes=False, backend=backend, **more)
    return whole


def overlay(picture: Picture, plot: Plot, playhead: float | None, backends: list[str]) -> hv.Overlay:
    offset, (low, high) = clock_offset(picture, plot), x_limits(picture, plot, playhead)
    axes = (
        hv.Dimension("x", label=x_label(picture, plot) or "x"),
        hv.Dimension("y", label=plot.y.label or "y"),
    )
    parts = [
        part
        for mark, name in zip(plot.marks, series_names(plot), strict=True)
        for part in _parts(plot, mark, name, axes, offset, (low, high) if plot.scrolls else None)
    ]
    whole = hv.Overlay([element for element, _ in parts] or [hv.Curve([], *axes)])
    frame = {
        "title": title_of(plot).replace("{", "{{").replace("}", "}}"), "xlim": (low + offset, high + offset),
        "ylim": (plot.y.low, plot.y.high), "logx": plot.x.log, "logy": plot.y.log,
        "xlabel": x_label(picture, plot), "ylabel": plot.y.label, **_ticks("x", plot.x, offset), **_ticks("y", plot.y),
    }  # fmt: skip
    for backend in backends:
        importlib.import_module(f"holoviews.plotting.{'mpl' if backend == 'matplotlib' else backend}")
        for element, styles in parts:
            element.opts(backend=backend, **styles[backend == "matplotlib"])
        more = {"width": 460, "height": 320} if backend == "bokeh" else {}
        whole.opts(backend=backend, show_legend=bool(keyed(plot)), **frame, **more)
    return whole


def x_limits(picture: Picture, plot: Plot, playhead: float | None) -> tuple[float, float]:
    if not plot.scrolls:
        return plot.x.low, plot.x.high
    width, timeline = plot.x.high - plot.x.low, picture.timeline
    if playhead is None:  # the latest that this picture serves
        playhead = timeline.window[1] if timeline.window else timeline.end
    shift = float(np.clip(playhead - PLAYHEAD_PLACE * width, 0, max(0, timeline.end - width)))
    return plot.x.low + shift, plot.x.high + shift


def keyed(plot: Plot) -> dict[str, Mark]:
    """The legend: what the page labels, and the curves that it names elsewhere, as in a race's table."""
    is_on_axis = plot.y.ticks is not None and not plot.y.label
    labelled = {mark.colour for mark in plot.marks if mark.label and isinstance(mark, Line)}
    entries: dict[str, Mark] = {}
    for mark in plot.marks:
        is_curve = isinstance(mark, Line) and not mark.arrow and mark.width < 4 and mark.colour != "muted"
        needs_name = is_curve and not is_on_axis and mark.colour not in labelled
        is_unhatched = isinstance(mark, Image) and not np.isnan(mark.values).any()
        if name := mark.legend * (not is_unhatched) or mark.label or mark.name * needs_name:
            entries.setdefault(name, mark)
    return dict(sorted(entries.items(), key=lambda entry: isinstance(entry[1], Band)))


def _ticks(side: str, axis: Axis, offset: float = 0.0) -> dict[str, Any]:
    return (
        {f"{side}ticks": [(float(at), words) for at, words in axis.ticks]}
        if axis.ticks and not offset
        else {}
    )


def _parts(
    plot: Plot, mark: Mark, name: str, axes: Any, offset: float, sight: tuple[float, float] | None
) -> list[tuple[Any, Any]]:
    """Elements, each with its options for Bokeh and for Matplotlib."""
    colour, alpha = COLOURS[mark.colour], mark.alpha
    paint = {"color": colour, "alpha": alpha}
    # Under Matplotlib, HoloViews takes a label that is also an axis's name for a column of the data.
    name = (
        ""
        if mark.is_decoration
        else name + " " * (name in (*(axis.label for axis in axes), "x", "y", "high"))
    )

    def points(x: Any, *ys: Any) -> tuple[Any, ...]:
        x, *columns = (np.atleast_1d(frame_of(mark, values)) for values in (x, *ys))
        shown = np.ones(len(x), dtype=bool) if sight is None else (x >= sight[0]) & (x <= sight[1])
        if isinstance(mark, Dots) and mark.trail and len(time := np.asarray(mark.time)):
            shown &= time > time[-1] - mark.trail
        return x[shown] + offset, *(y[shown] for y in columns)

    def stroke(width: float, dashed: bool) -> tuple[dict[str, Any], dict[str, Any]]:
        dash = "dashed" if dashed else "solid"
        return (
            {**paint, "line_width": width, "line_dash": dash},
            {**paint, "linewidth": POINTS_A_PIXEL * width, "linestyle": dash},
        )

    match mark:
        case Line():
            return [(hv.Curve(points(mark.x, mark.y), *axes, label=name), stroke(mark.width, mark.dashed))]
        case Band():
            area = hv.Area(points(mark.x, mark.low, mark.high), axes[0], [axes[1], "high"], label=name)
            pale = {"color": colour, "alpha": 0.18 * alpha, "show_legend": False}
            return [(area, ({**pale, "line_alpha": 0}, {**pale, "facecolor": colour, "linewidth": 0}))]
        case Dots():
            (shape, symbol), size, is_ring = MARKERS[mark.shape], 2 * mark.size, mark.shape == "ring"
            on_screen = {**paint, "marker": shape, "size": size, **({"fill_alpha": 0} if is_ring else {})}
            ink = {"alpha": alpha, "facecolors": "none", "edgecolors": colour} if is_ring else paint
            outline = 0.8 if is_ring else 0
            in_print = {**ink, "marker": symbol, "s": (POINTS_A_PIXEL * size) ** 2, "linewidth": outline}
            return [(hv.Scatter(points(mark.x, mark.y), *axes, label=name), (on_screen, in_print))]
        case Image():
            return [_image(mark, axes, plot)]
        case Rule():
            rule = hv.HLine(mark.y) if mark.x is None else hv.VLine(mark.x + offset)
            return [(rule.relabel(mark.label or mark.text), stroke(1.25, True))]
        case Shade():
            pale = {"color": colour, "alpha": 0.14 * alpha}
            span = hv.VSpan(mark.start + offset, mark.stop + offset, label=mark.label or mark.text)
            in_print = {"facecolor": colour, "alpha": pale["alpha"], "linewidth": 0}
            return [(span, ({**pale, "line_alpha": 0}, in_print))]
        case Text():
            words = hv.Text(mark.x + offset, mark.y, mark.text, fontsize=7, halign=mark.align)
            return [(words, ({"text_color": colour}, {"color": colour}))]
    raise TypeError(mark)


def _image(mark: Image, axes: Any, plot: Plot) -> tuple[Any, Any]:
    from matplotlib.colors import LinearSegmentedColormap, to_hex

    values, (left, right, bottom, top) = frame_of(mark, mark.values, dimensions=2), mark.extent
    if left > right:
        values, left, right = values[:, ::-1], right, left
    if bottom > top:
        values, bottom, top = values[::-1], top, bottom
    ramp = LinearSegmentedColormap.from_list("", COLOURS[mark.ramp].split())(np.linspace(0, 1, 256))
    first, last = mark.limits
    style = {
        "cmap": [to_hex(colour) for colour in (ramp if first <= last else ramp[::-1])],
        "clim": (min(first, last), max(first, last) + (first == last)),
    }
    if plot.x.log or plot.y.log:  # the cells are even along the axes, not in value
        x, y = (
            (np.geomspace if axis.log else np.linspace)(start, stop, count + 1)
            for axis, start, stop, count in (
                (plot.x, left, right, values.shape[1]),
                (plot.y, bottom, top, len(values)),
            )
        )
        return hv.QuadMesh((x, y, values), list(axes), label=mark.label), (style, style)
    image = hv.Image(values[::-1], kdims=list(axes), bounds=(left, bottom, right, top), label=mark.label)
    return image, (style, {**style, "interpolation": "bilinear" if mark.smooth else "nearest"})
