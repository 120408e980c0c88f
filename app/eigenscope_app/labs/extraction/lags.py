"""Each source's autocorrelation, or a recording's periodicity: which lag brings out what, and how clearly."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope import periodicity
from eigenscope.arrays import Floats
from eigenscope.extraction.base import resolvable_gap
from eigenscope_app.core.drawing import COMPONENT_COLOURS, component_colour, signed
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Dots, Line, Mark, Picture, Plot, Rule
from eigenscope_app.core.problem import Problem
from eigenscope_app.labs.extraction.outcome import Extraction
from eigenscope_app.labs.extraction.plots import whole_run, window_on
from eigenscope_app.labs.extraction.problem import excerpt
from eigenscope_app.labs.extraction.watch import Watch, progress_plot, running_output
from eigenscope_data.scenes.mixture import Mixture

REACHES = (20, 100, 500, 2000)  # of the lag axis, which so stays still while τ moves
MOST_LAG_VALUES = 2_000_000  # lags x channels², for the curve of periodicity


class Lags(Watch):
    name, title = "lags", "Lags"
    is_live = False

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        return {"tau": x}

    def draw(self, outcome: Outcome[Extraction], playhead: float) -> Picture:
        problem, colour = self.problem(), self.colours[self.method]
        progress, timeline = progress_plot(outcome, colour), whole_run(problem)[1]
        if problem.truth:
            plots, ranking = self._ranking(problem.truth.at(0))
            return self.framed(
                outcome, [*plots, progress], timeline, sentence=f"{ranking} {outcome.sentence}"
            )
        window = window_on(problem, playhead)
        plots = [self._periodicity(problem), progress, running_output(outcome, window, colour)]
        return self.framed(outcome, plots, window.timeline(timeline.unit, 4 * window.end / window.visible))

    def _reach(self, least: int = 0) -> int:
        return next(reach for reach in REACHES if reach >= max(self.settings.tau, least))

    def _ranking(self, mixture: Mixture) -> tuple[list[Plot], str]:
        settings, tau, reach = self.settings, self.settings.tau, self._reach()
        lags = np.union1d(np.arange(0, reach + 1, max(1, reach // 100)), tau)
        curves, at = np.array([mixture.autocorrelation(lag) for lag in lags]), int(np.searchsorted(lags, tau))
        second, first = np.sort(curves, axis=1)[:, -2:].T
        # Forgetting averages over (1 + β) times its memory.
        count = min(settings.samples, (1 + settings.beta) / max(1 - settings.beta, 1e-12))
        gap, needed = first - second, resolvable_gap(first, second, count)
        across, marker = Axis("lag (samples)", 0, reach), Rule(x=tau, text=f"τ = {tau}")
        gaps = [
            Line(
                lags[1:], needed[1:], colour="theory", dashed=True, width=1.25, label="the least that shows"
            ),
            Line(lags[1:], gap[1:], label="gap"),
            Dots([tau], [gap[at]], size=4, is_decoration=True),
            marker,
        ]
        winner, runner_up = np.argsort(-curves[at], kind="stable")[:2] + 1
        lead = f"{signed(first[at], 3)} to {signed(second[at], 3)}"
        ranking = f"At τ = {tau} source {winner} leads source {runner_up}, {lead}"
        plots = [
            Plot(
                "Autocorrelation of each source: click a lag", across,
                Axis("autocorrelation", -1.05 if curves.min() < -0.15 else -0.2, 1.05),
                [*_sources(lags, curves, at), marker], columns=2, click="tau",
            ),
            Plot(
                "Lead of the top source", across, replace(Axis.around("gap", 0, gap, needed), low=0), gaps, click="tau",
                help="The error in w grows as one over this gap. Below the dashed line, chance decides the order.",
            ),
        ]  # fmt: skip
        return plots, ranking + (
            "." if gap[at] > needed[at] else f": too close to call in {count:,.0f} samples."
        )

    def _periodicity(self, problem: Problem[Any]) -> Plot:
        part, tau = self.memo(excerpt, problem), self.settings.tau
        reach = min(self._reach(500), len(part) // 4 + 1, MOST_LAG_VALUES // len(part.channels) ** 2)
        curve = self.memo(_periodicity_of, part, reach)
        marks: list[Mark] = [
            Line(np.arange(reach + 1), curve, width=1.5, name="λ₁"),
            Rule(x=tau, text=f"τ = {tau}"),
        ]
        if tau <= reach:
            marks.append(Dots([tau], [curve[tau]], size=4, is_decoration=True))
        of_part = "" if part is problem else f" of the first {len(part):,} samples"
        return Plot(
            f"Periodicity{of_part}: click a peak", Axis("lag (samples)", 0, reach), Axis("λ₁", 0, 1.05), marks,
            help="The highest autocorrelation that any combination of channels has at each lag.", columns=2, click="tau",
        )  # fmt: skip


def _periodicity_of(problem: Problem[Any], reach: int) -> Floats:
    return periodicity(problem.samples, reach)


def _sources(lags: np.ndarray, curves: Floats, at: int) -> list[Mark]:
    """With more sources than colours, only the two that lead at τ are picked out."""
    named = np.arange(curves.shape[1])
    if len(named) > COMPONENT_COLOURS:
        named = np.argsort(-curves[at], kind="stable")[:2]
    marks: list[Mark] = [
        Line(lags, values, colour="muted", width=1, alpha=0.3, name=f"source {source + 1}")
        for source, values in enumerate(curves.T)
        if source not in named
    ]
    for place, source in enumerate(named):
        colour = component_colour(place)
        marks.append(Line(lags, curves[:, source], colour=colour, label=f"source {source + 1}"))
        marks.append(Dots([lags[at]], [curves[at, source]], colour=colour, size=4, is_decoration=True))
    return marks
