"""Whether the stated sampling rate can be right, judged by the largest heart in the recording."""

from dataclasses import dataclass

import numpy as np

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.ecg.beats import match_beats
from eigenscope.ecg.locking import locked
from eigenscope.ecg.signals import (
    RATE,
    band_pass,
    median,
    nearest,
    row_power,
    smooth,
    span,
    standardised,
    windows,
)

LOOK_SECONDS = 120.0
BAND = (1.0, 45.0)  # wide enough for a complex that is stretched or squeezed fourfold
FEWEST_COMPLEXES = 6
REACH = 0.08  # seconds on either side of a peak
ALIKE, EVEN = 0.7, 0.15  # the least correlation among complexes, and the most change of interval
# Beats a minute: outside the first pair no mother lives, and inside the second her rate raises no doubt.
POSSIBLE, USUAL = (28.0, 240.0), (50.0, 150.0)
USUAL_SECONDS = (0.05, 0.1)  # her complex, as `_duration` measures it


@dataclass(frozen=True)
class RateDoubt:
    """What the mother's heart would be like if the sampling rate were right."""

    per_minute: float
    complex_seconds: float

    @property
    def rate_seems(self) -> str:
        """ "too low" or "too high"."""
        return "too low" if self.per_minute < USUAL[0] else "too high"

    @property
    def is_impossible(self) -> bool:
        """Then no beats are reported."""
        return not POSSIBLE[0] <= self.per_minute <= POSSIBLE[1]

    def __str__(self) -> str:
        return (
            f"The sampling rate {'is' if self.is_impossible else 'may be'} {self.rate_seems}: the mother's "
            f"heart would beat {self.per_minute:.0f} times a minute, with complexes "
            f"{1000 * self.complex_seconds:.0f} ms wide. Check the rate"
        )


def rate_doubt(signals: Floats, valid: Mask, maternal_beats: Floats) -> RateDoubt | None:
    """A wrong rate changes her pace and the width of her complexes together, as no illness does as much.

    The complexes are found afresh, since the tracker knows only hearts that are possible. `maternal_beats`
    are in samples.
    """
    look = slice(int(valid.argmax()), int(valid.argmax()) + span(LOOK_SECONDS))
    leads = standardised(band_pass(signals[look], *BAND), valid[look]) * valid[look, None]
    peaks = _largest_complexes(leads)
    doubt = _measured(leads, peaks)
    if doubt is None or median(np.abs(np.diff(peaks, 2))) > EVEN * median(np.diff(peaks)):
        return None
    if doubt.per_minute < USUAL[0]:
        return doubt if doubt.complex_seconds > USUAL_SECONDS[1] and not _is_ectopic(leads, peaks) else None
    hers = maternal_beats[maternal_beats < look.stop] - look.start
    # Fast and narrow is also what a fetus is, and on some leads it is the larger. Then she is found elsewhere.
    is_taken_for_her = len(hers) > 0 and match_beats(hers, peaks, span(0.03))[0].mean() > 0.8
    is_odd = doubt.per_minute > USUAL[1] and doubt.complex_seconds < USUAL_SECONDS[0]
    return doubt if is_odd and is_taken_for_her else None


def _is_ectopic(leads: Floats, peaks: Integers) -> bool:
    """Her ectopic beats can be slow, wide and regular too. Then narrow ones keep time with them."""
    distance = np.abs(np.arange(len(leads)) - peaks[nearest(peaks, len(leads))])
    slopes = np.gradient(leads, axis=0) * (distance > span(0.15))[:, None]
    others = _largest_complexes(slopes)
    found = _measured(leads, others)
    return bool(found and found.complex_seconds < USUAL_SECONDS[1] and locked(others, peaks))


def _largest_complexes(leads: Floats) -> Integers:
    """Wherever the shape of the tallest peaks recurs."""
    from scipy import signal

    power = smooth(row_power(leads), 0.02)
    parts = np.array_split(np.arange(len(power)), max(len(power) // span(4.0), 3))
    tallest = np.array([part[power[part].argmax()] for part in parts])
    cuts = windows(leads, tallest, span(REACH), span(REACH))
    cuts = cuts - cuts.mean(axis=1, keepdims=True)
    flat = cuts.reshape(len(cuts), -1)
    flat = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-300)
    likeness = flat @ flat.T
    shape = np.median(
        cuts[likeness[np.sum(likeness > ALIKE, axis=1).argmax()] >= ALIKE * likeness.max()], axis=0
    )
    fit = sum(np.convolve(lead, part[::-1], "same") for lead, part in zip(leads.T, shape.T, strict=True))
    return signal.find_peaks(fit, height=0.6 * np.sum(shape**2), distance=span(0.12))[0]


def _measured(leads: Floats, beats: Integers) -> RateDoubt | None:
    """The pace and width of the complexes at these beats, if they are alike enough to be one heart's."""
    if len(beats) < FEWEST_COMPLEXES:
        return None
    interval = float(median(np.diff(beats)))
    reach = max(round(min(interval, span(4.0)) / 8), 2)
    cuts = windows(leads, beats, reach, reach)
    shape = median(cuts)
    likeness = np.tensordot(cuts, shape) / (
        np.linalg.norm(cuts, axis=(1, 2)) * np.linalg.norm(shape) + 1e-300
    )
    return RateDoubt(60 * RATE / interval, _duration(shape)) if median(likeness) > ALIKE else None


def _duration(shape: Floats) -> float:
    """Seconds: the period of a sine that has the same size against its slope as this complex."""
    return float(2 * np.pi * np.linalg.norm(shape) / np.linalg.norm(np.diff(shape, axis=0)) / RATE)
