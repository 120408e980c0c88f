"""What `apply` did with each recording, kept in DIR/.done under the name that its results begin with."""

import contextlib
import hashlib
import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from eigenscope_app.core.file_names import portable_stem

RECEIPTS = ".done"

Receipt = dict[str, Any]


def receipts_in(out: Path) -> dict[str, Receipt]:
    found = {}
    for file in sorted((out / RECEIPTS).iterdir()):
        with contextlib.suppress(OSError, ValueError):
            if isinstance(receipt := json.loads(file.read_bytes()), dict) and "row" in receipt:
                found[file.name] = receipt
    return found


def located(path: Path) -> Path:
    """The same however its folder is spelt. A link keeps its own name."""
    return path.parent.resolve() / path.name


def state_of(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns]


def withdraw(out: Path, receipt: Receipt, inputs: Collection[Path]) -> list[str]:
    """Removes the results that are still as they were written, and names those that are left."""
    left = []
    for name in dict.fromkeys([*receipt.get("files", ()), *receipt.get("written", ())]):
        if (file := out / Path(name).name).is_file():
            if state_of(file) == receipt.get("files", {}).get(name) and file.resolve() not in inputs:
                file.unlink()
            else:
                left.append(file.name)
    return left


def names_for(paths: Sequence[Path], earlier: Mapping[str, Receipt], is_wfdb: bool) -> dict[Path, str]:
    """What each recording's results begin with. Namesakes, also of an earlier run, are told apart by where they lie."""
    stems = {path: portable_stem(path.stem, is_wfdb) or "_" for path in paths}
    counts = Counter(stem.lower() for stem in stems.values())
    owners = {name.lower(): Path(receipt["path"]) for name, receipt in earlier.items() if "path" in receipt}
    names = {}
    for path, stem in stems.items():
        marked = f"{stem}_{hashlib.sha256(bytes(path)).hexdigest()[:6]}"
        owner = owners.get(stem.lower())
        is_taken = owner is not None and owner.exists()
        is_own = owner == located(path)
        is_free = counts[stem.lower()] == 1 and not is_taken and marked not in earlier
        names[path] = stem if is_own or is_free else marked
    return names
