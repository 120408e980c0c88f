"""Lessons and saved experiments that a visitor asks for, or gives."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from eigenscope_app import lessons
from eigenscope_app.core.stored import Experiment
from eigenscope_app.replay import lab_named
from eigenscope_app.web.session import Session


def _opened(session: Session, request: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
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
        raise ValueError(lessons.faults().get(request["lesson"], "There is no lesson of that name."))
    else:
        yield {"lessons": [[name, lesson.title] for name, lesson in lessons.built_in().items()]}


TOPICS = {"open": _opened}
