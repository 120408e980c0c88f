"""Several methods on the same samples, from 0 to 40 dB."""

from dataclasses import replace

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.controls import SIGNAL, TRIALS, control
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import median
from eigenscope_app.core.picture import Axis, Dots, Line, Mark, Picture, Plot, Timeline
from eigenscope_app.core.race import Column, Race, Trials, race
from eigenscope_app.core.view import View
from eigenscope_app.labs.extraction.race import (
    ANY_SOURCE,
    ISR,
    SINR_HELP,
    SUCCESS,
    SUCCESS_AXIS,
    RuleRace,
    succeeded,
    tally,
)
from eigenscope_app.labs.extraction.settings import RACERS, RULE, SCENE

SWEPT_SNRS = (0.0, 10.0, 20.0, 30.0, 40.0)
IN_ORDER = (20.0, 0.0, 40.0, 10.0, 30.0)  # as they fill in


class Noise(RuleRace):
    name, title = "success", "Noise"
    controls = {
        **SCENE,
        "sweep_trials": control(TRIALS, SIGNAL, default=40, doc="Repeats at each SNR, on new random draws."),
        "methods": RACERS,
        **RULE,
        "any_source": ANY_SOURCE,
    }
    is_live = False
    points = 25
    terms = View.terms

    def unavailable(self) -> dict[str, str]:
        return {"snr": "This view runs through it."} | super().unavailable()

    def notices(self) -> list[str]:
        unswept = (
            ["A recording brings its own noise, so this is a race on it."] if self.settings.recording else []
        )
        return [*unswept, *super().notices()]

    def run(self) -> Work[Race]:
        """A trial keeps its draws from one SNR to the next."""
        if self.settings.recording:
            return super().run()
        if self.settings.scene == "abio":
            raise ValueError("ABio7 is mixed without noise. Choose AR sources to run through the SNR.")
        views = {snr: self.but(snr=snr) for snr in SWEPT_SNRS}
        return race(
            [(method, snr) for snr in IN_ORDER for method in self.methods], self.settings.sweep_trials,
            lambda each, trial: views[each[1]].measure(each[0], trial), len(self.methods),
        )  # fmt: skip

    def draw(self, result: Race, playhead: float) -> Picture:
        if self.settings.recording:
            return super().draw(result, playhead)
        across, steps = Axis("SNR (dB)", SWEPT_SNRS[0] - 2, SWEPT_SNRS[-1] + 2), result.first[0].steps
        result = Race(dict(sorted(result.trials.items(), key=lambda entry: entry[0][1])))
        snrs = sorted({snr for _, snr in result.trials})
        levels = {method: [result.trials[method, snr] for snr in snrs] for method in self.methods}

        def over_snr(name: str) -> list[Mark]:
            """At the playhead, with rings where it will end."""
            marks: list[Mark] = []
            for method, by_level in levels.items():
                score, colour = (
                    np.transpose([_middle(trials, name) for trials in by_level]),
                    self.colours[method],
                )
                marks.append(Dots(snrs, score[-1], colour=colour, shape="ring", size=3, is_decoration=True))
                marks.append(
                    Line(
                        snrs,
                        score,
                        colour=colour,
                        frames=steps,
                        blend=True,
                        name=self.registry[method].title,
                    )
                )
            return marks

        marks = [trials[0].curves["mark"][-1] for trials in levels[self.method]]
        goal = Line(snrs, marks, colour="theory", dashed=True, width=1.25, label="mark of success")
        plots = [
            Plot("Success rate", across, SUCCESS_AXIS, over_snr("succeeds")),
            Plot("Median ISR", across, Axis("dB", -55, 10), [goal, *over_snr("isr")]),
            Plot("Median SINR", across, Axis("dB", -15, 45), over_snr("sinr"), help=SINR_HELP),
        ]
        pooled = Race(
            {
                method: [trial for trials in by_level for trial in trials]
                for method, by_level in levels.items()
            }
        )
        leaders, rate = pooled.best(SUCCESS, higher_is_better=True)
        lead = (
            f"Most successes: {self.titles(leaders)}, in {rate:.0f} % of the trials."
            if rate
            else "No method succeeds."
        )
        table = pooled.table([_at_level(snr, snrs) for snr in SWEPT_SNRS], self.registry, self.colours)
        columns, at_levels = (
            [SUCCESS, ISR],
            [f"{self.registry[method].title}, SNR {snr:.0f} dB" for method, snr in result.trials],
        )
        table.worded, table.numbers = result.for_files(
            columns, [column.header for column in columns], at_levels
        )
        picture = self.framed(
            result.first[0], plots, Timeline(steps[-1], "sample", seconds=6), sentence=lead + tally(pooled),
            tone="neutral", columns=(1, 1, 1), rows=(1,),
            table=replace(table, header=["Failed trials, and median ISR", *table.header[1:]]),
        )  # fmt: skip
        return replace(picture, outcome=None)  # no one SNR stands for this view


def _middle(trials: Trials, name: str) -> Floats:
    curves = [trial.curves[name] for trial in trials]
    return 100 * np.mean(curves, axis=0) if name == "succeeds" else median(curves, name == "sinr")


def _at_level(snr: float, measured: list[float]) -> Column:
    def words(pooled: Trials) -> str:
        if snr not in measured:
            return "…"
        place, count = measured.index(snr), len(pooled) // len(measured)
        trials = pooled[place * count : (place + 1) * count]
        return f"{sum(not succeeded(trial) for trial in trials)} of {count}, {ISR.words(ISR.value(trials), count)}"

    return Column(f"SNR {snr:.0f} dB", words)
