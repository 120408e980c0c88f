"""Small operations on (samples, ...) arrays at the working rate, shared by the stages."""

from functools import cache
from math import prod
from typing import Any

import numpy as np
from scipy import ndimage

from eigenscope.arrays import Array, Floats, Integers, Mask
from eigenscope.ecg import loops

# Every recording is brought to this rate, which keeps all of a fetal complex that stands above the noise.
RATE = 250.0
FETAL_BAND = (12.0, 48.0)  # where the fetal complex stands out most
MAX_DIRECTIONS = 8
MIN_BEATS = 4  # fewer show neither a rhythm nor a shape


def span(seconds: float) -> int:
    """The number of samples in a duration."""
    return round(seconds * RATE)


def band_pass(signals: Floats, low: float, high: float) -> Floats:
    """Filter forwards and backwards, so that no beat moves."""
    margin = min(span(0.5), len(signals) - 1)
    return loops.there_and_back(_columns(signals), *_sections(low, high), margin).reshape(signals.shape)


@cache
def _sections(low: float, high: float) -> tuple[Floats, Floats]:
    """With their delays at rest on an input of one."""
    from scipy import signal

    sections = signal.butter(2, (low, high), "bandpass", fs=RATE, output="sos")
    return np.ascontiguousarray(sections), signal.sosfilt_zi(sections)


def smooth(signals: Array, seconds: float) -> Floats:
    """A centred moving mean."""
    return loops.moving_mean(_columns(signals), span(seconds) // 2).reshape(signals.shape)


def _columns(signals: Array) -> Floats:
    """In one layout, so that each loop compiles once."""
    return np.ascontiguousarray(signals, dtype=np.float64).reshape(len(signals), prod(signals.shape[1:]))


def interpolated(signals: Floats, starts: Floats, length: int) -> Floats:
    """(starts, length, columns): the signals at unit steps from each start, which may lie between samples."""
    return loops.spline_runs(ndimage.spline_filter1d(signals, axis=0, mode="reflect"), starts, length)


def median(values: Array) -> Any:
    """Over the first axis, of values with no NaN. Sorting is several times faster than `np.median`."""
    if len(values) == 0:
        return np.full(values.shape[1:], np.nan)[()]
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def row_power(signals: Floats) -> Floats:
    """(samples,): the sum of the squares of the columns."""
    return (signals * signals) @ np.ones(signals.shape[1])


def typical(power: Floats) -> float:
    """The median, kept above zero for a signal that is silent most of the time."""
    return float(max(median(power.ravel()), 1e-4 * power.mean(), 1e-300))


def rows(signals: Floats, valid: Mask) -> Floats:
    """`signals[valid]`, with no copy where all are valid."""
    return signals if valid.all() else signals.compress(valid, axis=0)


def standardised(signals: Floats, valid: Mask) -> Floats:
    """Each column over its typical size, which a burst of artefact does not inflate."""
    known = rows(signals, valid)
    size = np.sqrt(np.abs(median(smooth(known**2, 1.0)[::10])))
    size = np.maximum(size, 0.05 * np.ascontiguousarray(known.T).std(axis=1))
    return signals / np.where(size > 0, size, 1.0)


def windows(signals: Floats, beats: Integers, before: int, after: int, fill: float = 0.0) -> Floats:
    """(beats, before + after + 1, ...): the samples about each beat, with `fill` beyond the ends."""
    index = beats[:, None] + np.arange(-before, after + 1)
    cut = signals.take(index, axis=0, mode="clip")
    cut[(index < 0) | (index >= len(signals))] = fill
    return cut


def typical_complex(signals: Floats, beats: Integers | Floats, seconds: float) -> Floats:
    """(window, ...): the median over beats of the samples within `seconds` of each."""
    return median(windows(signals, np.round(beats).astype(np.int64), span(seconds), span(seconds)))


def off_centre(shape: Floats) -> float:
    """How many samples the bulk of a (window, leads) complex lies after the middle of its window."""
    weights = np.sum(shape**2, axis=1) ** 2
    return float(weights @ (np.arange(len(shape)) - len(shape) // 2) / (weights.sum() + 1e-300))


def nearest(beats: Integers | Floats, count: int) -> Integers:
    """(count,): for each sample, the index of the nearest beat."""
    handovers = np.floor((beats[1:] + beats[:-1]) / 2).astype(np.int64) + 1
    return np.bincount(np.maximum(handovers, 0), minlength=count)[:count].cumsum()


def between_samples(curve: Floats, peaks: Integers) -> Floats:
    """Peak positions to a fraction of a sample, from a parabola through three points."""
    left, middle, right = windows(curve, peaks, 1, 1).T
    bend = 2 * middle - left - right
    shift = np.divide(right - left, 2 * bend, out=np.zeros(len(peaks)), where=bend > 0)
    return peaks + np.clip(shift, -0.5, 0.5)


def runs(mask: Mask) -> Integers:
    """(runs, 2): the start and the stop of each stretch of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def principal(signals: Floats, valid: Mask) -> Floats:
    """At most `MAX_DIRECTIONS` principal components, which no order or sign of the leads changes."""
    known = rows(signals, valid)
    values, vectors = np.linalg.eigh(known.T @ known)
    kept = np.flatnonzero(values > 1e-6 * values[-1])[::-1][:MAX_DIRECTIONS]
    components = signals @ vectors[:, kept] * valid[:, None]
    return components * np.where(np.ones(len(signals)) @ (components**2 * components) < 0, -1, 1)


def in_band(leads: Floats, valid: Mask, band: tuple[float, float]) -> Floats:
    """The principal components of one band, in which no lead's unit matters."""
    return principal(standardised(band_pass(leads, *band), valid), valid)


def any_lead(lost: Mask) -> Mask:
    """(samples,): where at least one lead is there."""
    return np.logical_or.reduce(np.ascontiguousarray(~lost.T))
