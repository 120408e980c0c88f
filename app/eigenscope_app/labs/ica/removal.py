"""Which components go: by number on this recording, and by hint or pattern on another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope.components import HEARTBEAT, HINTS, Component, describe_components
from eigenscope_app.core.drawing import listed
from eigenscope_app.labs.ica.outcome import Unmixing

# A pattern is found again if its cosine is this high, and the runner-up's angle is this many times wider.
SAME_PATTERN, CLEAR_LEAD = 0.95, 2.0
# Ratios of heart rates: of one heart's components, of like hearts on two recordings, and of a fetus to a mother.
ONE_RHYTHM, LIKE_HEART, OTHER_HEART = 1.04, 1.3, 1.5


def components_of(run: Unmixing, stop: int | None = None) -> list[Component]:
    """A scene's sources are known, so they get no hints."""
    problem = run.problem
    raw = run.outputs_of(problem.unfiltered.samples[:stop]) if problem.unfiltered else None
    outputs = run.outputs(slice(stop)) if stop else run.signals[1]
    found = describe_components(
        problem.samples[:stop], outputs, run.patterns, problem.rate, problem.channels, raw
    )
    return [replace(each, hint="", evidence="") for each in found] if problem.truth else found


def wishes(text: str) -> list[int | str]:
    """Numbers, counted from 0, and hints."""
    words = text.lower().replace(",", " ").split()
    if not all(word in HINTS or (word.isdecimal() and len(word) < 3 and int(word) > 0) for word in words):
        raise ValueError(
            f"Give the components to remove by number, such as 1, 3, or by hint ({', '.join(HINTS)}). Or leave it empty."
        )
    return [word if word in HINTS else int(word) - 1 for word in words]


def chosen(text: str, components: Sequence[Component]) -> tuple[list[int], str]:
    """Those that exist, and what is wrong if a wish matches none."""
    found, fault = set(), ""
    for wish in wishes(text):
        matches = {index for index, each in enumerate(components) if wish in (index, each.hint)}
        if not matches and not fault:
            fault = (
                f"There is no component {wish + 1}: choose from 1 to {len(components)}."
                if isinstance(wish, int)
                else f"There is no component with the hint {wish}."
            )
        found |= matches
    return sorted(found), fault


def spelt(indices: Any) -> str:
    return ", ".join(str(index + 1) for index in sorted(indices))


def known_as(component: Component, channels: Sequence[str]) -> str:
    if component.heart_rate:
        return f"{component.hint}, {component.heart_rate:.0f} a minute"
    return component.hint or f"strongest on {channels[int(np.abs(component.pattern).argmax())]}"


def marks_of(
    index: int, components: Sequence[Component], removed: Sequence[int], channels: Sequence[str]
) -> dict[str, Any]:
    """What a removed component is known by on another recording. If one heart of two was kept, a hint will not do."""
    component = components[index]
    kept = {each.hint for place, each in enumerate(components) if place not in removed}
    pattern = component.pattern.real / np.linalg.norm(component.pattern)
    return {
        "hint": component.hint * (component.hint not in kept),
        "heart_rate": component.heart_rate and round(component.heart_rate, 1),
        "pattern": dict(zip(channels, pattern.round(5).tolist(), strict=True)),
    }


def found_again(
    marks: Mapping[str, Any], components: Sequence[Component], channels: Sequence[str]
) -> list[int]:
    hinted = [index for index, each in enumerate(components) if each.hint and each.hint == marks["hint"]]
    lacks = f"No component has the hint {marks['hint']}, and none" if marks["hint"] else "No component"
    rates, stored = [each.heart_rate for each in components], marks.get("heart_rate")
    if marks["hint"] == HEARTBEAT:  # the hint does not say whose heart
        hinted = [index for index in hinted if stored and _ratio(stored, rates[index]) <= LIKE_HEART]
        if _ratio(*(rates[index] for index in hinted)) > ONE_RHYTHM:
            hinted = []
        lacks = (
            f"No single heart beats near {stored:.0f} a minute, and no component"
            if stored
            else "The experiment states no heart rate (save it again), and no component"
        )
    if hinted:
        return hinted
    if set(marks["pattern"]) != set(channels):
        odd = listed(sorted(set(marks["pattern"]) ^ set(channels))[:4])
        raise ValueError(f"{lacks} can be matched to the removed one, as the channels differ: {odd}.")
    wanted = np.array([marks["pattern"][name] for name in channels], dtype=float)
    cosines = np.array([abs(wanted @ each.pattern) / np.linalg.norm(each.pattern) for each in components])
    best, second = np.argsort(-cosines)[:2]
    angles = np.arccos(cosines.clip(max=1))
    if not (cosines[best] >= SAME_PATTERN and angles[second] >= CLEAR_LEAD * angles[best]):
        raise ValueError(
            f"{lacks} clearly has the pattern of the removed one: the best cosines are {cosines[best]:.3f} and "
            f"{cosines[second]:.3f}. Clean this recording by hand."
        )
    if _ratio(stored, rates[best]) > OTHER_HEART:
        raise ValueError(
            f"The component with the removed one's pattern beats at {rates[best]:.0f} a minute, not {stored:.0f}, "
            "so it may be another heart. Clean this recording by hand."
        )
    return [int(best)]


def _ratio(*rates: float | None) -> float:
    """Of the fastest to the slowest that is known."""
    known = [rate for rate in rates if rate]
    return max(known) / min(known) if known else 1.0


def component_table(
    components: Sequence[Component], channels: Sequence[str], removed: Sequence[int]
) -> list[list[Any]]:
    rows = [
        [
            index + 1, round(100 * each.share, 2), channels[int(np.abs(each.pattern).argmax())], each.hint,
            each.evidence, "yes" if index in removed else "no",
        ]
        for index, each in enumerate(components)
    ]  # fmt: skip
    return [["Component", "Variance (%)", "Strongest on", "Hint", "Evidence", "Removed"], *rows]
