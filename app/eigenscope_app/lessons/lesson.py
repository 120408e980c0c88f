"""A lesson, its steps, and what a learner's run means for a step. docs/teaching.md gives the format."""

import math
import re
import time
import tomllib
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, NamedTuple, TypeVar, get_origin

import param

from eigenscope_app.core.file_names import portable_stem
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stored import restored
from eigenscope_app.lessons import claims
from eigenscope_app.replay import lab_named

MOST_LETTERS = 1_000_000
MOST_STEPS = 50
MOST_OPTIONS = 50
KINDS = {str: "text", float: "a number", list: "a list", dict: "a table"}
QUOTING = "Put text with LaTeX in single quotes, so that its backslashes stay."

Record = TypeVar("Record")


@dataclass(frozen=True)
class Step:
    """A choice has `options`, a number to estimate has a `tolerance`, and a task has a `goal`."""

    text: str
    question: str
    explanation: str
    change: dict[str, Any]  # what "Try it" sets; of a task, one solution
    options: list[str] = field(default_factory=list)
    answer: float = math.nan  # options count from 1
    tolerance: float = math.nan
    unit: str = ""
    goal: dict[str, Any] = field(default_factory=dict)
    set: dict[str, Any] = field(default_factory=dict)  # from the lab's defaults
    show: list[str] = field(default_factory=list)  # besides the controls that `change` sets
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return "task" if self.goal else "choice" if self.options else "number"


class Standing(NamedTuple):
    """Where a learner's run stands in a step."""

    has_moved: bool
    is_tried: bool  # the settings are those of "Try it"
    holds: bool  # the run shows what the explanation says
    unmet: list[str]  # where it should hold and does not


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    lab: str
    steps: list[Step]
    summary: str = ""

    @property
    def its_lab(self) -> Lab:
        return lab_named(self.lab)

    @property
    def stem(self) -> str:
        """For the names of its handout and its answer sheet."""
        return re.sub("_+", "-", portable_stem(self.title.lower())).strip("-") or "lesson"

    def settings(self, step: Step, tried: bool) -> Settings:
        settings, notices = restored(self.its_lab.settings(), step.set | (step.change if tried else {}))
        if notices:
            raise ValueError(notices[0].replace(", so it has its default", ""))
        return settings

    def controls(self, step: Step) -> list[str]:
        """Those that the step shows. A bare name may mean a rule's own slider."""
        both = [self.settings(step, tried) for tried in (False, True)]
        return list(dict.fromkeys(each.spelt(name) for name in [*step.change, *step.show] for each in both))

    def unmet(self, step: Step, tried: bool) -> list[str]:
        """The step's claims that its run does not bear out, each with what was measured."""
        lab = self.its_lab
        try:
            view = lab.view(self.settings(step, tried))
            found = claims.unmet(step.after if tried else step.before, lab, view)
            missed = claims.unmet(step.goal, lab, view)
        except ValueError as error:
            return [str(error).rstrip(".")]
        return found + (missed if tried else ["its goal is already met"] * bool(step.goal and not missed))

    def wrong_claims(self, seconds: float = math.inf) -> list[str]:
        """A sentence for each. No run begins once the check has had its `seconds` of processor time."""
        wrong, deadline = list[str](), time.thread_time() + seconds
        for number, step in enumerate(self.steps, 1):
            for tried, moment in enumerate(("before", "after")):
                if time.thread_time() > deadline:
                    return [*wrong, f"From step {number} on, the claims took too long to check here."]
                if unmet := self.unmet(step, bool(tried)):
                    wrong.append(f"Step {number}, {moment} the change: {'; '.join(unmet[:5])}.")
        return wrong

    def standing(self, step: Step, settings: Settings) -> Standing:
        start, end = (self.settings(step, tried) for tried in (False, True))
        first, now, last = start.values(), settings.values(), end.values()
        wanted, changed = claims.of_outcome(step.goal or step.after), {*map(end.spelt, step.change)}
        moved = {name for name in now.keys() & first.keys() if now[name] != first[name]}
        is_plain = not settings.changes and not settings.recording
        is_tried = is_plain and now == last
        # One setting may bring others with it, as a method does its racers.
        following = {name for name in moved if now[name] == last.get(name)}
        if step.goal:
            counts = moved <= {*self.controls(step), *following}
        else:
            # Other values will do only where the outcome itself shows that the change has worked.
            counts = (
                step.kind == "choice"
                and claims.exclude_each_other(claims.of_outcome(step.before), wanted)
                and moved <= changed | following
                and all(
                    _is_towards(end.control(name), first.get(name), now.get(name), last[name])
                    for name in changed
                )
            )
        if not (is_tried or (is_plain and moved and counts)):
            return Standing(bool(moved), False, False, [])
        unmet = claims.unmet(wanted, self.its_lab, self.its_lab.view(settings))
        return Standing(bool(moved), is_tried, not unmet, unmet[:5] if is_tried else [])


def _is_towards(control: Any, start: Any, now: Any, end: Any) -> bool:
    if isinstance(control, param.String):  # a typed rule has many spellings
        return bool(now != start)
    are_numbers = all(type(each) in (int, float) for each in (start, now, end))
    return bool(now == end or (are_numbers and (now - start) * (end - start) > 0))


def parse(text: str) -> Lesson:
    """Raises a ValueError that names the step and the fault. It runs nothing: see `Lesson.wrong_claims`."""
    place = "The lesson"
    try:
        if len(text) > MOST_LETTERS:
            raise ValueError(f"it is longer than {MOST_LETTERS:,} characters.")
        if "\ufffd" in text:  # what both Python and the browser read for bytes of another encoding
            raise ValueError("some of its letters cannot be read. Save it as UTF-8.")
        lesson = _record(Lesson, _document(text))
        if not 1 <= len(lesson.steps) <= MOST_STEPS:
            raise ValueError(f"it needs 1 to {MOST_STEPS} steps.")
        for index, table in enumerate(lesson.steps):
            place = f"Step {index + 1} of the lesson"
            step = lesson.steps[index] = _record(Step, table)
            _check_question(step)
            _check_controls(step, [lesson.settings(step, tried) for tried in (False, True)])
    except RecursionError:
        raise ValueError(f"{place} cannot be used: its brackets are nested too deeply.") from None
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{place} cannot be used: {error}") from None
    return lesson


def _document(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        is_escape = str(error).startswith(("Unescaped", "Invalid hex"))
        raise ValueError(f"{error}.{f' {QUOTING}' * is_escape}") from None


def _check_controls(step: Step, both: list[Settings]) -> None:
    for name in step.show:
        if not isinstance(name, str) or not any(each.spelt(name) in each.controls for each in both):
            raise ValueError(f"There is no control {name!r}.")


def _check_question(step: Step) -> None:
    if step.goal:
        if step.options or not math.isnan(step.answer) or not claims.of_outcome(step.goal):
            raise ValueError("a task has a goal for the outcome, and no options or answer.")
    elif math.isnan(step.answer):
        raise ValueError("'answer' is missing. A task has a 'goal' in its place.")
    elif not step.options:
        if not (math.isfinite(step.answer) and 0 <= step.tolerance < math.inf):
            raise ValueError("it needs 'options', or for a numeric answer a 'tolerance' from 0 up.")
    elif len(step.options) > MOST_OPTIONS:
        raise ValueError(f"it may have at most {MOST_OPTIONS} options.")
    elif step.answer not in range(1, len(step.options) + 1) or {*map(type, step.options)} != {str}:
        raise ValueError(
            "the options must be text, and the answer the number of one of them, counted from 1."
        )


def _record(kind: type[Record], table: Any) -> Record:
    declared = {each.name: each for each in fields(kind)}  # type: ignore[arg-type]
    if not isinstance(table, dict):
        raise ValueError("it must be a table.")
    if unknown := table.keys() - declared.keys():
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(declared)}.")
    for name, each in declared.items():
        wanted: Any = get_origin(each.type) or each.type
        if name not in table and each.default is MISSING and each.default_factory is MISSING:
            raise ValueError(f"{name!r} is missing.")
        if name in table and not isinstance(table[name], int | float if wanted is float else wanted):
            raise ValueError(f"{name!r} must be {KINDS[wanted]}.")
    return kind(**table)
