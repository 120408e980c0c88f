"""The rules that join a lab while it runs, the user's own and the typed one, and the sliders of each method."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import param

from eigenscope.extraction import QuotientGradient
from eigenscope.minor import WeightedMoller
from eigenscope.rules import GHA, USER_RULES, WrittenRule, as_typed, step_parameter, typed_rule
from eigenscope_app.core.controls import (
    ALGORITHM,
    Controls,
    Registry,
    control,
    method_colours,
    own_control,
    text,
)

TYPED = "typed"
TYPING = {
    "edited": text("", "Typed from", "The method that the typed rule began as.", ALGORITHM),
    "update": text("", "Typed rule", "The next weights, as NumPy would have them.", ALGORITHM),
}
# A racer can have these apart from the others.
PER_RACER = ("eta", "mu", "beta")
LARGEST, SMALLEST = 1e9, 1e-12
# Without the divisor, one large sample would blow it up.
CUBIC_EASI = "g = y**3; B - mu/(1 + mu*g @ y)*(outer(y, y) - I + outer(g, y) - outer(y, g)) @ B"


class Rulebook(NamedTuple):
    """The user's rules at one moment. It travels with the settings, so workers get the same ones."""

    rules: tuple[Any, ...] = ()
    backends: tuple[str, ...] = ()  # a run's time is of the one that it had

    @classmethod
    def now(cls, families: Sequence[str]) -> Self:
        rules = tuple(kind for family in families for kind in list(USER_RULES[family].values()))
        return cls(rules, tuple(kind().backend for kind in rules))


@dataclass(frozen=True, eq=False)
class Menu:
    """What a lab offers before any rule joins it."""

    controls: Controls
    registry: Registry
    views: Mapping[str, Any]
    families: Sequence[str]


class Offer(NamedTuple):
    controls: Controls
    added: Registry
    of_method: Mapping[str, Mapping[str, str]]  # for each method, the control of each parameter that has one


def file_of(kind: Any) -> Path | None:
    """None for a rule that was defined in a notebook or at a prompt."""
    file = kind.function.__globals__.get("__file__")
    return Path(file) if file else None


def tune_axis(settings: Any, name: str) -> str:
    """The slider that a lab's usual axis means now: for eta, a lone rule's own step, whatever it is called."""
    running = settings.chosen(settings.chooser) if name == "eta" else []
    if len(running) == 1 and running[0] in settings.added:
        step = step_parameter(settings.added[running[0]])
        return settings.sliders_of(running[0]).get(step, name)
    return settings.spelt(name)


def starting_point(original: Any, family: str) -> Any:
    """The rule whose text an edit begins with: the original, if it can be written as one expression."""
    if original and original.update_text:
        return original
    return {"minor": WeightedMoller, "principal": GHA, "extraction": QuotientGradient}.get(
        family
    ) or typed_rule(family, CUBIC_EASI)


def named(rules: Sequence[Any], built_in: Registry) -> dict[str, Any]:
    """Each as its function is, but for a name that is taken: old links must keep the method that they had."""
    added: dict[str, Any] = {}
    for kind in rules:
        name = kind.__name__
        while name in (*built_in, *added, TYPED, "recording"):
            name = f"my-{name}"
        added[name] = kind
    return added


@functools.lru_cache(maxsize=64)
def offer(menu: Menu, rules: tuple[Any, ...], family: str, edited: str, update: str) -> Offer:
    added = named(rules, menu.registry)
    if update:
        added[TYPED] = as_typed(
            starting_point({**menu.registry, **added}.get(edited), family), update, family
        )
    controls = {
        name: _widened(parameter, added) if parameter.metadata.get("chooses_methods") else parameter
        for name, parameter in menu.controls.items()
    }
    of_method: dict[str, dict[str, str]] = {}
    for method, kind in {**menu.registry, **added}.items():
        sliders = dict(_sliders(method, kind, menu.controls))
        of_method[method] = {name: f"{method}.{name}" for name in sliders}
        controls |= {f"{method}.{name}": slider for name, slider in sliders.items()}
    return Offer(controls, added, of_method)


def added_colours(added: Registry) -> dict[str, str]:
    own = method_colours({name: kind for name, kind in added.items() if name != TYPED}, own=True)
    return own | {TYPED: TYPED}


def _widened(chooser: Any, added: Registry) -> Any:
    captions = dict(chooser.get_range())
    for name, kind in added.items():
        captions[kind.title if kind.title not in captions else f"{kind.title} ({name})"] = name
    colours = {"colours": {**chooser.metadata.get("colours", {}), **added_colours(added)}}
    return type(chooser)(
        default=chooser.default, objects=captions, label=chooser.label, doc=chooser.doc,
        metadata=chooser.metadata | colours,
    )  # fmt: skip


def _sliders(method: str, kind: Any, shared: Controls) -> Iterator[tuple[str, Any]]:
    """A written rule has its own, as it declares them. Any method has some that follow the shared until moved."""
    own: list[str] = []
    if issubclass(kind, WrittenRule):
        has_beta = "beta" in vars(kind) or ("beta" in kind.inputs and "beta" not in shared)
        own = [*kind.own_parameters, *["beta"] * has_beta]
    for name in own:
        declared = kind.param[name]
        yield name, control(declared, ALGORITHM, bounds=_bounds(declared), method=method)
    for name in PER_RACER:
        is_shared = name in shared and name not in own and own_control(method, name) not in shared
        if is_shared and name in kind.param and (kind.param[name].precedence or 0) >= 0:
            follower = control(
                shared[name], ALGORITHM, bounds=shared[name].bounds, default=None, allow_None=True,
                label=kind.param[name].label, doc=f"For {kind.title} alone. Until it is moved, it follows the shared one.",
                method=method, follows=True, rare=name == "beta",
            )  # fmt: skip
            yield name, follower


def _bounds(declared: param.Number) -> tuple[Any, Any]:
    """A number may be typed beyond the track, but for a whole one, which may count the work of each step."""
    if isinstance(declared, param.Integer) and declared.softbounds:
        return declared.softbounds
    low, high = declared.bounds or (None, None)
    if (declared.metadata or {}).get("scale") == "log" or (low == 0 and not declared.inclusive_bounds[0]):
        low = max(low or 0, SMALLEST)
    return -LARGEST if low is None else low, LARGEST if high is None else high
