"""Guided lessons: those built in, and those in the folders that whoever started the program named."""

import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from eigenscope_app.core.controls import brief
from eigenscope_app.lessons.lesson import Lesson, Step, parse

__all__ = ["Lesson", "Step", "add_folder", "built_in", "faults", "named", "offered", "parse", "read"]

FOLDER = Path(__file__).parent

_ADDED: dict[str, Lesson | str] = {}  # each lesson, or what is wrong with its file
WRONG_CLAIMS: dict[str, list[str]] = {}  # of added lessons, once they have been checked


def read(file: Path) -> Lesson:
    return parse(file.read_text(encoding="utf-8", errors="replace"))


@functools.cache
def _read_folder(folder: Path) -> dict[str, Lesson | str]:
    found: dict[str, Lesson | str] = {}
    # macOS leaves a ._NAME beside each file that it copies, and editors leave a .#NAME.
    for file in sorted(folder.glob("[!.]*.[tT][oO][mM][lL]")):
        name = re.sub(r"^\d+-(?=.)", "", file.stem)
        if name in found:  # as 01-exercise and 02-exercise would be
            name = next(each for each in _other_names(file.stem) if each not in found)
        try:
            found[name] = read(file)
        except (ValueError, OSError) as error:
            found[name] = f"{file.name} is left out. {getattr(error, 'strerror', error)}"
    return found


def _other_names(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{number}" for number in itertools.count(2))


def add_folder(folder: Path) -> dict[str, Lesson]:
    """Returns those that can be used. One with the name of an earlier lesson takes its place."""
    if not (found := _read_folder(folder.absolute())):
        raise ValueError(f"There is no lesson in {folder}. --lessons names a folder of .toml files.")
    _ADDED.update(found)
    return _usable(found)


def _usable(found: dict[str, Lesson | str]) -> dict[str, Lesson]:
    return {name: each for name, each in found.items() if isinstance(each, Lesson)}


def built_in() -> dict[str, Lesson]:
    """By name, in the order of their files' numbers."""
    return _usable(_read_folder(FOLDER))


def offered() -> dict[str, Lesson]:
    return _usable(_read_folder(FOLDER) | _ADDED)


def faults() -> dict[str, str]:
    """Of the files that are left out."""
    return {name: each for name, each in (_read_folder(FOLDER) | _ADDED).items() if isinstance(each, str)}


def named(name: str) -> Lesson:
    if name not in offered():
        unknown = f"There is no lesson {brief(name)}. Choose one of {', '.join(offered())}."
        raise ValueError(faults().get(name, unknown))
    return offered()[name]
