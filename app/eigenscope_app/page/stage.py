"""The Panel component that carries a lab: requests come in by topic, and packets go out."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import panel as pn
from panel.custom import Children, JSComponent

from eigenscope_app.desk import Desks
from eigenscope_app.page.answers import answers
from eigenscope_app.page.figures import STYLES, blank_figure, bundle
from eigenscope_app.visit import Visit

# More threads than cores, so that short jobs pass long ones. Kernels release the GIL.
WORKERS = ThreadPoolExecutor(max_workers=32, thread_name_prefix="eigenscope")


class Stage(JSComponent):
    """A request on a topic drops the work of the one before it."""

    figures = Children()  # the last is the map's

    _esm = bundle("live")
    _stylesheets: ClassVar[list[Any]] = [STYLES]

    def __init__(self, visit: Visit, desks: Desks | None = None, **options: Any) -> None:
        self._visit: Visit | None = visit
        self._desks = desks
        self._answering: dict[str, Iterator[bytes]] = {}
        figures = [
            pn.pane.Bokeh(blank_figure(), sizing_mode="stretch_both", margin=0)
            for _ in range(visit.lab.plots + 1)
        ]
        super().__init__(figures=figures, margin=0, **options)

    async def _handle_msg(self, request: Any) -> None:  # type: ignore[override]
        if self._visit is None:
            return
        if self._desks and self._visit.desk is None:
            self._visit.desk = self._desks.enter(request.get("desk"))
        topic, loop = request["topic"], asyncio.get_running_loop()
        packets = self._answering[topic] = answers(self._visit, request)
        while self._answering.get(topic) is packets and (
            packet := await loop.run_in_executor(WORKERS, next, packets, None)
        ):
            if self._answering.get(topic) is packets:
                self._send_msg(packet)

    def close(self) -> None:
        """The page has gone: its work stops at the next packet."""
        visit, self._visit, self._answering = self._visit, None, {}
        if self._desks and visit and visit.desk:
            self._desks.leave(visit.desk)
