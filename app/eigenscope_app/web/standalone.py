"""HTML files that play pictures with no server and no network."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from bokeh.resources import Resources

from eigenscope_app.core.lab import Lab
from eigenscope_app.core.picture import Picture
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.turns import in_turn
from eigenscope_app.core.view import View
from eigenscope_app.web.archive import Archive
from eigenscope_app.web.figures import STYLES, blank_figure, bundle
from eigenscope_app.web.templates import TEMPLATES

MOST_WINDOWS = 30


def reel_of(view: View) -> list[Picture]:
    """One picture, or the windows of a long one in order."""
    reel = [view.picture()]
    end = reel[0].timeline.end
    while (window := reel[-1].timeline.window) and window[1] < end and len(reel) < MOST_WINDOWS:
        reel.append(in_turn(functools.partial(view.picture, window[1])))
    if window and window[1] < end:
        cut = f"This file holds the first {window[1]:,.0f} of {end:,.0f} ({reel[0].timeline.unit})."
        seconds = reel[0].timeline.seconds * window[1] / end
        for picture in reel:
            picture.timeline = dataclasses.replace(picture.timeline, end=window[1], seconds=seconds)
            picture.notices = [*picture.notices, cut]
    return reel


@dataclass
class Section:
    reel: Sequence[Picture]
    heading: str = ""
    paragraphs: Sequence[tuple[str, str]] = ()  # a lead word and its text
    link: tuple[str, str] | None = None  # caption and address

    @classmethod
    def of(cls, lab: Lab, settings: Settings) -> Self:
        return cls(reel_of(lab.view(settings)))


def sections_html(title: str, sections: Sequence[Section], introduction: Sequence[str], in_site: bool) -> str:
    archive = Archive()
    reels = [[archive.add({"picture": picture}) for picture in section.reel] for section in sections]
    words = {"title": title, "introduction": introduction, "sections": sections, "in_site": in_site}
    return playing_html("sections", archive, {"reels": reels}, **words)


def playing_html(name: str, archive: Archive, content: dict[str, Any], **words: Any) -> str:
    """The template of this name, with the script of this name."""
    return TEMPLATES.get_template(f"{name}.html").render(
        styles=STYLES,
        libraries=Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw,
        script=bundle(name),
        content={**content, "archive": archive.stored(), "figure": blank_figure()},
        **words,
    )
