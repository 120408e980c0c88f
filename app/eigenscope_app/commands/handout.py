"""Write a lesson or a saved experiment as one HTML file in which sliders work, with no server and no network.

With --all, write a site for any web host: a front page, every lesson, each lab and the report on the papers.
"""

import argparse
import json
import sys
import warnings
from pathlib import Path

from eigenscope import EigenscopeWarning
from eigenscope_app import lessons
from eigenscope_app.commands import reproduce
from eigenscope_app.commands.files import progress_bar
from eigenscope_app.commands.lesson_folders import add_lesson_arguments, load_lessons
from eigenscope_app.core.job import finish
from eigenscope_app.core.reading import OWN
from eigenscope_app.core.stored import Experiment
from eigenscope_app.handouts import site
from eigenscope_app.handouts.handout import USUAL_VALUES, Ends, Handout, megabytes, usual_sliders
from eigenscope_app.papers.report import report_html
from eigenscope_app.replay import load
from eigenscope_data.writers.drafts import Drafts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("experiment", type=Path, nargs="?", metavar="EXPERIMENT.json", help="saved from Share")
    what.add_argument("--lesson", metavar="NAME_OR_FILE", help="a lesson's name, or its .toml file")
    what.add_argument("--all", action="store_true", help="the whole site")
    parser.add_argument("--out", type=Path, required=True, help="the .html file; with --all, a folder")
    parser.add_argument("--dry-run", action="store_true", help="say the size, and write nothing")
    add_lesson_arguments(parser)
    group = parser.add_argument_group("an experiment")
    group.add_argument(
        "--slider", type=_slider, action="append", default=[], metavar="NAME[=LOW:HIGH]",
        help="a slider that is to work; once or twice; default: the first that Tune starts with",
    )  # fmt: skip
    group.add_argument("--values", type=int, metavar="N", help=f"for each slider; default: {USUAL_VALUES}")
    group.add_argument("--file", type=Path, help="its recording, if that was your own")


def _slider(text: str) -> tuple[str, Ends]:
    name, _, ends = text.partition("=")
    try:
        low, high = map(float, ends.split(":")) if ends else (0, 0)
    except ValueError:
        raise argparse.ArgumentTypeError("write a range as in eta=0.01:0.2") from None
    return name, (low, high) if ends else None


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out
    if not arguments.experiment and (arguments.slider or arguments.values is not None or arguments.file):
        raise ValueError("--slider, --values and --file go with an experiment. A lesson has its own sliders.")
    if arguments.all and out.is_file():
        raise ValueError(f"{out} is a file. With --all, --out names a folder.")
    if not arguments.all and out.suffix.lower() not in (".html", ".htm"):
        raise ValueError("A handout is a web page: end --out with .html.")
    load_lessons(arguments)
    with warnings.catch_warnings(action="ignore", category=EigenscopeWarning), Drafts() as drafts:
        if arguments.all:
            pages = {out / name: handout for name, handout in site.handouts().items()}
        else:
            drafts.check(out)
            pages = {out: _of_experiment(arguments) if arguments.experiment else _of_lesson(arguments.lesson)}
        for path, handout in pages.items():
            _announce(path, handout)
        if arguments.dry_run:
            return
        if arguments.all:
            out.mkdir(parents=True, exist_ok=True)
            report = report_html(reproduce._run_all(None), None)
            for name, text in {**site.front_files(), site.REPORT: report}.items():
                drafts.draft(out / name).write_bytes(text.encode())
        for path in list(pages):
            drafts.draft(path).write_bytes(_computed(path, pages.pop(path), arguments.all).encode())
    print(f"Wrote {out}: {megabytes(sum(path.stat().st_size for path in drafts.written))}.")


def _of_lesson(wanted: str) -> Handout:
    is_file = wanted.lower().endswith(".toml") or (wanted not in lessons.offered() and Path(wanted).is_file())
    return Handout.of_lesson(lessons.read(Path(wanted)) if is_file else lessons.named(wanted))


def _of_experiment(arguments: argparse.Namespace) -> Handout:
    try:
        document = json.loads(arguments.experiment.read_bytes())
    except ValueError:
        raise ValueError(
            f"{arguments.experiment} is no saved experiment. For a lesson, use --lesson."
        ) from None
    recording = Experiment.from_document(document).recording
    if arguments.file and not recording:
        raise ValueError(
            f"{arguments.experiment} ran on a simulation, so --file has no use. "
            "Open the recording in a lab, and save the experiment there."
        )
    source = (recording or {}).get("source", OWN)
    lab, settings = load(document, arguments.file)
    sliders = dict(arguments.slider) or dict.fromkeys(usual_sliders(lab, lab.view(settings))[:1])
    count = USUAL_VALUES if arguments.values is None else arguments.values
    return Handout.of_experiment(lab, settings, sliders, count, source)


def _announce(path: Path, handout: Handout) -> None:
    try:
        finish(handout.estimate())
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    print(f"{path.name} will take about {megabytes(handout.size)}, for {handout.runs:,} runs.", flush=True)
    for notice in filter(None, [handout.warning, *handout.faults()]):
        print(f"{path.name}: {notice}", file=sys.stderr, flush=True)


def _computed(path: Path, handout: Handout, in_site: bool) -> str:
    with progress_bar(path.name, handout.runs, "runs") as bar:
        for _ in handout.fill():
            bar.update()
    return handout.html(in_site)
