"""The files of rules that whoever started the program named. No request can add to them."""

import threading
import warnings
from pathlib import Path

from eigenscope import EigenscopeWarning
from eigenscope.rules import RuleError, load_rules

_LOADED: dict[Path, tuple[object, str]] = {}  # what each was when it was read, and its fault
_LOADING = threading.Lock()


def add(path: Path) -> None:
    file = path.absolute()
    if not file.is_file():
        raise ValueError(f"There is no file of rules at {path}.")
    # Commands and pages say how a run ended. Set later, this would be undone by the compiler's thread.
    warnings.simplefilter("ignore", EigenscopeWarning)
    stamp = _stamp(file)
    load_rules(file, beside=_LOADED)
    _LOADED[file] = stamp, ""


def any_given() -> bool:
    return bool(_LOADED)


def reload_changed() -> None:
    """A file with a fault keeps its last good rules."""
    with _LOADING:
        # Some editors remove a file for a moment while they save it.
        changed = [file for file, (then, _) in _LOADED.items() if _stamp(file) not in (then, None)]
        # A rule that moves between files is in both until the second is saved.
        faulty = [file for file, (_, fault) in _LOADED.items() if fault and file not in changed]
        for file in changed and [*changed, *faulty]:
            if now := _stamp(file):
                try:
                    load_rules(file, beside=_LOADED)
                    _LOADED[file] = now, ""
                except RuleError as error:
                    _LOADED[file] = now, f"{without_folder(error)} · The last good version stays in use."


def faults() -> list[str]:
    return [fault for _, fault in _LOADED.values() if fault]


def without_folder(error: Exception) -> str:
    """Visitors need not learn where the server keeps its files."""
    file = error.filename if isinstance(error, RuleError) else None
    return str(error).replace(file, Path(file).name) if file else str(error)


def _stamp(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
