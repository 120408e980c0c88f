"""What a view knows of its rules near their solution: the step limit, and where the lengths rest."""

import math

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.minor import WeightedMoller, max_stable_eta
from eigenscope.rules import Linearisation, WrittenRule
from eigenscope_app.core.picture import Hint
from eigenscope_app.core.view import View
from eigenscope_app.labs.minor.rules import linearised, step_of

MOST_WEIGHTS_MARKED = 256  # past it, linearising would hold up the sliders
USUAL_STEP = 0.02


class StabilityView(View):
    def near(self, method: str, at_this_step: bool = False) -> Linearisation | str:
        """The rule at its solution as the run ends. The limit and the lengths need no repeating for each step."""
        kind, truth, arguments = self.registry[method], self.problem().truth, self.taken_by(method, self.last)
        if truth is None or (
            not at_this_step and self.unfitted(method).size * len(truth.at(0).R) > MOST_WEIGHTS_MARKED
        ):
            return "There is no small, known covariance here."
        if (step := step_of(kind)) and not at_this_step:
            usual = kind.param[step].default or USUAL_STEP
            arguments[step] = math.copysign(usual, arguments.get(step) or usual)
        wanted = {name: value for name, value in arguments.items() if name not in ("seed", "covariance")}
        t = len(self.problem()) if "t" in getattr(kind, "inputs", ()) else 1
        return self.memo(linearised, kind, wanted, truth.covariances[-1].R, t, slot=(method, at_this_step))

    def reads_samples(self, method: str) -> bool:
        """Whether each step sees one sample, so that what is linearised is only its mean."""
        given = self.taken_by(method, self.last).get("covariance")
        return given == "sample" or "x" in getattr(self.registry[method], "inputs", ())

    def resting_norms(self, method: str) -> Floats | None:
        """Of a written rule, which does not declare them: NaN if it does not rest at the eigenvectors."""
        if not issubclass(self.registry[method], WrittenRule):
            return None
        near = self.near(method)
        if isinstance(near, str) or not near.is_fixed_point:
            return np.full(1, np.nan)
        return np.linalg.norm(near.solution, axis=1)

    def step_limit(self, method: str) -> float:
        """At the end of the run: of the step's sign, 0 if no step is stable, and NaN if none is known."""
        kind, truth = self.registry[method], self.problem().truth
        if truth is None or not step_of(kind):
            return np.nan
        # Momentum lifts the limit of the mean step far above the step at which the samples' noise blows it up.
        if getattr(kind, "state_names", ()) and self.reads_samples(method):
            return np.nan
        if kind is WeightedMoller:
            return max_stable_eta(
                truth.covariances[-1].eigenpairs[0], self.taken_by(method, self.last)["weights"]
            )
        near = self.near(method)
        is_known = not isinstance(near, str) and near.is_fixed_point and np.isfinite(near.step_limit)
        return near.step_limit if is_known else np.nan  # type: ignore[union-attr]

    def hints(self) -> dict[str, Hint]:
        hints = {}
        for method in self.methods:
            kind, limit = self.registry[method], self.step_limit(method)
            if not np.isnan(limit):
                when = f" at t = {len(self.problem()):,}" if "t" in getattr(kind, "inputs", ()) else ""
                aside = (f"limit {limit:.4g}".replace(" -", " −") if limit else "never stable") + when
                hints[self.slider_of(method, step_of(kind) or "")] = Hint(mark=limit or None, aside=aside)
        return hints
