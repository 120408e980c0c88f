"""How the requests of many visitors share one interpreter.

Brief work runs at once. Long work runs one request at a time, since more threads would only take the interpreter
from the sliders, and the request that has had the least so far goes first.
"""

import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Result = TypeVar("Result")

BRIEF_SECONDS = 0.08
# A request keeps its turn until it is this far ahead of one that waits.
LEAD_SECONDS = 0.05
# After an answer, the work rests. Otherwise it would hold the interpreter while that answer is sent, and be deep in
# its next step when a drag's next request comes.
REST_SECONDS = 0.025


class DroppedError(Exception):
    """Nobody waits for this work any more."""


class Errand:
    """The work of one request. A `handicap`, in seconds, lets the others go before it."""

    def __init__(self, handicap: float = 0.0) -> None:
        self.spent = handicap
        self.is_dropped = self._has_answered = False
        self._rest = 0.0 if handicap else REST_SECONDS
        self._woken = threading.Event()
        _ERRANDS.add(self)

    def drop(self) -> None:
        self.is_dropped = True
        self._woken.set()

    def next_of(self, answers: Iterator[Result]) -> Result | None:
        """None once they are over, or dropped."""
        if self._has_answered:
            time.sleep(self._rest)
        token, self._has_answered = _ERRAND.set(self), True
        try:
            return None if self.is_dropped else next(answers, None)
        except DroppedError:
            return None
        finally:
            _ERRAND.reset(token)
            self.give_way()

    def take_turn(self) -> None:
        if _QUEUE[:1] == [self] and all(self.spent < each.spent + LEAD_SECONDS for each in _QUEUE[1:]):
            return
        self.give_way()
        with _QUEUEING:
            _QUEUE.append(self)
        while not self.is_dropped and _QUEUE[0] is not self:
            self._woken.wait()
            self._woken.clear()

    def give_way(self) -> None:
        with _QUEUEING:
            if self in _QUEUE:
                had_turn = _QUEUE[0] is self
                _QUEUE.remove(self)
                if had_turn and _QUEUE:
                    _QUEUE[:] = sorted(_QUEUE, key=lambda each: each.spent)
                    _QUEUE[0]._woken.set()


_ERRAND: ContextVar[Errand | None] = ContextVar("errand", default=None)
_QUEUE: list[Errand] = []  # the first has the turn
_QUEUEING = threading.Lock()
_ERRANDS: weakref.WeakSet[Errand] = weakref.WeakSet()


def drop_all() -> None:
    for errand in list(_ERRANDS):
        errand.drop()


def in_turn(step: Callable[[], Result]) -> Result:
    """Take one step of the request's work. It is never cut short, which would spoil the jobs that it shares."""
    errand = _ERRAND.get()
    if errand is None:
        return step()
    if errand.spent > BRIEF_SECONDS:
        errand.take_turn()
    if errand.is_dropped:
        raise DroppedError
    token, began = _ERRAND.set(None), time.thread_time()
    try:
        return step()
    finally:
        errand.spent += time.thread_time() - began
        _ERRAND.reset(token)


def stand_by() -> None:
    """Before waiting for another process."""
    if errand := _ERRAND.get():
        errand.give_way()
        if errand.is_dropped:
            raise DroppedError
