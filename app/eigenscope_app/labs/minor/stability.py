"""What a view knows of its rules near their solution: the step limit, and where the lengths rest."""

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
            arguments[step] = kind.param[step].default or USUAL_STEP
        wanted = {name: value for name, value in arguments.items() if name not in ("seed", "covariance")}
        return self.memo(linearised, kind, wanted, truth.covariances[-1].R, slot=(method, at_this_step))

    def resting_norms(self, method: str) -> Floats | None:
        """Of a written rule, which does not declare them: NaN if it does not rest at the eigenvectors."""
        if not issubclass(self.registry[method], WrittenRule):
            return None
        near = self.near(method)
        if isinstance(near, str) or not near.is_fixed_point:
            return np.full(1, np.nan)
        return np.linalg.norm(near.solution, axis=1)

    def step_limit(self, method: str) -> float:
        """At the end of the run: 0 if no step is stable, and NaN if none is known."""
        kind, truth = self.registry[method], self.problem().truth
        if truth is None or not step_of(kind):
            return np.nan
        if kind is WeightedMoller:
            return max_stable_eta(
                truth.covariances[-1].eigenpairs[0], self.taken_by(method, self.last)["weights"]
            )
        near = self.near(method)
        is_known = not isinstance(near, str) and near.is_fixed_point and np.isfinite(near.step_limit)
        return near.step_limit if is_known else np.nan  # type: ignore[union-attr]

    def hints(self) -> dict[str, Hint]:
        limits = {method: limit for method in self.methods if (limit := self.step_limit(method)) >= 0}
        return {
            self.slider_of(method, step_of(self.registry[method]) or ""): (
                Hint(mark=limit, aside=f"limit {limit:.4g}") if limit else Hint(aside="never stable")
            )
            for method, limit in limits.items()
        }
