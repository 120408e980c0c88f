"""The rules of the lab, at both ends of the spectrum, and what each does near its solution."""

from collections.abc import Mapping
from typing import Any, Self

import param

from eigenscope.arrays import Floats
from eigenscope.minor import METHODS, WeightedMoller
from eigenscope.rules import PRINCIPAL_METHODS, Linearisation, RuleError, linearise, step_parameter
from eigenscope_app.core.controls import ALGORITHM, choice, method_colours
from eigenscope_app.core.rule_settings import RuleSettings
from eigenscope_app.core.rulebook import TYPED

MINOR, PRINCIPAL = "minor", "principal"
END = choice(
    {MINOR: "Minor components", PRINCIPAL: "Principal components"}, "Find",
    "The directions in which the data varies least, or most. Each has its own rules.", ALGORITHM,
)  # fmt: skip
FIRST_PRINCIPAL = {"method": "gha", "methods": list(PRINCIPAL_METHODS)}


class GuardedMoller(WeightedMoller):
    """`WeightedMoller(eta=None)`, as an entry of its own in a race."""

    title = "Guarded Möller"
    update_text = None  # type: ignore[assignment]
    eta = param.Number(None, precedence=-1)


MINOR_RULES: dict[str, Any] = {"weighted-moller": WeightedMoller, "guarded-moller": GuardedMoller, **METHODS}
RACERS = MINOR_RULES | PRINCIPAL_METHODS
COLOURS = method_colours(RACERS)


def end_of(kind: Any) -> str:
    return getattr(kind, "family", MINOR)


def step_of(kind: Any) -> str | None:
    """The parameter that is its fixed step."""
    return None if kind is GuardedMoller else step_parameter(kind)


def linearised(kind: Any, arguments: dict[str, Any], R: Floats, t: int) -> Linearisation | str:
    """Or why it cannot be."""
    try:
        return linearise(kind(**arguments), R, t)
    except RuleError:
        raise
    except ValueError as refusal:
        return str(refusal)


class EndSettings(RuleSettings):
    """Choosing a rule turns the switch to its end, and turning the switch brings that end's rules."""

    structure = ("end", *RuleSettings.structure)
    _other_end: Mapping[str, Any] = {}  # what was chosen there

    @property
    def rule_family(self) -> str:
        return self.end

    def reset(self, **values: Any) -> Self:
        blank = super().reset()
        blank._other_end = {}
        return blank.replace(**values)

    def _chose(self, chooser: str) -> None:
        ends = [end_of(self.registry[name]) for name in self.chosen(chooser) if name != TYPED]
        if ends and self.end not in ends:
            self._values["end"] = ends[0]
        self._rebuild()

    def _rebuild(self) -> None:
        super()._rebuild()
        for chooser, principal in FIRST_PRINCIPAL.items():
            kept = [name for name in self.chosen(chooser) if end_of(self.registry[name]) == self.end]
            first = principal if self.end == PRINCIPAL else self.controls[chooser].default
            if kept:
                self._values[chooser] = kept if isinstance(first, list) else kept[0]
                continue
            earlier = self._other_end.get(chooser, first)
            names = earlier if isinstance(earlier, list) else [earlier]
            fits = all(name in self.registry and end_of(self.registry[name]) == self.end for name in names)
            self._other_end = {**self._other_end, chooser: self._values[chooser]}
            self._values[chooser] = earlier if fits else first
