"""The stages that find both hearts, in order: by a search, or from beats that are already known."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.ecg import fetal, verdict
from eigenscope.ecg.leads import filtered
from eigenscope.ecg.matching import Match, MatchedFilter
from eigenscope.ecg.maternal import find_maternal_beats, lifeless, maternal_estimate
from eigenscope.ecg.presence import Presence, maternal_presence, without_guesses
from eigenscope.ecg.signals import (
    FETAL_BAND,
    MAX_DIRECTIONS,
    MIN_BEATS,
    any_lead,
    band_pass,
    off_centre,
    runs,
    standardised,
    typical_complex,
)
from eigenscope.ecg.sources import guess, separated
from eigenscope.ecg.spikes import with_odd_beats
from eigenscope.ecg.steps import Steps
from eigenscope.ecg.stretches import inside
from eigenscope.ecg.tracking import FETAL, Rhythm, free_rhythm, pick_peaks, track

LONG_LOSS = 0.2  # of a block


@dataclass(frozen=True)
class Switches:
    filter: bool = True
    cancel: bool = True
    separate: bool = True
    choose: bool = True
    track: bool = True
    match: bool = True
    refine: bool = True


@dataclass(frozen=True, eq=False)
class Mother:
    """The leads with her ECG cancelled. Beats are positions in samples."""

    filtered: Floats
    lost: Mask  # the gaps, and long stretches with no heart
    leads: Floats  # `filtered`, with zeros there
    beats: Floats
    presence: Presence
    cancelled: Floats  # her beats, or none with that stage off
    estimate: Floats
    narrow: Floats  # the fetal band of the first residue

    @cached_property
    def valid(self) -> Mask:
        return any_lead(self.lost)

    @cached_property
    def residue(self) -> Floats:
        return self.leads - self.estimate

    @cached_property
    def matched(self) -> MatchedFilter:
        return fetal.matched_filter(self.residue, self.valid, self.cancelled)


@dataclass(frozen=True, eq=False)
class Hearts:
    mother: Mother
    match: Match  # of the train that proved to be a heart, if one did
    fetal_beats: Floats  # to report, as positions in samples; none if there is no fetal rhythm
    shift: float = 0.0  # from the match's beats to the middle of the complex


def find_mother(signals: Floats, lost: Mask, on: Switches, known: Integers | None = None) -> Steps[Mother]:
    """A long loss would spoil all that is learnt, so it becomes a gap. Her `known` beats spare the search."""
    whole = (filtered(signals) if on.filter else signals) * ~lost
    beats = yield from find_maternal_beats(whole, lost, known)
    presence = maternal_presence(whole, lost, beats)
    if known is None and (presence.is_faint or np.diff(presence.absences).sum() > LONG_LOSS * len(whole)):
        noise = yield from lifeless(whole, lost)
        if noise.any():
            lost = lost | noise[:, None]
            beats = yield from find_maternal_beats(whole * ~lost, lost)
            beats = beats[~inside(beats, runs(noise))]
            presence = maternal_presence(whole * ~lost, lost, beats)
    yield
    leads, beats = whole * ~lost, beats[~inside(beats, presence.absences)]
    cancelled = beats if on.cancel else np.empty(0)
    estimate = maternal_estimate(leads, lost, cancelled)
    residue = leads - estimate
    narrow = standardised(band_pass(residue, *FETAL_BAND) if on.filter else residue, any_lead(lost)) * ~lost
    return Mother(whole, lost, leads, beats, presence, cancelled, estimate, narrow)


def find_fetus(mother: Mother, on: Switches) -> Steps[tuple[Hearts, Floats]]:
    """With the separated residue, the most fetal first."""
    narrow, valid = mother.narrow, mother.valid
    live = narrow[:, narrow.any(axis=0)][:, :MAX_DIRECTIONS]
    sources = separated(narrow, valid) if on.separate else live
    yield

    tracker = track if on.track else pick_peaks
    trust = fetal.trust_about(mother.cancelled, narrow, valid)
    guesses = [guess(source, trust, tracker) for source in sources.T[:, :, None]]
    order = np.argsort([-g.score for g in guesses]) if on.choose else np.arange(len(guesses))
    sources, first, matched = sources[:, order], guesses[order[0]], mother.matched
    yield

    if on.match:
        # Separation can split a weak fetus among outputs, so single leads and all at once also start.
        others = [*live.T[:, :, None], matched.whitened] if on.separate else []
        starts = guesses + [guess(other, trust, tracker) for other in others] if on.choose else [first]
        matches = yield from fetal.likeliest_matches(
            matched, starts, narrow, mother.beats, tracker, search=on.choose and on.separate
        )
    else:
        matches = [matched.judge(first.beats)]
    if on.match and on.track:
        match, beats = yield from fetal.first_heart(matched, matches, sources, mother.beats)
    else:
        match, beats = matches[0], _if_rhythm(matches[0], mother.beats)
    return (yield from _settled(mother, match, beats, on)), sources


def follow_fetus(mother: Mother, known: Integers) -> Steps[Hearts]:
    """Start from a complex that is known. The train must prove to be a heart all the same."""
    match = mother.matched.refine(known, fetal.keeping(free_rhythm(known)), rounds=1)
    return (yield from _settled(mother, match, fetal.clear_beats(match), Switches()))


def _settled(mother: Mother, match: Match, beats: Integers, on: Switches) -> Steps[Hearts]:
    if on.cancel and on.match and len(beats):
        yield
        # With the fetal complexes out of the way, cancelling no longer bites into them.
        hers = mother.leads - fetal.repeated(mother.residue, beats)
        mother = replace(mother, estimate=maternal_estimate(hers, mother.lost, mother.cancelled))
        matched = mother.matched
        yield
        if on.track:
            match = fetal.followed(matched, beats, free_rhythm(beats))
            beats = verdict.heartbeats(match, mother.valid, mother.beats)
        else:
            match = matched.refine(beats, pick_peaks, rounds=2)
            beats = _if_rhythm(match, mother.beats)

    match, matched = match.only(beats), mother.matched
    if (
        len(mother.beats) < MIN_BEATS  # a lone heart is hers, even if the search for her missed it
        or not verdict.is_large_enough(match, mother.residue, mother.estimate)
        or verdict.is_hum(matched.whitened)
    ):
        return Hearts(mother, match.only(beats[:0]), np.empty(0))
    found = with_odd_beats(match, matched.whitened, FETAL) if on.match and on.track else match.positions
    found = without_guesses(found, matched, beats, mother.presence.absences)
    shift = to_middle(found, mother.narrow, FETAL)
    return Hearts(mother, match, found + shift, shift)


def _if_rhythm(match: Match, maternal_beats: Floats) -> Integers:
    return match.beats if verdict.is_rhythm(match, maternal_beats) else match.beats[:0]


def to_middle(beats: Floats, leads: Floats, rhythm: Rhythm) -> float:
    """Samples from wherever the filter locked on to the middle of the complex."""
    if len(beats) < MIN_BEATS:
        return 0.0
    return off_centre(typical_complex(leads, beats, rhythm.complex_seconds + 0.01))
