"""The view of an endless stream, which each lab completes with its scores."""

import copy
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from eigenscope import State, Status
from eigenscope.arrays import Floats
from eigenscope_app.core.controls import ALGORITHM, SEED, SIGNAL, choice, slider, switch
from eigenscope_app.core.drawing import listed
from eigenscope_app.core.following import SCORE_SECONDS, Feed, Follower
from eigenscope_app.core.job import Work, finish
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Action, Hint, Picture, Plot, Timeline, Tone
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.results import Result
from eigenscope_app.core.settings import Settings, trial_seed
from eigenscope_app.core.stream_plots import lanes_until_now
from eigenscope_app.core.traces import MOST_TRACES
from eigenscope_app.core.view import NOT_YOURS, View
from eigenscope_data import live
from eigenscope_data.writers.formats import endings_for, write_draft

# With no page to watch it, as in Tune or a script, the simulation runs for this long.
REHEARSAL_SECONDS = 30.0
SENTENCE_SECONDS = 1.0  # one that changed at every picture could not be read
NO_RERUN = "A real stream cannot be run again. Keep its last ten minutes, and use those."
SOURCE = {
    "simulated": switch(False, "Use the simulation", "In place of the stream that the server was given."),
    "seed": SEED,
    "stream_high_pass": slider(
        None, (0.0, 1e6), "High-pass", "A causal filter before the method. 0 is off.", SIGNAL, unit="Hz",
        softbounds=(0.0, 10.0), step=0.1,
    ),
    "stream_notch": choice({"0": "Off", "50": "50 Hz", "60": "60 Hz"}, "Mains notch", "Removes hum.", rare=True),
    "first_shown": slider(1, (1, 4096), "First channel shown", "The method uses them all.", rare=True),
}  # fmt: skip
MEMORY = slider(
    4.0, (0.1, 600.0), "Memory", "How long a sample counts: 1/(1 − β), in seconds. Shorter follows change sooner.",
    ALGORITHM, unit="s", scale="log",
)  # fmt: skip


class StreamView(View):
    """A lab's subclass names its `simulation`, and supplies `score`, `judged` and `plots`."""

    name, title = "stream", "Stream"
    simulation: ClassVar[str]
    follower_kind: ClassVar[type[Follower]] = Follower
    usual_high_pass: ClassVar[tuple[float, float]] = (
        0.0,
        1.0,
    )  # Hz: for the simulation, and for a real stream
    layout: ClassVar[dict[str, Any]] = {"columns": (1, 1), "rows": (1, 1)}
    is_about_the_method: ClassVar[bool] = True  # its sentence. If not, what hinders the method is a notice.
    is_simulated, is_live, is_endless = True, False, True

    def __init__(self, settings: Settings, **fixed: Any) -> None:
        super().__init__(settings.replace(recording=None), **fixed)
        self._passes_over_recording = bool(settings.recording) and not self.real_stream

    def score(self, follower: Follower) -> Sequence[float]:
        """Of the weights of this moment."""
        raise NotImplementedError

    def judged(self, follower: Follower, now: Floats) -> tuple[str, Found, dict[str, float]]:
        """From the latest `score`: a sentence, what is found, and the lab's scores."""
        raise NotImplementedError

    def plots(self, follower: Follower) -> list[Plot]:
        raise NotImplementedError

    # The source

    @property
    def real_stream(self) -> live.Stream | None:
        feed = self.settings.feed
        return feed.given if feed and not self.settings.simulated else None

    @property
    def rate(self) -> float:
        return (self.real_stream.rate if self.real_stream else 0) or live.SIMULATED_RATE

    @property
    def high_pass(self) -> float:
        usual = self.usual_high_pass[bool(self.real_stream)] * (self.rate > 20)
        return usual if self.settings.stream_high_pass is None else self.settings.stream_high_pass

    def forgetting(self, now: Settings) -> float:
        return 1 - 1 / max(now.memory * self.rate, 2)

    def hidden(self) -> set[str]:
        hidden = super().hidden() | self.of_other_methods().keys()
        hidden |= set() if self.settings.feed and self.settings.feed.given else {"simulated"}
        hidden |= (
            set() if any("beta" in self.controls_of(name).values() for name in self.methods) else {"memory"}
        )
        is_wide = self.real_stream and len(self.real_stream.default_channels) > MOST_TRACES
        return hidden | ({"seed"} if self.real_stream else set()) | (set() if is_wide else {"first_shown"})

    def adjustments(self) -> dict[str, dict[str, Any]]:
        count = len(self.real_stream.default_channels) if self.real_stream else 0
        return super().adjustments() | {"first_shown": {"high": max(2, count - MOST_TRACES + 1)}}

    def hints(self) -> dict[str, Hint]:
        beta = Hint(aside=f"β = {self.forgetting(self.settings):.5f}".rstrip("0"))
        return {"stream_high_pass": Hint(value=self.high_pass), "memory": beta}

    # The run

    def follow(self, feed: Feed, trial: int = 0) -> Work[Follower | None]:
        """Learn from all that has come. None until the source has been seen."""
        stream = self.real_stream or feed.simulation(self.simulation, trial_seed(self.settings.seed, trial))
        if not stream.is_ready:
            return None
        filters = {"high_pass": self.high_pass, "notch": float(self.settings.stream_notch)}
        follower = feed.follower
        if not follower or follower.stream is not stream:
            follower = feed.follower = self.follower_kind(stream, filters)
        follower.filter_with(filters)
        yield from follower.catch_up(self.registry[self.method], self.given_now(follower), self.score)
        return follower

    def given_now(self, follower: Follower) -> dict[str, Any]:
        return self._given

    @cached_property
    def _given(self) -> dict[str, Any]:
        return self.taken_by(self.method, self.settings)

    def _rehearsal(self, trial: int) -> Work[Follower]:
        seconds, view = 0.0, self.but(feed=None)
        feed = Feed(clock=lambda: seconds)
        while True:
            follower = yield from view.follow(feed, trial)
            if follower and seconds >= REHEARSAL_SECONDS:
                return follower
            seconds += 1

    def measure(self, method: str, trial: int) -> Work[Outcome[Follower]]:
        if self.real_stream:
            raise ValueError(NO_RERUN)
        return self._outcome((yield from self._rehearsal(trial)))

    def run(self) -> Work[Outcome[Follower]]:
        return self.measure(self.method, 0)

    def _outcome(self, follower: Follower) -> Outcome[Follower]:
        ticks = follower.scores.count
        now = follower.scores.read(max(ticks - 1, 0), ticks)
        summary, found, scores = self.judged(follower, now[0] if ticks else np.full(now.shape[1], np.nan))
        state = State.DIVERGED if follower.has_diverged else State.TRACKING
        return Outcome(
            status=Status(state, follower.at), found=found, scores=scores, summary=summary, detail=follower
        )

    def _follower(self) -> Follower:
        follower = finish(self.follow(feed)) if (feed := self.settings.feed) else self.result.detail
        if follower is None:
            raise ValueError("The stream has sent nothing yet.")
        return follower

    def problem(self, trial: int = 0) -> Problem[Any]:
        raise ValueError("A stream has no end. Keep its last ten minutes, and use those.")

    def fitted(self) -> Any:
        with (follower := self._follower()).lock:
            if follower.model is None:
                raise ValueError(follower.refusal or "The method has not had enough samples yet.")
            return copy.deepcopy(follower.model)

    def terms(self, playhead: float) -> Any:
        raise ValueError("A stream does not wait for one update. Choose another view.")

    def act(self, request: Mapping[str, Any]) -> None:
        """One of the picture's buttons. What came before it is learnt as things stood."""
        feed = self.settings.feed
        if "pause" in request:
            feed.is_paused = bool(request["pause"])
        elif "trouble" in request:
            self._follower().stream.make_trouble(str(request["trouble"]))
        elif "again" in request:
            with (follower := self._follower()).lock:
                follower.forget()

    def source(self) -> live.Stream:
        return self._follower().stream

    def results(self) -> dict[str, Result]:
        if not (feed := self.settings.feed) or not feed.follower:
            return {}
        stream = feed.follower.stream
        endings = endings_for(stream.kept(1)) if stream.count else ()
        kept = Result("The last ten minutes", endings, lambda path: write_draft(stream.kept(), path))
        return {"last-minutes": kept} if endings else {}

    # The picture

    def pictures(self, playhead: float) -> Iterator[Picture]:
        yield self.picture(playhead)

    def picture(self, playhead: float = 0.0) -> Picture:
        if not (feed := self.settings.feed):
            return self.draw(self.result, playhead)
        if (follower := finish(self.follow(feed))) is None:
            stream = feed.given
            tone: Tone = "bad" if stream.state == "failed" else "neutral"
            return Picture([], Timeline(1, is_endless=True), stream.trouble, tone=tone, hints=self.hints())
        with follower.lock:
            if not (feed.is_paused and feed.shown):
                feed.shown = self.draw(self._outcome(follower), playhead)
            picture = dataclasses.replace(
                feed.shown, actions=self._actions(feed, follower), hints=self.hints()
            )
        if feed.is_paused:
            picture.sentence, picture.tone = f"Paused, while learning goes on. {picture.sentence}", "neutral"
        if trouble := follower.stream.trouble:
            picture.sentence, picture.tone = trouble, "neutral" if follower.stream.state == "ended" else "bad"
        return picture

    def draw(self, outcome: Outcome[Any], playhead: float) -> Picture:
        follower, is_watched = outcome.detail, bool(self.settings.feed)
        sentence, tone = self._steady_sentence(follower, outcome)
        if self._passes_over_recording:
            sentence = f"{NOT_YOURS} {sentence}"
        notices = [*follower.stream.notices, *self.notices_of(outcome), *self.backend_notices()]
        if (
            follower.skipped_at is not None
            and follower.at - follower.skipped_at < SCORE_SECONDS * follower.rate
        ):
            notices.append("Learning fell behind the stream, and skipped to its present.")
        if not self.is_about_the_method and (hindrance := self.hindrance(follower)):
            notices.append(f"{self.titles(self.methods)}: {hindrance}")
        if not is_watched:
            notices.append(f"This is the simulation after {REHEARSAL_SECONDS:g} s.")
        return Picture(
            self.plots(follower), Timeline(1, is_endless=is_watched, arrived=follower.arrived * is_watched), sentence,
            tone=tone, notices=notices,
            outcome=dataclasses.replace(outcome, detail=None), equation=self._equation, hints=self.hints(),
            subject=follower.stream.name, **self.layout,
        )  # fmt: skip

    @cached_property
    def _equation(self) -> str:
        return self.unfitted(self.method).equation_in_use

    def notices_of(self, outcome: Outcome[Follower]) -> list[str]:
        return []

    def _steady_sentence(self, follower: Follower, outcome: Outcome[Follower]) -> tuple[str, Tone]:
        at, found, sentence = follower.drawn.get("sentence", (-np.inf, None, ""))
        if follower.at - at >= SENTENCE_SECONDS * follower.rate or found != outcome.found:
            sentence = outcome.summary
            follower.drawn["sentence"] = follower.at, outcome.found, sentence
        if self.is_about_the_method and (hindrance := self.hindrance(follower)):
            return hindrance, "bad"
        tones: dict[Found, Tone] = {Found.ANSWER: "good", Found.MIXTURE: "bad", Found.NOISE: "bad"}
        return sentence, tones.get(outcome.found, "neutral")

    def hindrance(self, follower: Follower) -> str:
        """Why the method learns nothing at present, if so."""
        if follower.refusal:
            return follower.refusal
        if follower.has_diverged:
            return "Diverged. Moving one of its sliders starts the method again."
        if not len(recent := follower.latest(0.5)) or np.isfinite(recent).all(axis=1).any():
            return ""
        if 0 < len(absent := follower.absent) < len(follower.channels):
            names = listed([*absent[:3], *[f"{len(absent) - 3} more"] * (len(absent) > 3)])
            return f"No values come from {names}. The method needs every channel, so it learns nothing."
        return "The samples are missing or flat at present, so nothing is learnt."

    def _actions(self, feed: Feed, follower: Follower) -> list[Action]:
        stream = follower.stream
        return [
            Action("Resume" if feed.is_paused else "Pause", request={"pause": not feed.is_paused}),
            *(
                Action(live.UNDOING[name] if name in stream.active else caption, request={"trouble": name})
                for name, caption in stream.troubles.items()
            ),
            Action("Learn afresh", request={"again": True}),
            *[Action("Keep the last ten minutes", request={"keep": True})] * feed.can_keep,
        ]

    def channels_plot(self, follower: Follower, **options: Any) -> Plot:
        count = len(follower.channels)
        first = max(0, min(self.settings.first_shown - 1, count - MOST_TRACES))
        shown = slice(first, first + MOST_TRACES)
        part = f" ({first + 1} to {first + MOST_TRACES} of {count})" * (count > MOST_TRACES)
        return lanes_until_now(
            follower.stream.name + part, follower, follower.inputs, shown, follower.channels[shown], **options
        )
