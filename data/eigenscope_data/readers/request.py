"""What the caller asks of a reader, and the ways a reader says no."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import SupportsInt

CHOICE_SEPARATOR = " / "


class Refusal(ValueError):
    """A cause and its remedy. `read` puts the file's name in front."""


class Ambiguous(Refusal):
    """The file holds several recordings: pass one of `options` as `choice`."""

    def __init__(self, message: str, options: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.options = list(options)


@dataclass(frozen=True)
class Limits:
    """The most that one file may hold. An hour of 32 channels at 1 kHz is 115 million values."""

    bytes: int = 4_000_000_000  # on disk, and again after decompression
    channels: int = 512
    samples: int = 250_000_000  # over all channels together, gaps included

    def check_bytes(self, count: int, verb: str = "takes") -> None:
        if count > self.bytes:
            raise Refusal(
                f"it {verb} more than the limit of {self.bytes / 1e6:,g} MB. Save a shorter stretch."
            )

    def check_samples(self, count: float) -> None:
        if count > self.samples:
            raise Refusal(
                f"it holds more than the limit of {self.samples:,} samples over all channels. "
                "Save a shorter stretch or fewer channels."
            )

    def check_shape(self, samples: float, channels: int) -> None:
        if channels > self.channels:
            raise Refusal(
                f"it has {channels:,} channels, above the limit of {self.channels:,}. "
                "Save fewer, or check whether rows and columns are swapped."
            )
        self.check_samples(samples * channels)


@dataclass
class Request:
    """One call of `read`, with what has been decided and noticed so far."""

    path: Path
    choice: str | None
    transpose: bool | None
    limits: Limits
    notices: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)

    def choose(self, kind: str, options: Sequence[str], likely: Sequence[str] | None = None) -> str:
        """The option that the caller named, else the only likely one. Choices nest: 'Sheet2 / segment 1'."""

        def spelled(option: str) -> str:
            return CHOICE_SEPARATOR.join([*self.chosen, option])

        for option in options:
            if f"{self.choice}{CHOICE_SEPARATOR}".startswith(spelled(option) + CHOICE_SEPARATOR):
                self.chosen.append(option)
                break
        else:
            likely = options if likely is None else likely
            if len(likely) > 1:
                choices = [spelled(option) for option in likely]
                unknown = f", none called {self.choice!r}" if self.choice not in (None, self.made) else ""
                raise Ambiguous(
                    f"it holds {len(choices)} {kind}{unknown}. Choose one of: {listing(choices, 12)}.",
                    choices,
                )
            option = likely[0]
        if others := [other for other in options if other != option]:
            self.notices.append(f"Read {option}; left out {listing(others)}.")
        return option

    @property
    def made(self) -> str:
        return CHOICE_SEPARATOR.join(self.chosen)


def listing(names: Sequence[str], most: int = 16) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"
