"""The `eigenscope` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from eigenscope_app.console import print_in_any_encoding
from eigenscope_app.loading import load

# Each is a module of eigenscope_app.commands, imported only when it runs.
COMMANDS = {
    "info": "say what was read from a file",
    "ecg": "find the fetal heartbeats in abdominal leads",
    "reproduce": "write a report on the papers' figures and claims",
    "sweep": "score a lab over a grid of settings",
    "extract": "write the extracted signals of a recording",
    "clean": "write a recording without some of its components",
    "apply": "run a saved experiment on many recordings",
    "handout": "write a lesson or an experiment as a page that needs no server",
}
WITH_RULES = ("dashboard", "sweep", "extract", "apply", "handout")


def main(argv: Sequence[str] | None = None) -> int:
    print_in_any_encoding()
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] in COMMANDS else "dashboard"
    if name in ("dashboard", "sweep", "apply", "handout"):
        # Their own threads and processes fill the cores. NumPy reads this when it is first imported.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    command = load(f"eigenscope_app.commands.{name}")
    parser = argparse.ArgumentParser(
        prog="eigenscope" if name == "dashboard" else f"eigenscope {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if name == "dashboard":
        parser.epilog = "other commands:\n" + "\n".join(
            f"  eigenscope {each:<10} {job}" for each, job in COMMANDS.items()
        )
    try:
        if name in WITH_RULES:
            _load_rules(parser, words)
        command.add_arguments(parser)
        command.run(parser.parse_args(words))
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        return 141
    except (ValueError, OSError) as error:
        print(f"eigenscope: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _load_rules(parser: argparse.ArgumentParser, words: list[str]) -> None:
    """Before the other flags are declared, since rules bring their own."""
    early = argparse.ArgumentParser(parser.prog, add_help=False, allow_abbrev=False)
    for each in (parser, early):
        each.add_argument(
            "--rules", type=Path, action="append", default=[], metavar="FILE.py",
            help="a Python file with rules of your own; may be repeated",
        )  # fmt: skip
    for file in early.parse_known_args(words)[0].rules:
        load("eigenscope_app.rule_files").add(file)
