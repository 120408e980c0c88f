"""A use of minor components: following two moving tones with MUSIC."""

from typing import Any

import numpy as np

from eigenscope import State
from eigenscope.arrays import Floats
from eigenscope.minor.music import highest_peaks, pseudo_spectrum
from eigenscope_app.core.controls import ALGORITHM, SEED, control
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Dots, Line, Picture, Plot, Timeline
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.runner import learn
from eigenscope_app.core.settings import Settings, trial_seed
from eigenscope_app.labs.minor.outcome import of_use
from eigenscope_app.labs.minor.problem import without_truth
from eigenscope_app.labs.minor.settings import (
    BETA,
    ETA,
    METHOD,
    NOISE,
    OF_METHODS,
    WEIGHTS,
    R,
    RuleView,
)
from eigenscope_data.scenes.uses import gliding_tones

SAMPLES, STRIDE = 3000, 10
WINDOW = 8  # two real tones fill four of its dimensions
CLOSE = 0.01  # cycles a sample
FREQUENCIES = np.linspace(0, 0.5, 251)


class Spectrum(RuleView):
    name, title = "spectrum", "Spectrum"
    controls = {
        "noise": NOISE, "seed": SEED, "method": METHOD, "eta": ETA,
        "tracking_beta": control(BETA, ALGORITHM, default=0.97, bounds=BETA.bounds), "r": R, **WEIGHTS, **OF_METHODS,
    }  # fmt: skip
    is_simulated = True

    def reconciled(self) -> dict[str, Any]:
        return super().reconciled() | {"r": min(self.settings.r, WINDOW - 4)}

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        return super().arguments(method, now) | {"beta": now.tracking_beta, "centre": True}

    def hidden(self) -> set[str]:
        return super().hidden() | {"centre"}

    def problem(self, trial: int = 0) -> Problem[None]:
        return without_truth(self._tones(trial)[0])

    def _tones(self, trial: int) -> tuple[Floats, Floats]:
        return self.memo(
            gliding_tones, self.settings.noise, SAMPLES, WINDOW, trial_seed(self.settings.seed, trial)
        )

    def measure(self, method: str, trial: int) -> Work[Outcome[None]]:
        run = yield from learn(self.plan(method, self.problem(trial), record_every=STRIDE))
        steps, status = run.path.steps, run.model.status_
        decibels = pseudo_spectrum(run.path.weights, FREQUENCIES)
        peaks, truth = highest_peaks(decibels, FREQUENCIES, 2), self._tones(trial)[1][steps.clip(1) - 1]
        error = np.nan if status.state == State.DIVERGED else float(np.median(np.abs(peaks - truth)))
        missed = f"the peaks miss them by {error:.4f}"
        lead = (
            "Tones are orthogonal to the minor subspace"
            if error < CLOSE
            else "The tones are not followed closely"
        )
        return of_use(
            status, error / CLOSE, f"{lead}. In the median, {missed}.", missed,
            scores={"tone_error": error}, steps=steps, curves={"decibels": decibels, "peaks": peaks, "truth": truth},
            detail=None,
        )  # fmt: skip

    def draw(self, outcome: Outcome[None], playhead: float) -> Picture:
        (decibels, peaks, truth), steps, colour = (
            outcome.curves.values(),
            outcome.steps,
            self.colours[self.method],
        )
        dashed: dict[str, Any] = {"colour": "theory", "dashed": True, "width": 1.25}
        now = [
            Line(
                truth[:, [0, 0, 0, 1, 1]],
                [-99, 99, np.nan, -99, 99],
                frames=steps,
                label="true tones",
                **dashed,
            ),
            Line(FREQUENCIES, decibels, frames=steps, blend=True, colour=colour, label="1 / |W′e(f)|²"),
        ]
        times = steps.repeat(2)
        tracks = [
            *(
                Line(steps, tone, name=f"true tone {i}", legend="true tones", **dashed)
                for i, tone in enumerate(truth.T, 1)
            ),
            Dots(times, peaks.ravel(), time=times, size=1.6, colour=colour, label="two highest peaks"),
        ]
        plots = [
            Plot("MUSIC spectrum at the playhead", Axis("cycles a sample", 0, 0.5), Axis("dB", -8, 40), now),
            Plot("Frequencies", Axis("sample", 0, SAMPLES), Axis("cycles a sample", 0, 0.5), tracks),
        ]
        return self.framed(outcome, plots, Timeline(SAMPLES, "sample", seconds=16), columns=(1,))
