"""What a method is run on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from eigenscope.arrays import Array, Floats
from eigenscope.checks import check_recording
from eigenscope.terms import Term
from eigenscope_app.core.traces import MOST_TRACES, typical_range
from eigenscope_data import Recording

Truth = TypeVar("Truth")

KEPT_VALUES = 300_000  # of the samples of one scene's first trials


@dataclass(frozen=True, eq=False)
class Problem(Generic[Truth]):
    """Samples, from a scene or a recording. The truth scores a method, and no method sees it."""

    samples: Array  # (samples, channels), NaN in gaps
    channels: Sequence[str]
    truth: Truth
    rate: float | None = None  # samples a second
    name: str = ""  # of a recording
    notices: Sequence[str] = ()
    units: Sequence[str] | None = None
    takes_complex: ClassVar[bool] = False

    @classmethod
    def of_recording(cls, recording: Recording, truth: Any = None, to_separate: bool = True) -> Self:
        if not cls.takes_complex:
            require_real(recording)
        if to_separate:
            recording.require_several_channels()
            check_recording(recording.samples)
        described = recording.rate, recording.name, recording.notices, recording.units
        return cls(recording.samples, recording.channels, truth, *described)

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        return typical_range(self.samples[:, :MOST_TRACES].real)

    def feed(self, model: Any, span: slice) -> None:
        model.partial_fit(self.samples[span])

    def explain(self, model: Any, index: int) -> list[Term]:
        """Feed one sample, and return the terms of its update."""
        return model.explain(self.samples[index])


def require_real(recording: Recording) -> None:
    if recording.is_complex:
        raise ValueError(f"{recording.name} holds complex numbers, which only the ICA lab can separate.")


def trial_slot(trial: int, values: int) -> int:
    """The first trials of a scene with so many values are all kept, since the cells of a map share them."""
    return min(trial, KEPT_VALUES // values)


def spliced(pieces: Sequence[Array]) -> Array:
    """The samples of a scene that live changes have cut into stretches."""
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
