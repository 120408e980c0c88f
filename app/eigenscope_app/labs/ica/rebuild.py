"""Removing components, and rebuilding the channels without them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from eigenscope.arrays import Array, Floats
from eigenscope.components import HEARTBEAT, Component
from eigenscope_app.core.controls import ALGORITHM, switch, text
from eigenscope_app.core.drawing import listed, numbered, signed
from eigenscope_app.core.job import finish
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Action, Picture
from eigenscope_app.core.results import Result
from eigenscope_app.core.tables import TABLE_ENDINGS, write_table
from eigenscope_app.core.traces import Window, typical_range
from eigenscope_app.labs.ica import removal
from eigenscope_app.labs.ica.outcome import Unmixing
from eigenscope_app.labs.ica.plots import MOST_SOUND_SAMPLES, is_audible, picture, sounds
from eigenscope_app.labs.ica.portraits import patterns_plot, spectra_plot
from eigenscope_app.labs.ica.settings import FILTER_GROUP, FILTERS, METHOD, RULE, SCENE, IcaView
from eigenscope_app.labs.ica.signals import scrolling, timeline_of, window_on
from eigenscope_data.writers.formats import endings_for, write_draft

EQUATION = r"\hat x = x - \sum_{i\ \text{removed}} a_i\,y_i,\quad a_i\ \text{its pattern on the channels}"
SAME_POWER = 1.005  # what still rounds to 100 %
POWER_RISES = "The removal adds power to the channels: filter the result too, or change the fit."


class Rebuild(IcaView):
    name, title = "rebuild", "Rebuild"
    controls = {
        **SCENE,
        "method": METHOD,
        "removed": text(
            "", "Remove", "Numbers of components, such as 1, 3, or hints: mains, heartbeat, blinks. Or click them.",
            ALGORITHM,
        ),
        **RULE,
        "keep_filters": switch(
            False, "Filter the result too", "Otherwise only the fit is filtered, and the channels as recorded are cleaned.",
            FILTER_GROUP,
        ),
    }  # fmt: skip
    early_values = 60_000  # they are searched for hints too

    def hidden(self) -> set[str]:
        is_filtered = self.settings.recording and any(float(getattr(self.settings, name)) for name in FILTERS)
        scene = (
            {*SCENE} - {"seed"} if self.settings.recording else set()
        )  # they would push the filters out of sight
        return super().hidden() | scene | (set() if is_filtered else {"keep_filters"})

    @property
    def unmixing(self) -> Unmixing:
        return finish(self.measure(self.method, 0)).detail

    @property
    def components(self) -> list[Component]:
        return self.memo(removal.components_of, self.unmixing, self.stop, slot=bool(self.stop))

    def removed(self) -> list[int]:
        """Counted from 0. Unlike the page, a file is refused unless every wish can be met."""
        removed, fault = removal.chosen(self.settings.removed, self.components)
        if fault:
            raise ValueError(fault)
        return removed

    def rebuilt(self, removed: list[int]) -> Array:
        return self.memo(Unmixing.without, self.unmixing, removed, self.settings.keep_filters)

    def power_kept(self, removed: list[int]) -> float:
        if not removed:
            return 1.0
        problem = self.unmixing.problem
        before, picks = problem if self.settings.keep_filters else problem.as_recorded, problem.spread(20_000)
        after, whole = (np.var(each[picks], axis=0).sum() for each in (self.rebuilt(removed), before.samples))
        return float(after / whole)

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        clicked = int(np.clip(round(-y), 0, len(self.components) - 1))
        return {
            "removed": removal.spelt({*removal.chosen(self.settings.removed, self.components)[0]} ^ {clicked})
        }

    def results(self) -> dict[str, Result]:
        if not (recording := self.settings.recording):
            return {}

        def write_cleaned(path: Path) -> list[str]:
            removed = self.removed()
            said = f"Removed {removal.spelt(removed)}." if removed else "No component was removed."
            rises = [POWER_RISES] * (self.power_kept(removed) > SAME_POWER)
            return [said, *rises, *write_draft(replace(recording, samples=self.rebuilt(removed)), path)]

        return {
            "cleaned": Result("The cleaned recording", endings_for(recording), write_cleaned),
            "components": Result("Components", TABLE_ENDINGS, lambda path: write_table(self.table(), path)),
            **super().results(),
        }

    def table(self) -> list[list[Any]]:
        return removal.component_table(self.components, self.problem().channels, self.removed())

    def portable(self) -> dict[str, Any]:
        if not removal.wishes(self.settings.removed):
            return super().portable()
        removed, channels = removal.chosen(self.settings.removed, self.components)[0], self.problem().channels
        marks = {
            str(index + 1): removal.marks_of(index, self.components, removed, channels) for index in removed
        }
        return super().portable() | {"removed": marks}

    def carried_over(self, portable: Mapping[str, Any]) -> Self:
        view, wishes = super().carried_over(portable), removal.wishes(self.settings.removed)
        found: set[int] = set()
        for number in (str(wish + 1) for wish in wishes if isinstance(wish, int)):
            if number not in portable.get("removed", {}):
                raise ValueError(
                    f"Component {number} means nothing on another recording. Save the experiment again from the lab, "
                    "or remove by hint."
                )
            found.update(
                removal.found_again(portable["removed"][number], view.components, view.problem().channels)
            )
        hints = [wish for wish in wishes if isinstance(wish, str)]
        if HEARTBEAT in hints:  # it means the hearts that it removed when it was tuned
            hearts = [marks for marks in portable.get("removed", {}).values() if marks["hint"] == HEARTBEAT]
            for marks in hearts:
                found.update(removal.found_again(marks, view.components, view.problem().channels))
            hints = [hint for hint in hints if hint != HEARTBEAT or not hearts]
        return view.but(removed=", ".join(filter(None, [removal.spelt(found), *hints])))

    def _outputs(self, run: Unmixing, window: Window) -> tuple[Array, tuple[Floats, Floats] | None]:
        """With their ranges. An early picture separates only what it shows."""
        if not self.stop:
            return run.signals[1], None
        shown = run.outputs(window.span)
        outputs = np.zeros((window.span.stop, shown.shape[1]), shown.dtype)
        outputs[window.span] = shown
        return outputs, typical_range(run.outputs(slice(self.stop)).real)

    def draw(self, outcome: Outcome[Unmixing], playhead: float) -> Picture:
        run, described = outcome.detail, self.components
        problem, (removed, fault) = run.problem, removal.chosen(self.settings.removed, described)
        rebuilt, window = self.rebuilt(removed), window_on(problem, playhead)
        before = problem if self.settings.keep_filters else problem.as_recorded
        names = numbered("y", len(described))
        crossed = [("✕ " if i in removed else "") + name for i, name in enumerate(names)]
        outputs, ranges = self._outputs(run, window)
        components = scrolling(
            "Components", problem, window, outputs, crossed, coloured=True, ranges=ranges, click="remove", rows=2,
            help="Click one to remove it, and again to put it back.",
        )  # fmt: skip
        for index, mark in enumerate(components.marks):
            mark.name = names[index]
            if index in removed:
                mark.colour, mark.alpha = "muted", 0.4
        title = "Channels, filtered" if before.unfiltered else "Channels as recorded"
        plots = [
            components,
            patterns_plot(described, problem.channels, components),
            spectra_plot(described, problem.rate, components),
            scrolling(title, problem, window, before.samples, problem.channels, ranges=before.ranges),
            scrolling("Channels rebuilt", problem, window, rebuilt, problem.channels, ranges=before.ranges),
        ]
        heard = slice(MOST_SOUND_SAMPLES)
        groups = {"Mixture": before.samples[heard], "Rebuilt": rebuilt[heard]} if is_audible(problem) else {}
        sentence, tone = outcome.sentence, outcome.tone
        if fault:
            sentence, tone = fault, "bad"
        elif tone != "bad":
            kept = self.power_kept(removed)
            sentence = _sentence(run, described, removed, kept) + f" {sentence}" * (tone != "good")
            if kept > SAME_POWER and not problem.truth:
                sentence, tone = f"{sentence} {POWER_RISES}", "bad"
        shown = picture(
            self, outcome, plots, timeline=timeline_of(problem, window), sentence=sentence, tone=tone,
            equation=EQUATION, sounds=sounds(problem, **groups), columns=(3, 2, 2, 3.6),
            actions=_offers(described, removed),
        )  # fmt: skip
        hints = [
            f"{name} looks like {each.hint}: {each.evidence}."
            for name, each in zip(names, described, strict=True)
            if each.hint
        ]
        return replace(shown, notices=[*hints, *shown.notices])


def _offers(components: Sequence[Component], removed: list[int]) -> list[Action]:
    hinted: dict[str, list[int]] = {}
    for index, each in enumerate(components):
        if each.hint and index not in removed:
            hinted.setdefault(each.hint, []).append(index)
    names = numbered("y", len(components))
    return [
        Action(
            f"Remove {listed([names[i] for i in found])} ({hint})",
            values={"removed": removal.spelt([*removed, *found])},
        )
        for hint, found in hinted.items()
    ]


def _sentence(run: Unmixing, components: Sequence[Component], removed: list[int], kept: float) -> str:
    if not removed:
        return f"Nothing is removed, so the channels are unchanged. Click one of the {len(run.arrangement)} components."
    problem, symbols = run.problem, numbered("y", len(components))
    gone = ", ".join(symbols[index] for index in removed)
    if scene := problem.truth:
        # The same subtraction on the mixing matrix shows how much of those sources stays in the channels.
        mixing = scene.mixing_at(-1)[:, removed]
        left = mixing - run.patterns[:, removed] @ (run.arrangement @ run.model.components_)[removed] @ mixing
        level = 20 * np.log10(np.linalg.norm(left) / np.linalg.norm(mixing) + 1e-6)
        names = ", ".join(scene.names[index] for index in removed)
        return (
            f"Without {gone}, what is left of the source ({names}) in the channels is at {signed(level)} dB."
        )
    # After a change of the fit, a number may be another component.
    gone = ", ".join(f"{symbols[i]} ({removal.known_as(components[i], problem.channels)})" for i in removed)
    return f"Without {gone}, the channels keep {100 * kept:.0f} % of their power."
