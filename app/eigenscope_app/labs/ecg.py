"""The ECG lab: a heartbeat emerges from the leads as the updates run."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenscope import QuasiNewtonCCA, State
from eigenscope_app.experiments.ecg import FETAL_RATES, LONGEST_LAG, EcgRun, EcgSettings, run_ecg
from eigenscope_app.lab import Lab
from eigenscope_app.labs.traces import Window, stacked, typical_range
from eigenscope_app.picture import Axis, Dots, Hint, Line, Mark, Picture, Plot, Rule, Shade

VISIBLE_SECONDS = 6.0


def draw(settings: EcgSettings, playhead: float) -> Iterator[Picture]:
    run = run_ecg(settings)
    leads, recording = run.leads, run.leads.recording
    window = Window(len(leads.samples), leads.rate, VISIBLE_SECONDS, playhead)
    ranges = settings.memo("ranges", leads, lambda: typical_range(leads.samples))
    lags = 1000 * np.arange(len(leads.periodicity)) / leads.rate
    lag, peak = 1000 * run.tau / leads.rate, lags[leads.peak]
    hint = Hint(
        value=peak,
        mark=peak,
        curve=(lags[1:], leads.periodicity[1:].clip(0)),
        aside=f"{60_000 / lag:.0f}/min",
        caption=f"τ = {run.tau} samples. The mark is the peak among {FETAL_RATES[0]} to {FETAL_RATES[1]} a minute, "
        "found on the whole recording.",
    )
    sentence, tone = _verdict(run, lag)
    yield Picture(
        [
            stacked(recording.name, window, leads.samples, recording.channels, ranges),
            _extracted(run, window, settings.final),
            _periodicity(run, lags, lag),
        ],
        window.timeline(),
        sentence,
        tone=tone,
        equation=QuasiNewtonCCA.equation,
        columns=(1,),
        rows=(5, 3.3, 2.7),
        hints={"lag": hint},
        notices=[*recording.notices, *run.notices],
        subject=recording.name,
    )


def _extracted(run: EcgRun, window: Window, with_final: bool) -> Plot:
    marks: list[Mark] = [Shade(*stretch, "settling", colour="muted") for stretch in run.settling]
    if with_final:
        marks.append(window.line(run.final, colour="muted", head=False, label="final weights"))
    marks.append(window.line(run.running, colour="fetal", width=1.5, label="weights known at each moment"))
    # The running output is several times too large while it settles, so the final one sets the axis.
    (middle,), (height,) = typical_range(run.final[:, None])
    axis = Axis("output", np.floor(middle - 0.7 * height), np.ceil(middle + 0.7 * height))
    return Plot("Extracted signal", window.axis(), axis, marks, scrolls=True)


def _periodicity(run: EcgRun, lags: np.ndarray, lag: float) -> Plot:
    curve = run.leads.periodicity
    marks = [
        Shade(60_000 / FETAL_RATES[1], 60_000 / FETAL_RATES[0], "fetal rates", colour="fetal"),
        Line(lags, curve, width=1.5, colour="m0"),
        Rule(x=lag, text=f"τ: {60_000 / lag:.0f} a minute"),
        Dots([lag], [curve[min(run.tau, len(curve) - 1)]], size=4),
    ]
    return Plot(
        "Periodicity of the whole recording: click a peak",
        Axis("lag τ (ms)", 0, 1000 * LONGEST_LAG),
        Axis("λ₁", 0, 1, ticks=[(0, "0"), (0.5, "0.5"), (1, "1")]),
        marks,
        help="The highest autocorrelation that any combination of leads has at each lag.",
        click="lag",
    )


def _verdict(run: EcgRun, lag: float) -> tuple[str, Any]:
    status = run.status
    if status.state == State.DIVERGED:
        return f"Diverged at {status.step / run.leads.rate:.1f} s: raise β, or leave the printed form.", "bad"
    repeats = (
        f"correlates {run.periodicity:.2f} with itself {lag:.0f} ms earlier ({60_000 / lag:.0f} a minute)"
    )
    if not status.identifiable:
        return (
            f"Nothing stands out: the output {repeats}, and other mixtures do as well. Try a peak, or a higher β.",
            "neutral",
        )
    if status.state == State.TRACKING:
        return f"Tracking: the output {repeats}.", "neutral"
    if status.state == State.CONVERGED:
        return f"Converged by {status.step / run.leads.rate:.1f} s: the output {repeats}.", "good"
    return f"Not converged, {status.state} at the end: the output {repeats}.", "neutral"


def click(settings: EcgSettings, name: str, x: float, y: float) -> dict[str, Any]:
    """Snap to the highest point near the click."""
    leads = run_ecg(settings).leads
    lags = 1000 * np.arange(len(leads.periodicity)) / leads.rate
    return {"lag": float(lags[np.where(np.abs(lags - x) <= 12, leads.periodicity, -1).argmax()])}


LAB = Lab(
    "ecg",
    "Fetal ECG",
    "A baby's heartbeat emerges from leads on the mother's abdomen, found by its period alone.",
    EcgSettings,
    draw,
    click,
    presets={
        "A short memory": {"beta": 0.998},
        "Without the high-pass": {"high_pass": False},
        "A lag that fits no heart": {"lag": 600.0},
    },
    plots=3,
    poster=1,
)
