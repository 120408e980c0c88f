"""Finding the fetal rhythm in what is left once the mother's ECG is gone."""

import numpy as np
from scipy import ndimage

from eigenscope.arrays import Floats, Mask
from eigenscope.ecg.confidence import above_chance
from eigenscope.ecg.locking import at_favoured_delay, in_step, locked, same_train
from eigenscope.ecg.matching import Match, MatchedFilter, Tracker, innovations, largest
from eigenscope.ecg.signals import (
    MIN_BEATS,
    band_pass,
    nearest,
    smooth,
    span,
    typical,
    typical_complex,
    windows,
)
from eigenscope.ecg.sources import Guess
from eigenscope.ecg.tracking import FETAL

QRS_BAND = (12.0, 48.0)
FINALISTS = 4
ROUNDS = 10
SMALLEST = 0.015  # height of a fetal complex on its best lead, over the root mean square of her ECG there


def trust_about(maternal_beats: Floats, signals: Floats, valid: Mask) -> Floats:
    """(samples,): lower over the mother's complexes, by as much as cancelling left noise there."""
    if len(maternal_beats) < MIN_BEATS:
        return valid.astype(np.float64)
    power = smooth(np.sum(signals**2, axis=1), 0.02)
    left = typical_complex(power, maternal_beats, 0.1)
    profile = np.minimum(typical(power[valid]) / np.maximum(left, 1e-300), 1)
    offset = np.arange(len(valid)) - maternal_beats[nearest(maternal_beats, len(valid))]
    return valid * np.interp(offset, np.arange(len(left)) - len(left) // 2, profile, 1, 1)


def matched_filter(residue: Floats, valid: Mask, maternal_beats: Floats) -> MatchedFilter:
    whitened = innovations(residue, valid)
    return MatchedFilter(whitened, trust_about(maternal_beats, whitened, valid), FETAL)


def best_match(
    matched: MatchedFilter, guesses: list[Guess], leads: Floats, maternal_beats: Floats, tracker: Tracker
) -> Match:
    """Let the matched filter improve the best distinct guesses, and take the best that is not the mother."""
    matches: list[Match] = []
    for guess in sorted(guesses, key=lambda guess: -guess.score):
        if len(matches) < FINALISTS and not any(same_train(guess.beats, m.beats) for m in matches):
            matches.append(matched.refine(guess.beats, tracker, ROUNDS))
    free = [match for match in matches if is_rhythm(match, maternal_beats)] or matches
    best = max(free, key=lambda match: match.score)
    # Scores level off for clear rhythms, so between twins the size of the complex decides.
    rivals = [m for m in free if m.score > max(0.7 * best.score, 0) and not locked(m.beats, best.beats)]
    return largest([best, *rivals], leads, FETAL) if rivals else best


def own_clarity(match: Match, maternal_beats: Floats) -> Floats:
    """(beats,): the clarity, or zero where the train has strayed onto something of the mother's."""
    return np.where(in_step(match.beats, maternal_beats), 0.0, match.clarity)


def is_rhythm(match: Match, maternal_beats: Floats) -> bool:
    """Whether the beats are clearer than chance, with no help from what is left of her waves."""
    free = np.all(np.abs(match.beats[:, None] - maternal_beats) > span(0.05), axis=1)
    free &= ~at_favoured_delay(match.beats, maternal_beats)
    is_clear = above_chance(own_clarity(match, maternal_beats)[free])
    return is_clear and not locked(match.beats, maternal_beats) and not _is_hum(match.output)


def _is_hum(output: Floats) -> bool:
    """Mains harmonics repeat faster than any heart, and a tracker would take every few of their peaks."""
    steady = np.clip(output, -2, 2)
    repeats = (steady[lag:] @ steady[:-lag] for lag in range(span(0.04), FETAL.shortest))
    return bool(max(repeats) > 0.8 * (steady @ steady))


def is_large_enough(match: Match, residue: Floats, estimate: Floats) -> bool:
    """On very clean leads even the error of cancelling stands clear of the noise, but it is tiny."""
    if len(match.beats) < MIN_BEATS:
        return False
    size = np.ptp(typical_complex(band_pass(residue, *QRS_BAND), match.beats, 0.03), axis=0)
    return bool(np.any(size > SMALLEST * estimate.std(axis=0)))


def repeated(residue: Floats, match: Match) -> Floats:
    """(samples, leads): the typical fetal complex at every beat, as large as it is about that time."""
    shape = typical_complex(residue, match.beats, 0.05)
    shape *= np.sqrt(np.hanning(len(shape)))[:, None]
    # Taking away a complex that is not there would plant one in the next residue.
    probe = np.gradient(shape, axis=0) / (residue.var(axis=0) + 1e-300)
    cuts = np.gradient(windows(residue, match.beats, span(0.05), span(0.05)), axis=1)
    heights = np.tensordot(cuts, probe) / (np.sum(np.gradient(shape, axis=0) * probe) + 1e-300)
    heights = ndimage.median_filter(heights, 9, mode="mirror").clip(0, 1.5)
    pulses = np.bincount(match.beats, heights, len(residue))
    return np.column_stack([np.convolve(pulses, lead, "same") for lead in shape.T])
