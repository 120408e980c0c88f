"""Settings whose methods and sliders change as rules are loaded, edited and chosen."""

from collections.abc import Collection
from typing import Any, Self

from eigenscope_app.core.controls import admissible, checked
from eigenscope_app.core.rulebook import TYPED, TYPING, Menu, Offer, Rulebook, file_of, offer
from eigenscope_app.core.settings import Change, Settings

# Shared controls that a rule's own slider of the same name stands in for.
YIELDING = ("eta", "mu", "alpha", "beta")


class RuleSettings(Settings):
    """The slider `gain` of `my_rule` is the control "my_rule.gain". While no other running method has a `gain`,
    the bare name means it too, so that `eta=0.01` does what it says whichever rule is chosen."""

    # These decide which other controls there are.
    structure: tuple[str, ...] = tuple(TYPING)

    def __init__(self, menu: Menu, rulebook: Rulebook, **values: Any) -> None:
        self.menu, self.rulebook, self._aliases = menu, rulebook, dict[str, str]()
        self._offer = Offer(menu.controls, {}, {})
        self._parked: dict[str, Any] = {}  # a name that is half typed must not cost a slider its value
        self._parked_changes: list[Change] = []
        super().__init__(menu.controls)
        self._rebuild()
        self._take(values)

    def __getattr__(self, name: str) -> Any:
        return super().__getattr__(vars(self).get("_aliases", {}).get(name, name))

    @property
    def key(self) -> Any:
        return super().key, self.rulebook

    @property
    def rule_family(self) -> str:
        """Of a typed rule."""
        return self.menu.families[0]

    @property
    def added(self) -> Any:  # type: ignore[override]
        return self._offer.added

    @property
    def registry(self) -> dict[str, Any]:
        return {**self.menu.registry, **self.added}

    def sliders_of(self, method: str) -> Any:
        return self._offer.of_method.get(method, {})

    def spelt(self, name: str) -> str:
        return self._aliases.get(name, name)

    def means_shared(self, name: str, given: Collection[str]) -> bool:
        return name in self._aliases and name in self.controls and self.spelt(name) in given

    def precedence(self, name: str) -> int:
        if name in self.structure:
            return self.structure.index(name) - len(self.structure)
        return 0 if name == "view" else 1 if name in self.choosers else 3 if "." in name else 2

    @property
    def choosers(self) -> list[str]:
        return [name for name, each in self.menu.controls.items() if each.metadata.get("chooses_methods")]

    def chosen(self, chooser: str | None) -> list[str]:
        value = self._values[chooser] if chooser else []
        return value if isinstance(value, list) else [value]

    @property
    def chooser(self) -> str | None:
        """The one that the view in use obeys."""
        views = self.menu.views
        return views[self._values.get("view") or next(iter(views))].chooser_in(self)

    @property
    def in_choosers(self) -> set[str]:
        return {method for chooser in self.choosers for method in self.chosen(chooser)}

    def is_stored(self, name: str) -> bool:
        """Not what belongs to an added rule that is not chosen, which another server may lack."""
        if method := TYPED if name in TYPING else self.controls[name].metadata.get("method"):
            is_moved = self._values[name] is not None or any(change.name == name for change in self.changes)
            return is_moved and (method in self.in_choosers or method in self.menu.registry)
        return True

    def needed_files(self) -> dict[str, str]:
        """Of each chosen rule of the user's: the name of its file, or nothing if it has none."""
        own = {
            name: file_of(self.added[name]) for name in sorted(self.in_choosers & self.added.keys() - {TYPED})
        }
        return {name: file.name if file else "" for name, file in own.items()}

    def with_rules(self, rulebook: Rulebook) -> Self:
        if rulebook == self.rulebook:
            return self
        other = self.replace()
        other.rulebook = rulebook
        other._rebuild()
        other._find_aliases()
        return other

    def _take(self, values: dict[str, Any]) -> None:
        if structure := {name: values[name] for name in self.structure if name in values}:
            super()._take(structure)
            self._rebuild()
        rest = {name: value for name, value in values.items() if name not in structure}
        for name in sorted(rest, key=self.precedence):
            if self.means_shared(name, rest):
                self._values[name] = checked(self.controls[name], rest[name])
            elif name in self._aliases:
                self._values[self.spelt(name)] = checked(self.control(name), rest[name])
            else:
                super()._take({name: rest[name]})
            if name in self.choosers:
                self._chose(name)
            if name in (*self.choosers, "view", "show"):
                self._find_aliases()
        if structure:
            self._find_aliases()

    def reset(self, **values: Any) -> Self:
        defaults = {name: parameter.default for name, parameter in self.menu.controls.items()}
        blank = self.replace(**defaults, changes=())
        blank._values |= {name: parameter.default for name, parameter in blank.controls.items()}
        blank._parked, blank._parked_changes, blank.changes = {}, [], ()
        blank._find_aliases()
        return blank.replace(**values)

    def _chose(self, chooser: str) -> None:
        """For a lab in which the choice of a method settles other controls."""

    def _rebuild(self) -> None:
        before = self.controls
        self._offer = offer(self.menu, self.rulebook.rules, self.rule_family, self.edited, self.update)
        self.controls = self._offer.controls
        # A slider that was never moved takes up a new default.
        moved = {name: value for name, value in self._values.items() if value != before[name].default}
        self._parked = {name: value for name, value in (self._parked | moved).items() if "." in name}
        self._values = {name: self._values.get(name) for name in self.menu.controls}
        for name, parameter in self.controls.items():
            if name in self.choosers:
                left = [method for method in self.chosen(name) if method in parameter.objects]
                self._values[name] = (left if isinstance(parameter.default, list) else "".join(left)) or (
                    parameter.default
                )
            elif name not in self._values:
                self._values[name] = admissible(parameter, self._parked.pop(name, parameter.default))
        changes = sorted([*self.changes, *self._parked_changes], key=lambda change: change.at)
        self.changes = tuple(change for change in changes if change.name in self.controls)
        self._parked_changes = [change for change in changes if change.name not in self.controls]

    def _find_aliases(self) -> None:
        running, registry = self.chosen(self.chooser), self.registry
        self._aliases = {
            name: control
            for method in running
            for name, control in self.sliders_of(method).items()
            if not self.controls[control].metadata.get("follows")
            and (name in YIELDING or name not in self.controls)
            and sum(name in registry[each].param for each in running) == 1
        }
