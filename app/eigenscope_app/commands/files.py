"""Reading and writing, the same for every command."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from eigenscope_data import Ambiguous, Recording, TooManyChannels, parse_rate, read
from eigenscope_data.writers.drafts import Drafts, is_standard_output

if TYPE_CHECKING:  # it brings SciPy and numba, which take four times as long as all of `info`
    from eigenscope_app.core.results import Result

RECORDING_FORMATS = ".csv, .edf, .bdf, .hea (WFDB), .wav or .mat"


def add_reading_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "file", metavar="FILE", type=Path, nargs=None if required else "?", help="a recording"
    )
    parser.add_argument(
        "more_files", metavar="PART", type=Path, nargs="*", default=[],
        help="its other files: parts, beats, or one mono sound for each further channel",
    )  # fmt: skip
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--rate",
        type=rate_in_hertz,
        metavar="HZ",
        help="the sampling rate, if the file lacks or misstates it",
    )
    group.add_argument(
        "--channels", metavar="A,B", help="the channels to use, by name; by default the signals"
    )
    group.add_argument("--start", type=float, metavar="S", help="skip this many seconds")
    group.add_argument("--stop", type=float, metavar="S", help="end at this second")
    group.add_argument(
        "--choice", metavar="NAME", help="which variable, sheet or block, if there are several"
    )
    group.add_argument("--transpose", action=argparse.BooleanOptionalAction, help="whether rows are channels")


def rate_in_hertz(text: str) -> float:
    with contextlib.suppress(ValueError):
        return float(text)  # `read` refuses one that is not positive
    try:
        return parse_rate(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def input_files(arguments: argparse.Namespace) -> list[Path]:
    return [arguments.file, *arguments.more_files] if arguments.file else []


def open_recording(arguments: argparse.Namespace) -> Recording:
    """Its `default_channels` are those named with --channels, else its signals."""
    try:
        recording = read(
            input_files(arguments),
            rate=arguments.rate,
            choice=arguments.choice,
            transpose=arguments.transpose,
            channels=channel_names(arguments),
        )
    except Ambiguous as error:
        raise ValueError(f"{error} Name it with --choice.") from None
    except TooManyChannels as error:
        raise ValueError(f"{error} Name them with --channels.") from None
    return recording.select(None, arguments.start, arguments.stop)


def channel_names(arguments: argparse.Namespace) -> list[str] | None:
    return [name.strip() for name in arguments.channels.split(",")] if arguments.channels else None


def progress_bar(what: str, total: int, unit: str = "samples") -> Any:
    """On a terminal, and only once the work has taken a second."""
    return tqdm(desc=what, total=total, unit=f" {unit}", unit_scale=True, delay=1, leave=False, disable=None)


def drafts_for(arguments: argparse.Namespace, recording: Recording) -> Drafts:
    return Drafts([*input_files(arguments), *recording.files])


def planned(
    drafts: Drafts, results: Mapping[str, "Result"], paths: Mapping[str, Path | None]
) -> Callable[[], list[str]]:
    """Refuses a bad place or ending at once. What it returns writes the results, and gives their notices."""
    chosen = [(results[kind], drafts.draft(path)) for kind, path in paths.items() if path]
    for result, draft in chosen:
        result.check(draft)
    return lambda: list(dict.fromkeys(notice for result, draft in chosen for notice in result.write(draft)))


def report(drafts: Drafts, text: str, notices: Iterable[str] = ()) -> None:
    """The text keeps out of a result that went to the standard output."""
    for notice in notices:
        print(notice, file=sys.stderr)
    wrote = f"\nWrote {', '.join(map(str, drafts.written))}." if drafts.written else ""
    print(text + wrote, file=sys.stderr if any(map(is_standard_output, drafts.written)) else sys.stdout)
