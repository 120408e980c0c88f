"""The frame of a lab: Bokeh figures built once, and the script that plays pictures on them."""

import asyncio
import logging
import re
from collections.abc import Iterator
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

from eigenscope_app.experiments.settings import Settings
from eigenscope_app.lab import Lab, Visit
from eigenscope_app.page.controls import describe
from eigenscope_app.page.packet import pack
from eigenscope_app.picture import Picture

STATIC = Path(__file__).parent / "static"
SCRIPTS = ("dom", "packet", "marks", "plot", "transport", "controls", "line", "sounds", "lab")
SLIDER_SYMBOLS = re.compile(r"\\(?:eta|beta|tau|mu|alpha)(?![a-zA-Z])|(?<![a-zA-Z\\])D(?![a-zA-Z])")

# More threads than cores, so that short jobs pass long ones. Kernels release the GIL.
WORKERS = ThreadPoolExecutor(max_workers=8, thread_name_prefix="eigenscope")
log = logging.getLogger(__name__)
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

    def __init__(self, lab: Lab, settings: Settings, **options: Any) -> None:
        self._visit = Visit(lab, settings)
        self._request = 0
        self._latex = pn.pane.LaTeX("", renderer="mathjax", margin=0, styles={"color": "var(--ink)"})
        figures = [blank_figure() for _ in range(lab.plots)]
        super().__init__(figures=figures, equation=self._latex, margin=0, **options)

    async def _handle_msg(self, request: Any) -> None:  # type: ignore[override]
        number = self._request = request["number"]
        refusal = ""
        try:
            self._visit.apply(request)
        except (ValueError, TypeError) as error:
            refusal = str(error)
        answers = self._answers(number, refusal)
        loop = asyncio.get_running_loop()
        while number == self._request and (
            answer := await loop.run_in_executor(WORKERS, next, answers, None)
        ):
            if number == self._request:
                self._show(*answer)

    def _answers(self, number: int, refusal: str) -> Iterator[tuple[bytes, Picture | None]]:
        visit, settings = self._visit, self._visit.settings
        state = {
            "number": number,
            "restarts": visit.restarts,
            "controls": describe(settings),
            "changes": settings.changes,
            "presets": list(visit.lab.presets),
            "refusal": refusal,
        }
        try:
            for picture in visit.lab.draw(settings, visit.playhead):
                yield pack({**state, "picture": picture}), picture
        except ValueError as error:
            yield pack({**state, "error": str(error)}), None
        except Exception:
            log.exception("The %s lab failed", visit.lab.name)
            yield (
                pack(
                    {**state, "error": "These settings hit a fault in Eigenscope. Its log has the details."}
                ),
                None,
            )

    def _show(self, packet: bytes, picture: Picture | None) -> None:
        self.packet = packet
        if picture is not None:
            coloured = SLIDER_SYMBOLS.sub(
                lambda symbol: rf"{{\color{{#c76f00}}{symbol[0]}}}", picture.equation
            )
            self._latex.object = f"$${coloured}$$" if coloured else ""

    def _cleanup(self, root: Any = None) -> None:
        self._request = -1  # a closed page's work stops at its next picture
        super()._cleanup(root)
