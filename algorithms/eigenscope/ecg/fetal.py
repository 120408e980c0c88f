"""Finding the fetal rhythm in what is left once the mother's ECG is gone."""

import numpy as np

from eigenscope.arrays import Floats, Mask
from eigenscope.ecg.confidence import above_chance
from eigenscope.ecg.locking import locked, same_train
from eigenscope.ecg.matching import Match, MatchedFilter, Tracker, innovations, largest
from eigenscope.ecg.signals import (
    MIN_BEATS,
    nearest,
    smooth,
    span,
    typical,
    typical_complex,
)
from eigenscope.ecg.sources import Guess
from eigenscope.ecg.tracking import FETAL

QRS_BAND = (12.0, 48.0)
FINALISTS = 4
ROUNDS = 6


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
    free = [match for match in matches if not _echoes(match, maternal_beats)] or matches
    best = max(free, key=lambda match: match.score)
    # Scores level off for clear rhythms, so between twins the size of the complex decides.
    rivals = [m for m in free if m.score > max(0.7 * best.score, 0) and not locked(m.beats, best.beats)]
    return largest([best, *rivals], leads, FETAL) if rivals else best


def is_rhythm(match: Match, maternal_beats: Floats) -> bool:
    """Whether the beats are clearer than chance, with no help from what is left of her complexes."""
    apart = np.all(np.abs(match.beats[:, None] - maternal_beats) > span(0.05), axis=1)
    return above_chance(match.clarity[apart]) and not _echoes(match, maternal_beats)


def _echoes(match: Match, maternal_beats: Floats) -> bool:
    """A train may follow her only in part, and owe all its clarity to that part."""
    clearer = match.beats[match.clarity > np.median(match.clarity)] if len(match.beats) > 20 else match.beats
    return locked(match.beats, maternal_beats) or locked(clearer, maternal_beats)


def repeated(residue: Floats, match: Match) -> Floats:
    """(samples, leads): the typical fetal complex at every beat."""
    shape = typical_complex(residue, match.beats, 0.05)
    shape *= np.sqrt(np.hanning(len(shape)))[:, None]
    pulses = np.bincount(match.beats, minlength=len(residue))
    return np.column_stack([np.convolve(pulses, lead, "same") for lead in shape.T])
