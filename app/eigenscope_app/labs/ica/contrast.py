"""The contrast over the rotation angle: turned by hand, and then climbed by FastICA."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenscope import State, Status
from eigenscope.arrays import Array, Floats
from eigenscope.ica import Whitening, rotation, whiten
from eigenscope.ica.turning import Landscape, coordinates
from eigenscope.terms import Term
from eigenscope_app.core.controls import ALGORITHM, slider, switch
from eigenscope_app.core.drawing import component_colour, landscape, numbered, signed, sub
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Cause, Found, Outcome
from eigenscope_app.core.picture import Axis, Dots, Hint, Line, Mark, Picture, Plot, Rule, Timeline
from eigenscope_app.core.runner import learn
from eigenscope_app.core.view import Separation
from eigenscope_app.labs.ica.clouds import POINTS, SYMBOLS, cloud, quadrants
from eigenscope_app.labs.ica.outcome import SEPARATED, Unmixing, final_scores, of_batch, require_two
from eigenscope_app.labs.ica.plots import (
    MOST_SOUND_SAMPLES,
    is_audible,
    picture,
    sounds,
)
from eigenscope_app.labs.ica.problem import Mixtures
from eigenscope_app.labs.ica.settings import RULE, SCENE, IcaView
from eigenscope_app.labs.ica.signals import excerpt, waveforms

EQUATION = r"J(\theta) = \sum_i \left| E\,G(|y_i|^2) - E\,G(|\nu|^2) \right|,\quad y = W(\theta)\,z,\ \nu\ \text{Gaussian}"
DEGREES = [(float(angle), f"{signed(angle)}°") for angle in range(-90, 91, 30)]
CLIMBER = "m1"
FLAT = 0.02  # the contrast of Gaussian noise stays under this
MOST_SAMPLES = 20_000


class Contrast(IcaView):
    name, title = "contrast", "Contrast"
    controls = {
        **SCENE,
        "angle": slider(
            10.0, (-90.0, 90.0), "Angle θ", "Turns the whitened signals. Or click the landscape.", ALGORITHM, unit="°"
        ),
        "phase": slider(
            45.0, (0.0, 180.0), "Phase φ", "Complex signals need a phase as well as an angle.", ALGORITHM, unit="°"
        ),
        "climb": switch(False, "Let FastICA climb from here", "Start the algorithm at your angle.", ALGORITHM),
        **RULE,
    }  # fmt: skip
    methods = ("fastica",)
    size = 2  # one angle turns two signals

    def hidden(self) -> set[str]:
        return super().hidden() | {"n_sources", "n_components"}

    def unavailable(self) -> dict[str, str]:
        waiting = () if self.settings.climb else ("algorithm", "as_printed", "max_iter", "tol", "stop_early")
        return super().unavailable() | dict.fromkeys(waiting, "Only once FastICA climbs.")

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        return {"angle": round(x, 1)} | ({"phase": round(y, 1)} if self.problem().is_complex else {})

    def samples_shown(self, playhead: float) -> None:
        return None

    def _turn(self, problem: Mixtures) -> Array:
        return rotation(np.radians(self.settings.angle), np.radians(self.settings.phase) * problem.is_complex)

    def measure(self, method: str, trial: int) -> Work[Outcome[Any]]:
        problem = self.problem(trial)
        start = self._turn(problem)
        if self.settings.climb:
            return of_batch((yield from learn(self.plan(method, problem, start=start))), start)
        whitening = self.memo(_whitening, problem)
        scores, land = (
            final_scores(start @ whitening.matrix, problem),
            self.memo(_survey, problem, whitening, self.settings.contrast),
        )
        share = land.height_at(*coordinates(start[:1]))[0] / land.total.max()
        summary = f"At {signed(self.settings.angle)}° the contrast is {100 * share:.0f} % of its peak"
        # A turn by hand is no run, so a poor one is no failure.
        found = Found.ANSWER if scores.get("amari", 1) < SEPARATED else Found.NEAR
        if found == Found.ANSWER:
            summary += f": you have separated the sources (Amari index {scores['amari']:.3f})."
        elif land.total.max() < FLAT:
            summary += ", but it is nearly flat: the outputs are close to Gaussian at every angle."
        else:
            summary += ". Turn towards a peak, or let FastICA climb."
        return Outcome(
            status=Status(State.CONVERGED, 0), found=found, scores=scores, summary=summary, detail=None
        )

    def suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        return super().suspects(outcome) if self.settings.climb else iter(())

    def terms(self, playhead: float) -> list[Term]:
        if not self.settings.climb:
            raise ValueError("You turn the signals by hand here. Let FastICA climb to see its steps.")
        return super().terms(playhead)

    def fitted(self) -> Any:
        if not self.settings.climb:
            raise ValueError("You turn the signals by hand here. Let FastICA climb to get a model.")
        return super().fitted()

    def separation(self) -> Separation:
        if self.settings.climb:
            return super().separation()
        problem = self.problem()
        turn, whitening = self._turn(problem), self.memo(_whitening, problem)
        return Separation(turn @ whitening.matrix, whitening.transform(problem.samples) @ turn.T)

    def draw(self, outcome: Outcome[Any], playhead: float) -> Picture:
        problem, run = self.problem(), outcome.detail
        scene, start, whitening = problem.truth, self._turn(problem), self.memo(_whitening, problem)
        land = self.memo(_survey, problem, whitening, self.settings.contrast)
        times, turns = run.film if run else (None, start)
        points, picks = problem.spread(SYMBOLS if problem.is_complex else POINTS), excerpt(self, problem)
        whitened, waves = (whitening.transform(problem.samples[part]) for part in (points, picks))
        groups = quadrants(scene.sources[points] if scene else whitened)
        plots = [
            _landscape_plot(problem, whitening, land, start, run),
            cloud("Turned by hand", "y", whitened @ start.T, groups),
            waveforms("Outputs", picks, waves @ turns.mT, numbered("y", 2), times, columns=1 if run else 2),
        ]
        slice_now = land.total[np.abs(land.phases - self.settings.phase).argmin()]
        hints = {**self.hints(), "angle": Hint(curve=(land.angles, slice_now / _top(land)))}
        layout: dict[str, Any] = {"columns": (1, 1, 1.4), "rows": (1, 1.15), "hints": hints}
        if run:
            plots.insert(2, cloud("Turned by FastICA", "y", whitened @ turns.mT, groups, times))
            return picture(self, outcome, plots, subject=f"{self.scene or problem.name} climbing", **layout)
        if not scene:
            layout["notices"] = ["These are the two strongest directions of your channels."]
        if is_audible(problem):
            layout["sounds"] = sounds(
                problem, Output=whitening.transform(problem.samples[:MOST_SOUND_SAMPLES]) @ start.T
            )
        return self.framed(outcome, plots, Timeline(1, "iteration", 0.1), equation=EQUATION, **layout)


def _whitening(problem: Mixtures) -> Whitening:
    whitening = whiten(problem.training, 2)
    require_two(len(whitening.matrix))
    return whitening


def _survey(problem: Mixtures, whitening: Whitening, contrast: str) -> Landscape:
    most = MOST_SAMPLES // 8 if problem.is_complex else MOST_SAMPLES
    return Landscape.of(
        whitening.transform(problem.samples[problem.spread(most) if len(problem) > most else ...]), contrast
    )


def _top(land: Landscape) -> float:
    """Never so low that the ripples of Gaussian noise would pass for hills."""
    return max(float(land.total.max()), FLAT)


def _place(land: Landscape, rows: Array) -> tuple[Floats, Floats]:
    angle, phase = coordinates(rows)
    return angle, phase if len(land.phases) > 1 else land.height_at(angle, phase)


def _landscape_plot(
    problem: Mixtures, whitening: Whitening, land: Landscape, start: Array, run: Unmixing | None
) -> Plot:
    marks = list[Mark]()
    if problem.is_complex:
        levels = -np.linspace(_top(land), land.total.min(), 11)
        marks += landscape(land.angles, land.phases, -land.total, levels)
        up = Axis("phase φ", 0, 180, ticks=[(phase, f"{phase}°") for phase in (0, 90, 180)])
    else:
        marks += [
            Line(
                land.angles,
                land.heights[0, :, i],
                colour=component_colour(i),
                width=1.25,
                label=f"y{sub(i + 1)}",
            )
            for i in (0, 1)
        ]
        marks.append(Line(land.angles, land.total[0], width=2.5, label="both"))
        up = Axis("contrast J", 0, Axis.around("", 0, 1.1 * _top(land)).high)
    if problem.truth:
        x, y = _place(land, np.linalg.inv(whitening.matrix @ problem.truth.mixing_at(-1)))
        marks.append(Dots(x, y, shape="star", size=8, colour="good", label="true sources"))
    x, y = _place(land, start[:1])
    marks += [Rule(x=x[0], colour="muted"), Dots(x, y, shape="ring", size=8, label="your angle")]
    if run:
        (times, turns), steps = run.film, np.arange(run.steps + 1)
        x, y = _place(land, turns[:, 0])
        marks += [
            Dots(*_place(land, run.rotations[:, 0]), time=steps, colour=CLIMBER, size=3.5),
            Dots(x[:, None], y[:, None], frames=times, blend=True, colour=CLIMBER, size=6, label="FastICA"),
        ]
    doc = "How far the outputs are from Gaussian. The peaks separate the sources."
    across = Axis("angle θ", -92, 92, ticks=DEGREES)
    return Plot("Contrast: click to turn", across, up, marks, help=doc, columns=3, click="angle")
