"""Which beats of a train are really there. A tracker offers one wherever the rhythm expects it."""

from dataclasses import dataclass

import numpy as np

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.ecg.matching import Match, MatchedFilter
from eigenscope.ecg.signals import MIN_BEATS, RATE, band_pass, median, span, typical_complex, windows
from eigenscope.ecg.stretches import SILENCE, inside, is_pause
from eigenscope.ecg.tracking import SUDDEN

# Noise reaches a log-likelihood ratio of L less than once in exp(L) tries, whatever its strength.
SEEN, ABSENT = 4.0, -5.0
TOO_LARGE = 2.0  # against a typical beat
END_SECONDS, ON_TIME = 0.08, 0.04  # the second is a share of the interval
ADULT_BAND = (5.0, 30.0)
ADULT_REACH = 0.16  # seconds on either side of her beat
FREEDOM = 14  # independent values in that band and window
ODD_RUN = 3.5  # intervals that a run of her ectopic beats may take


@dataclass(frozen=True, eq=False)
class Presence:
    """Where the mother is seen, in samples."""

    absences: Floats  # (m, 2): from her last visible beat to her next, wherever that takes too long
    last_plain: float  # her last beat that noise could not pass for
    is_faint: bool = False  # too faint for single beats to be missed; then the others say nothing


FAINT = Presence(np.empty((0, 2)), np.inf, is_faint=True)


def seen(match: Match) -> Mask:
    """(beats,): those that need no help from the rhythm."""
    evidence = match.evidence[match.beats]
    return evidence > max(SEEN, 0.4 * median(evidence)) if len(evidence) else evidence > 0


def unbroken_runs(match: Match) -> list[Integers]:
    """The train between its pauses. A run starts and stops on a beat that is seen, unless the signal does."""
    beats = _without_cut_ends(match.beats[match.evidence[match.beats] > ABSENT], len(match.evidence))
    if len(beats) < MIN_BEATS:
        return []
    breaks = is_pause(np.diff(np.r_[0, beats, len(match.evidence)]) / RATE)
    sure, runs = match.beats[seen(match)], []
    for index in np.split(np.arange(len(beats)), np.flatnonzero(breaks[1:-1]) + 1):
        run = beats[index]
        firm = np.isin(run, sure)
        if firm.any():
            start = firm.argmax() if breaks[index[0]] else 0
            stop = len(run) - firm[::-1].argmax() if breaks[index[-1] + 1] else len(run)
            runs.append(run[start:stop])
    return [run for run in runs if len(run) >= MIN_BEATS]


def _without_cut_ends(beats: Integers, count: int) -> Integers:
    """What is left of a complex that an end has cut can pass for a beat just inside, but not for one on time."""
    if len(beats) < MIN_BEATS:
        return beats
    intervals = np.diff(beats)
    is_first_cut = beats[0] < span(END_SECONDS) and abs(intervals[0] / intervals[1] - 1) > ON_TIME
    is_last_cut = count - beats[-1] < span(END_SECONDS) and abs(intervals[-1] / intervals[-2] - 1) > ON_TIME
    return beats[int(is_first_cut) : len(beats) - int(is_last_cut)]


def maternal_presence(leads: Floats, lost: Mask, beats: Floats) -> Presence:
    if len(beats) < MIN_BEATS:
        return FAINT
    signals, index, reach = band_pass(leads, *ADULT_BAND), np.round(beats).astype(np.int64), span(ADULT_REACH)
    cuts, usable = windows(signals, index, reach, reach), ~lost[index.clip(0, len(lost) - 1)]
    evidence = _likeness(cuts, usable, typical_complex(signals, index, ADULT_REACH))
    evidence = _likeness(cuts, usable, median(cuts[evidence >= np.median(evidence)]))
    usual = np.quantile(evidence, 0.8)
    if usual < 3 * SEEN:
        return FAINT
    visible = evidence > np.clip(0.25 * usual, SEEN, SEEN + leads.shape[1])
    # Noise gets its chance to pass for her just beside a loss, so more is asked of the beats that bound one.
    is_long = np.diff(np.r_[0, beats[visible], len(leads)]) >= span(SILENCE)
    visible[visible] = ~(is_long[:-1] | is_long[1:]) | (evidence[visible] > 0.5 * usual)
    power = np.sum(cuts**2 / (median(np.mean(cuts**2, axis=1)) + 1e-300), axis=2)
    middle = np.abs(np.arange(-reach, reach + 1)) < reach / 2
    is_spike = power[:, middle].mean(axis=1) > 6 * power[:, ~middle].mean(axis=1)

    signs, interval = np.r_[0, beats[visible], len(leads)], median(np.diff(beats))
    absences = []
    for k in np.flatnonzero(np.diff(signs) >= span(SILENCE)):
        odd = is_spike[inside(beats, signs[k : k + 2])]
        if not (len(odd) and odd.all() and signs[k + 1] - signs[k] < ODD_RUN * interval):
            absences.append(signs[k : k + 2])
    return Presence(np.reshape(absences, (-1, 2)), float(beats[evidence > 0.5 * usual][-1]))


def vouched_until(match: Match, matched: MatchedFilter, presence: Presence, end: int) -> float:
    """The last position up to `end` that is safe in a stream, where a pause or a loss may just have begun.

    It is a beat that is seen. After her last plain beat, each must also hold as it would in her absence, and
    come on time: if the leads have shifted, her complexes are no longer cancelled and can pass for fetal ones.
    """
    firm = match.beats[seen(match)]
    recent = match.beats[match.beats > presence.last_plain].astype(np.float64)
    if len(recent) and len(match.beats) - len(recent) >= MIN_BEATS:
        unseen = np.array([[presence.last_plain, np.inf]])
        intervals = np.diff(match.beats)
        usual = median(intervals[: -len(recent)][-MIN_BEATS:])
        on_time = recent[np.abs(intervals[-len(recent) :] / usual - 1) < SUDDEN]
        recent = np.setdiff1d(recent, without_guesses(on_time, matched, match.beats, unseen))
    return float(firm[firm < recent.min(initial=end)].max(initial=-1))


def _likeness(cuts: Floats, usable: Mask, shape: Floats) -> Floats:
    """(beats,): the log-likelihood ratio of `shape`, in noise whose size is unknown on each lead and beat."""
    without, with_beat = (np.sum(rest**2, axis=1) + 1e-300 for rest in (cuts, cuts - shape))
    # A lead that has come off must not outvote those that show her.
    return np.sum(np.maximum(FREEDOM / 2 * (np.log(without) - np.log(with_beat)), -SEEN / 2) * usable, axis=1)


def without_guesses(positions: Floats, matched: MatchedFilter, beats: Integers, absences: Floats) -> Floats:
    """Where she is not seen the signal may be gone, so a fetal beat must be seen, and those beside it too.

    `positions` are the fetal beats to report, and `beats` the train that they came from.
    """
    if len(absences) == 0:
        return positions
    # Peaks of noise would vouch for each other, so the complex is learnt where she is seen.
    match = matched.judge(beats, learnt_from=beats[~inside(beats, absences)])
    # The filter was whitened for other noise than this, which can double its evidence.
    firm = (match.evidence[match.beats] > 2 * SEEN) & (match.output[match.beats] < TOO_LARGE)
    joined = firm[:-1] & firm[1:] & (np.diff(match.beats) < span(SILENCE))
    sure = match.beats[1:-1][joined[:-1] & joined[1:]]
    is_sure = np.any(np.abs(positions[:, None] - sure) < 1, axis=1)
    return positions[is_sure | ~inside(positions, absences)]
