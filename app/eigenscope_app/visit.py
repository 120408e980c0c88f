"""One visitor's stay in a lab: requests in, settings out. Requests are checked, since they come from outside."""

import math
from collections.abc import Mapping
from typing import Any

import param

from eigenscope_app.desk import Desk
from eigenscope_app.experiments.recording import RecordingSettings
from eigenscope_app.experiments.settings import MAX_CHANGES, Change, Settings
from eigenscope_app.lab import Lab


class Visit:
    def __init__(self, lab: Lab, settings: Settings, desk: Desk | None = None) -> None:
        self.lab, self.settings, self.desk = lab, settings, desk
        self.playhead = 0.0
        self.restarts = 0  # the browser plays from the start whenever this grows
        self.refusal = ""  # of the last request
        self.notices: list[str] = []

    def apply(self, request: Mapping[str, Any]) -> None:
        self.refusal, self.notices = "", []
        self.playhead = max(0, _number(request.get("playhead", 0)))
        if self.desk:
            self._follow_desk(self.desk, request)
        if "preset" in request:
            self.restart(self.settings.reset(**self.lab.presets.get(request["preset"], {})))
        if "click" in request and self.lab.click:
            name, x, y = request["click"]
            self.set(self.lab.click(self.settings, str(name), _number(x), _number(y)))
        if "set" in request:
            self.set(request["set"], None if request.get("at") is None else max(0, _number(request["at"])))
        if self.desk and isinstance(self.settings, RecordingSettings):
            self.desk.settings = self.settings

    def _follow_desk(self, desk: Desk, request: Mapping[str, Any]) -> None:
        if "uploaded" in request:
            try:
                desk.open_upload(str(request["uploaded"]))
            except ValueError as error:
                self.refusal = str(error)
        if isinstance(self.settings, RecordingSettings):
            self.settings, desk.in_use = desk.settings, True
            return
        desk.in_use = bool(request.get("own", desk.in_use))
        try:
            recording = desk.recording()
        except ValueError as error:
            recording = None
            self.notices.append(f"This is the simulation, since your recording is not ready: {error}")
        if recording is not self.settings.recording:
            self.restart(self.settings.on_recording(recording))

    def set(self, values: Mapping[str, Any], live_at: float | None = None) -> None:
        for name, raw in values.items():
            value, settings = admissible(self.settings, name, raw), self.settings
            if live_at is None or name == "view":
                self.settings = settings.with_value(name, value)
            elif not settings.is_live(name):
                latest = {change.name: change.value for change in settings.changes}
                self.restart(settings.replace(**latest, changes=()).with_value(name, value))
            else:
                kept = [change for change in settings.changes if change.name != name or change.at < live_at]
                if len(kept) >= MAX_CHANGES:
                    raise ValueError(f"A run holds at most {MAX_CHANGES} live changes. Reset to go on.")
                settings.replace(**{name: value})  # refuses a value that the control cannot hold
                changes = sorted([*kept, Change(live_at, name, value)], key=lambda change: change.at)
                self.settings = settings.replace(changes=tuple(changes))

    def restart(self, settings: Settings) -> None:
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
