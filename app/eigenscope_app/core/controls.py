"""Declaring controls. Each is a param Parameter, whose metadata tells the page how to show it."""

import numbers
from collections.abc import Collection, Mapping
from typing import Any, cast

import param

from eigenscope.estimator import Estimator

SIGNAL, ALGORITHM, VIEW = "Signal", "Algorithm", "View"
METHOD_COLOURS, OWN_COLOURS = 12, 4

Controls = Mapping[str, Any]
Registry = Mapping[str, type[Estimator]]


def control(parameter: Any, group: str, *, bounds: Any = None, **traits: Any) -> Any:
    """A copy of `parameter` as a control in `group`.

    `default`, `label`, `doc`, `step` and `softbounds` replace its own. Other traits are metadata: `live`,
    `scale` and `unit` as for estimators, `rare` to fold it away, and `check`, a function that refuses a bad
    value. A number is held within `bounds`, or else its soft ones, so that no link asks for unbounded work.
    """
    slots = ["default", "label", "doc", "allow_None"]
    extras: dict[str, Any] = {}
    if isinstance(parameter, param.Number):
        slots += ["step", "softbounds"]
        soft = traits.get("softbounds", parameter.softbounds) or (None, None)
        pairs = zip(soft, parameter.bounds or (None, None), strict=True)
        extras["bounds"] = bounds or tuple(hard if usual is None else usual for usual, hard in pairs)
        if None in extras["bounds"]:
            raise TypeError(f"The control {parameter.label!r} needs bounds or softbounds on both sides.")
    elif isinstance(parameter, param.Selector):
        extras["objects"] = dict(parameter.get_range())
    declared = {slot: traits.pop(slot, getattr(parameter, slot)) for slot in slots}
    metadata = {**(parameter.metadata or {}), "group": group, **traits}
    return type(parameter)(**declared, **extras, metadata=metadata)


def slider(
    default: Any, bounds: tuple[Any, Any], label: str, doc: str, group: str = SIGNAL, **traits: Any
) -> Any:
    """Whole-number bounds make a whole-number slider. A default of None leaves the value to the data."""
    kind: Any = param.Integer if isinstance(bounds[0], int) else param.Number
    return control(kind(default, bounds=bounds, label=label, doc=doc), group, bounds=bounds, **traits)


def choice(options: Mapping[str, str], label: str, doc: str, group: str = SIGNAL, **traits: Any) -> Any:
    """`options` maps each stored value to its caption; the first is the default."""
    captions = {caption: value for value, caption in options.items()}
    return control(param.Selector(objects=captions, label=label, doc=doc), group, **traits)


def switch(default: bool | None, label: str, doc: str, group: str = SIGNAL, **traits: Any) -> Any:
    """A default of None leaves the value to the data."""
    return control(param.Boolean(default, label=label, doc=doc), group, **traits)


def text(default: str, label: str, doc: str, group: str = SIGNAL, **traits: Any) -> Any:
    return control(param.String(default, label=label, doc=doc), group, **traits)


SEED = slider(
    0, (0, 2**31), "Seed", "Chooses the random draws. The other sliders keep them.", softbounds=(0, 99), rare=True
)  # fmt: skip
TRIALS = slider(
    1, (1, 500), "Trials", "Repeats on new random draws. Curves show their median, and bands hold the middle 80 %.",
    scale="log",
)  # fmt: skip


def method_colours(registry: Registry, own: bool = False) -> dict[str, str]:
    """A method keeps the colour of its place in its registry, wherever it is drawn. The user's have their `own`."""
    letter, count = ("u", OWN_COLOURS) if own else ("m", METHOD_COLOURS)
    return {name: f"{letter}{index % count}" for index, name in enumerate(registry)}


def method_choice(registry: Registry) -> Any:
    titles = {name: kind.title for name, kind in registry.items()}
    doc = "The rule that runs. Its equation is shown below the plots."
    return choice(titles, "Method", doc, ALGORITHM, chooses_methods=True)


def method_race(registry: Registry, default: list[str], **traits: Any) -> Any:
    titles = {kind.title: name for name, kind in registry.items()}
    doc = "The rules that run, all on the same samples."
    chooser = param.ListSelector(default=default, objects=titles, label="Methods", doc=doc)
    return control(
        chooser, ALGORITHM, chooses_methods=True, **{"colours": method_colours(registry), **traits}
    )


def own_control(method: str, parameter: str) -> str:
    """The name of a control that sets this parameter for this method alone."""
    return f"{method.replace('-', '_')}_{parameter}"


def with_method_controls(
    registry: Registry, declared: Controls, handled: Collection[str] = (), taken: Collection[str] = ()
) -> Controls:
    """`declared`, and a folded-away control for each other parameter of each registered method, unless the
    lab has `handled` it by other means.

    Parameters of one name and label share a control. One whose name means something else, to an earlier method
    or among the names that are `taken`, gets its `own_control`.
    """
    controls, labels = dict(declared), dict[str, Any]()
    for method, kind in registry.items():
        for name, parameter in kind.param.objects(False).items():
            if name in {*handled, "name"} or (parameter.precedence or 0) < 0:
                continue
            if name in taken or labels.setdefault(name, parameter.label) != parameter.label:
                name = own_control(method, name)
            if name not in controls:
                controls[name] = control(parameter, ALGORITHM, rare=True)
    return controls


def checked(parameter: Any, value: Any) -> Any:
    """`value`, if the control can hold it as it is."""
    if isinstance(parameter, param.Number):
        kind: Any = numbers.Integral if isinstance(parameter, param.Integer) else numbers.Real
        low, high = cast(Any, parameter.bounds)
        fits = (
            parameter.default is None if value is None else isinstance(value, kind) and low <= value <= high
        )
    elif isinstance(parameter, param.ListSelector):
        fits = isinstance(value, list) and bool(value) and all(each in parameter.objects for each in value)
    elif isinstance(parameter, param.Selector):
        fits = value in parameter.objects
    elif isinstance(parameter, param.Boolean):
        fits = isinstance(value, bool) or value is parameter.default
    else:
        fits = isinstance(value, type(parameter.default))
    if not fits:
        raise ValueError(f"{parameter.label} cannot be {brief(value)}.")
    if check := parameter.metadata.get("check"):
        check(value)
    return value


def admissible(parameter: Any, value: Any) -> Any:
    """A value from outside, as the control holds it. A number is brought within its bounds."""
    if isinstance(parameter, param.Number) and value is not None:
        value = parameter.crop_to_bounds(finite_number(value))
        value = round(value) if isinstance(parameter, param.Integer) else float(value)
    elif isinstance(parameter, param.ListSelector):
        value = value.split(",") if isinstance(value, str) else value
        value = [option for option in parameter.objects if isinstance(value, list) and option in value]
        if not value:
            raise ValueError(f"{parameter.label}: choose at least one.")
    elif isinstance(parameter, param.Selector | param.String) and isinstance(value, int | float):
        # Someone who types a link leaves the quotes off a choice such as "50".
        value = value if value in getattr(parameter, "objects", ()) else str(value)
    return checked(parameter, value)


def finite_number(value: Any) -> float:
    if not isinstance(value, int | float) or not abs(value) < 1e300:
        raise ValueError(f"{brief(value)} is not a number.")
    return value


def brief(value: Any) -> str:
    quoted = repr(value)
    return quoted if len(quoted) <= 40 else f"{quoted[:39]}…"


def caption(parameter: Any, value: Any) -> str:
    """A control's value as the page words it."""
    if isinstance(value, list):
        return ", ".join(caption(parameter, each) for each in value)
    if value is None or isinstance(value, bool):
        return {None: "auto", True: "on", False: "off"}[value]
    captions = {option: words for words, option in getattr(parameter, "names", {}).items()}
    return captions.get(value) or (f"{value:g}".replace("-", "−") if isinstance(value, float) else str(value))
