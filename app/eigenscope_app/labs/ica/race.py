"""Several methods on the same samples: the Amari index against iterations and against time."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.controls import TRIALS, method_race
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Outcome, median
from eigenscope_app.core.picture import Axis, Dots, Line, Mark, Measured, Picture, Timeline
from eigenscope_app.core.race import STATUS, Column, Race, Trials, count_of, median_of, race, summed_up
from eigenscope_app.core.runner import is_streaming
from eigenscope_app.labs.ica.outcome import SEPARATED
from eigenscope_app.labs.ica.plots import FLOOR, error_plot, step_axis
from eigenscope_app.labs.ica.settings import RACERS, RULE, SCENE, IcaView, measured

TIME = median_of("time", lambda outcome: 1000 * outcome.seconds, 2, " ms")
ERROR, KURTOSIS = median_of("Amari index", "amari", 4), median_of("mean |kurtosis|", "kurtosis", 2)
SEPARATES = count_of("Separated", lambda outcome: outcome.scores["amari"] < SEPARATED)
COLUMNS = [
    Column("Relies on", lambda trials: trials[0].detail),
    STATUS,
    median_of("iterations", lambda outcome: len(outcome.steps) - 1),
    TIME,
]
_LOADED: set[Any] = set()


class MethodRace(IcaView):
    name, title = "race", "Race"
    controls = {
        **SCENE, "trials": TRIALS, "methods": method_race(RACERS, ["fastica", "jade", "sobi", "amuse", "fobi"]), **RULE,
    }  # fmt: skip

    early_values = 400_000

    def run(self) -> Work[Race]:
        return race(self.methods, self.settings.trials if self.scene else 1, self._timed)

    def _timed(self, method: str, trial: int) -> Work[Outcome[str]]:
        """Its detail is the statistic that the method relies on."""
        problem = self.problem(trial)
        if is_streaming(self.registry[method]):  # on the samples that the others learn from
            problem = replace(problem, samples=problem.training, rate=None)
        plan = self.plan(method, problem)
        choices = [value for value in plan.legs[0].arguments.values() if isinstance(value, str | bool)]
        # An untimed run first, so that loading and compiling never count as a method's time.
        if (variant := (plan.kind, problem.is_complex, self.size, *choices)) not in _LOADED:
            yield from measured(plan)
            _LOADED.add(variant)
        outcome = yield from measured(plan)
        if is_streaming(plan.kind):  # it has no answer before its first block
            frames = np.r_[0, : len(outcome.steps)]
            curves = {name: values[frames] for name, values in outcome.curves.items()}
            outcome = replace(outcome, steps=np.arange(len(frames)), curves=curves)
        return replace(outcome, detail=getattr(outcome.detail.model, "statistic", "its own update"))

    def draw(self, result: Race, playhead: float) -> Picture:
        problem, by_step, by_time, times = self.problem(), list[Mark](), list[Mark](), []
        for name, trials in result.trials.items():
            errors, colour = _held(trials, "error"), self.colours[name]
            steps, middle = np.arange(errors.shape[1]), median(errors)
            times.append(1000 * median(_held(trials, "seconds")))
            by_step += summed_up(
                steps, list(errors), Axis("", FLOOR, 1), colour, floor=FLOOR, name=self.registry[name].title
            )
            style: dict[str, Any] = {
                "time": steps,
                "colour": colour,
                "name": self.registry[name].title,
                "measured": Measured(middle),
            }
            by_time.append(Line(times[-1], middle.clip(FLOOR), **style))
            if len(steps) < 30:
                by_step.append(Dots(steps, middle.clip(FLOOR), size=2.5, **style))
        end = max(map(len, times)) - 1
        plots = [
            error_plot(problem, step_axis("iteration, sweep or block", end), by_step, "Against iterations"),
            error_plot(problem, Axis.around("time (ms)", *times, log=True), by_time, "Against time"),
        ]
        table = result.table(
            [*COLUMNS, *([SEPARATES, ERROR] if problem.truth else [KURTOSIS])], self.registry, self.colours
        )
        picture = self.framed(
            result.trials[self.method][0], plots, Timeline(end, "iteration", min(2 + end, 10)), tone="neutral", rows=(1,),
            sentence=(_sentence if problem.truth else _without_truth)(self, result), table=table,
        )  # fmt: skip
        return replace(picture, notices=[*picture.notices, *result.notices])


def _held(trials: Trials, name: str) -> Floats:
    """A trial that has finished keeps its last value."""
    steps = np.arange(max(len(trial.steps) for trial in trials))
    return np.array([trial.curves[name][steps.clip(max=len(trial.steps) - 1)] for trial in trials])


def _without_truth(view: IcaView, result: Race) -> str:
    if not (leaders := result.best(KURTOSIS, higher_is_better=True)[0]):
        return "Every method diverges."
    peaked = view.titles(leaders)
    return f"Each curve is the distance to its method's own answer. The least Gaussian outputs are those of {peaked}."


def _sentence(view: IcaView, result: Race) -> str:
    (leaders, least), errors = result.best(ERROR), result.values(ERROR)
    typical = " in the median trial" * (len(result.first) > 1)
    if not leaders:
        return f"Every method diverges{typical}."
    if least >= SEPARATED:
        return f"No method separates the sources{typical}. Nearest: {view.titles(leaders)} (Amari index {least:.3f})."
    good = Race({name: trials for name, trials in result.trials.items() if errors[name] < SEPARATED})
    mixed = [name for name in errors if name not in good.trials]
    failed = f" Not separated: {view.titles(mixed)}." if mixed else ""
    return (
        f"Most accurate{typical}: {view.titles(leaders)} (Amari index {least:.3f}). "
        f"Quickest to separate: {view.titles(good.best(TIME)[0])}.{failed}"
    )
