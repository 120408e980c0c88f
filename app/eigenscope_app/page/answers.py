"""What the browser is sent for a request on each topic."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from eigenscope_app import lessons
from eigenscope_app.desk import UPLOAD_LIMITS, too_large
from eigenscope_app.labs import LABS
from eigenscope_app.page.controls import describe
from eigenscope_app.page.exports import export
from eigenscope_app.page.packet import pack
from eigenscope_app.replay import lab_named
from eigenscope_app.stored import Experiment
from eigenscope_app.tuning import MapRequest, draw_map, wake_workers
from eigenscope_app.visit import Visit

FAULT = "This hit a fault in Eigenscope. Its log has the details."
log = logging.getLogger(__name__)

Request = Mapping[str, Any]
Contents = Iterator[dict[str, Any]]


def answers(visit: Visit, request: Request) -> Iterator[bytes]:
    """Packets, each more complete than the last. There is always one, so the browser never waits in vain."""
    for content in _guarded(TOPICS[request["topic"]](visit, request)):
        yield pack({"topic": request["topic"], "number": request["number"], **content})


def _guarded(contents: Contents) -> Contents:
    try:
        yield from contents
    except ValueError as error:
        yield {"error": str(error)}
    except Exception:
        log.exception("A request failed")
        yield {"error": FAULT}


def _pictures(visit: Visit, request: Request) -> Contents:
    def applied() -> Contents:
        visit.apply(request)
        yield from ()

    refusal = next(_guarded(applied()), {}).get("error") or visit.refusal
    lab, settings, desk = visit.lab, visit.settings, visit.desk
    state = {
        "lab": lab.name,
        "restarts": visit.restarts,
        "changes": settings.changes,
        "presets": list(lab.presets),
        "refusal": refusal,
        "notices": visit.notices,
        "query": visit.experiment().query() if lab.name in LABS else None,
        "awaitsFile": visit.awaited is not None,
        "pinned": visit.pin and visit.pin.differences(settings),
        "separates": bool(settings.recording and lab.separate),
        "desk": desk and {
            "token": desk.token, "title": desk.title, "inUse": desk.in_use,
            "mostBytes": UPLOAD_LIMITS.bytes, "tooLarge": too_large(),
        },
    }  # fmt: skip
    for content in _guarded({"picture": picture} for picture in visit.pictures()):
        yield {**state, "controls": describe(settings), **content}


def _maps(visit: Visit, request: Request) -> Contents:
    lab, settings = visit.lab, visit.settings
    if "across" in request:
        across, up = request["across"], request["up"]
        ends = {name: (low, high) for name, low, high in filter(None, (across, up))}
        wanted = MapRequest(across[0], up and up[0], request["score"], int(request["trials"]), ends)
        yield from draw_map(lab, settings, wanted)
    elif request.get("offer"):
        wake_workers()
        offered = lab.score(settings, 0)
        scores = [[name, score.label] for name, score in lab.scores.items() if name in offered]
        yield {"scores": scores, "axes": lab.map_axes}
    else:
        yield {"cancelled": True}


def _terms(visit: Visit, request: Request) -> Contents:
    terms = (
        visit.lab.explain(visit.settings, max(0.0, float(request["playhead"]))) if visit.lab.explain else []
    )
    yield {"terms": [{"label": term.label, "cells": term.cells()} for term in terms]}


def _files(visit: Visit, request: Request) -> Contents:
    name, text = export(visit, request["kind"], float(request["playhead"]))
    yield {"name": name, "content": text.encode()}


def _opened(visit: Visit, request: Request) -> Contents:
    """A built-in lesson by name, or the text of a lesson or saved experiment that the visitor gave."""
    if request.get("name", "").lower().endswith(".json"):
        try:
            document = json.loads(request["text"])
        except ValueError as error:
            raise ValueError(f"This is not a saved Eigenscope experiment: {error}.") from None
        experiment = Experiment.from_document(document)
        yield {"lab": lab_named(experiment.lab).name, "query": experiment.query()}
    elif "text" in request:
        yield {"lesson": lessons.parse(request["text"])}
    elif request.get("lesson") in lessons.built_in():
        yield {"lesson": lessons.built_in()[request["lesson"]]}
    elif "lesson" in request:
        raise ValueError("There is no lesson of that name.")
    else:
        yield {"lessons": [[name, lesson.title] for name, lesson in lessons.built_in().items()]}


TOPICS: dict[str, Callable[[Visit, Request], Contents]] = {
    "picture": _pictures,
    "map": _maps,
    "terms": _terms,
    "file": _files,
    "open": _opened,
}
