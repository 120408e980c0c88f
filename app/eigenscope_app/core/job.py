"""Long work. It is a generator of small steps, so it fills in, resumes, stops at once and takes turns."""

import functools
import threading
import time
from collections.abc import Callable, Generator
from typing import Any, Generic, NamedTuple, TypeVar

from eigenscope_app.core.turns import BRIEF_SECONDS, in_turn

Result = TypeVar("Result")
Other = TypeVar("Other")

REDRAW_SECONDS = 0.3
ITS_OWN = object()  # for `within`: the part's partial results stand for the whole


class Progress(NamedTuple):
    share: float
    partial: Callable[[], Any] | None = None  # makes the result so far, if it is wanted
    doing: str = "Learning"


Work = Generator[Progress, None, Result]


class Job(Generic[Result]):
    """Work that several requests can share: each carries on from where the last one left it."""

    def __init__(self, work: Work[Result]) -> None:
        self._work = work
        self._end: _Finished | Exception | None = None
        # The thread of a dropped request may still be inside a step.
        self._stepping = threading.Lock()

    def __iter__(self) -> Work[Result]:
        while isinstance(step := self._step(), Progress):
            yield step
        if isinstance(step, Exception):
            raise step
        return step.result

    def _step(self) -> "Progress | _Finished | Exception":
        with self._stepping:
            try:
                step = self._end or _advance(self._work)
            except Exception as refusal:
                step = refusal
            if not isinstance(step, Progress):
                self._end = step
            return step

    @property
    def is_finished(self) -> bool:
        return isinstance(self._end, _Finished)

    def takes_steps(self) -> bool:
        """Whether more is to be done than finding results that are kept."""
        return isinstance(in_turn(self._step), Progress)

    @property
    def result(self) -> Result:
        return finish(iter(self))


def within(work: Work[Result], index: int, count: int, partial: Any = None) -> Work[Result]:
    """`work` as the part numbered `index` of `count`, during which `partial` is the result so far."""
    while not isinstance(step := _advance(work), _Finished):
        yield Progress(
            (index + step.share) / count, step.partial if partial is ITS_OWN else partial, step.doing
        )
    return step.result


def converted(work: Work[Result], convert: Callable[[Result], Other]) -> Work[Other]:
    """`work`, with `convert` applied to its result and to each partial one."""
    while not isinstance(step := _advance(work), _Finished):
        yield step._replace(partial=step.partial and functools.partial(_applied, convert, step.partial))
    return convert(step.result)


def _applied(convert: Callable[[Any], Any], partial: Callable[[], Any]) -> Any:
    return convert(partial())


def finish(work: Work[Result]) -> Result:
    while not isinstance(step := in_turn(functools.partial(_advance, work)), _Finished):
        pass
    return step.result


def paced(work: Work[Result], has_drawn: bool = False) -> Work[Result]:
    """The steps that are worth drawing: the first partial result of long work, and then one every so often."""
    began, drawn = time.perf_counter(), None
    while not isinstance(step := in_turn(functools.partial(_advance, work)), _Finished):
        now = time.perf_counter()
        drawn = drawn or now  # the first step may have had to compile
        # What is left must be worth a picture of its own.
        is_long = (now - began) * (1 - step.share) > BRIEF_SECONDS / 3 * step.share
        if is_long and (now - drawn > REDRAW_SECONDS or (step.partial and not has_drawn)):
            yield step
            drawn, has_drawn = time.perf_counter(), bool(step.partial)
    return step.result


class _Finished(NamedTuple):
    result: Any


def _advance(work: Work[Any]) -> Progress | _Finished:
    try:
        return next(work)
    except StopIteration as end:
        return _Finished(end.value)
