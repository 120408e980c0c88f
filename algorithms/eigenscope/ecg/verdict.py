"""Whether a train of beats is a fetal heart, or noise, hum or something of the mother's."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.ecg.confidence import above_chance
from eigenscope.ecg.locking import at_favoured_delay, in_step, locked
from eigenscope.ecg.matching import Match
from eigenscope.ecg.signals import FETAL_BAND, MIN_BEATS, band_pass, span, typical_complex
from eigenscope.ecg.tracking import FETAL

SMALLEST = 0.015  # height of a fetal complex on its best lead, over the root mean square of her ECG there


def own_clarity(match: Match, maternal_beats: Floats) -> Floats:
    """(beats,): the clarity, or zero where the train has strayed onto something of the mother's."""
    return np.where(in_step(match.beats, maternal_beats), 0.0, match.clarity)


def is_rhythm(match: Match, maternal_beats: Floats) -> bool:
    """Whether the beats are clearer than chance, with no help from what is left of her waves."""
    free = np.all(np.abs(match.beats[:, None] - maternal_beats) > span(0.05), axis=1)
    free &= ~at_favoured_delay(match.beats, maternal_beats)
    is_clear = above_chance(own_clarity(match, maternal_beats)[free])
    return is_clear and not locked(match.beats, maternal_beats)


def is_hum(whitened: Floats) -> bool:
    """Mains harmonics repeat faster than any heart, and a tracker would take every few of their peaks."""
    signs = np.sign(whitened)
    repeats = (np.vdot(signs[lag:], signs[:-lag]) for lag in range(span(0.04), FETAL.shortest))
    return bool(max(repeats) > 0.7 * np.vdot(signs, signs))


def is_large_enough(match: Match, residue: Floats, estimate: Floats) -> bool:
    """On very clean leads even the error of cancelling stands clear of the noise, but it is tiny."""
    if len(match.beats) < MIN_BEATS:
        return False
    size = np.ptp(typical_complex(band_pass(residue, *FETAL_BAND), match.beats, 0.03), axis=0)
    return bool(np.any(size > SMALLEST * estimate.std(axis=0)))
