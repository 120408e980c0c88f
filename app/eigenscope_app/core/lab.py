"""What a lab is: some views over one set of settings. Nothing here needs Panel."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from eigenscope_app.core.controls import VIEW, Controls, choice
from eigenscope_app.core.outcome import Definition, Score
from eigenscope_app.core.picture import Picture
from eigenscope_app.core.rule_settings import RuleSettings
from eigenscope_app.core.rulebook import TYPING, Menu, Rulebook
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.view import View


def _as_it_is(recording: Any) -> Mapping[str, Any]:
    """No lambda, since a lab is pickled for the workers of a map."""
    return {}


@dataclass(frozen=True)
class Lab:
    name: str  # its address
    title: str
    blurb: str  # one line for the home page
    views: Sequence[type[View]]
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    scores: Mapping[str, Score] = field(default_factory=dict)  # all that its outcomes may hold
    definitions: Sequence[Definition] = ()
    tune_axes: tuple[str, str] = ("", "")  # the sliders that Tune starts with
    plots: int = 4  # the most that any of its pictures has
    poster: int = 0  # which plot of the default picture stands for it on the home page
    opening: Callable[[Any], Mapping[str, Any]] = _as_it_is  # values for a page that gets a recording
    on_stream: Mapping[str, Any] = field(default_factory=dict)  # values for a page that gets a real stream
    families: Sequence[str] = ()  # of the rules that can join it
    make_settings: Callable[..., Settings] = RuleSettings

    @cached_property
    def controls(self) -> Controls:
        tabs = choice({view.name: view.title for view in self.views}, "View", "What the plots show.", VIEW)
        controls = {name: parameter for view in self.views for name, parameter in view.controls.items()}
        return {"view": tabs, **controls, **TYPING} if self.families else controls

    @cached_property
    def menu(self) -> Menu:
        registry = {name: kind for view in self.views for name, kind in view.registry.items()}
        return Menu(self.controls, registry, {view.name: view for view in self.views}, self.families)

    def settings(self, rulebook: Rulebook | None = None, **values: Any) -> Settings:
        """With the user's rules as they are now, unless a `rulebook` brings them from another process."""
        if not self.families:
            return self.make_settings(self.controls, **values)
        return self.make_settings(self.menu, rulebook or Rulebook.now(self.families), **values)

    def view(self, settings: Settings) -> View:
        chosen = getattr(settings, "view", self.views[0].name)
        return next(view for view in self.views if view.name == chosen)(settings)

    def draw(self, settings: Settings, playhead: float = 0.0) -> Iterator[Picture]:
        return self.view(settings).pictures(playhead)

    def picture(self, settings: Settings | None = None, playhead: float = 0.0) -> Picture:
        """The finished picture."""
        return self.view(settings or self.settings()).picture(playhead)

    def score(self, settings: Settings, trial: int) -> dict[str, float]:
        return self.view(settings).scores(trial)
