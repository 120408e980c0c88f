"""How far to believe a train of beats, from the clarity that the matched filter measures at each."""

import numpy as np
from scipy import ndimage, special

from eigenscope.arrays import Floats
from eigenscope.ecg.signals import MIN_BEATS, median

# A tracker finds peaks in pure noise too. Whatever the noise, their median clarity is about the first
# figure, and stays under it plus the second over the root of their number.
CHANCE, CHANCE_SPREAD = 1.8, 4.5
EVEN_ODDS = CHANCE + 0.5
NEARBY_BEATS = 7
STRETCH_BEATS = 31


def above_chance(clarity: Floats) -> bool:
    """Whether the whole train, or a long stretch of it, is clearer than peaks of noise are."""
    if len(clarity) < MIN_BEATS:
        return False
    length = min(STRETCH_BEATS, len(clarity))
    best_stretch = np.median(np.lib.stride_tricks.sliding_window_view(clarity, length), axis=1).max()
    # The best of many stretches must clear a higher bar.
    excess = max(
        (median(clarity) - CHANCE) * len(clarity) ** 0.5, (best_stretch - CHANCE) * length**0.5 / 1.5
    )
    return bool(excess > CHANCE_SPREAD)


def beat_confidence(clarity: Floats) -> Floats:
    """(beats,): from 0, where the nearby beats are no clearer than peaks of noise, to 1."""
    nearby = ndimage.uniform_filter1d(np.clip(clarity, 0, 2 * EVEN_ODDS), NEARBY_BEATS, mode="reflect")
    return special.expit(3 * (nearby - EVEN_ODDS))
