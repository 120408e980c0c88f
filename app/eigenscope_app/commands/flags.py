"""A flag for each parameter of a method, or control of a view."""

import argparse
from collections.abc import Mapping
from typing import Any

import param

PREFIX = "parameter_"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def numbers(text: str) -> tuple[float, ...]:
    return tuple(int(word) if word.strip().isdigit() else float(word) for word in text.split(","))


def add_flags(group: Any, parameters: Mapping[str, Any]) -> None:
    for name, parameter in parameters.items():
        how: dict[str, Any] = {"type": numbers, "metavar": "A,B"}
        if isinstance(parameter, param.Boolean):
            how = {"action": argparse.BooleanOptionalAction}
        elif isinstance(parameter, param.Number):
            how = {"type": int if isinstance(parameter, param.Integer) else float, "metavar": "N"}
        elif isinstance(parameter, param.Selector):
            how = {"metavar": "{" + ",".join(map(str, parameter.objects)) + "}"}
        # --start already says where to begin reading.
        spelling = "--first-weights" if name == "start" else flag(name)
        if spelling in group._option_string_actions:  # a user's rule may call a parameter anything
            spelling = flag(f"rule_{name}")
        group.add_argument(spelling, dest=PREFIX + name, help=(parameter.doc or "").replace("%", "%%"), **how)


def given_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        name.removeprefix(PREFIX): value
        for name, value in vars(arguments).items()
        if name.startswith(PREFIX) and value is not None
    }
