"""One trial of one rule, scored against the true eigenvectors."""

from dataclasses import dataclass

import numpy as np

from eigenscope import Status, WeightedMoller, scores
from eigenscope.arrays import Floats, Integers
from eigenscope.minor import taken_eigenvalues
from eigenscope_app.experiments.minor.settings import MinorSettings
from eigenscope_app.experiments.trials import recorded_steps, stride
from eigenscope_data.scenes.covariances import EXAMPLE_2, ar_covariance, ar_windows, gaussian_samples


@dataclass(frozen=True)
class MinorRun:
    """Scores have a row for each recorded step, NaN after divergence, and a column for each eigenvector."""

    steps: Integers
    cosines: Floats
    norms: Floats
    eigenvalues: Floats
    overlap: Floats  # (m,)
    resting_norms: Floats
    true_eigenvalues: Floats
    columns: Integers  # which column of W each eigenvector is scored on, at the end
    spectrum: Floats  # all true eigenvalues, at the end
    subspace_only: bool  # the cosines are with the minor subspace
    status: Status
    seconds: float


def run_minor(settings: MinorSettings, every: int | None = None) -> MinorRun:
    every = every or stride(settings.steps)
    model = WeightedMoller(record_every=every)
    segments, seconds = [], 0.0
    for span, now in settings.segments(settings.steps):
        exact, first = now.covariance == "exact", now.scene == "example-1"
        R = ar_covariance(now.ar, now.n) if first else EXAMPLE_2
        overrides = {"weights": now.weights} | ({} if now.covariance == "running" else {"beta": 1.0})
        model.set_params(
            **now.arguments(WeightedMoller, **overrides, **({"covariance": "running"} if exact else {}))
        )
        if exact:
            model.partial_fit_covariance(R, span.stop - span.start)
        else:
            X = (
                ar_windows(now.ar, now.n, now.steps, now.seed)
                if first
                else gaussian_samples(R, now.steps, now.seed)
            )
            model.partial_fit(X[span])
        segments.append((span, now, R))
    path, steps = model.path_, recorded_steps(settings.steps, every)
    weights = np.full((len(steps), *path.weights.shape[1:]), np.nan)
    weights[: len(path.weights)] = path.weights
    cosines, norms, eigenvalues, resting, true = np.empty((5, *weights.shape[:2]))
    overlap = np.empty(len(steps))
    for span, now, R in segments:
        inside = slice(*np.searchsorted(steps, [span.start, span.stop + 1]))
        values, vectors = np.linalg.eigh(R)
        minor, principal = vectors.T[: now.r], vectors.T[now.r :]
        columns = np.argsort(taken_eigenvalues(now.weights))
        W = weights[inside][:, columns]
        subspace_only = len(set(now.weights)) < now.r
        cosines[inside] = (
            scores.subspace_cosine(W, minor) if subspace_only else scores.direction_cosine(W, minor)
        )
        norms[inside], eigenvalues[inside] = scores.norm(W), scores.rayleigh_quotient(W, R)
        overlap[inside] = scores.principal_overlap(W, principal)
        resting[inside], true[inside] = np.array(now.weights)[columns] ** -0.5, values[: now.r]
    return MinorRun(
        steps,
        cosines,
        norms,
        eigenvalues,
        overlap,
        resting,
        true,
        columns,
        values,
        subspace_only,
        model.status_,
        seconds,
    )
