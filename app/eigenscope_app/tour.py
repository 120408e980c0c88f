"""A small run of everything that a lab offers, which leaves its kernels in numba's disk cache.

The stops are found from the lab's views and controls, so a new view or method joins by itself.
"""

import contextlib
import functools
import hashlib
import platform
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numba
import param

import eigenscope
from eigenscope import EigenscopeWarning
from eigenscope.compiled import cache_folder
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.rulebook import TYPED, starting_point
from eigenscope_app.core.settings import Settings
from eigenscope_app.labs import LABS
from eigenscope_data import Recording
from eigenscope_data.scenes.abdominal import simulate

RECORDING_SECONDS = 15
MOST_TRIALS = 2
# How soon a visitor is likely to come to a stop.
OPENING, VIEW, METHOD, OPTION = RANKS = range(4)


class Stop(NamedTuple):
    rank: int
    values: Mapping[str, Any]
    is_on_recording: bool = False


def stops(lab: Lab) -> Iterator[Stop]:
    """Each view, and in it each method and each other option, one at a time. Then the presets."""
    for is_on_recording in (False, True):
        seen: set[tuple[str, Any]] = set()
        for kind in lab.views:
            place = {"view": kind.name}
            view = lab.view(_settings(lab, Stop(VIEW, place, is_on_recording)))
            if is_on_recording and view.is_simulated:
                continue
            yield Stop(
                VIEW if is_on_recording or kind is not lab.views[0] else OPENING, place, is_on_recording
            )
            for name, control in view.controls.items():
                is_chooser = bool(control.metadata.get("chooses_methods"))
                for value in _other_options(control):
                    if is_chooser or (name, value) not in seen:
                        seen.add((name, value))
                        chosen = [value] if isinstance(control, param.ListSelector) else value
                        yield Stop(METHOD if is_chooser else OPTION, {**place, name: chosen}, is_on_recording)
    settings = lab.settings()
    for kind in lab.views:
        if chooser := kind.chooser_in(settings):
            chosen = [TYPED] if isinstance(getattr(settings, chooser), list) else TYPED
            text = starting_point(None, lab.families[0]).update_text
            yield Stop(VIEW, {"view": kind.name, "update": text, chooser: chosen})
            break  # one kernel runs every typed rule
    for values in lab.presets.values():
        yield Stop(OPTION, values)


class Tour(NamedTuple):
    """The stops of one rank in one lab."""

    lab: str
    rank: int
    folder: Path  # of the cache

    @property
    def receipt(self) -> Path:
        """It ends as numba's own indexes do, so that deleting those brings the tour back."""
        return self.folder / f"tour-{self.lab}-{self.rank}.nbi"

    @property
    def is_taken(self) -> bool:
        try:
            return self.receipt.read_bytes() == _edition()
        except OSError:
            return False

    def take(self) -> None:
        lab, edition = LABS[self.lab], _edition()
        for stop in stops(lab):
            if stop.rank == self.rank:
                with contextlib.suppress(Exception):  # a fault is logged when a visitor meets it
                    visit(lab, stop)
        self.receipt.write_bytes(edition)


def tours_due(first: str = "") -> list[Tour]:
    """The most urgent first. None where nothing can be kept."""
    if not (folder := cache_folder()):
        return []
    names = sorted(LABS, key=lambda name: name != first)
    return [tour for rank in RANKS for name in names if not (tour := Tour(name, rank, folder)).is_taken]


def visit(lab: Lab, stop: Stop) -> None:
    with warnings.catch_warnings(), contextlib.suppress(ValueError):  # not every option suits every view
        warnings.simplefilter("ignore", EigenscopeWarning)
        lab.picture(_settings(lab, stop))


def _other_options(control: Any) -> list[Any]:
    if isinstance(control, param.Boolean):
        return [value for value in (False, True) if value is not control.default]
    options = control.objects if isinstance(control, param.Selector) else ()
    return [value for value in options if value != control.default]


def _settings(lab: Lab, stop: Stop) -> Settings:
    settings = lab.settings()
    if stop.is_on_recording:
        settings = settings.on_recording(_recording()).replace(**lab.opening(_recording()))
    settings = settings.replace(**stop.values)
    counts = {name: value for name, value in settings.values().items() if name.endswith("trials") and value}
    return settings.replace(
        **{name: settings.admit(name, min(count, MOST_TRIALS)) for name, count in counts.items()}
    )


@functools.cache
def _edition() -> bytes:
    """Changes with whatever makes numba compile afresh."""
    folders = [Path(file).parent for file in (eigenscope.__file__, __file__)]
    changed = sorted(path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*.py"))
    return hashlib.sha256(repr((changed, numba.__version__, sys.version, platform.node())).encode()).digest()


@functools.cache
def _recording() -> Recording:
    return simulate(seconds=RECORDING_SECONDS, rate=250, leads=4, seed=0).recording
