"""What the browser is sent for a request on each topic."""

import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from eigenscope.rules import RuleError
from eigenscope_app import rule_files
from eigenscope_app.core.fair_race import tuned_racers
from eigenscope_app.core.job import finish
from eigenscope_app.core.recording_summary import part_in_use
from eigenscope_app.core.rulebook import tune_axis
from eigenscope_app.core.stream_view import StreamView
from eigenscope_app.core.tuning import TuneRequest, tuning_maps, wake_workers
from eigenscope_app.core.turns import DroppedError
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
    refusal = (not typo and failure.get("error")) or session.refusal or " ".join(rule_files.faults())
    lab, settings, view, tab = session.lab, session.settings, session.view, session.tab
    state = {
        "lab": lab.name,
        "restarts": session.restarts,
        "changes": view.settings.changes,
        "presets": list(lab.presets),
        "refusal": refusal,
        "notices": [*session.notices, *session.waiting_changes()],
        "query": session.experiment().query() if lab.name in LABS else None,
        "awaitsLink": session.awaits_a_link,
        "hasNewFile": session.has_new_file,
        "isEndless": view.is_endless,
        "part": settings.recording and part_in_use(settings.recording),
        "pinned": session.pin and session.pin.differences(settings),
        "editor": editor_of(view),
        "typo": typo,
        "tab": tab and tab.state(),
    }
    for content in _guarded({"picture": picture} for picture in session.pictures()):
        yield {**state, "controls": describe(view), **content}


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
    yield export(session, request) if "kind" in request else offer(session)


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
