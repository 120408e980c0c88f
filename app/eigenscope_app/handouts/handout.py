"""Computing a handout: its size first, from a few of its pictures, and then the rest."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

from eigenscope_app.core.controls import brief, caption
from eigenscope_app.core.job import Progress, Work
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.reading import OWN
from eigenscope_app.core.rulebook import TYPED, tune_axis
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.turns import in_turn
from eigenscope_app.core.view import View
from eigenscope_app.handouts.decks import Deck, Point
from eigenscope_app.lessons import Lesson
from eigenscope_app.web.archive import Archive
from eigenscope_app.web.controls import describe
from eigenscope_app.web.lesson_text import described
from eigenscope_app.web.mathematics import mathematics_of
from eigenscope_app.web.standalone import playing_html, reel_of
from eigenscope_data import public

MOST_BYTES = 50_000_000
MOST_RUNS = 1000
LESSON_BYTES = 9_000_000  # aimed at, so that an estimate may be a tenth out and the file still within 10 MB
PAGE_BYTES = 1_400_000  # Bokeh, the script and the styles
USUAL_VALUES, LESSON_VALUES, MOST_VALUES = 9, 17, 101

Ends = tuple[float, float] | None


def sliders_of(view: View) -> dict[str, str]:
    """The labels of those that a handout can hold, by name."""
    return {
        each["name"]: each["label"]
        for each in describe(view)
        if each["kind"] == "slider" and not each["reason"]
    }


def usual_sliders(lab: Lab, view: View) -> list[str]:
    """Those that Tune starts with, where this view has them."""
    usable = sliders_of(view)
    axes = [tune_axis(view.settings, name) for name in lab.tune_axes]
    return [name for name in axes if name in usable] or list(usable)[:1]


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


class Handout:
    """Run `estimate`, tell whoever asked, run `fill`, and take its `html`."""

    def __init__(self, title: str, decks: Sequence[Deck], count: int, lesson: Lesson | None = None) -> None:
        self.title, self.lesson = title, lesson
        self.warning = self.credit = ""
        self._counts = dict.fromkeys(decks, count)
        self._archive = Archive()
        self._held: dict[Deck, dict[str, dict[str, Any]]] = {deck: {} for deck in decks}
        self._costs: dict[Deck, list[int]] = {deck: [] for deck in decks}  # the bytes that each run added

    @classmethod
    def of_lesson(cls, lesson: Lesson) -> Self:
        decks = [
            Deck(lesson.its_lab, lesson.settings(step, False), lesson.controls(step), step.change, step.set)
            for step in lesson.steps
        ]
        return cls(lesson.title, decks, LESSON_VALUES, lesson)

    @classmethod
    def of_experiment(
        cls, lab: Lab, settings: Settings, sliders: Mapping[str, Ends], count: int, source: str = OWN
    ) -> Self:
        """`source` says whose the recording is, if there is one."""
        view, sliders = lab.view(settings), {settings.spelt(name): ends for name, ends in sliders.items()}
        _require_end(view)
        if unknown := sliders.keys() - (usable := sliders_of(view)):
            raise ValueError(f"{brief(min(unknown))} is no slider here. Choose from {', '.join(usable)}.")
        if len(sliders) > 2 or not 2 <= count <= MOST_VALUES:
            raise ValueError(f"A handout holds at most two sliders, with 2 to {MOST_VALUES} values each.")
        ends = {name: each for name, each in sliders.items() if each}
        start = settings.replace(memo=settings.memo.copy())  # a page keeps its own run
        handout = cls(lab.title, [Deck(lab, start, list(sliders), ends=ends)], count)
        if handout.runs > MOST_RUNS:
            raise ValueError(
                f"That is {handout.runs:,} runs, and the limit is {MOST_RUNS:,}. Choose fewer values."
            )
        if settings.recording and not view.is_simulated:
            if entry := public.CATALOGUE.get(source):
                handout.credit = f"Recording: {entry.title}. Credit: {entry.credit}."
            else:
                handout.warning = (
                    f"This file holds signals from someone's own recording, {settings.recording.name or 'unnamed'}. "
                    "Anyone who gets the file can read them."
                )
        return handout

    @property
    def runs(self) -> int:
        return sum(len(deck.points(count)) for deck, count in self._counts.items())

    @property
    def size(self) -> int:
        """In bytes, as expected from the runs so far."""
        return round(PAGE_BYTES + self._archive.size + sum(map(self._to_come, self._counts)))

    def estimate(self) -> Work[None]:
        """Holds enough runs to know the `size`. A lesson's controls get as many values as fit."""
        for index, (deck, count) in enumerate(self._counts.items()):
            points = deck.points(2 if self.lesson else count)
            for place in sorted({0, 1, *(len(points) * share // 4 for share in (1, 2, 3)), len(points) - 1}):
                yield Progress(index / len(self._counts), doing="Measuring")
                self._hold(deck, points[min(place, len(points) - 1)])
        while self.lesson and (self.size > LESSON_BYTES or self.runs > MOST_RUNS):
            if not (decks := [deck for deck, count in self._counts.items() if count > 2]):
                break
            self._counts[max(decks, key=lambda deck: self._to_come(deck) * self._counts[deck])] -= 1
        self._require_room(self.size)

    def faults(self) -> list[str]:
        """What a lesson's author should hear before handing it out."""
        return [*described(self.lesson)["faults"], *self.lesson.wrong_claims()] if self.lesson else []

    def fill(self) -> Work[None]:
        wanted = [(deck, point) for deck, count in self._counts.items() for point in deck.points(count)]
        for done, (deck, point) in enumerate(wanted):
            yield Progress(done / len(wanted), doing="Computing")
            self._hold(deck, point)

    def html(self, in_site: bool = False) -> str:
        first = next(iter(self._held))
        content = {
            "lab": first.lab.name,
            "plots": first.lab.plots,
            "lesson": self.lesson and self._archive.add(described(self.lesson)),
            "decks": [list(held.values()) for held in self._held.values()],
        }
        fixed = [] if self.lesson else _fixed_settings(first)
        return playing_html("handout", self._archive, content, handout=self, fixed=fixed, in_site=in_site)

    def _hold(self, deck: Deck, point: Point) -> None:
        if repr(point) in self._held[deck]:
            return
        settings, before = deck.settings(point), self._archive.size
        _require_end(view := deck.lab.view(settings))
        state: dict[str, Any] = {"controls": deck.held_controls(settings), "changes": view.settings.changes}
        if getattr(settings, "update", "") and TYPED in view.methods:
            state["editor"] = {"text": settings.update, "isTyped": True, "note": "", "buttons": []}
        try:
            reel = reel_of(view)
            if reel[0].equation:
                state["mathematics"] = self._archive.add(mathematics_of(deck.lab, view))
            if self.lesson:
                step = self.lesson.steps[list(self._held).index(deck)]
                state["standing"] = self.lesson.standing(step, settings)._asdict()
            packets = [state | {"picture": dataclasses.replace(each, actions=())} for each in reel]
        except ValueError as error:
            if not point:
                raise
            reel, packets = [], [state | {"error": str(error)}]  # as the page would say it
        self._held[deck][repr(point)] = {
            "values": {name: deck.held_value(settings, name) for name in deck.names},
            "isTried": settings.values() == deck.settings(deck.change).values(),
            "packets": [in_turn(functools.partial(self._archive.add, each)) for each in packets],
            "until": [each.timeline.window[1] for each in reel[:-1] if each.timeline.window],
        }
        self._costs[deck].append(self._archive.size - before)
        self._require_room(PAGE_BYTES + self._archive.size)

    def _to_come(self, deck: Deck) -> float:
        """The first run also paid for what all share."""
        costs = self._costs[deck][1:] or [0]
        missing = sum(repr(point) not in self._held[deck] for point in deck.points(self._counts[deck]))
        return sum(costs) / len(costs) * missing

    def _require_room(self, size: int) -> None:
        if size > MOST_BYTES:
            remedy = (
                "Split the lesson."
                if self.lesson
                else "Choose fewer values or sliders, or a shorter stretch."
            )
            raise ValueError(
                f"This handout would take about {megabytes(size)}, and the limit is {megabytes(MOST_BYTES)}. {remedy}"
            )


def _require_end(view: View) -> None:
    if view.is_endless:
        raise ValueError("A stream has no end, so no handout can hold it. Choose another view.")


def _fixed_settings(deck: Deck) -> list[tuple[str, str]]:
    view = deck.lab.view(deck.start)
    return [
        (
            each["label"],
            f"{caption(view.settings.control(each['name']), each['value'])} {each.get('unit') or ''}",
        )
        for each in describe(view)
        if not each["reason"] and each["name"] not in deck.names and each["value"] not in (None, "")
    ]
