"""Whether a train of beats is a fetal heart, or noise, hum or something of the mother's."""

import numpy as np

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.ecg.confidence import above_chance
from eigenscope.ecg.locking import at_favoured_delay, in_step, locked
from eigenscope.ecg.matching import Match
from eigenscope.ecg.presence import unbroken_runs
from eigenscope.ecg.rivals import advantage
from eigenscope.ecg.signals import FETAL_BAND, MIN_BEATS, band_pass, median, span, typical_complex
from eigenscope.ecg.stretches import SILENCE
from eigenscope.ecg.tracking import ANY_FETAL

SMALLEST = 0.015  # height of a fetal complex on its best lead, over the root mean square of her ECG there
AS_CLEAR = 0.75
CONVINCING = 5.0  # nats, or odds of 150 to 1
STEADY_BEAT = 2.0  # nats: the advantage that each beat of a steady heart earns
PAUSE_COST = 4.0  # nats: the logarithm of the number of places where a run could start or stop


def own_clarity(match: Match, maternal_beats: Floats) -> Floats:
    """(beats,): the clarity, or zero where the train has strayed onto something of the mother's."""
    return np.where(in_step(match.beats, maternal_beats), 0.0, match.clarity)


def is_rhythm(match: Match, maternal_beats: Floats) -> bool:
    """Whether the beats are clearer than chance, with no help from what is left of her waves."""
    free = np.all(np.abs(match.beats[:, None] - maternal_beats) > span(0.05), axis=1)
    free &= ~at_favoured_delay(match.beats, maternal_beats)
    is_clear = above_chance(own_clarity(match, maternal_beats)[free])
    return is_clear and not locked(match.beats, maternal_beats)


def heartbeats(match: Match, valid: Mask, maternal_beats: Floats) -> Integers:
    """The beats that a heart explains better than noise, the mother or any rival does. Often there are none."""
    runs = unbroken_runs(match) if is_rhythm(match, maternal_beats) else []
    # What cancelling leaves of her waves is as regular as she is, so it earns a train nothing.
    hers = match.beats[in_step(match.beats, maternal_beats) | at_favoured_delay(match.beats, maternal_beats)]
    advantages = [
        advantage(match.evidence, valid, run) - STEADY_BEAT * np.isin(run, hers).sum() for run in runs
    ]
    # A train that may rest can pick the stretches where an impostor happens to be regular.
    bounds = np.r_[0, [beat for run in runs for beat in run[[0, -1]]], len(valid)]
    pauses = np.count_nonzero(np.diff(bounds)[::2] > span(SILENCE))
    if sum(advantages) <= CONVINCING + PAUSE_COST * pauses:
        return np.empty(0, dtype=np.int64)
    # Once the heart is established, complexes as clear as its others count however irregular they are.
    clarity = own_clarity(match, maternal_beats)
    levels = [median(clarity[np.isin(match.beats, run)]) for run in runs]
    plain = AS_CLEAR * levels[int(np.argmax(advantages))]
    kept = [
        run
        for run, lead, level in zip(runs, advantages, levels, strict=True)
        if level > (plain if lead <= 0 else 0)
    ]
    return np.concatenate([np.empty(0, dtype=np.int64), *kept])


def is_hum(whitened: Floats) -> bool:
    """Mains harmonics repeat faster than any heart, and a tracker would take every few of their peaks."""
    signs = np.sign(whitened)
    repeats = (np.vdot(signs[lag:], signs[:-lag]) for lag in range(span(0.04), ANY_FETAL.shortest))
    return bool(max(repeats) > 0.7 * np.vdot(signs, signs))


def is_large_enough(match: Match, residue: Floats, estimate: Floats) -> bool:
    """On very clean leads even the error of cancelling stands clear of the noise, but it is tiny."""
    if len(match.beats) < MIN_BEATS:
        return False
    size = np.ptp(typical_complex(band_pass(residue, *FETAL_BAND), match.beats, 0.03), axis=0)
    return bool(np.any(size > SMALLEST * estimate.std(axis=0)))
