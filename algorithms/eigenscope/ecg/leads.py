"""From the caller's samples to clean leads at the working rate: checks, gaps, resampling and filters."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.checks import as_samples, channel_list, check_recording
from eigenscope.ecg.signals import RATE, any_lead, band_pass, median, runs, span
from eigenscope.ecg.tracking import Rhythm
from eigenscope.gaps import OFTEN_MISSING, Tally
from eigenscope.hindsight import find_gaps
from eigenscope.ica.whitening import whiten
from eigenscope.rank import Span

MIN_RATE, MAX_RATE = 100.0, 100_000.0
MIN_SECONDS = 4.0
STUCK_SECONDS = 0.5  # a lead that holds one value for this long is off or railed
BRIDGED_SECONDS = 0.03  # a dropout shorter than a fetal complex cannot hide one
PASS_BAND = (3.0, 100.0)
MAINS = (50.0, 60.0, 100.0, 120.0)
HUM_PROMINENCE = 4.0  # power at the mains frequency over that beside it


@dataclass(frozen=True, eq=False)
class Leads:
    """All of the caller's leads, at `rate`. Gaps are bridged by straight lines."""

    signals: Floats  # (samples, leads)
    missing: Mask  # (samples, leads): touched by a gap, however short
    lost: Mask  # (samples, leads): in a gap too long to bridge
    rate: float  # the working rate, or as near to it as a ratio of small integers comes
    notices: tuple[str, ...]

    def in_seconds(self, beats: list[float] | Floats, rhythm: Rhythm) -> Floats:
        """Drop the beats in long gaps and those cut by an end. One on a brief dropout moves to a real sample."""
        positions, half = np.array(beats), span(0.01 + rhythm.complex_seconds / 2)
        positions = positions[(positions >= half) & (positions <= len(self.lost) - 1 - half)]
        positions = positions[any_lead(self.lost[np.round(positions).astype(np.int64)])]
        for start, stop in runs(~any_lead(self.missing)):
            first, last = np.searchsorted(positions, (start - 1, stop))
            go_back = stop == len(self.lost) or (
                start > 0 and positions[first:last].sum() < (start + stop) / 2
            )
            positions[first:last] = start - 1 if go_back else stop
        return positions / self.rate


def has_enough(lost: Mask) -> bool:
    return bool(any_lead(lost).sum() >= span(MIN_SECONDS) - 2)


def prepare(samples: ArrayLike, rate: float, channels: list[str] | None) -> Leads:
    X = _checked(samples, rate, channels)
    signals, missing, lost, absent, wild = at_working_rate(X, rate)
    flat = np.logical_and.reduce(lost)
    if flat.all():
        raise ValueError("All channels are flat or empty, so there is no ECG to find. Check the recording.")
    return Leads(
        signals,
        missing,
        lost,
        float(rate * working_ratio(rate)),
        (*_notices(X, rate, flat, channels), *_by_lead(absent * ~flat, wild, len(X), channels)),
    )


def working_ratio(rate: float) -> Fraction:
    return Fraction(RATE / float(rate)).limit_denominator(1000)


def at_working_rate(
    X: Floats, rate: float, level: bool = True
) -> tuple[Floats, Mask, Mask, Integers, Integers]:
    """`signals`, `missing` and `lost` as in `Leads`, and each lead's count of absent and of wild samples.

    `level` takes each lead's offset away.
    """
    from scipy import signal

    ratio = working_ratio(rate)
    up, down, count = ratio.numerator, ratio.denominator, int((len(X) - 1) * ratio) + 1
    signals = np.zeros((count, X.shape[1]))
    missing, lost = np.ones((2, *signals.shape), dtype=bool)
    absent, wild = np.zeros((2, X.shape[1]), dtype=np.int64)
    for lead, column in enumerate(np.ascontiguousarray(X[:, k]) for k in range(X.shape[1])):
        usable, tally = find_gaps(column[:, None], max_repeats=STUCK_SECONDS * rate)
        known, gaps = column[usable], ~usable
        absent[lead], wild[lead] = len(column) - len(known) - tally.wild, tally.wild
        if len(known) == 0 or known.min() == known.max():
            continue
        offset = _offset(known)
        bridged = column - offset
        if len(known) < len(column):
            bridged[gaps] = np.interp(np.flatnonzero(gaps), np.flatnonzero(usable), known - offset)
        if up != down:
            bridged = signal.resample_poly(
                bridged, up, down, window=_low_pass(max(up, down)), padtype="reflect"
            )
        signals[:, lead] = bridged[:count] + (0 if level else offset)
        missing[:, lead] = lost[:, lead] = False
        for start, stop in runs(gaps):
            where = slice(int(start * float(ratio)), int((stop - 1) * float(ratio)) + 1)
            missing[where, lead] = True
            lost[where, lead] |= stop - start > BRIDGED_SECONDS * rate
    return signals, missing, lost, absent, wild


@lru_cache(maxsize=8)
def _low_pass(factor: int) -> Floats:
    """The one that `resample_poly` would design anew for each lead."""
    from scipy import signal

    return signal.firwin(20 * factor + 1, 1 / factor, window=("kaiser", 8.0))


def filtered(signals: Floats) -> Floats:
    """Remove baseline wander, high-frequency noise and, from the leads that have it, mains hum."""
    signals, length = band_pass(signals, *PASS_BAND), span(2.0)
    pieces = np.lib.stride_tricks.sliding_window_view(signals, length, axis=0)[:: length // 2]
    spectra = np.fft.rfft(pieces * np.hanning(length + 1)[:-1])
    frequencies, power = (
        np.fft.rfftfreq(length, 1 / RATE),
        np.sum(spectra.real**2 + spectra.imag**2, axis=0).T,
    )
    for mains in MAINS:
        distance = np.abs(frequencies - mains)
        beside = median(power[(distance > 1) & (distance < 5)])
        if (power[distance <= 0.5] > HUM_PROMINENCE * beside).any():
            signals = signals - _hum(signals, mains)
    return signals


def _hum(signals: Floats, frequency: float) -> Floats:
    """A sinusoid whose size and phase drift slowly. Unlike a notch, this does not ring at the ends."""
    from scipy import fft

    count, window = len(signals), np.hanning(span(1.0) | 1)
    half, size = len(window) // 2, fft.next_fast_len(count + len(window), real=True)
    wave = 2 * window * np.cos(2 * np.pi * frequency / RATE * np.arange(-half, half + 1))
    hum = fft.irfft(fft.rfft(signals.T, size) * fft.rfft(wave, size), size)[:, half : half + count]
    covered, times = np.r_[0, window.cumsum()], np.arange(count)
    weight = covered.take(times + half + 1, mode="clip") - covered.take(times + half + 1 - count, mode="clip")
    return (hum / weight).T


def check_rate(rate: float) -> None:
    if not isinstance(rate, Real) or not MIN_RATE <= rate <= MAX_RATE:
        raise ValueError(
            f"The rate is {rate!r}, but fetal beats need {MIN_RATE:g} to {MAX_RATE:g} samples a second. "
            "Pass the recording's sampling rate in Hz."
        )


def _checked(samples: ArrayLike, rate: float, channels: list[str] | None) -> Floats:
    X = as_samples(samples, method="fetal_ecg")
    check_rate(rate)
    if len(X) < X.shape[1]:
        check_recording(X)
    if len(X) < MIN_SECONDS * rate:
        raise ValueError(
            f"The recording lasts {len(X) / rate:.3g} s, too short to show a rhythm. "
            f"Pass at least {MIN_SECONDS:g} s, and check the rate."
        )
    if channels is not None and len(channels) != X.shape[1]:
        raise ValueError(f"There are {len(channels)} channel names for {X.shape[1]} columns. Name each once.")
    return X


def _offset(known: Floats) -> float:
    """The median, of samples whose size can be worked with."""
    ordered = np.sort(known)
    middle, tail = (ordered[(len(known) - 1) // 2] + ordered[len(known) // 2]) / 2, len(known) // 200
    usual = max(ordered[-1 - tail] - middle, middle - ordered[tail])
    if usual > 0 and not 1e-100 < usual < 1e100:
        raise ValueError(f"The samples are about {usual:.0e} in size, too extreme to square. Rescale them.")
    return float(middle)


def _by_lead(absent: Integers, wild: Integers, count: int, channels: list[str] | None) -> list[str]:
    often = absent > OFTEN_MISSING * count
    named = (
        [f"Often missing: {channel_list(often, channels)}. The other leads carry on."] if often.any() else []
    )
    return named + Tally(count, 0, int(wild.sum()), np.zeros_like(absent), wild).notices(channels)


def _notices(X: Floats, rate: float, flat: Mask, channels: list[str] | None) -> tuple[str, ...]:
    """Name the flat leads and any lost rank, and count the missing samples."""
    complete = np.ascontiguousarray(np.isfinite(X).T)[~flat].all(axis=0)
    rows = np.flatnonzero(complete)
    probe = np.where(flat, 0.0, X[rows[:: len(rows) // 20_000 + 1]])
    enough = len(probe) > rate and (probe != probe[0]).any()
    found = whiten(probe).span if enough else Span(np.empty((0, len(flat))), flat, np.empty((0, len(flat))))
    notices = found.notices(channels)
    if len(rows) < len(X):
        notices.append(f"Missing on one lead or more: {len(X) - len(rows):,} of {len(X):,} samples.")
    return tuple(notices)
