"""Lessons and saved experiments that a visitor asks for or gives, and the handouts made of them."""

import json
import time
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from eigenscope_app import lessons
from eigenscope_app.core.job import REDRAW_SECONDS, Work
from eigenscope_app.core.reading import OWN
from eigenscope_app.core.stored import Experiment
from eigenscope_app.handouts.handout import Handout, megabytes, sliders_of, usual_sliders
from eigenscope_app.replay import lab_named
from eigenscope_app.web.lesson_text import described
from eigenscope_app.web.session import Session

CHECK_SECONDS = 30.0  # for the claims of a visitor's file

Request = Mapping[str, Any]
Contents = Iterator[dict[str, Any]]

_OPEN: weakref.WeakKeyDictionary[Session, lessons.Lesson] = weakref.WeakKeyDictionary()


def _opened(session: Session, request: Request) -> Contents:
    """A lesson by name, or the text of a lesson or saved experiment that the visitor gave."""
    name = str(request.get("name", ""))
    if "text" in request and name.lower().endswith(".json"):
        try:
            document = json.loads(request["text"])
        except ValueError as error:
            raise ValueError(f"This is not a saved Eigenscope experiment: {error}.") from None
        experiment = Experiment.from_document(document)
        yield {"lab": lab_named(experiment.lab).name, "query": experiment.query()}
    elif "name" in request:
        lesson = lessons.parse(str(request["text"])) if "text" in request else lessons.named(name)
        if session.settings.recording and not session.tab:
            raise ValueError("Lessons run on simulated scenes. Show the lab without a recording.")
        if lesson.lab == session.lab.name:
            _OPEN[session] = lesson
        yield {"lesson": described(lesson), "hadOwn": bool(session.tab and session.tab.in_use)}
    else:
        yield {"lessons": [[name, lesson.title] for name, lesson in lessons.offered().items()]}


def _lesson_of(session: Session) -> lessons.Lesson:
    if session not in _OPEN:
        raise ValueError("No lesson is open.")
    return _OPEN[session]


def _standing(session: Session, request: Request) -> Contents:
    lesson = _lesson_of(session)
    if request.get("step") not in range(len(lesson.steps)):
        raise ValueError("The lesson has no such step.")
    yield {"standing": lesson.standing(lesson.steps[int(request["step"])], session.settings)._asdict()}


def _claims(session: Session, request: Request) -> Contents:
    """Asked for once the first plot is there. The server's own lessons have been checked before."""
    lesson = _lesson_of(session)
    name = next((name for name, each in lessons.offered().items() if each is lesson), None)
    yield {
        "faults": lesson.wrong_claims(CHECK_SECONDS) if name is None else lessons.WRONG_CLAIMS.get(name, [])
    }


def _handout(session: Session, request: Request) -> Contents:
    """The sliders on offer; or the size of a handout, and with `save` then the file. An empty request cancels."""
    lab = session.lab
    if not request.keys() & {"offer", "lesson", "sliders"}:
        yield {}
        return
    if obstacle := session.obstacle(is_mapping=True):
        raise ValueError(obstacle.sentence)
    if "offer" in request:
        yield {"offered": list(sliders_of(session.view).items()), "usual": usual_sliders(lab, session.view)}
        return
    if "lesson" in request:
        handout = Handout.of_lesson(_lesson_of(session))
    else:
        source = (session.experiment().recording or {}).get("source", OWN)
        sliders = dict.fromkeys(map(str, request["sliders"]))
        handout = Handout.of_experiment(lab, session.settings, sliders, int(request["values"]), source)
    yield {"warning": handout.warning, "doing": "Measuring", "progress": 0}
    yield from _reported(handout.estimate())
    if not request.get("save"):
        yield {"size": megabytes(handout.size), "runs": handout.runs}
        return
    yield from _reported(handout.fill())
    name = handout.lesson.stem if handout.lesson else lab.name
    yield {"name": f"eigenscope-{name}.html", "content": handout.html().encode()}


def _reported(work: Work[None]) -> Contents:
    """Not `paced`: a step here is a whole run, which takes its own turns."""
    told = time.perf_counter()
    for step in work:
        if time.perf_counter() - told > REDRAW_SECONDS:
            yield {"doing": step.doing, "progress": step.share}
            told = time.perf_counter()


TOPICS = {"open": _opened, "standing": _standing, "claims": _claims, "handout": _handout}
