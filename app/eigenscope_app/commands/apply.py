"""Run a saved experiment on each recording, and write its results and DIR/summary.csv.

  eigenscope apply tuned.json FOLDER --out results

Lags carry over in seconds, channels by name, and a removed component by its hint or its pattern. A file that
fails is a row with its reason. A rerun skips what is done with the same settings.
"""

import argparse
import contextlib
import hashlib
import importlib.metadata
import itertools
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenscope_app.applying import IN_SAMPLES, TUNED_ON, Application, failure
from eigenscope_app.commands.files import progress_bar, rate_in_hertz
from eigenscope_app.commands.receipts import (
    RECEIPTS,
    Receipt,
    located,
    names_for,
    receipts_in,
    state_of,
    withdraw,
)
from eigenscope_app.commands.workers import add_worker_arguments, executor_for
from eigenscope_app.core.rulebook import Rulebook
from eigenscope_app.core.stored import Experiment
from eigenscope_app.core.tables import write_table
from eigenscope_app.replay import lab_named, load
from eigenscope_data.readers.parts import main_file, recordings_among
from eigenscope_data.writers.drafts import Drafts

FORMATS = {"csv": ".csv", "edf": ".edf", "bdf": ".bdf", "wfdb": ".hea", "wav": ".wav", "mat": ".mat"}
# What lies beside recordings, as in PhysioNet's folders.
NO_RECORDING = re.compile(
    r"\..*|.*\.(json|toml|md|py|ipynb|html|pdf|png|svg|jpg)|(README|LICENSE|RECORDS|ANNOTATORS|SHA256SUMS)(\.txt)?",
    re.I,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", type=Path, metavar="JSON", help="as saved under Share")
    parser.add_argument("inputs", type=Path, nargs="+", metavar="FOLDER_OR_FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="created if need be")
    parser.add_argument("--format", choices=FORMATS, default="csv", help="of signals and cleaned recordings")
    parser.add_argument("--rate", type=rate_in_hertz, metavar="HZ", help="in place of every file's own")
    parser.add_argument(
        "--whole", action="store_true", help="ignore the stretch that the experiment was tuned on"
    )
    add_worker_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    recordings, out = _recordings(arguments.inputs), arguments.out.absolute()
    if out.is_dir() and any(
        out.samefile(folder) for folder in {path.parent for path in recordings} if folder.is_dir()
    ):
        raise ValueError("--out is the folder of the recordings, which is never written to. Choose another.")
    application = _application(arguments, list(recordings))
    (out / RECEIPTS).mkdir(parents=True, exist_ok=True)
    earlier, inputs = receipts_in(out), [arguments.experiment, *itertools.chain(*recordings.values())]
    names = names_for(list(recordings), earlier, application.ending == ".hea")
    version, protected = importlib.metadata.version("eigenscope"), {path.resolve() for path in inputs}
    experiment = hashlib.sha256(
        json.dumps([application.document, application.rate], sort_keys=True).encode()
        + b"".join(file.read_bytes() for file in arguments.rules if "rules" in application.document)
    ).hexdigest()
    settings = [experiment, application.ending, version]

    def stamp(path: Path, receipt: Receipt) -> str:
        files = sorted({*map(str, recordings[path]), *receipt["read"]})
        states = [(file, state_of(Path(file))) for file in files]
        return hashlib.sha256(f"{settings}{states}".encode()).hexdigest()

    receipts: dict[Path, Receipt] = {}
    for path, name in names.items():
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            receipt = earlier[name]
            if receipt["stamp"] == stamp(path, receipt) and all(
                (out / file).exists() for file in receipt["written"]
            ):
                receipts[path] = receipt
    left, skipped = {path: name for path, name in names.items() if path not in receipts}, len(receipts)
    with Drafts(inputs) as drafts, progress_bar("applying", len(left), "recordings") as bar:
        summary, bar.unit_scale = drafts.draft(out / "summary.csv"), False
        for name in {*left.values()} & {
            *earlier
        }:  # a run that is cut short must not leave an old stamp on new files
            (out / RECEIPTS / name).write_text(json.dumps(earlier[name] | {"stamp": "", "experiment": ""}))
            if earlier[name].get("experiment") != experiment:
                withdraw(out, earlier[name], protected)
        for path, receipt in _worked(application, left, arguments):
            old = earlier.get(names[path], {})
            if "written" in receipt:
                files = old.get("files", {}) | {file: state_of(out / file) for file in receipt["written"]}
                receipt |= {"stamp": stamp(path, receipt), "files": files}
            elif stale := withdraw(out, old, protected):
                receipt["row"]["notices"] = f"Left from an earlier run, and out of date: {', '.join(stale)}."
                receipt["files"] = dict.fromkeys(stale)
            receipts[path] = receipt | {"path": str(located(path)), "experiment": experiment}
            (out / RECEIPTS / names[path]).write_text(json.dumps(receipts[path]))
            bar.update()
        others = {
            name: receipt for name, receipt in earlier.items()
            if receipt.get("experiment") == experiment and Path(receipt["path"]).exists()
            and all((out / file).exists() for file in receipt.get("written", ()))
        }  # fmt: skip
        listed = {
            Path(receipt["path"]): (name, receipt)
            for name, receipt in others.items()
            if name not in names.values()
        }
        rows = _rows(listed | {located(path): (name, receipts[path]) for path, name in names.items()})
        _write_summary(list(rows.values()), summary)
    failed = [rows[name] for name in names.values() if name in rows and rows[name]["status"] == "failed"]
    for row in failed:
        print(f"{row['recording']}: {row['reason'].removeprefix(row['recording'] + ': ')}", file=sys.stderr)
    print(
        f"{len(left) - len(failed)} done, {skipped} done before, {len(failed)} failed. See {arguments.out / 'summary.csv'}."
    )
    if len(failed) == len(names):
        raise ValueError("No recording could be done.")


def _recordings(inputs: Sequence[Path]) -> dict[Path, list[Path]]:
    """By the file that opens each, with its other files."""
    found: dict[Path, list[Path]] = {}
    for given in (path.absolute() for path in inputs):
        if given.is_dir():
            files = [file for file in sorted(given.iterdir()) if not NO_RECORDING.fullmatch(file.name)]
            found |= recordings_among([file for file in files if file.is_file()])
            continue
        main = given
        with contextlib.suppress(ValueError, OSError):  # reading it will give the reason
            main = main_file(given, given.parent.iterdir())
        found.setdefault(main, []).append(given)
    if not found:
        raise ValueError("There is no recording in that folder. Folders inside it are not searched.")
    return found


def _rows(receipts: dict[Path, tuple[str, Receipt]]) -> dict[str, dict[str, Any]]:
    """By the name of the results. Namesakes show their paths."""
    counts = Counter(path.name for path in receipts)
    return {
        name: {
            "recording": path.name if counts[path.name] == 1 else str(path),
            "results": f"{name}-*",
            **receipt["row"],
        }
        for path, (name, receipt) in sorted(receipts.items())
    }


def _application(arguments: argparse.Namespace, paths: Sequence[Path]) -> Application:
    try:
        document = json.loads(arguments.experiment.read_bytes())
    except ValueError:
        raise ValueError(f"{arguments.experiment.name} is not a saved Eigenscope experiment.") from None
    stored = Experiment.from_document(document)
    application = Application(
        document,
        arguments.out.absolute(),
        FORMATS[arguments.format],
        arguments.rate,
        Rulebook.now(lab_named(stored.lab).families),
    )
    view = lab_named(stored.lab).view(application.settings())
    if view.is_simulated:
        raise ValueError(f"The view {view.title} is simulated, and uses no recording. Save another view.")
    if stored.recording and TUNED_ON not in document:
        tuned_on = _tuned_on(stored, [*paths, *arguments.experiment.absolute().parent.iterdir()])
        if not tuned_on and {*IN_SAMPLES} & {*view.shown()}:
            print(
                "The experiment does not state its sampling rate, so lags stay in samples.", file=sys.stderr
            )
        application = replace(application, document=document | {TUNED_ON: tuned_on})
    if arguments.whole:
        return application.on_whole_recordings()
    if (cut := stored.recording or {}).get("start") or cut.get("stop"):
        stretch = f"from {cut.get('start') or 0} s to {cut.get('stop') or 'the end'}"
        print(
            f"As in the experiment, each recording is used {stretch}. --whole uses all of it.",
            file=sys.stderr,
        )
    return application


def _tuned_on(stored: Experiment, near: Sequence[Path]) -> dict[str, Any]:
    """For an experiment that was saved without it: from its recording, if that is at hand."""
    with contextlib.suppress(ValueError):
        lab, settings = load(
            stored.document(), next((path for path in near if path.name == stored.wanted_file), None)
        )
        return lab.view(settings).portable()
    return {"rate": rate} if (rate := (stored.recording or {}).get("rate")) else {}


def _worked(
    application: Application, left: dict[Path, str], arguments: argparse.Namespace
) -> Iterator[tuple[Path, Receipt]]:
    """Few tasks are out at once, so Ctrl+C waits only for those. A worker that dies costs only those too."""
    waiting = list(left)[::-1]
    while waiting:
        running: dict[Future[Receipt], Path] = {}
        with executor_for(arguments) as (executor, width):
            try:
                while waiting or running:
                    while waiting and len(running) < width:
                        task = executor.submit(application, waiting[-1], left[waiting[-1]])
                        running[task] = waiting.pop()
                    for task in wait(running, return_when=FIRST_COMPLETED).done:
                        yield running.pop(task), _receipt(task)
            except BrokenExecutor:
                yield from ((path, _receipt(task)) for task, path in running.items())


def _receipt(task: Future[Receipt]) -> Receipt:
    try:
        return task.result()
    except Exception as error:
        return failure(
            f"Its worker stopped ({type(error).__name__}), perhaps for want of memory. Try --workers 1."
        )


def _write_summary(rows: list[dict[str, Any]], path: Path) -> None:
    last = ["summary", "notices", "results"]
    header = [*dict.fromkeys(name for row in rows for name in row if name not in last), *last]
    rows = [row | {"results": ""} if row["status"] == "failed" else row for row in rows]
    write_table([header, *([row.get(name) for name in header] for row in rows)], path)
