"""What the browser is sent for a request on each topic."""

import copy
import logging
import operator
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from eigenscope.rules import RuleError
from eigenscope_app import rule_files
from eigenscope_app.core.fair_race import tuned_racers
from eigenscope_app.core.job import finish
from eigenscope_app.core.recording_summary import part_in_use
from eigenscope_app.core.rulebook import tune_axis
from eigenscope_app.core.stream_view import NO_RERUN, StreamView
from eigenscope_app.core.tuning import TuneRequest, tuning_maps, wake_workers
from eigenscope_app.core.turns import DroppedError
from eigenscope_app.core.view import View
from eigenscope_app.labs import LABS
from eigenscope_app.web import opening
from eigenscope_app.web.controls import describe
from eigenscope_app.web.editor import editor_of
from eigenscope_app.web.exports import export, offer
from eigenscope_app.web.mathematics import mathematics_of
from eigenscope_app.web.packet import pack
from eigenscope_app.web.session import Session
from eigenscope_app.web.terms import cells

FAULT = "This hit a fault in Eigenscope. Its log has the details."
ROUNDING = 1e-12  # a playhead on a sample must not fall short of it
log = logging.getLogger(__name__)

Request = Mapping[str, Any]
Contents = Iterator[dict[str, Any]]

_DESCRIBED: weakref.WeakKeyDictionary[Session, tuple[tuple[Any, ...], dict[str, Any]]] = (
    weakref.WeakKeyDictionary()
)


def answers(session: Session, request: Request) -> Iterator[bytes]:
    """Packets, each more complete than the last. There is always one, so the browser never waits in vain."""
    for content in _guarded(TOPICS[request["topic"]](session, request)):
        yield pack({"topic": request["topic"], "number": request["number"], **content})


def _guarded(contents: Contents) -> Contents:
    try:
        yield from contents
    except ValueError as error:
        at = (
            {"at": [error.start, error.stop]}
            if isinstance(error, RuleError) and error.stop is not None
            else {}
        )
        yield {"error": rule_files.without_folder(error), **at}
    except DroppedError:
        raise
    except Exception:
        log.exception("A request failed")
        yield {"error": FAULT}


def _pictures(session: Session, request: Request) -> Contents:
    def applied() -> Contents:
        session.apply(request)
        yield from ()

    failure = next(_guarded(applied()), {})
    typo = failure if "type" in request and "at" in failure else None
    if failure and not typo and session.view.is_endless:  # the next picture is too soon to forget it
        session.refusal = failure["error"]
    refusal = (not typo and failure.get("error")) or session.refusal or " ".join(rule_files.faults())
    lab, settings, view, tab = session.lab, session.settings, session.view, session.tab
    state = {
        "lab": lab.name,
        "restarts": session.restarts,
        "changes": view.settings.changes,
        "presets": list(lab.presets),
        "refusal": refusal,
        "notices": [*session.notices, *session.waiting_changes()],
        "awaitsLink": session.awaits_a_link,
        "hasNewFile": session.has_new_file,
        "isEndless": view.is_endless,
        "isLive": view.is_live,
        "part": settings.recording and part_in_use(settings.recording),
        "pinned": session.pin and session.pin.differences(settings),
        "typo": typo,
        "tab": tab and tab.state(),
    }
    for content in _guarded({"picture": picture} for picture in session.pictures()):
        yield {**state, **_described(session, view), **content}


def _described(session: Session, view: View) -> dict[str, Any]:
    """All that follows from the settings alone. Made for each picture of a stream, it would take half the time."""
    key = view, session.awaited, session.tab and session.tab.settings
    known, described = _DESCRIBED.get(session, ((), {}))
    if not known or any(map(operator.is_not, key, known)):
        query = session.experiment().query() if session.lab.name in LABS else None
        described = {"query": query, "editor": editor_of(view), "controls": describe(view)}
    _DESCRIBED[session] = (key, described) if view.is_endless else ((), {})
    return described


def _require_run(session: Session, is_mapping: bool = False) -> None:
    if obstacle := session.obstacle(is_mapping):
        raise ValueError(obstacle.sentence)


def _tuning(session: Session, request: Request) -> Contents:
    lab, settings = session.lab, session.settings
    if "across" in request or request.get("offer"):
        _require_run(session, is_mapping=True)
    if "across" in request:
        across, up = request["across"], request["up"]
        ends = {name: (low, high) for name, low, high in filter(None, (across, up))}
        wanted = TuneRequest(across[0], up and up[0], request["score"], int(request["trials"]), ends)
        yield from tuning_maps(lab, settings, wanted)
    elif request.get("offer"):
        wake_workers()
        offered = lab.score(settings, 0)
        scores = [[name, score.label] for name, score in lab.scores.items() if name in offered]
        yield {"scores": scores, "axes": [tune_axis(settings, name) for name in lab.tune_axes]}
    else:
        yield {"cancelled": True}


def _racers(session: Session, request: Request) -> Contents:
    _require_run(session)
    view = session.view
    if not (request.get("start") and view.knobs()):
        yield {"cancelled": True}
        return
    yield from tuned_racers(view, session.lab.scores[view.raced_score])


def _unseen(session: Session, request: Request) -> Contents:
    """A hidden page keeps learning from its stream, and needs no picture."""
    if isinstance(view := session.view, StreamView):
        finish(view.follow(session.settings.feed))
    yield {}


def _mathematics(session: Session, request: Request) -> Contents:
    _require_run(session)
    yield mathematics_of(session.lab, session.view)


def _terms(session: Session, request: Request) -> Contents:
    _require_run(session)
    terms = session.view.terms(max(0.0, float(request["playhead"])) * (1 + ROUNDING))
    yield {"terms": [{"label": term.label, "cells": cells(term.value)} for term in terms]}


def _files(session: Session, request: Request) -> Contents:
    if request.get("kind", "script") not in ("experiment", "script"):
        _require_run(session)
    if isinstance(view := session.view, StreamView):
        yield _file_of_stream(session, view, request)
    else:
        yield export(session, request) if "kind" in request else offer(session)


def _file_of_stream(session: Session, view: StreamView, request: Request) -> dict[str, Any]:
    if "kind" not in request:  # no command applies a stream's experiment to files
        return offer(session) | {"command": None}
    if request["kind"] == "script" and view.real_stream:
        raise ValueError(NO_RERUN)
    if request["kind"] in view.results():  # a result is named after its recording, which here is the stream
        session = copy.copy(session)
        session.settings = session.settings.replace(recording=view.source().kept(1))
    return export(session, request)


TOPICS: dict[str, Callable[[Session, Request], Contents]] = {
    "picture": _pictures,
    "tune": _tuning,
    "racers": _racers,
    "mathematics": _mathematics,
    "unseen": _unseen,
    "terms": _terms,
    "file": _files,
    **opening.TOPICS,
}
