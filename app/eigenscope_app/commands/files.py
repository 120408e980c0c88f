"""Reading and writing, the same for every command."""

import argparse
import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm

from eigenscope_data import Ambiguous, Recording, read


def add_reading_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "file", metavar="FILE", type=Path, nargs=None if required else "?", help="a recording"
    )
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--rate", type=float, metavar="HZ", help="the sampling rate, if the file lacks or misstates it"
    )
    group.add_argument("--channels", metavar="A,B", help="the channels to use, by name")
    group.add_argument("--start", type=float, metavar="S", help="skip this many seconds")
    group.add_argument("--stop", type=float, metavar="S", help="end at this second")
    group.add_argument(
        "--choice", metavar="NAME", help="which variable, sheet or block, if there are several"
    )
    group.add_argument("--transpose", action=argparse.BooleanOptionalAction, help="whether rows are channels")


def open_recording(arguments: argparse.Namespace) -> Recording:
    try:
        recording = read(
            arguments.file, rate=arguments.rate, choice=arguments.choice, transpose=arguments.transpose
        )
    except Ambiguous as error:
        raise ValueError(f"{error} Name it with --choice.") from None
    chosen = recording.select(names := channel_names(arguments), arguments.start, arguments.stop)
    # A channel that is named is used, even one that is left out by default.
    return dataclasses.replace(chosen, reference_channels=()) if names else chosen


def channel_names(arguments: argparse.Namespace) -> list[str] | None:
    return [name.strip() for name in arguments.channels.split(",")] if arguments.channels else None


def progress_bar(what: str, total: int, unit: str = "samples") -> Any:
    """On a terminal, and only once the work has taken a second."""
    return tqdm(desc=what, total=total, unit=f" {unit}", unit_scale=True, delay=1, leave=False, disable=None)


def check_output(path: Path, source: Path | None) -> None:
    """Refuse before the work, not after it."""
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"{path} cannot be written: name a file in a folder that exists.")
    if source and path.exists() and path.samefile(source):
        raise ValueError(f"{path.name} is the input, which is never overwritten. Choose another name.")


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[IO[str]]:
    """A text file that appears complete, or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".eigenscope-") as folder:
        draft = Path(folder, path.name)
        with draft.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        draft.replace(path)
