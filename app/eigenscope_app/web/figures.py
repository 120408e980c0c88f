"""The Bokeh models that the script draws on, and the script itself."""

import functools
import re
from pathlib import Path
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.core.validation import silence
from bokeh.core.validation.warnings import MISSING_RENDERERS
from bokeh.embed import json_item
from bokeh.models import BoxZoomTool, WheelZoomTool

STATIC = Path(__file__).parent / "static"
STYLES = "\n".join(
    (STATIC / f"{name}.css").read_text(encoding="utf-8")
    for name in ("theme", "lab", "controls", "tools", "screens")
)
IMPORT = re.compile(r'^import .* from "\./(\w+)\.js"\n', re.MULTILINE)

silence(MISSING_RENDERERS, True)  # the marks are painted above the figures, not in them


def bundle(entry: str) -> str:
    """A module and all that it imports, as one: a single script has no files to import from."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        source = (STATIC / f"{name}.js").read_text(encoding="utf-8")
        for imported in IMPORT.findall(source):
            add(imported)
        sources.setdefault(name, IMPORT.sub("", source))

    add(entry)
    return "\n".join(sources.values())


@functools.cache
def blank_figure() -> Any:
    """Axes, grid and zoom, as JSON. The script gives it labels and ranges, and paints on a canvas above it."""
    element = hv.Curve([]).opts(
        responsive=True, toolbar=None, show_grid=True, xlim=(0, 1), ylim=(0, 1), border=4, default_tools=[],
        tools=[BoxZoomTool(), WheelZoomTool(modifiers="ctrl")], active_tools=["box_zoom", "wheel_zoom"],
        backend="bokeh",
    )  # fmt: skip
    figure = hv.render(element, backend="bokeh")
    figure.update(output_backend="canvas", renderers=[], title=None, context_menu=None, js_event_callbacks={})
    # As the script would set them, where each change costs a layout.
    figure.update(min_border_left=56, min_border_right=18, min_border_top=6)
    return json_item(figure)
