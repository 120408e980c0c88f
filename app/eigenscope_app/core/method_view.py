"""The half of a view that knows its methods: which run, which control sets what, and what each is given."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from eigenscope.extraction.batch import BatchRule
from eigenscope.mathematics import Mathematics
from eigenscope.minor import BatchEigh
from eigenscope.rules import WrittenRule
from eigenscope_app.core.controls import ALGORITHM, Controls, Registry, own_control
from eigenscope_app.core.drawing import listed
from eigenscope_app.core.rulebook import PER_RACER, TYPED, added_colours
from eigenscope_app.core.settings import Settings

TUNED = (*PER_RACER, "block_length")


class MethodView:
    """`controls`, `registry` and `colours` are declared on the class. An instance adds the rules of its settings."""

    controls: Controls  # in the order of the page
    registry: Registry = {}
    colours: Mapping[str, str] = {}
    raced_score: ClassVar[str] = ""  # in a race whose racers can be tuned, what they are tuned for
    stands_for: ClassVar[Mapping[str, str]] = {}  # controls that set a parameter of another name
    settings: Settings
    fixed: dict[str, Any]

    @classmethod
    def chooser_in(cls, settings: Settings) -> str | None:
        """The control that says which methods run."""
        return next((name for name in ("methods", "method") if name in cls.controls), None)

    @property
    def methods(self) -> Sequence[str]:
        """Those that run."""
        chosen = getattr(self.settings, self.chooser_in(self.settings) or "method")
        return chosen if isinstance(chosen, list) else [chosen]

    @property
    def method(self) -> str:
        """The one that the equation, slow motion, scores and downloads are of."""
        return TYPED if TYPED in self.methods else self.methods[self.leading]

    leading: ClassVar[int] = 0  # its place among them

    @property
    def kinds(self) -> list[Any]:
        return [self.registry[name] for name in self.methods]

    def titles(self, methods: Sequence[str]) -> str:
        return listed([self.registry[name].title for name in methods])

    def _admit_rules(self) -> None:
        added = self.settings.added
        self.registry, self.colours = {**self.registry, **added}, {**self.colours, **added_colours(added)}

    def _admit_sliders(self) -> None:
        """Those of the running methods stand right under the control that chooses them."""
        if not (chooser := self.chooser_in(self.settings)):
            return
        settings, names = self.settings, list(self.controls)
        own = [
            name
            for method in self.methods
            for name in settings.sliders_of(method).values()
            if not self._follows(name) or (self.raced_score and (self.methods[1:] or getattr(settings, name)))
        ]
        at = names.index(chooser) + 1
        names[at:at] = [*own, *["update"] * (TYPED in self.methods)]
        self.controls = {name: self.controls.get(name) or settings.controls[name] for name in names}

    def _follows(self, name: str) -> bool:
        return bool(self.settings.controls[name].metadata.get("follows"))

    def value_of(self, name: str, now: Settings | None = None) -> Any:
        """A racer's slider that has not been moved has the value of the shared one."""
        now = now or self.settings
        value = getattr(now, name)
        return getattr(now, name.rpartition(".")[2]) if value is None and self._follows(name) else value

    def controls_of(self, method: str) -> dict[str, str]:
        """For each of a method's parameters, the name of the shared or its own control that would set it."""
        own = {name: own_control(method, name) for name in self.registry[method].param}
        declared = {
            name: mine for name, mine in self.settings.sliders_of(method).items() if not self._follows(mine)
        }
        return {name: mine if mine in self.controls else name for name, mine in own.items()} | declared

    def followers(self, method: str) -> dict[str, str]:
        """The sliders that this racer has beside the shared ones."""
        sliders = self.settings.sliders_of(method).items()
        return {name: mine for name, mine in sliders if mine in self.controls and self._follows(mine)}

    def slider_of(self, method: str, parameter: str) -> str:
        return self.followers(method).get(parameter) or self.controls_of(method)[parameter]

    def parameters_set(self) -> dict[str, str]:
        """For each control, the parameter of the shown method that it sets."""
        if not self.methods:
            return {}
        sliders = {self.slider_of(self.method, name): name for name in self.registry[self.method].param}
        return {**sliders, **self.stands_for}

    def mathematics(self) -> tuple[str, Mathematics, str]:
        """The shown method's title, its declaration, and its update."""
        model = self.unfitted(self.method)
        return model.title, model.mathematics().beside(model.equation_in_use), model.equation_in_use

    def of_other_methods(self, kinds: Sequence[Any] | None = None) -> dict[str, str]:
        """Reasons for the controls that no running method takes."""
        reasons, running = {}, self.kinds if kinds is None else kinds
        uses = {kind: set(self.controls_of(method).values()) for method, kind in self.registry.items()}
        for name, parameter in self.controls.items():
            users = [kind for kind, names in uses.items() if name in names]
            if users and not set(users) & set(running) and parameter.metadata["group"] == ALGORITHM:
                reasons[name] = f"Only for {', '.join(kind.title for kind in users)}."
        return reasons

    def arguments(self, method: str, now: Settings) -> Mapping[str, Any]:
        """What a method is given, besides the settings that have the names of its parameters."""
        return {}

    def taken_by(self, method: str, now: Settings, **fixed: Any) -> dict[str, Any]:
        if followers := self.followers(method):
            now = now.replace(**{name: self.value_of(mine, now) for name, mine in followers.items()})
        offered, names = {**now.values(), **self.arguments(method, now)}, self.controls_of(method)
        taken = {name: offered[control] for name, control in names.items() if control in offered}
        return taken | {name: value for name, value in (self.fixed | fixed).items() if name in names}

    def unfitted(self, method: str) -> Any:
        """The method as it starts, to ask it about itself."""
        return self.registry[method](**self.taken_by(method, self.settings))

    def tunable(self, method: str) -> list[str]:
        kind = self.registry[method]
        if issubclass(kind, BatchRule | BatchEigh):  # forgetting would make it another method
            return []
        names = dict.fromkeys((*getattr(kind, "own_parameters", ()), *TUNED))
        return [self.slider_of(method, name) for name in names if name in kind.param]

    def backend_notices(self) -> list[str]:
        """Of the user's functions that are not compiled."""
        added = [self.registry[name] for name in self.methods if name in self.settings.added]
        backends = {kind.title: kind().backend for kind in added if issubclass(kind, WrittenRule)}
        return [
            f"{title} runs as {backend.rstrip('.')}."
            for title, backend in backends.items()
            if backend != "compiled"
        ]
