"""The controls that views of the minor components lab share, and what each rule is given."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenscope.minor import WeightedMoller
from eigenscope.rules import WrittenRule
from eigenscope.terms import Term
from eigenscope_app.core.controls import (
    ALGORITHM,
    SEED,
    admissible,
    choice,
    control,
    method_choice,
    slider,
    text,
    with_method_controls,
)
from eigenscope_app.core.drawing import sub
from eigenscope_app.core.job import Work, finish
from eigenscope_app.core.outcome import Cause, Found, Outcome
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.runner import Plan, learn, stride, terms_at
from eigenscope_app.core.settings import Settings, trial_seed
from eigenscope_app.core.view import IN_USE, Separation
from eigenscope_app.labs.minor.outcome import Columns, measured
from eigenscope_app.labs.minor.problem import ANGLES, MOST_DIMENSIONS, Truth, problem_of, typed_eigenvalues
from eigenscope_app.labs.minor.rules import (
    COLOURS,
    MINOR,
    MINOR_RULES,
    RACERS,
    GuardedMoller,
    end_of,
    step_of,
)
from eigenscope_app.labs.minor.stability import USUAL_STEP, StabilityView

COVARIANCE = choice(
    {"running": "Running estimate", "exact": "Exact", "sample": "One sample, x x′"},
    "Covariance", "What the rule is given for R at each step.",
)  # fmt: skip
AR = slider(
    0.88, (-0.95, 0.95), "AR coefficient",
    "How much each value of the series follows the last. Nearer ±1, the eigenvalues spread further.", live=True,
)  # fmt: skip
NOISE = slider(0.4, (0.01, 1.5), "Noise", "The standard deviation of the noise on every coordinate.")
SCENE = {
    "scene": choice(
        {
            "example-1": "Example 1: AR series", "example-2": "Example 2: fixed matrix",
            "spectrum": "Your own eigenvalues", "rotating": "Rotating covariance", "jumping": "Jumping covariance",
        },
        "Scene", "Where the covariance R comes from. The examples are the paper's.",
    ),
    "covariance": COVARIANCE,
    "spectrum": text(
        "0.5, 1.2, 2.5, 4, 6, 8", "Eigenvalues", "Positive numbers, with commas between.", check=typed_eigenvalues
    ),
    "ar": AR,
    "n": slider(6, (2, MOST_DIMENSIONS), "Dimension n", "The length of each sample vector."),
    "steps": slider(5000, (100, 100_000), "Steps", "The length of the run.", scale="log", rare=True),
    "seed": SEED,
}  # fmt: skip

METHOD = method_choice(RACERS)
ETA = control(WeightedMoller.param.eta, ALGORITHM, default=USUAL_STEP, allow_None=False, bounds=(1e-9, 100.0))
BETA = control(WeightedMoller.param.beta, ALGORITHM, softbounds=(0.9, 1), bounds=(0.5, 1))
WEIGHTS = {
    f"d{number}": slider(
        default, (0.1, 10.0), f"Weight d{sub(number)}", str(WeightedMoller.param.weights.doc), ALGORITHM,
        live=True, scale="log",
    )
    for number, default in enumerate((3.0, 2.0, 1.0, 0.7, 0.5, 0.35), 1)
}  # fmt: skip
R = slider(3, (1, len(WEIGHTS)), "Components r", "How many minor components to find at once.", ALGORITHM)
COMPRESS = control(WeightedMoller.param.compress, ALGORITHM, rare=True)
RULE = {"eta": ETA, "beta": BETA, "r": R, **WEIGHTS, "compress": COMPRESS}
OF_METHODS = with_method_controls(
    MINOR_RULES, {}, (*RULE, "covariance", "seed", "weights", "n_components"), taken=SCENE
)


class RuleView(StabilityView):
    registry, colours = RACERS, COLOURS
    stands_for = {**dict.fromkeys(WEIGHTS, "weights"), "r": "n_components", "tracking_beta": "beta"}
    is_live = True
    step_word = "step"

    @property
    def size(self) -> int:
        """How many components this view looks for."""
        return self.settings.r

    @property
    def given(self) -> str:
        """What the rule is given for R."""
        return self.settings.covariance if "covariance" in self.controls else "running"

    def offers(self, kind: Any) -> bool:
        return end_of(kind) == (self.settings.end if "end" in self.controls else MINOR)

    def reconciled(self) -> dict[str, Any]:
        is_offered = "method" not in self.controls or self.offers(self.kinds[0])
        return {} if is_offered else {"method": METHOD.default}

    def adjustments(self) -> dict[str, dict[str, Any]]:
        if not (chooser := self.chooser_in(self.settings)):
            return {}
        options = self.settings.control(chooser).get_range().items()
        return {
            chooser: {
                "options": [[name, title] for title, name in options if self.offers(self.registry[name])]
            }
        }

    def weights(self, now: Settings) -> tuple[float, ...]:
        return tuple(getattr(now, name) for name in WEIGHTS)[: self.size]

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        kind = self.registry[method]
        forgets = self.given == "running" or (self.given == "sample" and "covariance" not in kind.param)
        return {
            "weights": self.weights(now),
            "n_components": self.size,
            "covariance": "sample" if self.given == "sample" else "running",
            "beta": now.beta if forgets else 1.0,
            "eta": None if kind is GuardedMoller else now.eta,
            "compress": now.compress
            and bool(now.recording)
            and not self.is_simulated,  # the scenes show the rule as it is
        }

    def hidden(self) -> set[str]:
        return set(list(WEIGHTS)[self.size :])

    def unavailable(self) -> dict[str, str]:
        kinds, reasons = self.kinds, self.of_other_methods()
        if all(step_of(kind) != "eta" for kind in kinds):
            steps = [step for kind in kinds if (step := step_of(kind))]
            is_written = any(issubclass(kind, WrittenRule) and kind not in RACERS.values() for kind in kinds)
            reasons["eta"] = (
                f"This method's step is {steps[0]}." if steps
                else "This rule has no slider η." if is_written
                else "This method needs no step size."
            )  # fmt: skip
        if GuardedMoller not in kinds or self.is_simulated or not self.settings.recording:
            reasons["compress"] = "Only for the guarded step, on a recording."
        if not any("weights" in kind.param for kind in kinds):
            reasons |= dict.fromkeys(WEIGHTS, " ")
            reasons |= {"d1": "Only for a rule with weights D."}
            if not any("n_components" in kind.param for kind in kinds):
                reasons["r"] = "This rule is a single unit."
        if self.given == "exact":
            reasons |= dict.fromkeys(("beta", "centre"), "The exact covariance uses no samples.")
        elif self.given == "sample" and all("covariance" in kind.param for kind in kinds):
            reasons["beta"] = "One sample leaves nothing to forget."
        if WeightedMoller not in kinds and GuardedMoller not in kinds:
            reasons["printed_order"] = "Only for the weighted Möller rule."
        return reasons

    def suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        last, limit, kind = self.last, self.step_limit(self.method) or np.nan, self.registry[self.method]
        step = step_of(kind)
        name = "eta" if step in ("eta", None) else self.controls_of(self.method)[step]
        now, letter = getattr(last, name), {"eta": "η", "mu": "μ"}.get(step or "", step)
        has_step, size, reach = bool(step), abs(now), abs(limit)

        def with_step(words: str, other: float) -> Cause:
            value = admissible(last.control(name), math.copysign(_rounded(other), now))
            return Cause("eta", f"{words}: with {letter} = {value:g}", self.but(**{name: value}))

        for share in (0.9, 0.2) if has_step and size > reach else ():
            yield with_step(
                f"{letter} is {'above' if now > 0 else 'beyond'} the limit {limit:.4g}", share * reach
            )
        if self.method == "oja":
            words = "There is nothing in Oja's rule that pulls the length of w back to 1: with Möller's rule, which does,"
            yield self.suspect(words, method="moller")
        if self.method == "mdouglas" and last.alpha > 0:
            yield self.suspect("The push α has the wrong sign: with α = −0.1", alpha=-0.1)
        if self.given == "sample" and "covariance" in kind.param:
            words = "One sample is too wild an estimate of R for this step: with a running estimate"
            yield self.suspect(words, covariance="running")
        if outcome.is_unstable and has_step and size < reach and "start_x" not in self.controls:
            words = f"The limit {limit:.4g} holds only near the solution: started there,"
            if not isinstance(near := self.but(changes=()).near(self.method), str):
                yield Cause("start", words, type(self)(self.settings, initial=near.solution))
        # Where no step is stable, a shorter one only puts the end off.
        could_hold = self.step_limit(self.method) != 0 and getattr(outcome.detail, "rests", True)
        if has_step and could_hold and (outcome.is_unstable or outcome.found == Found.NOTHING):
            yield with_step("The step is too long", size / 10)
        if not outcome.is_unstable:
            yield from self.other_suspects(outcome)
            longer = _rounded(0.2 * reach if reach > 0 else max(10 * size, ETA.default))
            if has_step and longer > 1.5 * size:
                yield with_step("The step is too short for a run of this length", longer)

    def other_suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        """Of a run that was stable."""
        if "beta" in self.controls and self.last.beta < 1 and self.given == "running":
            yield self.suspect("The memory is too short: with β = 1", beta=1.0)


def _rounded(eta: float) -> float:
    return float(np.clip(float(f"{eta:.2g}"), *ETA.bounds))


class SceneView(RuleView):
    """A view of the chosen scene, or of the recording."""

    def reconciled(self) -> dict[str, Any]:
        settings, reads_samples = (
            self.settings,
            any("x" in getattr(kind, "inputs", ()) for kind in self.kinds),
        )
        cannot_be_exact = reads_samples or (settings.scene in ANGLES and not settings.recording)
        given = {"covariance": "running"} if cannot_be_exact and settings.covariance == "exact" else {}
        if settings.recording:
            return super().reconciled() | given | {"r": min(settings.r, len(settings.recording.channels))}
        n = {"example-1": settings.n, "example-2": 6}.get(settings.scene) or len(
            typed_eigenvalues(settings.spectrum)
        )
        return super().reconciled() | given | {"n": n, "r": min(settings.r, n)}

    def hidden(self) -> set[str]:
        if self.settings.recording:
            return super().hidden() | {"ar", "n", "spectrum", "steps"}
        return super().hidden() | {"spectrum" if self.settings.scene.startswith("example") else "ar"}

    def unavailable(self) -> dict[str, str]:
        if self.settings.recording:
            return super().unavailable() | {"scene": IN_USE}
        fixed = {"ar": "Only for Example 1.", "n": "Set by the scene."}
        return super().unavailable() | ({} if self.settings.scene == "example-1" else fixed)

    def problem(self, trial: int = 0) -> Problem[Truth]:
        problem = problem_of(self.settings, trial)
        if len(problem.channels) < self.size and any("weights" in kind.param for kind in self.kinds):
            raise ValueError(f"Only {len(problem.channels)} channels are not flat. Lower r.")
        return problem

    @property
    def order(self) -> str:
        return "printed" if "printed_order" in self.controls and self.settings.printed_order else "weights"

    def trial_plan(self, method: str, trial: int = 0, **fixed: Any) -> Plan:
        problem, seed = self.problem(trial), trial_seed(self.settings.seed, trial)
        return self.plan(method, problem, **{"seed": seed, "record_every": stride(len(problem)), **fixed})

    def measure(self, method: str, trial: int) -> Work[Outcome[Columns]]:
        return measured(self.trial_plan(method, trial), self.order, self.resting_norms(method))

    def equation(self, outcome: Outcome[Columns]) -> str:
        return outcome.detail.equation

    def other_suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        settings = self.settings
        if self.order == "printed":
            words = "The printed order is reversed: with the largest weight on the largest eigenvalue"
            yield self.suspect(words, printed_order=False)
        if settings.recording:
            if "method" in self.controls and self.method != "inverse-iteration" and settings.end == MINOR:
                yield self.suspect(
                    "This rule falls short on these channels: with inverse iteration",
                    method="inverse-iteration",
                )
        elif settings.scene in ANGLES and self.last.beta > 0.995:
            yield self.suspect("The old covariance is remembered too long: with β = 0.99", beta=0.99)
        yield from super().other_suspects(outcome)
        if self.given == "running" and not settings.recording and settings.scene not in ANGLES:
            yield self.suspect(
                "These samples estimate R too roughly: on the exact covariance", covariance="exact"
            )

    def terms(self, playhead: float) -> list[Term]:
        return terms_at(self.trial_plan(self.method), int(playhead))

    def fitted(self) -> Any:
        return finish(learn(self.trial_plan(self.method))).model

    def separation(self) -> Separation:
        plan = (self.but(covariance="running") if self.given == "exact" else self).trial_plan(self.method)
        found, truth = Separation.by(finish(learn(plan))), plan.problem.truth
        assert found.running is not None
        # Back to the recording's own channels and unit.
        components = found.components @ np.eye(len(truth.used))[truth.used]
        return Separation(components, found.final * truth.unit, found.running * truth.unit)
