"""Finding the fetal rhythm in what is left once the mother's ECG is gone."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.ecg.locking import locked, same_train
from eigenscope.ecg.matching import Match, MatchedFilter, Tracker, innovations, largest
from eigenscope.ecg.signals import (
    FETAL_BAND,
    MIN_BEATS,
    band_pass,
    median,
    nearest,
    row_power,
    smooth,
    span,
    typical,
    typical_complex,
    windows,
)
from eigenscope.ecg.sources import Guess
from eigenscope.ecg.spikes import spike_evidence
from eigenscope.ecg.steps import Steps
from eigenscope.ecg.tracking import ANY_FETAL, FETAL, IRREGULAR, SLOW_FETAL, Rhythm, free_rhythm, track
from eigenscope.ecg.verdict import heartbeats, is_rhythm

GUESSES, FINALISTS = 4, 3
FIRST_ROUNDS, LAST_ROUNDS = 2, 5
PLAIN_CLARITY = 4.0  # above this there is no call to search further


def trust_about(maternal_beats: Floats, signals: Floats, valid: Mask) -> Floats:
    """(samples,): lower over the mother's complexes, by as much as cancelling left noise there."""
    if len(maternal_beats) < MIN_BEATS:
        return valid.astype(np.float64)
    power = smooth(row_power(signals), 0.02)
    left = typical_complex(power, maternal_beats, 0.1)
    profile = np.minimum(typical(power[valid]) / np.maximum(left, 1e-300), 1)
    offset = np.arange(len(valid)) - maternal_beats[nearest(maternal_beats, len(valid))]
    return valid * np.interp(offset, np.arange(len(left)) - len(left) // 2, profile, 1, 1)


def matched_filter(residue: Floats, valid: Mask, maternal_beats: Floats) -> MatchedFilter:
    whitened = innovations(residue, valid)
    return MatchedFilter(whitened, trust_about(maternal_beats, whitened, valid), FETAL)


def likeliest_matches(
    matched: MatchedFilter,
    guesses: list[Guess],
    leads: Floats,
    maternal_beats: Floats,
    tracker: Tracker,
    search: bool,
) -> Steps[list[Match]]:
    """Let the matched filter improve the best distinct guesses, and rank those that are not the mother.

    With `search`, more starts are tried when no guess leads to a plain rhythm.
    """
    matches: list[Match] = []
    for guess in sorted(guesses, key=lambda guess: -guess.score):
        if len(matches) < GUESSES and not any(same_train(guess.beats, m.beats) for m in matches):
            yield
            matches.append(matched.refine(guess.beats, tracker, FIRST_ROUNDS))
    if search and not any(_is_plain(match, maternal_beats) for match in matches):
        for beats in _signed_starts(matched, tracker):
            matches.append(matched.refine(beats, tracker, FIRST_ROUNDS))
            yield
    matches.sort(key=lambda match: (locked(match.beats, maternal_beats), -match.score))
    del matches[FINALISTS:]
    for k, match in enumerate(matches):
        yield
        matches[k] = matched.refine(match.beats, tracker, LAST_ROUNDS)
    free = [match for match in matches if is_rhythm(match, maternal_beats)] or matches
    best = max(free, key=lambda match: match.score)
    # Scores level off for clear rhythms, so between twins the size of the complex decides.
    rivals = [m for m in free if m.score > max(0.7 * best.score, 0) and not locked(m.beats, best.beats)]
    best = largest([best, *rivals], leads, FETAL) if rivals else best
    others = [m for m in free if not same_train(m.beats, best.beats) and is_rhythm(m, maternal_beats)]
    return [best, *others]


def first_heart(
    matched: MatchedFilter, matches: list[Match], sources: Floats, maternal_beats: Floats
) -> Steps[tuple[Match, Integers]]:
    """The first of the trains that proves to be a heart, followed freely, and its beats that are there."""
    for beats in _starts(matched, matches, sources):
        yield
        match = followed(matched, beats)
        confirmed = heartbeats(match, matched.valid, maternal_beats)
        if not len(confirmed) and _is_plain(match, maternal_beats):
            # Of a very irregular rhythm the tracker may have taken only the beats that fall evenly.
            match = matched.refine(match.beats, keeping(IRREGULAR), rounds=1)
            confirmed = heartbeats(match, matched.valid, maternal_beats)
        if len(confirmed):
            return match, confirmed
    return matches[0], np.empty(0, dtype=np.int64)


def followed(matched: MatchedFilter, beats: Integers, expected: Rhythm = ANY_FETAL) -> Match:
    """Follow the complex of these beats at any rate, and rest where it is not."""
    match = matched.refine(beats, keeping(expected), rounds=1)
    rhythm = free_rhythm(match.beats)
    if rhythm == expected and same_train(match.beats, beats, share=0.98):
        return match
    return matched.refine(match.beats, keeping(rhythm), rounds=1)


def _is_plain(match: Match, maternal_beats: Floats) -> bool:
    return is_rhythm(match, maternal_beats) and bool(median(match.clarity) > PLAIN_CLARITY)


def keeping(rhythm: Rhythm) -> Tracker:
    return lambda evidence, valid, _: track(evidence, valid, rhythm)


def clear_beats(match: Match) -> Integers:
    """A tracker puts beats into pauses and between those of a slow heart. They would blur the complex."""
    if len(match.beats) < MIN_BEATS:
        return match.beats[:0]
    return match.beats[match.clarity > min(0.5 * np.quantile(match.clarity, 0.9), 3.0)]


def _starts(matched: MatchedFilter, matches: list[Match], sources: Floats) -> Iterator[Integers]:
    for match in matches:
        if len(match.beats) >= MIN_BEATS:
            yield clear_beats(match)
    # A very slow or brief rhythm is too far from what the search expects, but its spikes may stand out.
    evidence = [spike_evidence(source, FETAL) for source in sources.T[:, :, None]]
    for rhythm in (ANY_FETAL, SLOW_FETAL):
        yield max((track(each, matched.valid, rhythm) for each in evidence), key=lambda train: train[1])[0]


def _signed_starts(matched: MatchedFilter, tracker: Tracker) -> Iterator[Integers]:
    """Trains through the peaks and the steepest slopes of each lead, either way up.

    A fetus too faint to show by its energy still pushes some lead the same way at every beat.
    """
    leads = band_pass(matched.weighted, *FETAL_BAND)
    curves = np.hstack([leads, np.gradient(leads, axis=0)])
    curves /= curves.std(axis=0) + 1e-300
    # This is the log-likelihood ratio of a beat that stands two standard deviations high.
    return (tracker(2 * sign * curve - 2, matched.valid, FETAL)[0] for curve in curves.T for sign in (1, -1))


def repeated(residue: Floats, beats: Integers) -> Floats:
    """(samples, leads): the typical fetal complex at every beat, as large as it is about that time."""
    shape = typical_complex(residue, beats, 0.05)
    shape *= np.sqrt(np.hanning(len(shape)))[:, None]
    # Taking away a complex that is not there would plant one in the next residue.
    probe = np.gradient(shape, axis=0) / (residue.var(axis=0) + 1e-300)
    cuts = np.gradient(windows(residue, beats, span(0.05), span(0.05)), axis=1)
    heights = np.tensordot(cuts, probe) / (np.sum(np.gradient(shape, axis=0) * probe) + 1e-300)
    heights = ndimage.median_filter(heights, 9, mode="mirror").clip(0, 1.5)
    pulses = np.bincount(beats, heights, len(residue))
    return np.column_stack([np.convolve(pulses, lead, "same") for lead in shape.T])
