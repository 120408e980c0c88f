"""Editing the equation on the page."""

from typing import Any

from eigenscope_app.core.rule_settings import RuleSettings
from eigenscope_app.core.rulebook import TYPED, starting_point
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.view import View


def editor_of(view: View) -> dict[str, Any] | None:
    """The text to edit, and what the editor's buttons set. None in a view whose method is fixed."""
    settings, chooser = view.settings, view.chooser_in(view.settings)
    if not isinstance(settings, RuleSettings) or not chooser:
        return None
    if TYPED not in view.methods:
        shown = view.registry[view.method]
        start = starting_point(shown, settings.rule_family)
        begins = "a simpler rule" if start.title == "Typed rule" else start.title
        other = f"{shown.title} has no text to edit, so this begins with {begins}."
        return {"text": start.update_text, "note": "" if start is shown else other, "buttons": []}
    original, buttons, is_race = settings.edited, list[Any](), isinstance(getattr(settings, chooser), list)
    if original in view.registry and original != TYPED:
        title, others = view.registry[original].title, [name for name in view.methods if name != TYPED]
        races = [
            (name, each.chooser_in(settings))
            for name, each in settings.menu.views.items()
            if each.raced_score
        ]
        if races and original not in others and (pair := _raced(settings, *races[0], original)):
            buttons.append([f"Race {title}", pair])
        buttons.append(
            [f"Back to {title}", {chooser: [original] if is_race else original}]
            if not others
            else ["Leave it out", {chooser: others}]
        )
    return {"text": settings.update, "isTyped": True, "note": "", "buttons": buttons}


def _raced(settings: RuleSettings, view: str, chooser: str, original: str) -> dict[str, Any] | None:
    """None if the two cannot run together, as a minor and a principal rule cannot."""
    values = {"view": view, chooser: [original, TYPED]}
    is_offered = original in settings.control(chooser).objects
    return values if is_offered and original in settings.replace(**values).chosen(chooser) else None


def typed(view: View, settings: Settings, text: str) -> Settings:
    """The first edit of a rule takes over its sliders as they stand, live changes too. In a race it joins in."""
    if not (chooser := view.chooser_in(settings)):
        raise ValueError("This view has no rule to edit.")
    text = text or " "  # no text at all would mean no typed rule
    if TYPED in view.methods:
        return settings.replace(update=text)
    original, kind = view.method, view.registry[view.method]
    settings = settings.replace(edited=original, update=text)
    if kind.update_text:
        mine = {name: slider for name, slider in settings.sliders_of(TYPED).items() if name in kind.param}
        pairs = {view.slider_of(original, name): slider for name, slider in mine.items()}
        pairs = {
            old: new
            for old, new in pairs.items()
            if old in view.controls and settings.control(new).default is not None
        }
        kept = [change for change in settings.changes if change.name not in mine.values()]
        copies = [change._replace(name=pairs[change.name]) for change in kept if change.name in pairs]
        settings = settings.replace(
            **{new: settings.admit(new, view.value_of(old)) for old, new in pairs.items()},
            changes=tuple(sorted([*kept, *copies], key=lambda change: change.at)),
        )
    is_race = isinstance(getattr(settings, chooser), list)
    return settings.replace(**{chooser: [*view.methods, TYPED] if is_race else TYPED})
