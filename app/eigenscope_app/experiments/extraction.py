"""Extracting one of several AR sources from their noisy mixtures."""

from dataclasses import dataclass

import numpy as np

from eigenscope import QuasiNewtonCCA, Status, scores
from eigenscope.arrays import Floats, Integers
from eigenscope.extraction.pencil import generalized_eigenpairs
from eigenscope.rank import signal_span
from eigenscope_app.experiments.settings import (
    ALGORITHM,
    Settings,
    control,
    seed_slider,
    slider,
    with_method_controls,
)
from eigenscope_app.experiments.trials import recorded_steps, stride
from eigenscope_data.scenes.autoregressive import Mixture, ar_mixture

DENSE_STEPS = 150  # most of the path of w is travelled this early


def _coefficient(number: int, default: float) -> float:
    doc = "How much each sample of this source follows the last. Its autocorrelation at lag τ is this to the power τ."
    return slider(default, (-0.99, 0.99), f"AR coefficient of source {number}", doc, live=True)


@with_method_controls("n_components")
class ExtractionSettings(Settings):
    registry = {"quasi-newton": QuasiNewtonCCA}  # noqa: RUF012

    ar1 = _coefficient(1, 0.9)
    ar2 = _coefficient(2, 0.55)
    ar3 = _coefficient(3, 0.3)
    snr = slider(
        20.0,
        (-10.0, 60.0),
        "SNR",
        "The power of one source over the noise on each sensor.",
        unit="dB",
        live=True,
    )
    sensors = slider(4, (2, 12), "Sensors", "How many mixtures are observed.", rare=True)
    samples = slider(5000, (200, 50_000), "Samples", "The length of the run.", scale="log", rare=True)
    seed = seed_slider()
    tau = control(QuasiNewtonCCA.param.tau, ALGORITHM)
    beta = control(QuasiNewtonCCA.param.beta, ALGORITHM)

    def scene(self) -> Mixture:
        coefficients = (self.ar1, self.ar2, self.ar3)
        return ar_mixture(
            coefficients, sensors=self.sensors, snr=self.snr, samples=self.samples, seed=self.seed
        )


@dataclass(frozen=True)
class ExtractionRun:
    steps: Integers  # (m,), as are the scores
    isr: Floats
    cost: Floats
    least_cost: Floats  # 1 − log λ1; NaN where λ1 ≤ 0
    fit_error: Floats
    plane: Floats  # (m, 2): w along the two leading generalised eigenvectors
    eigenvalues: Floats  # of the true pencil at the end, largest first
    output: Floats  # (samples,): the running output, with the source's sign
    source: Floats  # (samples,): the intended source
    intended: int
    strongest: int  # the source that did come out
    status: Status
    last: ExtractionSettings  # in force at the end


def run_extraction(settings: ExtractionSettings) -> ExtractionRun:
    model = QuasiNewtonCCA(**settings.arguments(QuasiNewtonCCA, record_every=1))
    segments = [(span, now, now.scene()) for span, now in settings.segments(settings.samples)]
    for span, now, scene in segments:
        model.set_params(**now.arguments(QuasiNewtonCCA)).partial_fit(scene.samples[span])
    path = model.path_
    steps = np.union1d(recorded_steps(settings.samples, stride(settings.samples)), np.arange(DENSE_STEPS))
    steps = steps[steps <= path.steps[-1]]
    curves, plane = np.empty((4, len(steps))), np.empty((len(steps), 2))
    source, output = np.empty(settings.samples), np.full(settings.samples, np.nan)
    output[: len(path.output)] = path.output[:, 0]
    for span, now, scene in segments:
        R0, Rtau = scene.covariance(), scene.covariance(now.tau)
        values, vectors = generalized_eigenpairs(Rtau, signal_span(R0))
        intended = int(scene.autocorrelation(now.tau).argmax())
        inside = (steps >= span.start) & (steps <= span.stop)
        w, final = path.weights[steps[inside], 0], path.weights[min(span.stop, path.steps[-1]), 0]
        least = 1 - np.log(values[0]) if values[0] > 0 else np.nan
        curves[:, inside] = np.broadcast_arrays(
            scores.isr(w, scene.mixing, intended),
            scores.cost(w, R0, Rtau),
            least,
            scores.fit_error(w, vectors[0]),
        )
        # Signs are arbitrary: choose those that keep the picture still while a slider moves.
        axes = vectors[:2] @ R0
        plane[inside] = w @ axes.T * np.where(axes @ path.weights[0, 0] < 0, -1, 1)
        source[span] = scene.sources[span, intended]
        output[span] *= np.sign(final @ scene.mixing[:, intended])
    strongest = int(np.abs(final @ scene.mixing).argmax())
    isr, cost, least_cost, fit_error = curves
    return ExtractionRun(
        steps,
        isr,
        cost,
        least_cost,
        fit_error,
        plane,
        values,
        output,
        source,
        intended,
        strongest,
        model.status_,
        now,
    )
