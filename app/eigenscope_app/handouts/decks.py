"""Which settings a handout holds. A deck is those of one experiment, or of one step of a lesson."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from eigenscope_app.core.controls import caption
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stored import restored
from eigenscope_app.core.sweep import spaced
from eigenscope_app.web.controls import describe

Point = dict[str, Any]  # the values that differ from the deck's start


@dataclass(frozen=True, eq=False)
class Deck:
    lab: Lab
    start: Settings
    names: Sequence[str]  # of the controls that work
    change: Point = field(default_factory=dict)  # what "Try it" sets
    given: Point | None = None  # what a lesson sets to reach the start
    ends: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by slider; else its whole track
    _points: dict[int, list[Point]] = field(default_factory=dict)

    def settings(self, point: Point) -> Settings:
        """As the live page makes them."""
        if self.given is None:
            return self.start.throughout(**point)
        return restored(self.start, self.given | point)[0]

    def points(self, count: int) -> list[Point]:
        """The start is the first."""
        if count not in self._points:
            self._points[count] = self._spread(count)
        return self._points[count]

    def _spread(self, count: int) -> list[Point]:
        """With about `count` values a control: every pairing of two controls. More would multiply too far, so
        then each moves alone, from the start and from the change."""
        axes = {name: self.values(name, count) for name in self.names}
        if len(axes) <= 2:
            points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
        else:
            points = [at | {name: each} for at in ({}, self.change) for name in axes for each in axes[name]]
        start = self.start.values()
        moves = (
            {name: value for name, value in sorted(point.items()) if value != start.get(name)}
            for point in ({}, self.change, *points)
        )
        return list({repr(move): move for move in moves}.values())

    def values(self, name: str, count: int) -> list[Any]:
        needed = _distinct([each.values()[name] for each in self._anchors if name in each.controls])
        if name == "view":  # its tabs are hidden, so only "Try it" changes it
            return needed
        spec = self._specs.get(name, {"kind": None})
        if spec["kind"] == "slider":
            settings = next(each for each in self._anchors if name in each.controls)
            spread = spaced(settings, name, count, self.ends.get(name) or (spec["low"], spec["high"]))
            return _distinct([*needed, *_with_room_for(needed, sorted(map(_tidy, spread)))])
        options = [value for value, _ in spec.get("options", ())]
        others = {"switch": [False, True], "choice": options, "several": [[each] for each in options]}
        return _distinct([*needed, *others.get(spec["kind"], [])])[: max(count, len(needed))]

    def held_value(self, settings: Settings, name: str) -> Any:
        """Free text and lists are offered as a choice of captions."""
        value = settings.values().get(name)
        return value if self._is_native(name) or value is None else caption(settings.control(name), value)

    def held_controls(self, settings: Settings) -> list[dict[str, Any]]:
        view = self.lab.view(settings)
        return [
            spec
            if self._is_native(spec["name"])
            else spec
            | {"kind": "choice", "options": [], "value": self.held_value(view.settings, spec["name"])}
            for spec in describe(view)
            if spec["name"] in self.names
        ]

    def _is_native(self, name: str) -> bool:
        return self._specs.get(name, {}).get("kind") in ("slider", "choice", "switch")

    @cached_property
    def _anchors(self) -> list[Settings]:
        return [self.start, self.settings(self.change)]

    @cached_property
    def _specs(self) -> dict[str, dict[str, Any]]:
        return {spec["name"]: spec for each in self._anchors[::-1] for spec in describe(self.lab.view(each))}


def _distinct(values: list[Any]) -> list[Any]:
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _tidy(value: Any) -> Any:
    """Spacing leaves 1e-17 where 0 is meant."""
    return round(value, 12) + 0


def _with_room_for(needed: list[Any], spread: list[Any]) -> list[Any]:
    """Without the inner values that lie so near a needed one that a thumb could not rest on both."""
    places = [np.interp(value, spread, range(len(spread))) for value in needed if value is not None]
    return [
        value
        for index, value in enumerate(spread)
        if index in (0, len(spread) - 1) or all(abs(index - place) >= 0.4 for place in places)
    ]
