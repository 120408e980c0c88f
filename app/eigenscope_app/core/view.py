"""A view: one tab of a lab. It owns its controls, its run, its scores, its drawing and its slow motion."""

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from eigenscope.arrays import Array
from eigenscope.terms import Term
from eigenscope_app.core.axes import showing_curves
from eigenscope_app.core.causes import explained
from eigenscope_app.core.drawing import reconstruction_notice
from eigenscope_app.core.early import UNFINISHED, as_recorded, early_stop, marked, on_whole_axes
from eigenscope_app.core.job import Job, Work, finish, paced
from eigenscope_app.core.method_view import MethodView
from eigenscope_app.core.outcome import Cause, Outcome
from eigenscope_app.core.picture import Action, Picture, Plot, Timeline
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.race import RacerError
from eigenscope_app.core.results import Result, separation_results
from eigenscope_app.core.rulebook import PER_RACER
from eigenscope_app.core.runner import Leg, Plan, Run, is_streaming
from eigenscope_app.core.settings import Settings

NOT_YOURS = "This view is simulated, and does not use your recording."
IN_USE = "Your recording is in use."


@dataclass(frozen=True)
class Separation:
    """What a view's method makes of the visitor's recording."""

    components: Array  # (k, channels): the final weights
    final: Array  # (samples, k)
    running: Array | None = None  # None for a batch method

    @classmethod
    def by(cls, run: Run) -> Self:
        model, samples = run.model, run.plan.problem.samples
        if len(running := model.running_output_) < len(samples):
            raise ValueError(f"{model.status_}, so there is nothing to save.")
        return cls(model.components_, model.transform(samples), running)


class View(MethodView):
    """A subclass declares its `controls`, and supplies `problem`, `measure` and `draw`."""

    name: ClassVar[str]  # in the address
    title: ClassVar[str]
    is_live: ClassVar[bool] = False  # whether live changes act here
    step_word: ClassVar[str] = "sample"  # what its timeline counts, where it has no rate
    is_endless: ClassVar[bool] = False  # whether it follows a stream
    is_simulated = False  # even when the visitor has a recording
    early_values: ClassVar[int] = (
        160_000  # samples x channels that its methods read in all for an early picture
    )
    stop: int | None = None  # in the view that draws that picture: the sample at which its runs end
    dropped_out: tuple[str, ...] = ()  # in a race that goes on without some racers: why each did

    def __init__(self, settings: Settings, **fixed: Any) -> None:
        """`fixed` are arguments of the method that no control sets, for the test of a cause."""
        self.fixed = fixed
        self.settings = settings if self.is_live else settings.replace(changes=())
        self._admit_rules()
        self.settings, self.memo = self.settings.replace(**self.reconciled()), settings.memo
        self._admit_sliders()

    @property
    def key(self) -> Any:
        return self.settings, self.fixed, self.stop

    def but(self, **values: Any) -> Self:
        """This view with some controls moved for the whole run."""
        return type(self)(self.settings.throughout(**values), **self.fixed)

    # The controls

    def reconciled(self) -> dict[str, Any]:
        """The values that must give way to others, so that the controls show what is used."""
        return {}

    def hidden(self) -> set[str]:
        """The controls of things that do not exist now, such as a fourth weight when r is 3."""
        return set()

    def shown(self) -> list[str]:
        hidden = self.hidden() | {name for name in self.controls if self.settings.spelt(name) != name}
        followers = [pair for method in self.methods for pair in self.followers(method).items()]
        idle = hidden | self.unavailable().keys() if followers else hidden
        hidden |= {mine for name, mine in followers if name in idle}
        return [name for name in self.controls if name not in hidden]

    def unavailable(self) -> dict[str, str]:
        """The controls that do not apply now, each with the reason."""
        return {}

    def adjustments(self) -> dict[str, dict[str, Any]]:
        """Changes to how controls are described, where their options or range depend on the data."""
        return {}

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        """New values, for a click on the plot of that `click` name."""
        return {}

    def knobs(self) -> list[tuple[str, str]]:
        """Each racer with each slider that can be tuned for it alone. A recording has no other draws to tune on."""
        if not self.raced_score or self.settings.recording or len(self.methods) < 2:
            return []
        usable = {*self.shown()} - self.unavailable().keys()
        knobs = [(method, name) for method in self.methods for name in self.tunable(method) if name in usable]
        return [
            (method, name) for method, name in knobs if name not in PER_RACER or not self._is_followed(name)
        ]

    def _is_followed(self, name: str) -> bool:
        return any(name in self.followers(method) for method in self.methods)

    def race_actions(self) -> list[Action]:
        moved = [
            name
            for method in self.methods
            for name in self.followers(method).values()
            if getattr(self.settings, name) is not None
        ]
        share = Action("Undo their own settings", values=dict.fromkeys(moved))
        return [Action("Tune each racer", topic="racers")] * bool(self.knobs()) + [share] * bool(moved)

    # The run

    def problem(self, trial: int = 0) -> Problem[Any]:
        raise NotImplementedError

    def plan(self, method: str, problem: Problem[Any], **fixed: Any) -> Plan:
        settings, whole = self.settings, slice(0, len(problem))
        schedule = (
            settings.schedule(len(problem), problem.rate or 1) if settings.changes else [(whole, settings)]
        )
        legs = [Leg(span, self.taken_by(method, now, **fixed)) for span, now in schedule]
        plan = Plan(self.registry[method], problem, legs)
        return plan.until(self.stop) if self.stop else plan

    def measure(self, method: str, trial: int) -> Work[Outcome[Any]]:
        """One trial of one method. The page, its races and its maps all get their numbers here."""
        raise NotImplementedError

    def scores(self, trial: int = 0) -> dict[str, float]:
        return dict(finish(self.measure(self.method, trial)).scores)

    def run(self) -> Work[Any]:
        """All that `draw` needs."""
        return (yield from explained(self, (yield from self.measure(self.method, 0))))

    def suspects(self, outcome: Outcome[Any]) -> Iterable[Cause]:
        """What may have spoilt a run, the likeliest first."""
        return ()

    def suspect(self, words: str, **values: Any) -> Cause:
        """With the rerun that tests it, in which these controls have these values."""
        return Cause(next(iter(values)), words, self.but(**values))

    @property
    def last(self) -> Settings:
        """The settings in force when the run ends."""
        if not (changes := self.settings.changes):
            return self.settings
        problem = self.problem()
        made = [change for change in changes if round(change.at * (problem.rate or 1)) < len(problem)]
        return self.settings.replace(**{change.name: change.value for change in made})

    @property
    def start(self) -> float:
        """Seconds from the beginning of the file to the first sample. Runs count from 0, and the page adds this."""
        recording = self.settings.recording
        return recording.start if recording and not self.is_simulated else 0.0

    def moment(self, at: float) -> str:
        return f"{self.start + at:g} s" if self.problem().rate else f"{self.step_word} {at:,.0f}"

    @property
    def result(self) -> Any:
        return self._job.result

    @property
    def _job(self) -> Job[Any]:
        return self.memo.job(_run, self, slot=(bool(self.stop), len(self.dropped_out)))

    def terms(self, playhead: float) -> list[Term]:
        """The update at the playhead, term by term."""
        raise ValueError("This view has no single update to show.")

    def separation(self) -> Separation:
        raise ValueError("This view extracts no signal.")

    # What is taken away

    def fitted(self) -> Any:
        """The estimator at the end of the run."""
        raise ValueError("This view has no single model.")

    def results(self) -> dict[str, Result]:
        """The files that mean something here, by the name that they are saved under."""
        if not self.settings.recording or self.is_simulated:
            return {}
        runs = is_streaming(self.registry[self.method])
        return separation_results(self.settings.recording, functools.cache(self.separation), runs)

    def notices_of(self, outcome: Outcome[Any]) -> list[str]:
        """What the method left out of the recording, for a report with no picture."""
        return self.notices()

    def portable(self) -> dict[str, Any]:
        """What `carried_over` must know of this recording, as JSON."""
        return {"rate": self.settings.recording.rate}

    def carried_over(self, portable: Mapping[str, Any]) -> Self:
        """This view, on its recording, with settings that were tuned on another."""
        return self

    # The picture

    def draw(self, result: Any, playhead: float) -> Picture:
        raise NotImplementedError

    def equation(self, outcome: Outcome[Any]) -> str:
        return self.unfitted(self.method).equation_in_use

    def notices(self) -> list[str]:
        return [*self.problem().notices, *reconstruction_notice(self.kinds)]

    def framed(
        self, outcome: Outcome[Any], plots: Sequence[Plot], timeline: Timeline, **options: Any
    ) -> Picture:
        """A picture that says what the outcome does, unless `options` say more."""
        usual: dict[str, Any] = {
            "sentence": outcome.sentence,
            "tone": outcome.tone,
            "outcome": dataclasses.replace(outcome, detail=None),
            "equation": self.equation(outcome),
            "notices": self.notices(),
            "subject": "" if self.is_simulated else self.problem().name,
        }
        picture = Picture(plots, timeline, **usual | options)
        picture.notices = [*picture.notices, *self.backend_notices()]
        picture.actions = [*picture.actions, *self.race_actions()]
        if self.is_simulated and self.settings.recording:
            picture.sentence = f"{NOT_YOURS} {picture.sentence}"
        return picture

    def pictures(self, playhead: float) -> Iterator[Picture]:
        """Ever more complete pictures. The result is kept, since each window of a long trace asks again."""
        try:
            yield from self._pictures(playhead)
        except RacerError as error:
            yield from self._without(error).pictures(playhead)

    def _pictures(self, playhead: float) -> Iterator[Picture]:
        job, shown = self._job, None
        recording = None if self.is_simulated else self.settings.recording
        if recording and (early := self._stopping_short(playhead)) and job.takes_steps():
            with contextlib.suppress(ValueError):  # only the whole run may refuse
                for shown in early.pictures(playhead):
                    yield dataclasses.replace(shown, progress=0.0)
        for share, partial, doing in paced(iter(job), has_drawn=bool(shown)):
            if partial and (result := partial()):
                picture = shown = self._framed_early(self.draw(result, playhead))
            elif shown:
                picture = shown
            elif recording:
                picture = as_recorded(recording, playhead, f"{doing}: {share:.0%} done.")
            else:
                continue
            yield self._for_page(picture, progress=min(share, UNFINISHED))
        yield self.picture(playhead)

    def picture(self, playhead: float = 0.0) -> Picture:
        try:
            picture = self.draw(self.result, playhead)
        except RacerError as error:
            return self._without(error).picture(playhead)
        return self._for_page(self._framed_early(picture) if self.stop else picture)

    def _without(self, error: RacerError) -> Self:
        """The race of the others. An entrant is a method, or a tuple that begins with one."""
        method = error.entrant[0] if isinstance(error.entrant, tuple) else error.entrant
        others, chooser = [name for name in self.methods if name != method], self.chooser_in(self.settings)
        if not others or not chooser:
            raise error
        rest = self.but(**{chooser: others})
        if list(rest.methods) != others:
            raise error
        notice = f"{self.titles([method])} failed, and is left out. {error}"
        rest.stop, rest.dropped_out = self.stop, (*self.dropped_out, notice)
        return rest

    def _for_page(self, picture: Picture, **more: Any) -> Picture:
        timeline = dataclasses.replace(picture.timeline, start=self.start)
        plots, notices = [*map(showing_curves, picture.plots)], [*self.dropped_out, *picture.notices]
        return dataclasses.replace(picture, plots=plots, timeline=timeline, notices=notices, **more)

    def samples_shown(self, playhead: float) -> int | None:
        """How far a run must go for the traces at this playhead. None if one that stops short cannot be drawn."""
        return 0 if self.kinds and all(map(is_streaming, self.kinds)) else None

    def _stopping_short(self, playhead: float) -> Self | None:
        if self.stop or (shown := self.samples_shown(playhead)) is None:
            return None
        early = copy.copy(self)
        early.stop = early_stop(self.problem(), self.early_values // len(self.methods), shown)
        return early if early.stop else None

    def _framed_early(self, picture: Picture) -> Picture:
        if not self.stop:
            return marked(picture)
        problem = self.problem()
        extent = f", up to {self.moment(round(self.stop / (problem.rate or 1), 1))}"
        return marked(on_whole_axes(picture, self.stop, problem), extent)


def _run(view: View) -> Work[Any]:
    return view.run()
