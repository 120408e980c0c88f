"""What a lab is, and one visitor's stay in it. Nothing here needs Panel."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import param

from eigenscope_app.experiments.settings import MAX_CHANGES, Change, Settings
from eigenscope_app.picture import Picture


@dataclass(frozen=True)
class Lab:
    name: str  # its address
    title: str
    blurb: str  # one line for the home page
    settings: type[Settings]
    # (settings, playhead) -> ever more complete pictures. Long work yields often: it can be dropped there.
    draw: Callable[[Any, float], Iterator[Picture]]
    # (settings, the plot's `click` name, x, y) -> new values
    click: Callable[[Any, str, float, float], dict[str, Any]] | None = None
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    plots: int = 4  # the most that any of its pictures has
    poster: int = 0  # which plot of the default picture stands for it on the home page

    def picture(self, settings: Settings | None = None, playhead: float = 0.0) -> Picture:
        """The finished picture."""
        *_, last = self.draw(settings or self.settings(), playhead)
        return last


class Visit:
    """Turns the browser's requests into settings. Requests are checked: they come from outside."""

    def __init__(self, lab: Lab, settings: Settings) -> None:
        self.lab = lab
        self.settings = settings
        self.playhead = 0.0
        self.restarts = 0  # the browser plays from the start whenever this grows

    def apply(self, request: Mapping[str, Any]) -> None:
        self.playhead = _number(request.get("playhead", 0))
        if "preset" in request:
            values = self.lab.presets.get(request["preset"], {})
            kept = {"recording": self.settings.recording, "memo": self.settings.memo}
            self._restart(self.lab.settings(**values, **kept))
        if "click" in request and self.lab.click:
            name, x, y = request["click"]
            self._set(self.lab.click(self.settings, str(name), _number(x), _number(y)), None)
        if "set" in request:
            self._set(request["set"], None if request.get("at") is None else max(0, _number(request["at"])))

    def _set(self, values: Mapping[str, Any], live_at: float | None) -> None:
        for name, raw in values.items():
            value, settings = admissible(self.settings, name, raw), self.settings
            if live_at is None or name == "view":
                changes = tuple(change for change in settings.changes if change.name != name)
                self.settings = settings.replace(**{name: value}, changes=changes)
            elif not settings.is_live(name):
                latest = {change.name: change.value for change in settings.changes}
                self._restart(settings.replace(**{**latest, name: value}, changes=()))
            else:
                kept = [change for change in settings.changes if change.name != name or change.at < live_at]
                if len(kept) >= MAX_CHANGES:
                    raise ValueError(f"A run holds at most {MAX_CHANGES} live changes. Reset to go on.")
                changes = tuple(sorted([*kept, Change(live_at, name, value)], key=lambda change: change.at))
                self.settings = settings.replace(changes=changes)

    def _restart(self, settings: Settings) -> None:
        self.settings, self.playhead = settings, 0.0
        self.restarts += 1


def admissible(settings: Settings, name: str, value: Any) -> Any:
    """`value` as the control `name` holds it; a number is brought within its bounds."""
    parameter = settings.controls().get(name)
    if parameter is None:
        raise ValueError(f"There is no setting {name!r}.")
    if isinstance(parameter, param.Number) and not (value is None and parameter.allow_None):
        value = parameter.crop_to_bounds(_number(value))
        return round(value) if isinstance(parameter, param.Integer) else float(value)
    if isinstance(parameter, param.ListSelector):
        value = [option for option in parameter.objects if isinstance(value, list) and option in value]
        if not value:
            raise ValueError(f"{parameter.label}: choose at least one.")
    return value


def _number(value: Any) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a number.")
    return value
