"""Open a recording from any of its files."""

import math
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from eigenscope_data.readers.beats import annotated_name
from eigenscope_data.readers.formats import detect
from eigenscope_data.readers.request import Limits, Refusal, Request, listing
from eigenscope_data.readers.signals import to_recording
from eigenscope_data.readers.wfdb_record import named_files
from eigenscope_data.recording import Recording

DEFAULT_LIMITS = Limits()


def read(
    path: str | os.PathLike[str],
    *,
    rate: float | None = None,
    choice: str | None = None,
    transpose: bool | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Recording:
    """Read a recording in any supported format.

    `rate` replaces the file's own. `choice` is one of the options of the `Ambiguous` error that a file
    with several recordings raises. `transpose` says whether the rows of a table or array are the
    channels; by default they are if it is wider than long. Any other refusal is a one-line ValueError
    that names no folder.
    """
    if rate is not None and not 0 < rate < math.inf:
        raise ValueError(f"The sampling rate must be a positive number of hertz, not {rate}.")
    given = Path(path).absolute()
    title = "a recording"
    try:
        if not given.is_file():
            raise Refusal(
                "it is a folder. Name a file in it." if given.is_dir() else "there is no such file."
            )
        request = Request(_main_file(given, given.parent.iterdir()), choice, transpose, limits)
        limits.check_bytes(request.path.stat().st_size)
        title, reader, can_transpose = detect(request.path, limits)
        if transpose and not can_transpose:
            raise Refusal("its format says which way the channels lie, so it cannot be transposed.")
        with np.errstate(all="ignore"):
            recording = to_recording(reader(request), request, rate)
        if choice is not None and choice != request.made:
            raise Refusal(f"it holds nothing called {choice!r}. Leave the choice out.")
    except Refusal as refusal:
        refusal.args = (_one_line(f"{given.name}: {refusal}"),)
        raise
    except PermissionError as error:
        raise ValueError(f"{given.name}: permission to read it is denied. Change its permissions.") from error
    except MemoryError as error:
        raise ValueError(f"{given.name}: it does not fit in memory. Save a shorter stretch.") from error
    except ImportError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        detail = str(error).replace(f"{given.parent}{os.sep}", "").replace(str(given.parent), "its folder")
        message = f"{given.name}: it cannot be read as {title} ({detail[:200]}). Copy or export it again."
        raise ValueError(_one_line(message)) from error
    return recording


def pick_file(paths: Iterable[str | os.PathLike[str]]) -> Path:
    """The file to pass to `read`, among files that were given together and lie in one folder."""
    files = list(map(Path, paths))
    mains = set()
    for file in files:
        try:
            mains.add(_main_file(file, files))
        except Refusal as refusal:
            raise ValueError(f"{file.name}: {refusal}") from None
    segments = {f"{name}.hea" for main in mains if main.suffix == ".hea" for name in named_files(main)}
    mains = {main for main in mains if main.name not in segments}
    if not mains:
        raise ValueError("No recording was given. Choose a file.")
    if len(mains) > 1:
        names = listing(sorted(main.name for main in mains))
        raise ValueError(f"These are separate recordings: {names}. Give one at a time.")
    return mains.pop()


def _main_file(path: Path, folder: Iterable[Path]) -> Path:
    """The header for a WFDB signal file, the recording for a file of beats, else the file itself."""
    if (record := annotated_name(path)) is not None:
        partners = [file for file in folder if record in (file.name, file.stem) and not annotated_name(file)]
        partners = sorted(filter(Path.is_file, partners), key=lambda file: (file.suffix != ".hea", file.name))
        if not partners:
            wanted = record if Path(record).suffix else f"{record}.hea and {record}.dat"
            wanted = f"{record}.csv" if path.suffix == ".txt" else wanted
            raise Refusal(f"it holds only beats. Give it together with its recording, {wanted}.")
        return partners[0]
    own_header = path.with_suffix(".hea")
    headers = [own_header] if own_header != path and own_header.is_file() else []
    if not headers and path.suffix.lower() == ".dat":
        headers = sorted(file for file in folder if file.suffix == ".hea" and file.is_file())
    # An EDF file can have a header too, but it describes itself better.
    naming = (header for header in headers if path.suffix != ".edf" and path.name in named_files(header))
    return next(naming, path)


def _one_line(message: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in message).split())
