"""Long work that reports its progress, and carries on where it was when it is asked for again."""

import threading
import time
from collections.abc import Generator, Iterator
from typing import Generic, TypeVar

from eigenscope_app.experiments.trials import BATCH_SECONDS

Result = TypeVar("Result")


class Job(Generic[Result]):
    """`steps` yields the share done, and returns the result."""

    def __init__(self, steps: Generator[float, None, Result], is_long: bool) -> None:
        self._steps, self._is_long = steps, is_long
        self._done = 0.0
        self._outcome: Exception | None = None  # StopIteration holds the result
        # The thread of a dropped request may still be inside a step.
        self._turn = threading.Lock()

    @property
    def is_finished(self) -> bool:
        return self._outcome is not None

    def progress(self) -> Iterator[float]:
        """Do the work. If it is long, yield the share done before it and every so often."""
        shown = -float("inf")
        while self._outcome is None:
            if self._is_long and time.perf_counter() - shown > BATCH_SECONDS:
                yield self._done
                shown = time.perf_counter()
            self._step()

    @property
    def result(self) -> Result:
        while self._outcome is None:
            self._step()
        if isinstance(self._outcome, StopIteration):
            return self._outcome.value
        raise self._outcome

    def _step(self) -> None:
        with self._turn:
            if self._outcome is None:
                try:
                    self._done = next(self._steps)
                except Exception as outcome:
                    self._outcome = outcome
