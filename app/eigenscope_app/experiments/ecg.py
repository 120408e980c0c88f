"""Extracting a heartbeat by its period from abdominal leads, simulated or recorded."""

import math
from dataclasses import dataclass

import numpy as np
import param

from eigenscope import QuasiNewtonCCA, Status, causal_filter, periodicity
from eigenscope.arrays import Floats
from eigenscope.history import Path
from eigenscope_app.experiments.settings import (
    ALGORITHM,
    Settings,
    control,
    seed_slider,
    switch,
    with_method_controls,
)
from eigenscope_data import Recording
from eigenscope_data.scenes.abdominal import simulate

FETAL_RATES = (90, 220)  # a minute
LONGEST_LAG = 1.5  # seconds
HIGH_PASS = 3.0  # Hz
# The output has settled once the weights of a moment and of a second later give nearly the same signal.
SETTLED_LIKENESS = 0.95
WEIGHTS_A_SECOND = 10


@with_method_controls("n_components", "tau")
class EcgSettings(Settings):
    registry = {"quasi-newton": QuasiNewtonCCA}  # noqa: RUF012

    high_pass = switch(
        True,
        "3 Hz high-pass",
        "A causal filter. Without it, slow wander is the most periodic thing at any lag.",
    )
    seed = seed_slider()
    lag = control(
        param.Number(
            None, bounds=(4, 1000 * LONGEST_LAG), step=1, label="Lag τ",
            doc="The period to listen for. The curve shows how periodic the best combination of leads is at "
            "each lag; the heartbeats are its peaks.",
        ),
        ALGORITHM, unit="ms", live=True,
    )  # fmt: skip
    beta = control(QuasiNewtonCCA.param.beta, ALGORITHM, softbounds=(0.9, 1), bounds=(0.5, 1))
    final = switch(
        False, "Compare with the final weights",
        "Adds the output of the weights as they are at the end of the recording, which a live monitor cannot know.",
        ALGORITHM,
    )  # fmt: skip

    def unavailable(self) -> dict[str, str]:
        return {"seed": "Only for the simulation."} if self.recording else {}


@dataclass(frozen=True, eq=False)
class Leads:
    """A recording made ready, and what is known of it as a whole."""

    recording: Recording
    rate: float
    samples: Floats  # filtered
    periodicity: Floats  # by lag in samples
    peak: int  # the most periodic lag among fetal rates


def fetal_lag(curve: Floats, rate: float) -> int:
    """The highest point of a periodicity curve among fetal rates."""
    shortest, longest = math.ceil(60 * rate / FETAL_RATES[1]), math.floor(60 * rate / FETAL_RATES[0])
    if not 1 <= shortest <= longest:
        raise ValueError(f"At {rate:g} Hz the recording is too coarse to hold a fetal heartbeat.")
    return shortest + int(curve[shortest : longest + 1].argmax())


def prepare(recording: Recording, high_pass: float) -> Leads:
    recording = recording.select(recording.default_channels)
    recording.require_several_channels()
    if recording.rate is None:
        raise ValueError(f"{recording.name} states no sampling rate. Give one with --rate.")
    samples = causal_filter(recording.samples, recording.rate, high_pass=high_pass)
    curve = periodicity(samples, round(LONGEST_LAG * recording.rate))
    return Leads(recording, recording.rate, samples, curve, fetal_lag(curve, recording.rate))


@dataclass(frozen=True, eq=False)
class EcgRun:
    leads: Leads
    running: Floats  # (samples,): each sample through the weights known at that moment
    final: Floats  # (samples,): through the last weights
    settling: list[tuple[float, float]]  # seconds
    tau: int  # samples, in force at the end
    periodicity: float
    status: Status
    notices: list[str]


def run_ecg(settings: EcgSettings) -> EcgRun:
    leads = settings.memo(
        "leads",
        (settings.recording or settings.seed, settings.high_pass),
        lambda: prepare(
            settings.recording or simulate(seed=settings.seed).recording, HIGH_PASS * settings.high_pass
        ),
    )
    key = (leads, *settings.values().values(), settings.changes)
    return settings.memo("run", key, lambda: _extract(settings, leads))


def _extract(settings: EcgSettings, leads: Leads) -> EcgRun:
    model = QuasiNewtonCCA(record_every=max(1, round(leads.rate / WEIGHTS_A_SECOND)))
    restarts: list[tuple[int, int]] = []
    for span, now in settings.segments(len(leads.samples), leads.rate):
        tau = leads.peak if now.lag is None else max(1, round(now.lag * leads.rate / 1000))
        if not restarts or tau != model.tau:
            restarts.append((span.start, tau))
        model.set_params(**now.arguments(QuasiNewtonCCA, tau=tau)).partial_fit(leads.samples[span])
    path, final = model.path_, model.transform(leads.samples)[:, 0]
    running = np.full(len(final), np.nan)
    running[: len(path.output)] = model.running_output_[:, 0]
    upright = -1 if np.nansum(final * final * final) < 0 else 1
    settling = _settling(path, model.covariance_, restarts, leads.rate)
    notices = model.span_.notices(leads.recording.channels)
    return EcgRun(
        leads,
        upright * running,
        upright * final,
        settling,
        tau,
        model.eigenvalues_[0],
        model.status_,
        notices,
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
