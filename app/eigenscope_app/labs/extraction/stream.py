"""An extraction rule on an endless stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenscope import scores
from eigenscope.arrays import Floats
from eigenscope.extraction import METHODS
from eigenscope_app.core.drawing import signed
from eigenscope_app.core.following import Follower
from eigenscope_app.core.outcome import Found
from eigenscope_app.core.picture import Axis, Plot
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stream_plots import outputs_plot, score_line, scores_plot
from eigenscope_app.core.stream_view import MEMORY, SOURCE, StreamView
from eigenscope_app.labs.extraction.outcome import CLEAR, COMES_OUT, ONLY_NOISE
from eigenscope_app.labs.extraction.settings import COLOURS, METHOD, RULE

SIMULATED_SOURCES = 3
REPEATS, ISR, SHARE, SOURCE_NUMBER, NOISE, OTHERS = range(6)


class Stream(StreamView):
    simulation, registry, colours = "extraction", METHODS, COLOURS
    controls = {
        **SOURCE, "method": METHOD, "tau": RULE["tau"], "memory": MEMORY,
        **{name: each for name, each in RULE.items() if name not in ("beta", "given")},
    }  # fmt: skip
    stands_for = {"memory": "beta"}

    def hidden(self) -> set[str]:
        return super().hidden() | (set() if self.real_stream else {"n_sources"})

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        return {
            "beta": self.forgetting(now),
            "n_sources": now.n_sources if self.real_stream else SIMULATED_SOURCES,
        }

    def score(self, follower: Follower) -> Sequence[float]:
        if not len(follower.rows) or follower.has_diverged:
            return []
        (w,), repeats, mixing = follower.rows, follower.model.eigenvalues_[0], follower.stream.mixing
        if mixing is None or not (power := w @ follower.stream.covariance @ w):
            return [repeats]
        shares = (w @ mixing) ** 2 / power
        return [
            repeats,
            float(scores.isr(w, mixing)),
            shares.max(),
            shares.argmax() + 1,
            1 - shares.sum(),
            shares.sum() - shares.max(),
        ]

    def judged(self, follower: Follower, now: Floats) -> tuple[str, Found, dict[str, float]]:
        measured = {"autocorrelation": now[REPEATS], "isr": now[ISR]}
        if np.isnan(now[REPEATS]):
            return "Gathering samples.", Found.NOTHING, measured
        if np.isnan(now[ISR]):
            return (
                f"The output's autocorrelation at this lag is {signed(now[REPEATS], 3)}.",
                Found.UNSCORED,
                measured,
            )
        if now[NOISE] > ONLY_NOISE:
            return "The output is sensor noise.", Found.NOISE, measured
        source, others = f"{now[SOURCE_NUMBER]:.0f}", f"the others at {signed(now[ISR])} dB"
        if now[SHARE] <= CLEAR * now[OTHERS]:
            return f"The output is a blend: source {source} leads, with {others}.", Found.MIXTURE, measured
        if now[SHARE] < COMES_OUT**2:
            return (
                f"The output holds source {source}, but {now[NOISE]:.0%} of it is noise.",
                Found.NEAR,
                measured,
            )
        return f"Source {source} comes out, with {others}.", Found.ANSWER, measured

    def plots(self, follower: Follower) -> list[Plot]:
        colour = self.colours[self.method]
        repeats = score_line(follower, REPEATS, colour, label="of the output", readout=3)
        plots = [
            self.channels_plot(follower),
            outputs_plot("Output, from the weights known at each moment", follower, colour),
            scores_plot(
                "Autocorrelation",
                follower,
                Axis("at lag τ", -0.25, 1.05),
                [repeats],
                columns=1 + bool(self.real_stream),
            ),
        ]
        if not self.real_stream:
            isr = score_line(follower, ISR, colour, label="ISR", readout=1)
            plots.append(
                scores_plot("Interference left in the output", follower, Axis("ISR (dB)", -70, 5), [isr])
            )
        return plots
