"""What a lab is. Nothing here needs Panel."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from eigenscope_app.experiments.settings import Settings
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
