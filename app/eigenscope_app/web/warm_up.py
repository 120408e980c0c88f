"""Sparing visitors the compiler on a first launch.

Numba has one lock, and holds the interpreter while it compiles. So other processes fill its disk cache, and until
they have, the server draws each lab's opening picture with the kernels run as Python.
"""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from eigenscope.compiled import without_compiling
from eigenscope_app.core import runner
from eigenscope_app.core.picture import Picture
from eigenscope_app.core.sweep import local_cores, process_pool
from eigenscope_app.labs import LABS
from eigenscope_app.tour import OPENING, tours_due
from eigenscope_app.web.home import PosterHandler, poster
from eigenscope_app.web.session import Session
from eigenscope_app.web.stage import WORKERS

Result = TypeVar("Result")

MOST_PROCESSES = 2

_OPENED: set[str] = set()
_OPENING_TOURS: dict[str, Future[None]] = {}


def begin_warming(first: str) -> None:
    """In processes of low priority, which end when they are done or the server stops."""
    _OPENED.add(first)  # that page opens on a recording or a stream, not on its defaults
    if os.environ.get("EIGENSCOPE_WARM_UP") != "0" and (due := tours_due(first)):
        pool = process_pool(min(local_cores(), MOST_PROCESSES if hasattr(os, "nice") else 1), polite=True)
        for tour in due:
            taken = pool.submit(tour.take)
            if tour.rank == OPENING:
                _OPENING_TOURS[tour.lab] = taken
        pool.shutdown(wait=False)


class PromptSession(Session):
    @property
    def is_at_defaults(self) -> bool:
        """Only these are known to be little enough work for plain Python."""
        return self.lab.name in LABS and self.settings.key == self.lab.settings().key

    @property
    def is_ahead_of_compiler(self) -> bool:
        """Whether the opening run is still being compiled, and only sliders that leave its size alone have moved."""
        settings, tour = self.settings, _OPENING_TOURS.get(self.lab.name)
        if tour is None or tour.done():
            return False
        usual = self.lab.settings()
        put_back = {name: value for name, value in usual.values().items() if usual.can_change_live(name)}
        return settings.replace(**put_back).key == usual.key

    def run_ahead(self) -> None:
        """A lab's first run is its slowest, and can be made while the browser loads its scripts."""
        if self.lab.name not in _OPENED and self.is_at_defaults:
            _OPENED.add(self.lab.name)
            WORKERS.submit(_promptly, self.lab.picture, self.settings)

    def pictures(self) -> Iterator[Picture]:
        pictures = super().pictures()
        is_prompt = self.is_at_defaults or self.is_ahead_of_compiler
        yield from _promptly(list, pictures)[-1:] if is_prompt else pictures


class PromptPosterHandler(PosterHandler):
    async def get(self, name: str) -> None:
        await asyncio.get_running_loop().run_in_executor(WORKERS, _promptly, poster, name)
        await super().get(name)


def _promptly(draw: Callable[[Any], Result], subject: Any) -> Result:
    with without_compiling() as missing:
        try:
            return draw(subject)
        finally:
            if missing:  # the runner's trial run compiled nothing, so a race would time the compiler
                runner._compiled.cache_clear()
