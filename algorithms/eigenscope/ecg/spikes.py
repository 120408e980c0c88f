"""Finding beats by their energy alone, before their shape is known or when it is unusual."""

import numpy as np
from scipy import ndimage

from eigenscope.arrays import Floats
from eigenscope.ecg.matching import Match
from eigenscope.ecg.signals import MIN_BEATS, between_samples, row_power, smooth, span, typical
from eigenscope.ecg.tracking import Rhythm

ISOLATION = 4.0  # how far an odd beat must stand above all else in its pause, in power
ODD_SIZE = 0.2  # and its least power, against a normal beat's


def power(signals: Floats, rhythm: Rhythm) -> Floats:
    """(samples,): the power of all columns over the length of one complex."""
    half = rhythm.complex_seconds / 2
    return np.maximum(smooth(smooth(row_power(signals), half), half), 0)


def spike_evidence(signals: Floats, rhythm: Rhythm) -> Floats:
    """(samples,): positive where the power stands out from that of the surrounding beat."""
    local = power(signals, rhythm)
    around = smooth(local, 90 / rhythm.usual) + 0.1 * typical(local)
    return 3 * np.log(0.2 + local / around / 3)


def with_odd_beats(match: Match, signals: Floats, rhythm: Rhythm) -> Floats:
    """Settle each pause of two intervals between beats of the usual shape. Returns all positions.

    A tracker puts a beat in the middle of it. That stands where noise may have hidden one. A lone spike of
    another shape, which is an ectopic beat, takes its place; silence removes it.
    """
    beats, normal = match.positions, match.normal
    if len(normal) < MIN_BEATS:
        return beats
    local = power(signals, rhythm)
    anchors = match.beats[normal]
    sizes, intervals = (
        ndimage.median_filter(x, 9, mode="mirror") for x in (local[anchors], np.diff(anchors))
    )
    kept, added = np.ones(len(beats), dtype=bool), []
    clear = span(rhythm.complex_seconds + 0.02)
    for k in np.flatnonzero(np.abs(np.diff(anchors) / intervals - 2) < 0.5):
        start = anchors[k] + max(clear, round(0.35 * intervals[k]))
        pause = local[start : anchors[k + 1] - clear]
        if len(pause) < 3 * clear or pause.min() == 0:
            continue
        peak = int(pause.argmax())
        others = pause[np.abs(np.arange(len(pause)) - peak) > 1.5 * clear]
        is_odd = pause[peak] > max(ODD_SIZE * sizes[k], ISOLATION * others.max(initial=0))
        if is_odd:
            added.append(start + peak)
        if is_odd or pause[peak] < 0.5 * ODD_SIZE * sizes[k]:
            kept[normal[k] + 1 : normal[k + 1]] = False
    return np.sort(np.r_[beats[kept], between_samples(local, np.array(added, dtype=np.int64))])
