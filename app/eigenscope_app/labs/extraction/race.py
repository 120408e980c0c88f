"""Several methods on the same samples."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.controls import ALGORITHM, TRIALS, choice, switch
from eigenscope_app.core.drawing import growing, shown, theory
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Axis, Mark, Picture, Plot, Rule
from eigenscope_app.core.race import (
    DIVERGED,
    STATUS,
    Column,
    Race,
    Trials,
    median_of,
    race,
    summed_up,
)
from eigenscope_app.labs.extraction.plots import FIT_AXIS, FIT_HELP, whole_run
from eigenscope_app.labs.extraction.settings import RACERS, RULE, SCENE, RuleView

SUCCESS_AXIS = Axis("trials (%)", -4, 104)
SINR_HELP = "The source over interference and noise together. ISR alone hides what a filter pays in noise."
ANY_SOURCE = switch(
    False, "Any source counts",
    "Score against the strongest source in the output, as the paper's equation (29) does, not the wanted one.",
    ALGORITHM, rare=True,
)  # fmt: skip


def succeeded(outcome: Outcome[Any]) -> bool:
    """By the paper's mark, unless the output is only noise."""
    return bool(outcome.curves["succeeds"][-1])


SUCCESS = Column(
    "Succeeded", lambda trials: 100 * np.mean([*map(succeeded, trials)]),
    lambda rate, trials: f"{round(rate * trials / 100)} of {trials} ({rate:.1f} %)", unit="%",
)  # fmt: skip
ISR, FIT_ERROR = median_of("ISR", "isr", 1, " dB"), median_of("fit error", "fit_error", 1, " dB")
SINR = median_of("SINR", "sinr", 1, " dB", higher_is_better=True)
SAMPLES = median_of("samples to succeed", "samples", missing="never")
TIME = median_of("time of a run", lambda outcome: 1000 * outcome.seconds, 2, " ms")
ON_RECORDING = [
    FIT_ERROR,
    median_of("autocorrelation", "autocorrelation", 4),
    median_of("cost", lambda outcome: outcome.curves["cost"][-1], 4),
    median_of("kurtosis", "kurtosis", 1),
    TIME,
    STATUS,
]


NO_LEADER = "Every method ends most of its trials on noise, or diverges."
# An output of noise has an ISR too, which must not win.
ISR_OF_SIGNAL = ISR._replace(
    value=lambda trials: (
        ISR.value(trials) if 2 * sum(run.found == Found.NOISE for run in trials) < len(trials) else np.nan
    )
)


class RuleRace(RuleView):
    name, title = "race", "Race"
    controls = {
        **SCENE,
        "trials": TRIALS,
        "methods": RACERS,
        "across": choice(
            {"samples": "Samples", "time": "Elapsed time"}, "Plot against",
            "Elapsed time is the processor time of each rule's own updates, measured on this machine.", ALGORITHM,
        ),
        **RULE,
        "any_source": ANY_SOURCE,
        "drop_failures": switch(
            False, "Successes only", "Leave failed trials out of the curves and medians, as the paper's Figure 2 does.",
            ALGORITHM, rare=True,
        ),
    }  # fmt: skip
    is_live, raced_score = True, "late_isr"
    points = 125

    def measure(self, method: str, trial: int) -> Work[Outcome[None]]:
        return replace((yield from super().measure(method, trial)), detail=None)

    def run(self) -> Work[Race]:
        never_changes = self.settings.recording or self.settings.scene == "abio"
        return race(self.methods, 1 if never_changes else self.settings.trials, self.measure)

    def counted(self, trials: Trials) -> Trials:
        """The trials behind the curves and the medians."""
        return (
            [*filter(succeeded, trials)] if self.settings.drop_failures and self.problem().truth else trials
        )

    def over_counted(self, column: Column) -> Column:
        header = column.header + ", of successes" * self.settings.drop_failures
        value, sample = column.value, column.sample
        return column._replace(
            header=header,
            value=lambda trials: value(self.counted(trials)),
            sample=sample and (lambda trials: sample(self.counted(trials))),
        )

    @property
    def is_timed(self) -> bool:
        return "across" in self.controls and self.settings.across == "time"

    def draw(self, result: Race, playhead: float) -> Picture:
        (across, timeline), truth = whole_run(self.problem()), self.problem().truth
        if self.is_timed:
            times = np.array([*result.values(TIME).values()]).clip(1e-6)
            across = Axis.around("elapsed time, prorated (ms)", times, times.min() / 30, log=True)
            decades = 10.0 ** np.arange(np.ceil(np.log10(across.low) - 1e-9), np.log10(across.high) + 1e-9)
            across.ticks = [(at, f"{at:g}") for at in decades]
        columns = (
            [SUCCESS, DIVERGED, *map(self.over_counted, (ISR, SINR, SAMPLES)), TIME]
            if truth
            else ON_RECORDING
        )
        plots = self._against_sources(result, across) if truth else self._against_batch(result, across)
        return self.framed(
            result.trials[self.method][0], plots, timeline, sentence=self._sentence(result), tone="neutral",
            table=result.table(columns, self.registry, self.colours), notices=[*self.notices(), *result.notices],
            **({"columns": (2, 1, 1)} if truth else {"rows": (1,)}),
        )  # fmt: skip

    def _of_each(self, result: Race, marks_of: Callable[[Floats, Trials, str], list[Any]]) -> list[Mark]:
        """Against elapsed time, a rule is taken to cost the same at every sample."""
        marks, times = [], result.first[0].steps / (self.problem().rate or 1)
        for name, trials in result.trials.items():
            elapsed = (times / times[-1]).clip(1e-9) * TIME.value(trials)
            marks += [
                replace(mark, name=self.registry[name].title, x=elapsed if self.is_timed else times)
                for mark in marks_of(times, trials, self.colours[name])
            ]
        return marks

    def _medians(self, result: Race, name: str, axis: Axis, banded: bool = False) -> list[Mark]:
        return self._of_each(
            result,
            lambda times, trials, colour: summed_up(
                times,
                [trial.curves[name] for trial in self.counted(trials)],
                axis,
                colour,
                name == "sinr",
                banded,
            ),
        )

    def _level(self, result: Race, name: str, label: str) -> Mark:
        first = result.first[0]
        if self.is_timed:
            return Rule(y=first.curves[name][-1], colour="theory", label=label)
        return theory(first.steps / (self.problem().rate or 1), first.curves[name], label=label)

    def _against_sources(self, result: Race, across: Axis) -> list[Plot]:
        def rate(times: Floats, trials: Trials, colour: str) -> list[Mark]:
            return [
                growing(times, 100 * np.mean([trial.curves["succeeds"] for trial in trials], axis=0), colour)
            ]

        title = "Interference" + ", in successful trials" * self.settings.drop_failures
        isr, fit = (
            Axis("ISR (dB)", -100 if self.settings.scene == "abio" else -60, 10),
            Axis("dB", -30, FIT_AXIS.high),
        )
        sinr = Axis.around(
            "dB", np.clip([*result.values(self.over_counted(SINR)).values()], -20, 100), -5, 10
        )
        narrow = (
            across
            if across.log
            else replace(across, ticks=[(at, f"{at:,.0f}") for at in (0, across.high // 2, across.high)])
        )
        interference = [
            self._level(result, "mark", "mark of success"),
            *self._medians(result, "isr", isr, banded=True),
        ]
        return [
            Plot(title, across, isr, interference, rows=2),
            Plot(
                "Success rate", across, SUCCESS_AXIS, self._of_each(result, rate), columns=2,
                help="The share of trials under the mark, but for those whose output is only noise.",
            ),
            Plot("SINR", narrow, sinr, self._medians(result, "sinr", sinr), help=SINR_HELP),
            Plot(
                "Fit error", narrow, fit, self._medians(result, "fit_error", fit),
                help="The distance from the leading generalised eigenvector, which noise itself biases.",
            ),
        ]  # fmt: skip

    def _against_batch(self, result: Race, across: Axis) -> list[Plot]:
        up = Axis.around("autocorrelation at lag τ", 0, result.first[0].curves["best"])
        repeats = [self._level(result, "best", "batch"), *self._medians(result, "autocorrelation", up)]
        errors = self._medians(result, "fit_error", FIT_AXIS)
        return [
            Plot("Distance from the batch solution", across, FIT_AXIS, errors, help=FIT_HELP),
            Plot("Periodicity of the output", across, up, repeats),
        ]

    def _sentence(self, result: Race) -> str:
        if self.problem().truth is None:
            leaders, error = result.best(FIT_ERROR)
            return (
                f"Nearest the batch solution: {self.titles(leaders)}, at {shown(error)} dB."
                if leaders
                else "Every method diverged."
            )
        leaders, isr = result.best(self.over_counted(ISR_OF_SIGNAL))
        if not leaders:
            none = "No trial succeeded." if self.settings.drop_failures else NO_LEADER
            return none + tally(result)
        if not any(succeeded(run) for runs in result.trials.values() for run in runs):
            return "No trial succeeded." + tally(result)
        typical = f" in the median {'success' if self.settings.drop_failures else 'trial'}" * (
            len(result.first) > 1
        )
        return f"Least interference{typical}: {self.titles(leaders)}, at {shown(isr)} dB.{tally(result)}"


def tally(result: Race) -> str:
    runs = [trial for trials in result.trials.values() for trial in trials]
    noise = sum(run.found == Found.NOISE for run in runs)
    failed = f" Failed: {sum(not succeeded(run) for run in runs):,} of {len(runs):,} runs"
    return f"{failed}, {noise:,} of them with only sensor noise in the output." if noise else f"{failed}."
