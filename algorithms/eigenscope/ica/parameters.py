"""Declarations that several methods share."""

from typing import Any

import param

from eigenscope.ica.contrasts import CONTRASTS


def contrast(live: bool = False) -> Any:
    return param.Selector(
        default="auto",
        objects=list(CONTRASTS),
        label="Contrast G",
        doc="How the distance from Gaussian is measured. sqrt and log suit heavy tails and resist outliers; "
        "kurtosis suits light tails and radio symbols; auto measures which suits each output best.",
        metadata={"live": live},
    )


def max_iter(default: int, doc: str, live: bool = False) -> Any:
    return param.Integer(
        default,
        bounds=(1, None),
        softbounds=(1, default),
        label="Iteration limit",
        doc=doc,
        metadata={"live": live, "scale": "log"},
    )


def tol(default: float, live: bool = False) -> Any:
    return param.Number(
        default,
        bounds=(0, 1),
        softbounds=(default / 100, 0.1),
        label="Tolerance",
        doc="Stop once a step turns the unmixing matrix by less than this.",
        metadata={"live": live, "scale": "log", "unit": "rad"},
    )


def seed() -> Any:
    return param.Integer(
        0,
        allow_None=True,
        bounds=(0, None),
        softbounds=(0, 100),
        label="Seed",
        doc="Chooses the random start.",
        metadata={"live": False},
    )


def count(
    default: int, usual_most: int, label: str, doc: str, unit: str = "", *, least: int = 1, live: bool = False
) -> Any:
    return param.Integer(
        default,
        bounds=(least, None),
        softbounds=(least, usual_most),
        label=label,
        doc=doc,
        metadata={"live": live} | ({"unit": unit} if unit else {}),
    )
