"""The frame of a lab: Bokeh figures built once, and the script that plays pictures on them."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar

import holoviews as hv
import holoviews.plotting.bokeh
import panel as pn
import param
from bokeh.core.validation import silence
from bokeh.core.validation.warnings import MISSING_RENDERERS
from bokeh.models import BoxZoomTool, WheelZoomTool
from panel.custom import Child, Children, JSComponent

from eigenscope_app.desk import Desks
from eigenscope_app.page.answers import answers
from eigenscope_app.picture import Picture
from eigenscope_app.visit import Visit

STATIC = Path(__file__).parent / "static"
SCRIPTS = ("dom", "packet", "marks", "plot", "transport", "controls", "line", "sounds", "files", "lab")
SLIDER_SYMBOLS = re.compile(r"\\(?:eta|beta|tau|mu|alpha)(?![a-zA-Z])|(?<![a-zA-Z\\])D(?![a-zA-Z])")

# More threads than cores, so that short jobs pass long ones. Kernels release the GIL.
WORKERS = ThreadPoolExecutor(max_workers=8, thread_name_prefix="eigenscope")
CLOSED = -1
silence(MISSING_RENDERERS, True)  # the marks are painted above the figures, not in them


def bundle() -> str:
    """The modules as one: Panel hands the browser a single script, which has no files to import from."""
    sources = ((STATIC / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS)
    return re.sub(r"^import .*\n", "", "\n".join(sources), flags=re.MULTILINE)


def blank_figure() -> pn.pane.Bokeh:
    """Axes, grid and zoom. The script gives it labels and ranges, and paints on a canvas above it."""
    element = hv.Curve([]).opts(
        responsive=True, toolbar=None, show_grid=True, xlim=(0, 1), ylim=(0, 1), border=4, default_tools=[],
        tools=[BoxZoomTool(), WheelZoomTool(modifiers="ctrl")], active_tools=["box_zoom", "wheel_zoom"],
    )  # fmt: skip
    figure = hv.render(element, backend="bokeh")
    figure.update(output_backend="canvas", renderers=[], title=None, context_menu=None, js_event_callbacks={})
    for model in figure.references():
        model.syncable = False  # what the browser does to a figure is of no use to the server
    return pn.pane.Bokeh(figure, sizing_mode="stretch_both", margin=0)


class Stage(JSComponent):
    """The browser keeps one request in flight; each is answered by a packet that names it."""

    packet = param.Bytes(b"")
    figures = Children()
    equation = Child()

    _esm = bundle()
    _stylesheets: ClassVar[list[Any]] = [
        (STATIC / name).read_text(encoding="utf-8") for name in ("theme.css", "lab.css", "controls.css")
    ]

    def __init__(self, visit: Visit, desks: Desks | None = None, **options: Any) -> None:
        self._visit, self._desks = visit, desks
        self._request = 0
        self._latex = pn.pane.LaTeX("", renderer="mathjax", margin=0, styles={"color": "var(--ink)"})
        figures = [blank_figure() for _ in range(visit.lab.plots)]
        super().__init__(figures=figures, equation=self._latex, margin=0, **options)

    async def _handle_msg(self, request: Any) -> None:  # type: ignore[override]
        if self._request == CLOSED:
            return
        number = self._request = request["number"]
        if self._desks and self._visit.desk is None:
            self._visit.desk = self._desks.enter(request.get("desk"))
        packets, loop = answers(self._visit, request), asyncio.get_running_loop()
        while number == self._request and (
            answer := await loop.run_in_executor(WORKERS, next, packets, None)
        ):
            if number == self._request:
                self._show(*answer)

    def _show(self, packet: bytes, picture: Picture | None) -> None:
        self.packet = packet
        if picture is not None:
            coloured = SLIDER_SYMBOLS.sub(
                lambda symbol: rf"{{\color{{#c76f00}}{symbol[0]}}}", picture.equation
            )
            self._latex.object = f"$${coloured}$$" if coloured else ""

    def close(self) -> None:
        """The page has gone: its work stops at the next picture."""
        self._request = CLOSED
        if self._desks and self._visit.desk:
            self._desks.leave(self._visit.desk)
