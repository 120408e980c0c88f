"""A pinned run: a ghost under the live curves, and a table of what differs."""

import dataclasses

from eigenscope_app.core.axes import showing_curves
from eigenscope_app.core.controls import caption
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.picture import Line, Picture, Table
from eigenscope_app.core.rulebook import TYPED
from eigenscope_app.core.series import series_names
from eigenscope_app.core.settings import Settings


class Pin:
    def __init__(self, lab: Lab, settings: Settings, picture: Picture) -> None:
        self._lab, self._picture = lab, picture
        self._settings = settings.replace(memo=settings.memo.copy())

    def under(self, picture: Picture, settings: Settings, playhead: float) -> Picture:
        if settings.values().get("view") != self._settings.values().get("view"):
            return picture
        window = self._picture.timeline.window
        if self._picture.progress < 1 or (window and window != picture.timeline.window):
            self._picture = self._lab.picture(self._settings, playhead)
        plots = list(picture.plots)
        for index, (plot, pinned) in enumerate(zip(picture.plots, self._picture.plots, strict=False)):
            if (plot.x.label, plot.y.label) == (pinned.x.label, pinned.y.label):
                ghosts = [
                    _ghost(mark, name)
                    for mark, name in zip(pinned.marks, series_names(pinned), strict=True)
                    if isinstance(mark, Line) and _is_result(mark)
                ]
                plots[index] = showing_curves(dataclasses.replace(plot, marks=[*ghosts, *plot.marks]))
        return dataclasses.replace(picture, plots=plots)

    def differences(self, settings: Settings) -> Table:
        then, now = (self._lab.view(each) for each in (self._settings, settings))
        rows = [
            [parameter.label, caption(parameter, before), caption(parameter, after)]
            for name, parameter in settings.controls.items()
            if (before := then.settings.values().get(name)) != (after := now.settings.values().get(name))
            and name in {"view", *then.shown(), *now.shown()}
        ]
        for method in {*then.methods} & {*now.methods} & (now.settings.added.keys() - {TYPED}):
            if then.registry[method] is not now.registry[method]:
                rows.append([now.titles([method]), "as it was", "defined again"])
        if settings.changes != self._settings.changes:
            rows.append(["Live changes", str(len(self._settings.changes)), str(len(settings.changes))])
        return Table(["", "Pinned", "Now"], rows or [["Nothing differs yet", "", ""]])


def _is_result(line: Line) -> bool:
    return line.time is not None or line.frames is not None


def _ghost(line: Line, name: str) -> Line:
    """Wide and pale, and whole rather than growing."""
    width = 2 * line.width if line.width > 1 else 1
    return dataclasses.replace(
        line, label="", name=f"{name}, pinned", readout=None, time=None, alpha=0.28 * line.alpha, width=width
    )
