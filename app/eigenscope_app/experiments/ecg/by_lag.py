"""Extracting a heartbeat by its period, with the streaming rule or one of its rivals."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenscope import Status
from eigenscope.arrays import Floats
from eigenscope.extraction import ExtractionRule
from eigenscope.history import Path
from eigenscope.streaming import PROGRESS_STEP
from eigenscope_app.experiments.ecg.job import Job
from eigenscope_app.experiments.ecg.lags import LONG_WORK, Leads, starting_lag
from eigenscope_app.experiments.ecg.settings import RIVALS, EcgSettings

# The output has settled once the weights of a moment and of a second later give nearly the same signal.
SETTLED_LIKENESS = 0.95
WEIGHTS_A_SECOND = 10

# For each stretch between live changes: its first sample, its end, and the rule's arguments.
Plan = tuple[tuple[int, int, tuple[tuple[str, Any], ...]], ...]


@dataclass(frozen=True, eq=False)
class LagRun:
    running: Floats  # (samples,): each sample through the weights known at that moment
    final: Floats  # (samples,): through the last weights
    component: Floats  # (leads,): those last weights
    settling: list[tuple[float, float]]  # seconds
    tau: int  # samples, in force at the end
    periodicity: float
    status: Status
    notices: list[str]


def plan_of(settings: EcgSettings, leads: Leads, method: str) -> Plan:
    kind, start = RIVALS[method], starting_lag(settings, leads)

    def arguments(now: EcgSettings) -> tuple[tuple[str, Any], ...]:
        tau = start if now.lag is None else max(1, round(now.lag * leads.rate / 1000))
        mu = now.cichocki_mu if method == "cichocki" else now.mu
        return tuple(now.arguments(kind, tau=tau, mu=mu).items())

    segments = settings.segments(len(leads.samples), leads.rate)
    return tuple((span.start, span.stop, arguments(now)) for span, now in segments)


def lag_job(settings: EcgSettings, leads: Leads, method: str = "quasi-newton", among: int = 1) -> Job[LagRun]:
    """`among` is how many rules run before the next picture."""
    kind, plan = RIVALS[method], plan_of(settings, leads, method)
    is_long = among * leads.samples.size > 2 * LONG_WORK
    return settings.memo(f"run of {method}", (leads, plan), lambda: Job(_extract(kind, leads, plan), is_long))


def _extract(kind: type[ExtractionRule], leads: Leads, plan: Plan) -> Generator[float, None, LagRun]:
    model = kind(record_every=max(1, round(leads.rate / WEIGHTS_A_SECOND)))
    restarts: list[tuple[int, int]] = []
    for start, stop, arguments in plan:
        model.set_params(**dict(arguments))
        if not restarts or model.tau != restarts[-1][1]:
            restarts.append((start, model.tau))
        for first in range(start, stop, PROGRESS_STEP):
            yield first / len(leads.samples)
            model.partial_fit(leads.samples[first : min(stop, first + PROGRESS_STEP)])
    path, final = model.path_, model.transform(leads.samples)[:, 0]
    running = np.full(len(final), np.nan)
    running[: len(path.output)] = path.output[:, 0] * model.signs_[0]
    upright = -1 if np.nansum(final * final * final) < 0 else 1
    return LagRun(
        upright * running,
        upright * final,
        upright * model.components_[0],
        _settling(path, model.covariance_, restarts, leads.rate),
        model.tau,
        min(model.eigenvalues_[0], 1.0),  # pairs and samples are counted apart, so it can pass 1
        model.status_,
        model.span_.notices(leads.recording.channels),
    )


def _settling(
    path: Path, covariance: Floats, restarts: list[tuple[int, int]], rate: float
) -> list[tuple[float, float]]:
    """After the start and after each new τ, the stretch until the weights hold their direction for a second."""
    w = path.weights[:, 0]
    w = w / np.sqrt(np.sum(w @ covariance * w, axis=1, keepdims=True)).clip(1e-300)
    mixed, steady = w @ covariance, np.ones(len(w), dtype=bool)
    for ahead in range(1, WEIGHTS_A_SECOND + 1):
        steady[:-ahead] &= np.abs(np.sum(mixed[:-ahead] * w[ahead:], axis=1)) > SETTLED_LIKENESS
    stretches: list[tuple[float, float]] = []
    for start, tau in restarts:
        # Until a whole beat has met the one before it, the weights are steady only for want of news.
        settled = path.steps[steady & (path.steps > start + 2 * tau)]
        begin = stretches.pop()[0] if stretches and stretches[-1][1] >= start / rate else start / rate
        stretches.append((begin, (settled[0] if len(settled) else path.steps[-1]) / rate))
    return stretches
