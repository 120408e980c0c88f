"""The controls that views of the extraction lab share, and what each rule is given."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from eigenscope.arrays import Integers
from eigenscope.extraction import METHODS, Barros, CostGradient, Liu, QuasiNewtonCCA
from eigenscope.extraction.predictor import PredictorRule
from eigenscope.terms import Term
from eigenscope_app.core.controls import (
    ALGORITHM,
    SEED,
    choice,
    control,
    method_choice,
    method_colours,
    method_race,
    slider,
    with_method_controls,
)
from eigenscope_app.core.drawing import reconstruction_notice
from eigenscope_app.core.job import Work, finish, within
from eigenscope_app.core.outcome import Cause, Outcome
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.runner import CURVE_POINTS, Plan, learn, recorded_steps, stride, terms_at, weights_at
from eigenscope_app.core.settings import Change, Settings, trial_seed
from eigenscope_app.core.view import IN_USE, Separation, View
from eigenscope_app.labs.extraction.outcome import Extraction, measured
from eigenscope_app.labs.extraction.problem import (
    MOST_WORK,
    SCENE_CONTROLS,
    Truth,
    batch_solution,
    problem_of,
    stretches_of,
)
from eigenscope_data.scenes import abio

MOST_SOURCES, LONGEST_LAG = 64, 2000
MOST_REDRAWN = 10_000_000  # samples x sensors, over the live changes of one of the scene's controls
# A moving mixing needs an eigendecomposition at each point: points x sensors² stays under this.
MOST_MOVING_WORK = 200_000
PAPER_PREDICTOR = (-0.943, -0.955, 0.843, 0.269, -0.854, -0.169, 1.772, 1.355, -0.654, 0.425)  # equation (30)
QUIET = 50.0  # dB of SNR
FAINT, ALIKE = 0.2, 0.1  # autocorrelations
COLOURS = method_colours(METHODS)


def _coefficient(number: int, default: float) -> Any:
    doc = "How much each sample of this source follows the last. Its autocorrelation at lag τ is this to the power τ."
    return slider(default, (-0.99, 0.99), f"AR coefficient of source {number}", doc, live=True)


SCENE = {
    "scene": choice(
        {"first": "First-order AR", "random": "First-order AR, random",
         "third": "Third-order AR, random", "abio": "ABio7 signals"},
        "Sources", "What is mixed. Random coefficients and poles are drawn anew in each trial.",
    ),
    "ar1": _coefficient(1, 0.9),
    "ar2": _coefficient(2, 0.55),
    "ar3": _coefficient(3, 0.3),
    "snr": slider(
        20.0, (-10.0, 60.0), "SNR", "The power of one source over the noise on each sensor.", unit="dB", live=True
    ),
    "sources": slider(
        3, (2, MOST_SOURCES), "Number of sources",
        "Past the third, first-order sources draw their coefficients between 0 and 0.5.", scale="log", rare=True,
    ),
    "sensors": slider(
        4, (2, MOST_SOURCES), "Sensors", "How many mixtures are observed: at least one for each source.",
        scale="log", rare=True,
    ),
    "motion": choice(
        {"still": "Stands still", "drift": "Drifts", "jump": "Jumps halfway"},
        "Mixing matrix", "Following one that moves needs β below 1, or a step that does not decay.", rare=True,
    ),
    "samples": slider(
        5000, (200, 50_000), "Samples", "The length of the run. Many sensors shorten it.", scale="log", rare=True
    ),
    "seed": SEED,
}  # fmt: skip
METHOD = method_choice(METHODS)
RACERS = method_race(METHODS, ["quasi-newton", "debiased", "liu", "liu-whitened", "cichocki"])
RULE = with_method_controls(METHODS, {
    "tau": control(QuasiNewtonCCA.param.tau, ALGORITHM, softbounds=(1, 300), bounds=(1, LONGEST_LAG), scale="log"),
    "beta": control(QuasiNewtonCCA.param.beta, ALGORITHM),
    "eta": control(CostGradient.param.eta, ALGORITHM, bounds=(1e-12, 100.0)),
    "mu": control(Liu.param.mu, ALGORITHM, label="Liu's step μ", rare=True),
    "cichocki_mu": control(Liu.param.mu, ALGORITHM, label="Cichocki's step μ", rare=True),
    "given": choice(
        {"optimal": "The wanted source's own", "plain": "One delay, b = 1", "random": "Random, three taps",
         "paper": "The paper's ten taps"},
        "Predictor", "What Liu's rules use, and Cichocki's starts from.", ALGORITHM, rare=True,
    ),
    "n_sources": slider(
        MOST_SOURCES, (1, MOST_SOURCES), "Components to keep",
        "How many principal components of your recording the whitened rules keep.", ALGORITHM, rare=True,
    ),
}, handled=("n_components", "predictor", "seed"), taken=SCENE)  # fmt: skip


class RuleView(View):
    registry, colours = METHODS, COLOURS
    points: ClassVar[int] = CURVE_POINTS  # of a curve
    early_steps: ClassVar[int] = 0  # how many of the first steps are all recorded

    def reconciled(self) -> dict[str, Any]:
        settings = self.settings
        if settings.recording:
            tau = max(1, min(settings.tau, len(settings.recording.samples) // 4))
            return {"tau": tau, "given": "plain" if settings.given == "optimal" else settings.given}
        sensors, sources, samples = (
            max(settings.sensors, settings.sources),
            settings.sources,
            settings.samples,
        )
        if settings.scene == "abio":
            (sensors, sources), samples = abio.MIXING.shape, abio.SAMPLES
        samples = min(samples, MOST_WORK // sensors**2)
        return {
            "sensors": sensors, "sources": sources, "samples": samples, "tau": min(settings.tau, samples // 4),
            "changes": _thinned(settings.changes, max(1, samples**2 * sensors // MOST_REDRAWN)),
        }  # fmt: skip

    @property
    def whitens_ahead(self) -> bool:
        """Whether the whitened rules get the covariance of the whole run, as in the paper."""
        return not self.settings.recording and self.settings.motion == "still"

    @property
    def predictor_rules(self) -> list[str]:
        return [name for name in self.methods if issubclass(self.registry[name], PredictorRule)]

    def hidden(self) -> set[str]:
        settings, rules = self.settings, set(self.predictor_rules)
        hidden = {*self.of_other_methods()} | (set() if rules else {"given"})
        if settings.recording:
            return hidden | {"ar1", "ar2", "ar3", "any_source", "drop_failures"}
        shown = min(settings.sources, 3) if settings.scene == "first" else 0
        return hidden | {"n_sources"} | {f"ar{number}" for number in range(shown + 1, 4)}

    def unavailable(self) -> dict[str, str]:
        if self.settings.recording:
            return dict.fromkeys((*SCENE_CONTROLS, "trials", "sweep_trials"), IN_USE)
        reasons: dict[str, str] = {}
        if self.settings.scene == "abio":
            reasons |= dict.fromkeys(("sources", "sensors", "samples"), "Set by the paper.")
            reasons |= dict.fromkeys(("trials", "sweep_trials"), "These signals never change.")
            reasons["snr"] = "The paper adds no noise."
        if self.whitens_ahead and len(self.predictor_rules) == len(self.methods):
            reasons["beta"] = "These rules follow change by their step."
        return reasons

    def problem(self, trial: int = 0) -> Problem[Truth | None]:
        return problem_of(self.settings, trial)

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        return {
            "n_sources": now.n_sources if now.recording else now.sources,
            "beta": 1.0
            if self.whitens_ahead and issubclass(self.registry[method], PredictorRule)
            else now.beta,
        }

    def recorded(self, problem: Problem[Any]) -> tuple[Integers, int]:
        """The steps of the curves, and how often the rule must record for them."""
        points = self.points if problem.truth else max(self.points, CURVE_POINTS)
        if problem.truth and self.settings.motion != "still":
            points = min(points, MOST_MOVING_WORK // self.settings.sensors**2)
        steps = recorded_steps(self.stop or len(problem), every := stride(len(problem), points))
        if problem.truth and self.early_steps:
            return np.union1d(steps, np.arange(min(self.early_steps, points // 4, len(problem)))), 1
        return steps, every

    def rule_plan(self, method: str, problem: Problem[Truth | None], trial: int = 0) -> Plan:
        """With what the paper hands the predictor rules before they start."""
        given: dict[str, Any] = {"record_every": self.recorded(problem)[1]}
        if "predictor" in self.registry[method].param:
            given["predictor"] = self._predictor(problem.truth, trial)
        if "known_covariance" in self.registry[method].param and problem.truth and self.whitens_ahead:
            samples = problem.truth.at(0).samples
            given["known_covariance"] = samples.T @ samples / len(samples)
        return self.plan(method, problem, **given)

    def _predictor(self, truth: Truth | None, trial: int) -> tuple[float, ...]:
        _, first = next(self.settings.schedule(1))
        if first.given == "paper":
            return PAPER_PREDICTOR
        if first.given == "random":
            return tuple(np.random.default_rng([trial_seed(first.seed, trial), 5]).standard_normal(3))
        if first.given == "optimal" and truth:
            return (float(truth.at(0).autocorrelation(first.tau).max()) or 1.0,)
        return (1.0,)

    def measure(self, method: str, trial: int) -> Work[Outcome[Any]]:
        problem = self.problem(trial)
        plan, steps = self.rule_plan(method, problem, trial), self.recorded(problem)[0]
        stretches = yield from within(stretches_of(self.memo, plan, steps, self.stop), 0, 2)
        run = yield from within(learn(plan), 1, 2)
        any_source = "any_source" in self.controls and self.settings.any_source
        return measured(Extraction(run, steps, weights_at(run.path, steps)[:, 0], stretches), any_source)

    def suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        last, kind, truth = self.last, self.registry[self.method], self.problem().truth
        if "as_printed" in kind.param and last.as_printed:
            yield self.suspect("The cause is the printed form: in the guarded form", as_printed=False)
        steps = [self.slider_of(self.method, name) for name in ("eta", "mu") if name in kind.param]
        for name in steps if outcome.is_unstable else ():
            shorter = max(float(f"{self.value_of(name, last) / 30:.1g}"), self.controls[name].bounds[0])
            yield self.suspect(f"The step is too long: with a step of {shorter:g}", **{name: shorter})
        if truth and last.motion != "still" and last.beta > 0.997:
            yield self.suspect("The old mixture is remembered too long: with β = 0.997", beta=0.997)
        if last.beta < 1 and "beta" not in self.unavailable():
            longer = 0.997 if truth and last.motion != "still" else 1.0
            if longer > last.beta:
                yield self.suspect(f"The memory is too short: with β = {longer:g}", beta=longer)
        for name in steps if not outcome.is_unstable else ():
            if 3 * self.value_of(name, last) < (usual := self.controls[name].default or 0):
                yield self.suspect(
                    f"The step is too short for this run: with a step of {usual:g}", **{name: usual}
                )
        if outcome.grade < 2:
            yield from self._suspects_in_scene(truth) if truth else ()
            if self.method != "quasi-newton":
                words = "The cause is this rule: with quasi-Newton CCA"
                yield self.suspect(words, method="quasi-newton", methods=["quasi-newton"])

    def _suspects_in_scene(self, truth: Truth) -> Iterator[Cause]:
        last = self.last
        repeats = truth.mixtures[-1][1].autocorrelation(last.tau)
        (first, second), lowest = np.argsort(-repeats, kind="stable")[:2], repeats.min()
        if (
            lowest < 0
            and last.sensors > last.sources
            and self.registry[self.method] is not Barros
            and 2 * last.tau <= LONGEST_LAG
        ):
            words = f"At τ = {last.tau} a negative autocorrelation ranks under the 0 of noise: at τ = {2 * last.tau}"
            yield self.suspect(words, tau=2 * last.tau)
        if last.tau > 1 and repeats[first] < FAINT:
            yield self.suspect(f"No source is like itself {last.tau} samples earlier: at τ = 1", tau=1)
        if last.scene == "first" and second < 3 and repeats[first] - repeats[second] < ALIKE < repeats[first]:
            words = f"Sources {first + 1} and {second + 1} are too alike at this lag: with source {second + 1} white,"
            yield self.suspect(words, **{f"ar{second + 1}": 0.0})
        if last.motion != "still":
            yield self.suspect("The cause is the moving mixture: if it stands still", motion="still")
        if last.snr < QUIET and last.scene != "abio":
            yield self.suspect(f"The cause is the noise: at {QUIET:g} dB", snr=QUIET)

    def terms(self, playhead: float) -> list[Term]:
        problem = self.problem()
        return terms_at(self.rule_plan(self.method, problem), int(playhead * (problem.rate or 1)))

    def fitted(self) -> Any:
        return finish(learn(self.rule_plan(self.method, self.problem()))).model

    def separation(self) -> Separation:
        return Separation.by(finish(learn(self.rule_plan(self.method, self.problem()))))

    def notices(self) -> list[str]:
        problem, whitens = self.problem(), any("n_sources" in kind.param for kind in self.kinds)
        if problem.truth is None:
            batch = finish(batch_solution(self.memo, problem, self.settings.tau, stop=self.stop))
            short = [f"The batch solution is that of the first {batch.n_samples_seen_:,} samples so far."]
            is_short = batch.n_samples_seen_ < len(problem)
            return [*super().notices(), *short * is_short, *batch.notices(problem.channels)]
        told = {
            "the wanted source's own predictor": self.settings.given == "optimal" and self.predictor_rules,
            "the number of sources": whitens,
            "a whitening from the whole run": whitens and self.whitens_ahead,
        }
        facts = ", ".join(fact for fact, applies in told.items() if applies)
        given = [f"As in the paper, the predictor rules are given: {facts}."] if facts else []
        return [*problem.notices, *given, *reconstruction_notice(self.kinds)]


def _thinned(changes: tuple[Change, ...], apart: int) -> tuple[Change, ...]:
    """Each change of the scene draws it anew. In a large one, only the last of several close ones counts."""
    latest = {
        (each.name, each.at // apart if each.name in SCENE_CONTROLS else each.at): each for each in changes
    }
    return tuple(sorted(latest.values(), key=lambda change: change.at))
