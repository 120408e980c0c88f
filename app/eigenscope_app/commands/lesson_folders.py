"""--lessons DIR, and telling their author what is wrong with them."""

import argparse
import contextlib
import functools
import signal
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path

from eigenscope import EigenscopeWarning
from eigenscope_app import lessons, rule_files
from eigenscope_app.core.sweep import process_pool
from eigenscope_app.core.tuning import stop_workers


def add_lesson_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lessons", type=Path, action="append", default=[], metavar="DIR",
        help="a folder of your own lessons, as .toml files; may be repeated",
    )  # fmt: skip


def load_lessons(arguments: argparse.Namespace) -> dict[str, lessons.Lesson]:
    added = {name: each for folder in arguments.lessons for name, each in lessons.add_folder(folder).items()}
    for fault in lessons.faults().values() if arguments.lessons else ():
        print(fault, file=sys.stderr)
    return added


@contextlib.contextmanager
def check_meanwhile(added: Mapping[str, lessons.Lesson], arguments: argparse.Namespace) -> Iterator[None]:
    """In a process of low priority, so that the first plot waits neither for the runs nor for the compiler."""
    if added:
        # The worker inherits this, or a Ctrl+C while it starts would print its traceback.
        pool, usual = process_pool(1, polite=True), signal.signal(signal.SIGINT, signal.SIG_IGN)
        for name, lesson in added.items():
            pool.submit(_check, lesson, arguments.rules).add_done_callback(functools.partial(_tell, name))
        signal.signal(signal.SIGINT, usual)
        pool.shutdown(wait=False)
    try:
        yield
    finally:
        stop_workers()


def _check(lesson: lessons.Lesson, rules: Sequence[Path]) -> list[str]:
    warnings.simplefilter("ignore", EigenscopeWarning)
    for file in () if rule_files.any_given() else rules:
        rule_files.add(file)
    return lesson.wrong_claims()


def _tell(name: str, check: Future[list[str]]) -> None:
    if check.cancelled() or isinstance(check.exception(), BrokenExecutor):  # the server is stopping
        return
    lessons.WRONG_CLAIMS[name] = check.result()
    for claim in check.result():
        print(f"Lesson {name}: {claim}", file=sys.stderr, flush=True)
