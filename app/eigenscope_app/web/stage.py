"""The Panel component that carries a lab: requests come in by topic, and packets go out."""

import asyncio
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from eigenscope_app import rule_files
from eigenscope_app.core.rulebook import Rulebook
from eigenscope_app.core.turns import Errand
from eigenscope_app.web.answers import answers
from eigenscope_app.web.figures import STYLES, blank_figure, bundle
from eigenscope_app.web.open_tabs import OpenTabs
from eigenscope_app.web.packet import pack
from eigenscope_app.web.session import Session

# A thread for each open request, made when it is needed. Long work waits on its thread for a turn.
WORKERS = ThreadPoolExecutor(max_workers=1000, thread_name_prefix="eigenscope")


# In seconds of work. A map is background work, which lets every slider go first.
HANDICAPS = {"tune": 5.0, "racers": 5.0}
RULES_SECONDS = 0.25  # between looks at the user's rules


class Stage(JSComponent):
    """A request on a topic drops the work of the one before it."""

    figure = param.Dict()
    plots = param.Integer()

    _esm = bundle("live")
    _stylesheets: ClassVar[list[Any]] = [STYLES]

    def __init__(self, session: Session, tabs: OpenTabs | None = None, **options: Any) -> None:
        self._session: Session | None = session
        self._tabs = tabs
        self._answering: dict[str, Errand] = {}
        self._watcher: asyncio.Task[None] | None = None
        super().__init__(figure=blank_figure(), plots=session.lab.plots, margin=0, **options)

    async def _handle_msg(self, request: Any) -> None:  # type: ignore[override]
        if self._session is None:
            return
        if self._tabs and self._session.tab is None:
            self._session.tab = self._tabs.enter(request.get("tab"))
        if self._watcher is None and (rule_files.any_given() or self._tabs is None):
            self._watcher = asyncio.create_task(_watch_rules(weakref.ref(self), self._session.lab.families))
        topic, loop = request["topic"], asyncio.get_running_loop()
        if earlier := self._answering.get(topic):
            earlier.drop()
        errand = self._answering[topic] = Errand(HANDICAPS.get(topic, 0.0))
        packets = answers(self._session, request)
        while packet := await loop.run_in_executor(WORKERS, errand.next_of, packets):
            if not errand.is_dropped:
                self._send_msg(packet)
        if self._tabs and request.keys() & {"uploaded", "remove", "keep"}:
            self._tabs.tidy()

    def close(self) -> None:
        """The page has gone, and its work stops."""
        session, self._session = self._session, None
        for errand in self._answering.values():
            errand.drop()
        if session:
            session.close()
        if self._tabs and session and session.tab:
            self._tabs.leave(session.tab)


async def _watch_rules(stage: "weakref.ref[Stage]", families: Sequence[str]) -> None:
    """Tells the page when a rule is saved, defined again in a notebook, or compiled."""

    def state() -> object:
        rule_files.reload_changed()
        return Rulebook.now(families), rule_files.faults()

    before: object = Rulebook.now(families), rule_files.faults()
    while True:
        now = await asyncio.get_running_loop().run_in_executor(WORKERS, state)
        if not (shown := stage()) or shown._session is None:
            return
        if now != before:
            shown._send_msg(pack({"topic": "rules"}))
        before, shown = now, None
        await asyncio.sleep(RULES_SECONDS)
