"""The settings of an experiment. A run is a pure function of them."""

import copy
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple, Self

from eigenscope_app.core.controls import Controls, admissible, checked
from eigenscope_app.core.memo import Memo

MAX_CHANGES = 400


class Change(NamedTuple):
    """A slider moved in live mode: from `at` on the timeline, `name` has `value`."""

    at: float
    name: str
    value: Any


class Settings:
    """A value for each control, read as an attribute. Immutable, so that a worker thread can hold one while
    the visitor moves on: see `replace`."""

    added: Mapping[str, Any] = {}  # the rules that have joined the lab's own

    def __init__(self, controls: Controls, **values: Any) -> None:
        self.controls = controls
        self.changes: tuple[Change, ...] = ()  # in order of time
        self.recording: Any = None  # the visitor's own Recording
        self.feed: Any = None  # the Feed of the page, if there is one
        self.memo = Memo()  # shared with the settings that `replace` makes
        self._values = {name: parameter.default for name, parameter in controls.items()}
        self._take(values)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["_values"][name]
        except KeyError:
            raise AttributeError(name) from None

    def values(self) -> dict[str, Any]:
        return dict(self._values)

    def is_stored(self, name: str) -> bool:
        return True

    def needed_files(self) -> dict[str, str]:
        return {}

    def sliders_of(self, method: str) -> Mapping[str, str]:
        """The controls that only this method has, by its parameters."""
        return {}

    def spelt(self, name: str) -> str:
        """The control that a name means now."""
        return name

    def means_shared(self, name: str, given: Collection[str]) -> bool:
        """Whether a bare name stands beside that of a rule's own slider, as in a whole link."""
        return False

    def precedence(self, name: str) -> int:
        """Values are taken in this order, since some decide what others mean."""
        return 0

    @property
    def key(self) -> Any:
        return self._values, self.changes, self.recording

    def replace(self, **values: Any) -> Self:
        other = copy.copy(self)
        other._values = dict(self._values)
        other._take(values)
        return other

    def _take(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            if name in ("changes", "recording", "feed", "memo"):
                setattr(self, name, value)
            else:
                self._values[name] = checked(self.control(name), value)

    def control(self, name: str) -> Any:
        if self.spelt(name) not in self.controls:
            raise ValueError(f"There is no setting {name!r}.")
        return self.controls[self.spelt(name)]

    def admit(self, name: str, value: Any) -> Any:
        return admissible(self.control(name), value)

    def can_change_live(self, name: str) -> bool:
        return bool(self.control(name).metadata.get("live"))

    def reset(self, **values: Any) -> Self:
        """The defaults, but for `values`."""
        defaults = {name: parameter.default for name, parameter in self.controls.items()}
        return self.replace(**{**defaults, "changes": (), **values})

    def throughout(self, **values: Any) -> Self:
        """Controls moved for the whole run, which undoes their live changes."""
        moved = {*values, *map(self.spelt, values)}
        kept = tuple(change for change in self.changes if change.name not in moved)
        return self.replace(**{"changes": kept, **values})

    def on_recording(self, recording: Any) -> Self:
        """The same experiment on another recording. Values that the data chooses are chosen afresh."""
        chosen_by_data = {name: None for name, each in self.controls.items() if each.default is None}
        return self.replace(**chosen_by_data, recording=recording, changes=(), memo=Memo())

    def schedule(self, total: int, rate: float = 1.0, only: Any = None) -> Iterator[tuple[slice, Self]]:
        """`total` steps, cut at the live changes, each stretch with the settings in force.

        `rate` is the steps in one unit of the timeline. With `only`, changes of other controls are left out.
        """
        start, now = 0, self.replace(changes=())
        for change in self.changes:
            at = min(total, round(change.at * rate))
            if at < total and (only is None or change.name in only):
                if at > start:
                    yield slice(start, at), now
                start, now = at, now.replace(**{change.name: change.value})
        yield slice(start, total), now


def trial_seed(seed: int, trial: int) -> int:
    """Trial 0 is the seed itself, and two seeds share no trial."""
    return seed + (trial << 32)
