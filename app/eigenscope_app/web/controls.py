"""Describes a lab's controls to the browser, from their param declarations."""

from typing import Any

import param

from eigenscope_app.core.view import View


def describe(view: View) -> list[dict[str, Any]]:
    settings, unavailable, adjustments = view.settings, view.unavailable(), view.adjustments()
    sets = view.parameters_set()
    names = ["view"] * ("view" in settings.controls) + view.shown()
    return [
        {
            "name": name,
            "label": _label(view, parameter),
            "help": parameter.doc,
            "value": view.value_of(name),
            "reason": unavailable.get(name, ""),
            **{trait: value for trait, value in parameter.metadata.items() if trait != "check"},
            "sets": sets.get(name),
            **_widget(parameter),
            **adjustments.get(name, {}),
        }
        for name, parameter in zip(names, map(settings.control, names), strict=True)
    ]


def _label(view: View, parameter: Any) -> str:
    """In a race, a method's own slider says whose it is."""
    method = parameter.metadata.get("method")
    return (
        f"{view.titles([method])}: {parameter.label.removeprefix('Step ')}"
        if method and view.methods[1:]
        else parameter.label
    )


def _widget(parameter: Any) -> dict[str, Any]:
    if isinstance(parameter, param.Number):
        whole = isinstance(parameter, param.Integer)
        low, high = parameter.get_soft_bounds()
        return {"kind": "slider", "low": low, "high": high, "step": parameter.step or (1 if whole else None)}
    if isinstance(parameter, param.Selector):
        options = [[value, str(caption)] for caption, value in parameter.get_range().items()]
        return {
            "kind": "several" if isinstance(parameter, param.ListSelector) else "choice",
            "options": options,
        }
    return {"kind": "switch" if isinstance(parameter, param.Boolean) else "text"}
