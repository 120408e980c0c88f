"""A minor or principal rule on an endless stream."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eigenscope import scores
from eigenscope.arrays import Floats
from eigenscope_app.core.drawing import component_colour, sub
from eigenscope_app.core.following import Follower
from eigenscope_app.core.outcome import Found
from eigenscope_app.core.picture import Axis, Plot
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stream_plots import outputs_plot, score_line, scores_plot
from eigenscope_app.core.stream_view import MEMORY, SOURCE, StreamView
from eigenscope_app.labs.minor.outcome import NEAR_COSINE
from eigenscope_app.labs.minor.rules import END, MINOR, GuardedMoller
from eigenscope_app.labs.minor.settings import METHOD, OF_METHODS, RULE, RuleView

CLOSE_COSINE = 0.97  # a short memory jitters


class Stream(StreamView, RuleView):
    simulation = "minor"
    controls = {
        **SOURCE, "end": END, "method": METHOD, "eta": RULE["eta"], "memory": MEMORY,
        **{name: each for name, each in RULE.items() if name not in ("eta", "beta", "compress")}, **OF_METHODS,
    }  # fmt: skip
    stands_for = {**RuleView.stands_for, "memory": "beta"}

    def reconciled(self) -> dict[str, Any]:
        count = len(self.real_stream.default_channels) if self.real_stream else 0
        return super().reconciled() | {"r": min(self.settings.r, count or self.settings.r)}

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        compress = bool(self.real_stream) and self.registry[method] is GuardedMoller
        return super().arguments(method, now) | {"beta": self.forgetting(now), "compress": compress}

    @cached_property
    def finds_only_subspace(self) -> bool:
        return self.unfitted(self.method).finds_only_subspace

    def score(self, follower: Follower) -> Sequence[float]:
        rows = follower.rows
        if not len(rows) or follower.has_diverged:
            return []
        true = follower.stream.covariance
        R = follower.model.covariance_ if true is None else true
        used = R.diagonal() > 0  # a rule leaves flat channels out
        vectors = np.linalg.eigh(R[np.ix_(used, used)])[1].T[:: 1 if self.settings.end == MINOR else -1]
        if len(sought := vectors[: len(rows)]) < len(rows):
            return []
        if self.finds_only_subspace:
            return scores.subspace_cosine(rows[:, used], sought).tolist()
        return scores.direction_cosine(rows[:, used], sought).tolist()

    def judged(self, follower: Follower, now: Floats) -> tuple[str, Found, dict[str, float]]:
        if not np.isfinite(lowest := now[: max(1, len(follower.rows))].min()):
            return "Gathering samples.", Found.NOTHING, {"cosine": np.nan}
        found = (
            Found.ANSWER if lowest > CLOSE_COSINE else Found.NEAR if lowest > NEAR_COSINE else Found.MIXTURE
        )
        what = "subspace" if self.finds_only_subspace else "eigenvectors"
        whose = f"the {what} of the running covariance" if self.real_stream else f"the true {what}"
        return f"The lowest cosine with {whose} is {lowest:.3f}.", found, {"cosine": lowest}

    def plots(self, follower: Follower) -> list[Plot]:
        lines = [
            score_line(follower, j, component_colour(j), label=f"y{sub(j + 1)}", readout=3 if j < 3 else None)
            for j in range(len(follower.rows))
        ]
        return [
            self.channels_plot(follower),
            outputs_plot(f"{self.settings.end.capitalize()} components", follower),
            scores_plot("Direction cosine", follower, Axis("|cos|", 0, 1.04), lines, columns=2),
        ]
