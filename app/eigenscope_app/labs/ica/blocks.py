"""A moving mixture, followed block by block."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenscope.arrays import Array, Floats
from eigenscope.ica import FastICA, amari_index, match_sources
from eigenscope_app.core.drawing import component_colour, growing, numbered
from eigenscope_app.core.outcome import Cause, Outcome
from eigenscope_app.core.picture import Axis, Dots, Line, Mark, Picture, Plot, Rule, Timeline
from eigenscope_app.core.runner import padded
from eigenscope_app.labs.ica.clouds import arrows, quadrants, reach
from eigenscope_app.labs.ica.plots import (
    FLOOR,
    error_plot,
)
from eigenscope_app.labs.ica.problem import Mixtures
from eigenscope_app.labs.ica.settings import COLOURS, MOST_BLOCKS, QUIET, RULE, SCENE, IcaView
from eigenscope_app.labs.ica.signals import scrolling, timeline_of, window_on
from eigenscope_app.labs.ica.tracking import Track
from eigenscope_data.scenes.independent import Scene

TRAIL = 700  # samples
USUAL_WINDOW = {"block_length": 200, "n_blocks": 5}
CUT = f"Only the first {MOST_BLOCKS:,} blocks are run. Lengthen T to cover more."


class Blocks(IcaView):
    name, title = "blocks", "Blocks"
    controls = {**SCENE, **RULE}
    methods = ("block-ica",)
    usual_sources = 2  # a scatter plot shows two
    is_live = True
    early_values = 40_000

    @property
    def scene(self) -> str:
        return super().scene and "moving"

    def hidden(self) -> set[str]:
        return super().hidden() | {"scene"} if self.scene else super().hidden()

    def samples_shown(self, playhead: float) -> int:
        return window_on(self.problem(), playhead).played

    def covered(self, track: Track) -> int:
        """The samples that its run reads if it does not stop short."""
        count = len(track.problem)
        return (
            min(count, MOST_BLOCKS * getattr(track.model, "block_length", count))
            if self.stop
            else track.total
        )

    def suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        window, usual = self.last.block_length * self.last.n_blocks, math.prod(USUAL_WINDOW.values())
        fault = "lags behind the turning" if window > usual else "is too short"
        yield self.suspect(f"A window of {window:,} samples {fault}: with one of {usual:,}", **USUAL_WINDOW)
        yield self.suspect("The mixture turns too fast for this window: if it stands still", speed=0.0)
        yield self.suspect(f"The cause is the noise: at {QUIET:g} dB", snr=QUIET)

    def one_matrix_errors(self, outcome: Outcome[Track]) -> Floats:
        """At each block, of FastICA on the whole recording."""
        problem: Any = outcome.detail.problem
        return amari_index(
            self.memo(_one_matrix, problem, self.size), problem.truth.mixing_at(outcome.steps - 1)
        )

    def draw(self, outcome: Outcome[Track], playhead: float) -> Picture:
        times, errors = (
            outcome.steps / (self.problem().rate or 1),
            outcome.curves["tracking" if self.scene else "error"],
        )
        lines: list[Mark] = [
            growing(times, errors, COLOURS[self.method], FLOOR, label="block by block", readout=3)
        ]
        if self.scene:
            fixed = self.one_matrix_errors(outcome)
            lines.insert(
                0, growing(times, fixed, COLOURS["fastica"], FLOOR, label="one matrix for all", readout=3)
            )
        return self.tracked(outcome, lines, playhead)

    def tracked(self, outcome: Outcome[Track], errors: list[Mark], playhead: float) -> Picture:
        """The signals of one run, and these curves of error."""
        track, scene = outcome.detail, outcome.detail.problem.truth
        picture = (
            _scored(self, outcome, scene, errors) if scene else _unscored(self, outcome, errors, playhead)
        )
        picture.timeline.update = getattr(track.model, "block_length", 1) / (track.problem.rate or 1)
        picture.notices = [*picture.notices, *[CUT] * (self.covered(track) < len(track.problem))]
        return picture


def _one_matrix(problem: Mixtures, size: int) -> Array:
    return FastICA(n_components=size, stop_early=False).fit_quietly(problem.samples).components_


def _changes(view: IcaView) -> list[Mark]:
    return [
        Rule(x=at, colour="muted", alpha=0.6)
        for at in sorted({change.at for change in view.settings.changes})
    ]


def _scored(view: Blocks, outcome: Outcome[Track], scene: Scene, errors: list[Mark]) -> Picture:
    track = outcome.detail
    path, problem, times = track.path, track.problem, track.path.ends.astype(float)
    # A rule that learns sample by sample has separated nothing at first.
    mixing, settled = scene.mixing_at(path.ends - 1), 0 if path.output is None else len(times) // 2
    order = match_sources(path.unmixing[settled], mixing[settled])
    found = np.linalg.pinv(order @ path.unmixing)
    across, groups = Axis("sample", 0, track.total), quadrants(scene.sources)
    guides = arrows(2 * found[:, :2, :2].mT, times, label="found")
    plots = [
        _recent("Mixtures", "x", problem.samples, groups, guides),
        _bearings(across, times, mixing, found, _changes(view)),
        _recent("Separated", "y", track.outputs @ order.T, groups, []),
        error_plot(problem, across, [*_changes(view), *errors], "Error"),
    ]
    return view.framed(outcome, plots, Timeline(track.total, "sample", 16), columns=(1, 1.9))


def _recent(title: str, letter: str, signals: Array, groups: Array, over: list[Mark]) -> Plot:
    far, marks = reach(signals[:, :2]), list[Mark]()
    for group in range(4):
        picks = np.flatnonzero(groups[: len(signals)] == group)
        colour = component_colour(group)
        marks.append(
            Dots(
                *signals[picks, :2].T,
                time=picks,
                trail=TRAIL,
                colour=colour,
                size=1.4,
                alpha=0.75,
                name=f"quadrant {group + 1}",
            )
        )
    across, up = (Axis(name, -far, far) for name in numbered(letter, 2))
    return Plot(title, across, up, [*marks, *over], square=True, help=f"The last {TRAIL} samples.")


def _bearings(across: Axis, times: Floats, mixing: Array, found: Array, marks: list[Mark]) -> Plot:
    true, seen = (
        np.unwrap(np.degrees(np.arctan2(A[:, 1, :2], A[:, 0, :2])), period=360, axis=0)
        for A in (mixing, found)
    )
    seen = seen - 360 * np.round((seen - true)[len(true) // 2] / 360)
    for i in (0, 1):
        colour = component_colour(i)
        marks.append(
            Line(
                times,
                true[:, i],
                colour="theory",
                dashed=True,
                width=1.25,
                label="" if i else "true",
                name=f"source {i + 1}, true",
            )
        )
        marks.append(Line(times, seen[:, i], time=times, colour=colour, label=f"source {i + 1}"))
    doc = "The direction of each source in the plane of the first two sensors. A long window lags behind."
    return Plot("Where the sources are", across, Axis.around("direction (°)", true, seen), marks, help=doc)


def _unscored(view: Blocks, outcome: Outcome[Track], errors: list[Mark], playhead: float) -> Picture:
    track, problem = outcome.detail, outcome.detail.problem
    window, outputs = window_on(problem, playhead, view.covered(track)), padded(track.outputs, track.total)
    across = Axis("time (s)" if problem.rate else "sample", 0, window.end)
    plots = [
        scrolling("Channels", problem, window, problem.samples, problem.channels, ranges=problem.ranges),
        scrolling(
            "Running outputs", problem, window, outputs, numbered("y", outputs.shape[1]), coloured=True
        ),
        error_plot(problem, across, [*_changes(view), *errors], columns=2),
    ]
    notices = track.model.notices(problem.channels)
    return view.framed(outcome, plots, timeline_of(problem, window), rows=(2, 1), notices=notices)
