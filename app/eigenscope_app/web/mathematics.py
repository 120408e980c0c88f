"""What the panel of mathematics shows for a view, typeset."""

from typing import Any

from eigenscope_app.core.lab import Lab
from eigenscope_app.core.view import View
from eigenscope_app.web.typeset import typeset


def mathematics_of(lab: Lab, view: View) -> dict[str, Any]:
    def entry(name: str, latex: str, words: str, **more: Any) -> dict[str, Any]:
        lines = [typeset(line) for line in latex.split(r",\quad")]  # the panel is narrow
        return {"name": name, "latex": latex, "lines": lines if all(lines) else [], "words": words, **more}

    title, declared, update = view.mathematics()
    statements = {"The model": declared.model, "The cost": declared.cost}
    return {
        "title": title,
        "statements": [
            *(entry(name, each.latex, each.words) for name, each in statements.items() if each),
            entry("The update", update, declared.summary),
        ],
        "symbols": [entry("", each.latex, each.words, parameter=each.parameter) for each in declared.symbols],
        "scores": [entry(*each[:3]) for each in lab.definitions if view.name in each.views.split()],
        "source": declared.source,
    }
