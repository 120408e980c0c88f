"""The settings of the minor components lab, and the scenes that they choose."""

from typing import Any, ClassVar

from eigenscope.minor import METHODS, MinorRule, WeightedMoller
from eigenscope_app.experiments.settings import (
    ALGORITHM,
    Settings,
    choice,
    control,
    seed_slider,
    slider,
    with_method_controls,
)

MOST_COMPONENTS = 6


def _weight(number: int, default: float) -> Any:
    label = f"Weight d{'₁₂₃₄₅₆'[number - 1]}"
    return slider(
        default, (0.1, 10.0), label, str(WeightedMoller.param.weights.doc), ALGORITHM, live=True, scale="log"
    )


@with_method_controls("weights", "n_components")
class MinorSettings(Settings):
    registry: ClassVar[dict[str, type[MinorRule]]] = METHODS

    scene = choice(
        {"example-1": "Example 1: AR series", "example-2": "Example 2: fixed matrix"},
        "Scene", "Where the covariance R comes from. The examples are the paper's.",
    )  # fmt: skip
    covariance = choice(
        {"running": "Running estimate", "exact": "Exact", "sample": "One sample, x x′"},
        "Covariance", "What the rule is given for R at each step.",
    )  # fmt: skip
    ar = slider(
        0.88, (-0.95, 0.95), "AR coefficient",
        "How much each value of the series follows the last. Nearer ±1, the eigenvalues spread further.", live=True,
    )  # fmt: skip
    n = slider(6, (2, 16), "Dimension n", "The length of each sample vector.")
    steps = slider(5000, (100, 100_000), "Steps", "The length of the run.", scale="log", rare=True)
    seed = seed_slider()
    eta = control(WeightedMoller.param.eta, ALGORITHM, default=0.02, bounds=(1e-9, 100.0))
    beta = control(WeightedMoller.param.beta, ALGORITHM, softbounds=(0.9, 1), bounds=(0.5, 1))
    r = slider(
        3, (1, MOST_COMPONENTS), "Components r", "How many minor components to find at once.", ALGORITHM
    )
    d1 = _weight(1, 3.0)
    d2 = _weight(2, 2.0)
    d3 = _weight(3, 1.0)
    d4 = _weight(4, 0.7)
    d5 = _weight(5, 0.5)
    d6 = _weight(6, 0.35)

    @property
    def weights(self) -> tuple[float, ...]:
        return tuple(getattr(self, f"d{j + 1}") for j in range(self.r))

    def reconcile(self) -> None:
        if self.scene == "example-2":
            self.n = 6
        self.r = min(self.r, self.n)

    def hidden(self) -> set[str]:
        return {f"d{j + 1}" for j in range(self.r, MOST_COMPONENTS)}

    def unavailable(self) -> dict[str, str]:
        reasons = {}
        if self.scene == "example-2":
            reasons |= {"ar": "Only for Example 1.", "n": "The matrix is 6 × 6."}
        if self.covariance == "exact":
            reasons["centre"] = "The exact covariance uses no samples."
        if self.covariance != "running":
            reasons["beta"] = "Only for the running estimate."
        return reasons
