"""The fetal monitor on an endless stream, beside an extraction rule that listens for one lag."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenscope import FetalMonitor
from eigenscope.arrays import Floats
from eigenscope.ecg import MonitorState, beat_f1
from eigenscope.extraction import METHODS
from eigenscope_app.core.controls import method_choice, method_colours
from eigenscope_app.core.following import SCORE_SECONDS, TRACE_SECONDS, Follower
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Axis, Dots, Hint, Line, Mark, Measured, Plot
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stream_plots import AGO, outputs_plot, score_line, scores_plot, steady_range
from eigenscope_app.core.stream_view import MEMORY, SOURCE, StreamView
from eigenscope_app.labs.ecg.by_lag import BY_LAG
from eigenscope_app.labs.ecg.rivals import Rivals
from eigenscope_app.labs.ecg.settings import NOT_FOR_DIAGNOSIS

FETAL, MATERNAL, TRUE = range(3)
USUAL_RATE = 140.0  # a minute, until the monitor has found one
LAG_SLACK = 0.04  # a new lag costs the rule what it knew of the old one
WARM_UP, CONFIRMED = 10.0, 2.0  # seconds: F1 leaves out the monitor's first, and the latest


class Monitored(Follower):
    lead_in = 15.0

    def _move_to(self, index: int) -> None:
        super()._move_to(index)
        self.monitor, self.began = FetalMonitor(self.rate), index / self.rate
        self.beats: deque[float] = deque(maxlen=400)
        self.followed_rate = USUAL_RATE

    def _watch(self, raw: Floats) -> None:
        self.beats.extend(self.began + self.monitor.push(raw))
        if abs(self.monitor.heart_rate / self.followed_rate - 1) > LAG_SLACK:
            self.followed_rate = self.monitor.heart_rate


class Stream(StreamView):
    simulation, follower_kind, usual_high_pass = "ecg", Monitored, (3.0, 3.0)
    registry, colours = METHODS, method_colours(METHODS)
    controls = {
        **SOURCE, "method": method_choice(METHODS), "lag": BY_LAG["lag"], "memory": MEMORY,
        **{name: Rivals.controls[name] for name in ("eta", "mu", "cichocki_mu", "n_sources")},
    }  # fmt: skip
    stands_for = {"lag": "tau", "memory": "beta"}
    layout = {"columns": (1, 1), "rows": (1, 1)}
    is_about_the_method = False

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        return {"beta": self.forgetting(now)}

    def _lag(self, follower: Any) -> float:
        return self.settings.lag or 60_000 / getattr(follower, "followed_rate", USUAL_RATE)

    def given_now(self, follower: Follower) -> dict[str, Any]:
        return super().given_now(follower) | {
            "tau": max(1, round(self._lag(follower) * follower.rate / 1000))
        }

    def hints(self) -> dict[str, Hint]:
        lag = self._lag(self.settings.feed and self.settings.feed.follower)
        caption = "" if self.settings.lag else "It follows the monitor's fetal rate until you move it."
        return super().hints() | {"lag": Hint(round(lag), caption=caption, aside=f"{60_000 / lag:.0f}/min")}

    def score(self, follower: Any) -> Sequence[float]:
        now = follower.at / follower.rate
        true = follower.stream.beats(now - 3, now)
        true_rate = 60 / np.median(np.diff(true[-5:])) if true is not None and len(true) > 1 else np.nan
        return [follower.monitor.heart_rate, follower.monitor.maternal_rate, true_rate]

    def judged(self, follower: Any, now: Floats) -> tuple[str, Found, dict[str, float]]:
        monitor, stop = follower.monitor, follower.at / follower.rate - CONFIRMED
        start = max(follower.began + WARM_UP, stop - SCORE_SECONDS)
        true, f1, words = follower.stream.beats(start - 1, stop + 1), np.nan, monitor.verdict
        if monitor.state == MonitorState.FOLLOWING:
            hers = f", and the mother at {monitor.maternal_rate:.0f}" * bool(monitor.maternal_rate > 0)
            words += f" The fetus is at {monitor.heart_rate:.0f} a minute{hers}."
        if true is not None and stop > start + 2:
            # The ends lie midway between true beats, so that no pair is split.
            start, stop = (
                (true[at - 1] + true[at]) / 2
                for at in np.searchsorted(true, [start, stop]).clip(1, len(true) - 1)
            )
            ours, true = (each[(each > start) & (each < stop)] for each in (np.array(follower.beats), true))
            f1 = beat_f1(ours, true)
            words += f" F1 is {f1:.3f} against the last {len(true)} true beats."
        found = {MonitorState.FOLLOWING: Found.ANSWER, MonitorState.SIGNAL_LOST: Found.NOISE}
        return words, found.get(monitor.state, Found.NOTHING), {"f1": f1, "beats": len(follower.beats)}

    def notices_of(self, outcome: Outcome[Follower]) -> list[str]:
        return [NOT_FOR_DIAGNOSIS, "The sliders act on the rule alone. The monitor has none."]

    def plots(self, follower: Any) -> list[Plot]:
        rates: list[Mark] = [
            score_line(follower, MATERNAL, "maternal", label="mother", readout=0),
            score_line(follower, FETAL, "fetal", label="fetus", readout=0),
        ]
        top = 200 if not (np.asarray(rates[1].y) > 195).any() else 320  # type: ignore[attr-defined]
        if not self.real_stream:
            rates.insert(
                0, score_line(follower, TRUE, "theory", label="true", dashed=True, width=1, head=False)
            )
        return [
            self.channels_plot(follower),
            _fetal_plot(follower),
            scores_plot("Heart rates", follower, Axis("beats a minute", 30, top), rates, of_the_method=False),
            outputs_plot(f"{self.titles(self.methods)}, on the leads", follower, self.colours[self.method]),
        ]


def _fetal_plot(follower: Monitored) -> Plot:
    """It ends short of the present, since the mother's beat must be whole before it can be taken out."""
    now, (times, values) = follower.at / follower.rate, follower.monitor.trace
    inside = (times := times + follower.began - now) > -TRACE_SECONDS
    times, values, beats = times[inside], values[inside], np.array(follower.beats) - now
    marks: list[Mark] = []
    if len(values):
        (middle,), (height,) = steady_range(follower, "fetal", values[:, None])
        is_followed = follower.monitor.state == MonitorState.FOLLOWING
        style: dict[str, Any] = {
            "colour": "fetal" if is_followed else "muted",
            "width": 1.25,
            "name": "fetus",
        }
        marks.append(
            Line(
                times, (values - middle) / height, scale=(middle, height), measured=Measured(values), **style
            )
        )
    beats = beats[beats > -TRACE_SECONDS]
    every = Measured(np.full(len(beats), np.nan))
    marks.append(
        Dots(
            beats,
            np.full(len(beats), 0.9),
            shape="down",
            size=5,
            colour="fetal",
            label="confirmed beat",
            measured=every,
        )
    )
    return Plot(
        "The monitor's fetal trace", Axis(AGO, -TRACE_SECONDS, 0), Axis("", -0.85, 1, ticks=[]), marks
    )
