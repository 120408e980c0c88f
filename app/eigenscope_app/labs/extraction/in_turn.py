"""All the sources, one after another."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope_app.core.causes import explained
from eigenscope_app.core.controls import ALGORITHM, choice
from eigenscope_app.core.drawing import component_colour, growing, numbered, shown, sub
from eigenscope_app.core.job import Work, finish
from eigenscope_app.core.outcome import Found, Outcome, state_of
from eigenscope_app.core.picture import Axis, Line, Mark, Picture, Plot, Rule, Table
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.runner import padded
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.traces import MOST_TRACES, Window, stacked, typical_range
from eigenscope_app.core.view import Separation, View
from eigenscope_app.labs.extraction.problem import excerpt
from eigenscope_app.labs.extraction.settings import METHOD, RACERS, RULE, SCENE, RuleView
from eigenscope_app.labs.extraction.stages import MOST_LISTED, Turn, in_turn

VISIBLE_SAMPLES, VISIBLE_AR_SAMPLES = 1000, 200
MOST_COMPARED = 6
TITLES = {"isr": "ISR", "cost": "Cost", "fit_error": "Fit error", "autocorrelation": "Autocorrelation"}
SHOW = choice(
    {"overview": "Signals and scores", "outputs": "Outputs, by method", "isr": "ISR, by source",
     "cost": "Cost, by source", "fit_error": "Fit error, by source"},
    "Show", "One method in full, or several side by side.", ALGORITHM,
)  # fmt: skip


class InTurn(RuleView):
    name, title = "turn", "In turn"
    controls = {**SCENE, "show": SHOW, "method": METHOD, "methods": RACERS, **RULE}
    points = 250
    early_values = 40_000  # each stage reads them
    terms = View.terms

    @classmethod
    def chooser_in(cls, settings: Settings) -> str:
        return "method" if settings.show == "overview" else "methods"

    @property
    def methods(self) -> Sequence[str]:
        return super().methods[:MOST_COMPARED]

    def hidden(self) -> set[str]:
        return super().hidden() | {"methods" if self.settings.show == "overview" else "method"}

    def problem(self, trial: int = 0) -> Problem[Any]:
        return self.memo(excerpt, super().problem(trial))

    def samples_shown(self, playhead: float) -> int:
        return Window(len(self.problem()), 1, VISIBLE_SAMPLES, playhead).played

    def _turns(self, methods: Sequence[str], trial: int) -> Work[Outcome[list[Turn]]]:
        problem = self.problem(trial)
        plans = {method: self.rule_plan(method, problem, trial) for method in methods}
        return in_turn(self.memo, plans, self.recorded(problem)[0])

    def measure(self, method: str, trial: int) -> Work[Outcome[list[Turn]]]:
        return self._turns([method], trial)

    def run(self) -> Work[Outcome[list[Turn]]]:
        return (yield from explained(self, (yield from self._turns(self.methods, 0))))

    def fitted(self) -> Any:
        raise ValueError("Each stage here has a model of its own. Choose Watch for one model.")

    def separation(self) -> Separation:
        outcome, samples = finish(self.measure(self.method, 0)), self.settings.recording.samples
        if outcome.diverged:
            raise ValueError(f"{outcome.status}, so there is nothing to save.")
        components, learnt_on = np.array([turn.component for turn in outcome.detail]), self.problem().samples
        mean = learnt_on[np.isfinite(learnt_on).all(axis=1)].mean(axis=0)
        running = padded(np.column_stack([turn.output for turn in outcome.detail]), len(samples))
        return Separation(components, (samples - mean) @ components.T, running)

    def draw(self, outcome: Outcome[list[Turn]], playhead: float) -> Picture:
        settings, problem, turns = self.settings, self.problem(), outcome.detail
        by_method = {name: [turn for turn in turns if turn.method == name] for name in self.methods}
        visible = VISIBLE_SAMPLES if settings.recording or settings.scene == "abio" else VISIBLE_AR_SAMPLES
        window = Window(len(problem), 1, visible, playhead)
        if settings.show == "overview":
            plots = _overview(problem, turns, window)
        elif settings.show == "outputs":
            plots = [_outputs(self.registry[name].title, own, window) for name, own in by_method.items()]
        else:
            plots = _by_source(self, turns, settings.show)
        columns = 3 if settings.show == "overview" else 2 if len(plots) == 4 else min(len(plots), 3)
        remarks = self.notices()
        if settings.show != "overview" and len(settings.methods) > MOST_COMPARED:
            remarks.append(f"This view compares the first {MOST_COMPARED} of the chosen methods.")
        if settings.recording and len(problem) < len(settings.recording.samples):
            remarks.append(
                f"Each stage is a pass of its own, so this view takes the first {len(problem):,} samples."
            )
        return self.framed(
            outcome, plots, window.timeline("sample", seconds=max(20, len(problem) / VISIBLE_SAMPLES)),
            columns=(1,) * columns, rows=(1,) * -(-sum(plot.columns for plot in plots) // columns), notices=remarks,
            table=_stage_table(turns, bool(problem.truth)) if len(by_method) == 1 else _method_table(self, by_method),
        )  # fmt: skip


def _colour(turn: Turn) -> str:
    return "muted" if turn.found in (Found.NOISE, Found.NOTHING) else component_colour(turn.source)


def _traces(title: str, window: Window, signals: Any, names: list[str], colours: list[str]) -> Plot:
    signals = signals[:, :MOST_TRACES]
    # Early outputs can be far too large, so the second half sets the scale.
    plot = stacked(title, window, signals, names, typical_range(signals[len(signals) // 2 :]))
    plot.marks = [replace(mark, colour=colour) for mark, colour in zip(plot.marks, colours, strict=False)]
    return plot


def _outputs(title: str, turns: list[Turn], window: Window) -> Plot:
    signals = np.column_stack([turn.output for turn in turns[:MOST_TRACES]])
    return _traces(title, window, signals, [turn.name for turn in turns], [*map(_colour, turns)])


def _overview(problem: Problem[Any], turns: list[Turn], window: Window) -> list[Plot]:
    plots = [
        _traces("Mixtures", window, problem.samples, list(problem.channels), ["ink"] * len(problem.channels)),
        _outputs("Outputs, in turn", turns, window),
    ]
    if problem.truth:
        count = problem.truth.sources.shape[1]
        colours = [component_colour(source) for source in range(count)]
        plots.insert(0, _traces("Sources", window, problem.truth.sources, numbered("s", count), colours))
    else:
        plots[1].columns = 2
    return plots + [
        _scores("", score, turns, [*map(_colour, turns)], [turn.name for turn in turns])
        for score in ("isr", "cost", "fit_error")
    ]


def _by_source(view: View, turns: list[Turn], score: str) -> list[Plot]:
    """A stage that holds a blend goes with its strongest source."""
    groups: dict[str, list[Turn]] = {}
    for turn in turns:
        name = turn.name if turn.found in (Found.NOISE, Found.UNSCORED) else f"s{sub(turn.source + 1)}"
        groups.setdefault(name, []).append(turn)
    plots = (
        _scores(
            f" of {name}",
            score,
            own,
            [view.colours[turn.method] for turn in own],
            [view.titles([turn.method]) for turn in own],
        )
        for name, own in groups.items()
    )
    return list(itertools.islice(plots, MOST_COMPARED))


def _scores(suffix: str, score: str, turns: list[Turn], colours: list[str], names: list[str]) -> Plot:
    least = np.array([turn.least_cost for turn in turns])
    if not any(np.isfinite(turn.curves[score]).any() for turn in turns) or (
        score == "cost" and np.isnan(least).all()
    ):
        score = "autocorrelation"  # a recording has no ISR, and a negative λ no cost
    marks: list[Mark] = []
    for turn, colour, name in zip(turns, colours, names, strict=True):
        if score == "cost" and np.isfinite(turn.least_cost):
            marks.append(Rule(y=turn.least_cost, colour="theory", label="" if marks else "1 − log λ"))
        marks.append(growing(turn.steps, turn.curves[score], colour, width=1.5, name=name))
    ends = [np.asarray(mark.y)[-1] for mark in marks if isinstance(mark, Line)]
    axis = {
        "isr": replace(Axis.around("dB", np.clip(ends, -120, 0) - 5, -40, 0), high=10),
        "cost": Axis.around("J", least - 0.1, least + 0.6),
        "fit_error": replace(Axis.around("dB", np.clip(ends, -80, 0) - 5, -15, 0), high=3),
        "autocorrelation": Axis("at lag τ", -1.05, 1.05),
    }[score]
    return Plot(TITLES[score] + suffix, Axis("samples", 0, turns[0].steps[-1]), axis, marks)


def _stage_table(turns: list[Turn], has_truth: bool) -> Table:
    header = ["Stage", "ISR" if has_truth else "Kurtosis", "Autocorrelation", "Cost", "1 − log λ", "Status"]
    rows = [
        [
            f"{turn.number}: {turn.name}",
            _isr(turn, 1) if has_truth else shown(turn.kurtosis, 1),
            *(shown(turn.curves[name][-1], 4) for name in ("autocorrelation", "cost")),
            shown(turn.least_cost, 4),
            "All that is left" if turn.status.step == 0 else state_of(turn.status),
        ]
        for turn in turns
    ]
    return Table(header, rows, [*map(_colour, turns)])


def _isr(turn: Turn, decimals: int) -> str:
    return "–" if turn.found == Found.NOISE else shown(turn.curves["isr"][-1], decimals, " dB")


def _method_table(view: View, by_method: dict[str, list[Turn]]) -> Table:
    def cell(turn: Turn) -> str:
        if turn.found == Found.UNSCORED:
            return f"λ = {shown(turn.curves['autocorrelation'][-1], 3)}"
        return turn.name if turn.found in (Found.NOISE, Found.NOTHING) else f"{turn.name} at {_isr(turn, 0)}"

    width = min(MOST_LISTED, max(map(len, by_method.values())))
    rows = [
        [view.registry[name].title, *[*map(cell, turns), *["–"] * width][:width]]
        for name, turns in by_method.items()
    ]
    header = ["Method", *(f"Stage {number + 1}" for number in range(width))]
    return Table(header, rows, [view.colours[name] for name in by_method])
