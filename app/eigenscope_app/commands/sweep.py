"""Score a lab over a grid of settings, into a tidy CSV with one row a trial.

  eigenscope sweep extraction --vary beta=0.9:1:20 --vary snr=0,10,20 --trials 50 --out map.csv

NAME=LOW:HIGH:COUNT spaces values as the slider does. Leave out --vary to list a lab's settings.
"""

import argparse
import itertools
import math
from pathlib import Path
from typing import Any

from eigenscope_app.commands.files import progress_bar, report
from eigenscope_app.commands.workers import add_worker_arguments, executor_for
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.reading import OwnFile, RecordingSettings
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stored import amended, understood
from eigenscope_app.core.sweep import grid, spaced, sweep
from eigenscope_app.core.tables import TABLE_ENDINGS, write_table
from eigenscope_app.labs import LABS
from eigenscope_app.replay import lab_named, load
from eigenscope_data.writers.drafts import Drafts
from eigenscope_data.writers.formats import ending_of

MOST_RUNS = 5_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lab", metavar="LAB", help=f"{', '.join(LABS)}, or a saved experiment (.json) to start from"
    )
    parser.add_argument("--vary", action="append", default=[], metavar="NAME=VALUES", help="may be repeated")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="may be repeated")
    parser.add_argument("--trials", type=int, default=1, help="for each cell; default: 1")
    parser.add_argument("--file", type=Path, help="run on this recording")
    parser.add_argument("--out", type=Path, metavar="FILE", help=".csv or .tex")
    add_worker_arguments(parser)


def _starting_point(arguments: argparse.Namespace) -> tuple[Lab, Settings]:
    if arguments.lab.endswith(".json"):
        lab, settings = load(arguments.lab, arguments.file)
    else:
        lab, settings = lab_named(arguments.lab), lab_named(arguments.lab).settings()
    if arguments.file and not settings.recording:
        settings = settings.on_recording(RecordingSettings().with_file(OwnFile(arguments.file)).prepared())
    given = {name: understood(text) for name, _, text in (pair.partition("=") for pair in arguments.set)}
    return lab, _strictly(settings, given)


def _strictly(settings: Settings, values: dict[str, Any]) -> Settings:
    checked, notices = amended(settings, values)
    if notices:
        raise ValueError(f"{notices[0].partition(', so it')[0].removeprefix('Left out ').rstrip('.')}.")
    return checked


def _held(settings: Settings, name: str, value: Any) -> Any:
    _strictly(settings, {name: value})
    return settings.admit(name, value)


def _axis(settings: Settings, pair: str) -> tuple[str, list[Any]]:
    name, _, text = pair.partition("=")
    words = [understood(word) for word in text.replace(":", ",").split(",")]
    if ":" not in text:
        return name, [_held(settings, name, word) for word in words]
    if len(words) != 3 or not isinstance(words[2], int) or not 2 <= words[2] <= 10_000:
        raise ValueError(f"Write a range as {name}=LOW:HIGH:COUNT, with a count from 2 to 10000.")
    low, high = (_held(settings, name, end) for end in words[:2])
    return name, spaced(settings, name, words[2], (low, high))


def run(arguments: argparse.Namespace) -> None:
    lab, settings = _starting_point(arguments)
    if not arguments.vary:
        for name, parameter in settings.controls.items():
            if "." in name and not settings.is_stored(name):
                continue
            allowed = getattr(parameter, "bounds", None) or list(getattr(parameter, "objects", ()))
            print(f"{name:<16}{parameter.label} = {getattr(settings, name)}  {allowed or ''}")
        return
    if arguments.out is None or arguments.trials < 1 or arguments.workers < 1:
        raise ValueError("A sweep needs --out, and at least one trial and one worker.")
    named = [arguments.file, arguments.lab.endswith(".json") and Path(arguments.lab)]
    with Drafts([*filter(None, named), *(settings.recording.files if settings.recording else ())]) as drafts:
        sentence = _sweep_into(drafts.draft(arguments.out), lab, settings, arguments)
    report(drafts, sentence)


def _sweep_into(path: Path, lab: Lab, settings: Settings, arguments: argparse.Namespace) -> str:
    ending_of(path, TABLE_ENDINGS)
    axes = dict(_axis(settings, pair) for pair in arguments.vary)
    trials = arguments.trials
    if math.prod(map(len, axes.values())) * trials > MOST_RUNS:
        raise ValueError(f"A sweep holds at most {MOST_RUNS:,} runs. Use fewer values or trials.")
    cells, results = grid(axes), {}
    with (
        executor_for(arguments) as (executor, workers),
        progress_bar("sweeping", len(cells) * trials, "runs") as bar,
    ):
        for arrived in sweep(executor, lab, settings, cells, range(trials), 2 * workers):
            results.update(arrived)
            bar.update(len(arrived) * trials)
    refused = sum(not cell[0] for cell in results.values())
    if refused == len(cells):
        lab.score(settings.replace(**cells[0]), 0)  # raises the reason
    names = [name for name in lab.scores if any(name in cell[0] for cell in results.values())]
    rows = (
        [*cell.values(), trial, *(float(scores.get(name, math.nan)) for name in names)]
        for index, cell in enumerate(cells)
        for trial, scores in enumerate(results[index])
    )
    write_table(itertools.chain([[*axes, "trial", *names]], rows), path)
    left = f" {refused} cells are empty, as their settings do not go together." if refused else ""
    return f"Scored {len(cells) * trials:,} runs.{left}"
