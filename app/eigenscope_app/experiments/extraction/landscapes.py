"""The two criteria on a plane, and three rules descending them from one start."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.extraction import METHODS
from eigenscope_app.experiments.extraction.scenes import rule_arguments
from eigenscope_app.experiments.extraction.settings import LANDSCAPE_METHODS, ExtractionSettings
from eigenscope_app.experiments.extraction.truth import Truth
from eigenscope_app.experiments.trials import stays_from

FIGURE_1 = np.diag([1.0, 2.0]), np.diag([4.0, 2.0])  # R0 and Rτ
ITERATIONS = 150
ARRIVED = -20.0  # dB of fit error: an angle of 0.4°
ESCAPED = 1e6  # in units of the plane


@dataclass(frozen=True)
class Plane:
    """A pencil on two axes."""

    R0: Floats  # (2, 2), as is Rτ
    Rtau: Floats
    eigenvalues: Floats  # (2,)
    vectors: Floats  # (2, 2): v₁ and v₂ as rows
    unit: float = 0.0  # with two sensors the axes are their weights, in this unit; otherwise 0

    @classmethod
    def leading(cls, truth: Truth) -> "Plane":
        values = truth.eigenvalues[-1, :2]
        return cls(np.eye(2), np.diag(values), values, np.eye(2))


@dataclass(frozen=True)
class Descent:
    plane: Plane
    paths: dict[str, Floats]  # (ITERATIONS + 1, 2), projected on the plane. NaN once it has escaped.
    errors: dict[str, Floats]  # fit error in dB, in the whole whitened space

    def arrival(self, method: str) -> int | None:
        return stays_from(np.arange(ITERATIONS + 1), self.errors[method] < ARRIVED)


def descend(settings: ExtractionSettings, R0: Floats, Rtau: Floats) -> Descent:
    truth = Truth.of_pencil(R0, Rtau)
    vectors = truth.vectors[0, :2]
    # Signs are arbitrary: choose those that keep the picture still while a slider moves.
    vectors = vectors * np.where(vectors.sum(axis=1) < 0, -1, 1)[:, None]
    plane, axes, duals = Plane.leading(truth), vectors, R0 @ vectors.T
    if len(R0) == 2:
        unit = float(np.abs(vectors).max())
        plane = Plane(R0 * unit**2, Rtau * unit**2, plane.eigenvalues, vectors / unit, unit)
        axes, duals = np.eye(2) * unit, np.eye(2) / unit
    point = np.array([settings.start_x, settings.start_y])
    if not point.any():
        raise ValueError("Neither criterion is defined at w = 0. Click another start.")
    paths, errors = {}, {}
    for method in LANDSCAPE_METHODS:
        rule: Any = METHODS[method](**rule_arguments(settings, method))
        path = rule.iterate(R0, Rtau, point @ axes, ITERATIONS)
        path[~(np.abs(path).max(axis=1) < ESCAPED * np.abs(axes).max())] = np.nan
        paths[method], errors[method] = path @ duals, truth.fit_error(path)
    return Descent(plane, paths, errors)
