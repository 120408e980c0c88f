"""Scenes with known truth, file readers and writers, public recordings, and live sources."""

import importlib
from typing import TYPE_CHECKING, Any

from eigenscope_data.readers.in_memory import as_recording
from eigenscope_data.readers.opening import read
from eigenscope_data.readers.parts import belong_together, pick_file
from eigenscope_data.readers.request import Ambiguous, Limits, MissingParts, TooManyChannels
from eigenscope_data.readers.vocabulary import parse_rate
from eigenscope_data.recording import Annotation, Recording
from eigenscope_data.writers.formats import write

if TYPE_CHECKING:
    from eigenscope_data import live

__all__ = [
    "Ambiguous",
    "Annotation",
    "Limits",
    "MissingParts",
    "Recording",
    "TooManyChannels",
    "as_recording",
    "belong_together",
    "live",
    "parse_rate",
    "pick_file",
    "read",
    "write",
]


def __getattr__(name: str) -> Any:
    """`live` is imported on use, since its simulations bring SciPy, which reading a file does not need."""
    if name != "live":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.live")
