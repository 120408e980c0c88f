"""A streaming ICA method on an endless stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.ica import amari_index
from eigenscope.scores import kurtosis
from eigenscope_app.core.controls import method_choice
from eigenscope_app.core.following import LEAST_HELD, Follower
from eigenscope_app.core.outcome import Found
from eigenscope_app.core.picture import Axis, Plot, Rule
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stream_plots import outputs_plot, score_line, scores_plot
from eigenscope_app.core.stream_view import MEMORY, SOURCE, StreamView
from eigenscope_app.core.traces import MOST_TRACES
from eigenscope_app.labs.ica.online import STREAMING
from eigenscope_app.labs.ica.settings import COLOURS, RULE
from eigenscope_app.labs.ica.tracking import TRACKING

KURTOSIS_SECONDS, FEWEST_SAMPLES, MOST_SAMPLES = 4.0, 50, 1000
FLOOR = 1e-3


class Stream(StreamView):
    simulation, registry, colours = "ica", STREAMING, COLOURS
    controls = {
        **SOURCE, "tracker": method_choice(STREAMING), "memory": MEMORY,
        **{name: RULE[name] for name in ("block_length", "n_blocks", "contrast", "n_components")},
    }  # fmt: skip
    stands_for = {"memory": "beta"}

    @classmethod
    def chooser_in(cls, settings: Settings) -> str:
        return "tracker"

    def reconciled(self) -> dict[str, Any]:
        count = len(self.real_stream.default_channels) if self.real_stream else 0
        return {"n_components": max(2, min(self.settings.n_components, count))} if count else {}

    def hidden(self) -> set[str]:
        return super().hidden() | (set() if self.real_stream else {"n_components"})

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        own = {name: getattr(self.registry[method], name, None) for name in ("max_iter", "tol")}
        return {
            **own,
            "beta": self.forgetting(now),
            "n_components": now.n_components if self.real_stream else None,
        }

    def hindrance(self, follower: Follower) -> str:
        is_alone = len(follower.channels) < 2
        return (
            "Separation needs several channels, and there is only one."
            if is_alone
            else super().hindrance(follower)
        )

    def score(self, follower: Follower) -> Sequence[float]:
        if not follower.rows.any() or follower.has_diverged:
            return []
        if (mixing := follower.stream.mixing) is not None:
            return [float(amari_index(follower.rows, mixing))]
        latest = follower.latest(KURTOSIS_SECONDS, LEAST_HELD)
        latest = latest[:: len(latest) // MOST_SAMPLES + 1]
        latest = latest[np.isfinite(latest).all(axis=1)] / follower.unit
        return (
            [float(np.abs(kurtosis(follower.rows @ latest.T)).mean())]
            if len(latest) >= FEWEST_SAMPLES
            else []
        )

    def judged(self, follower: Follower, now: Floats) -> tuple[str, Found, dict[str, float]]:
        value, name = now[0], "kurtosis" if self.real_stream else "amari"
        if np.isnan(value):
            return "Gathering samples.", Found.NOTHING, {name: value}
        if self.real_stream:
            which = "first " * (self.settings.n_components > len(follower.rows) == MOST_TRACES)
            words = f"The {which}{len(follower.rows)} outputs have a mean |kurtosis| of {value:.2f}."
            return words, Found.UNSCORED, {name: value}
        words, found = ("separated", Found.ANSWER) if value < TRACKING else ("mixed", Found.MIXTURE)
        return f"The outputs are {words} (Amari index {value:.3f}).", found, {name: value}

    def plots(self, follower: Follower) -> list[Plot]:
        line = score_line(
            follower, 0, self.colours[self.method], FLOOR, label=self.titles(self.methods), readout=3
        )
        if self.real_stream:
            title, up, marks = "Distance from Gaussian", Axis("mean |kurtosis|", 0.03, 300, log=True), [line]
        else:
            title, up = "Distance to the true sources", Axis("Amari index", 0.7 * FLOOR, 1.5, log=True)
            marks = [Rule(y=TRACKING, text="separated", colour="theory"), line]  # type: ignore[list-item]
        return [
            self.channels_plot(follower),
            outputs_plot("Outputs", follower),
            scores_plot(title, follower, up, marks, columns=2),
        ]
