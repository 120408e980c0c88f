"""`FetalMonitor`: the stages of `fetal_ecg` on a stream.

Two jobs take turns on the latest seconds. A search, now and then, finds both hearts from nothing. The follower
starts from their known beats, which is far cheaper, and confirms the new ones. Each takes one short step for
every tick of the samples' own time, so that no push takes long and the chunks have no say in the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.checks import as_samples
from eigenscope.ecg.block import fetal_trace
from eigenscope.ecg.hearts import Hearts, Mother, Switches, find_fetus, find_mother, follow_fetus
from eigenscope.ecg.leads import Leads, check_rate, has_enough
from eigenscope.ecg.locking import same_train
from eigenscope.ecg.presence import vouched_until
from eigenscope.ecg.sampling import RateDoubt, rate_doubt
from eigenscope.ecg.signals import MIN_BEATS, any_lead, median, principal, span
from eigenscope.ecg.steps import Steps
from eigenscope.ecg.stream import LeadStream
from eigenscope.ecg.stretches import SILENCE
from eigenscope.ecg.tracking import FETAL

TICK_SECONDS, HOP_TICKS = 0.04, 15
# Seconds that the jobs look back. The short search finds a heart that has only just come back.
FOLLOWED, LONG_SEARCH, SHORT_SEARCH, SHORTEST_SEARCH = 20.0, 15.0, 7.0, 4.6
SEARCH_EVERY, CHECK_EVERY = 2.3, 10.0  # seconds between searches: with no rhythm, and while one is followed
EDGE = 0.3  # seconds at the end, where a complex of hers may be cut and so not cancelled
SAME_BEAT = 0.15  # seconds; a later look may place a beat a little differently
STALE = 3.0  # seconds without a beat, after which a heart has no rate
NEWS = 1.7  # seconds: the oldest beats that are reported of a rhythm that is newly found
MOST_VOTES = 3
WARM_UP, TRACE_SECONDS, RATE_BEATS = 10.0, 10.0, 5


class MonitorState(StrEnum):
    WARMING_UP = "warming up"
    FOLLOWING = "following"
    NO_RHYTHM = "no fetal rhythm"
    SIGNAL_LOST = "signal lost"


@dataclass(frozen=True, eq=False)
class _Known:
    """Positions in the stream. Nothing before `since` is learnt from, since the leads may have changed there."""

    since: int
    maternal: Floats
    fetal: Integers
    clarity: Floats  # of each fetal beat


class FetalMonitor:
    """Fetal beats from abdominal leads as they arrive, at `rate` Hz. For teaching and research, not for diagnosis.

    These are to be read only, and cost nothing to read:

    heart_rate, maternal_rate   beats a minute over the last four intervals; NaN when that heart is not seen
    state, verdict              a `MonitorState`, and a sentence that gives the reason
    trace                       times in seconds and values of the last 10 s of the fetal signal; NaN in gaps
    """

    def __init__(self, rate: float) -> None:
        check_rate(rate)
        self.rate = float(rate)
        self.heart_rate = self.maternal_rate = np.nan
        self.state, self.verdict = MonitorState.WARMING_UP, "Warming up."
        self.trace: tuple[Floats, Floats] = (np.empty(0), np.empty(0))
        self._stream: LeadStream | None = None
        self._seen = self._ticks = 0
        self._votes = 0  # of searches, for which heart is whose
        self._known = _Known(0, np.empty(0), np.empty(0, dtype=np.int64), np.empty(0))
        self._doubt: RateDoubt | None = None
        self._last_beat = -np.inf  # seconds
        self._confirmed: list[float] = []
        self._follower: Iterator[None] = iter(())
        self._searcher: Iterator[None] = iter(())

    def push(self, chunk: ArrayLike) -> Floats:
        """Take the next (samples, leads), with NaN in gaps. Returns the fetal beats that they confirm.

        Beats are in seconds from the first sample pushed. They come in order, and none is withdrawn.
        """
        X = as_samples(chunk, method="FetalMonitor")
        if self._stream is None:
            self._stream = LeadStream(self.rate, X.shape[1], FOLLOWED)
            self._searcher = self._searches(self._stream)
        if X.shape[1] != self._stream.width:
            raise ValueError(
                f"This chunk has {X.shape[1]} leads, and the earlier ones had {self._stream.width}. "
                "Pass (samples, leads) with NaN for a lead that is off, or make a new FetalMonitor."
            )
        while len(X):
            due = round((self._ticks + 1) * TICK_SECONDS * self.rate)
            part, X = X[: due - self._seen], X[due - self._seen :]
            self._stream.append(part)
            self._seen += len(part)
            if self._seen == due:
                self._ticks += 1
                if self._ticks % HOP_TICKS == 0:
                    self._stream.convert()
                    self._follower = self._follow(self._stream)
                next(self._follower, None)
                next(self._searcher, None)
        beats, self._confirmed = np.array(self._confirmed), []
        return beats

    def _searches(self, stream: LeadStream) -> Steps[None]:
        began = -np.inf
        for turn in count():
            while stream.end < max(span(SHORTEST_SEARCH), began + span(self._search_every)):
                yield
            began = stream.end
            is_short = (
                turn % 2 and self.state is not MonitorState.FOLLOWING and began > span(2 * SHORT_SEARCH)
            )
            leads = stream.since(began - span(SHORT_SEARCH if is_short else LONG_SEARCH))
            if has_enough(leads.lost):
                yield from self._search(leads, began - len(leads.lost))

    @property
    def _search_every(self) -> float:
        return CHECK_EVERY if self.state is MonitorState.FOLLOWING else SEARCH_EVERY

    def _search(self, leads: Leads, start: int) -> Steps[None]:
        mother = yield from find_mother(leads.signals, leads.lost, Switches())
        yield
        self._doubt = rate_doubt(leads.signals, any_lead(leads.lost), mother.beats)
        hearts, _ = yield from find_fetus(mother, Switches())
        found = _Known(start, mother.beats + start, hearts.match.beats + start, hearts.match.clarity)
        if not self._is_outvoted(found) and self._is_better(found, start + len(leads.lost)):
            self._known, self._votes = found, max(self._votes, len(found.fetal) > 0)

    def _is_outvoted(self, found: _Known) -> bool:
        """Where the hearts are alike, a search can take each for the other. So the earlier searches have a say."""
        if _shares_beats(self._known.fetal, found.maternal):
            self._votes = max(self._votes - 1, 0)
            return self._votes > 0
        if len(found.fetal):
            self._votes = (
                min(self._votes + 1, MOST_VOTES)
                if _shares_beats(self._known.fetal, found.fetal)
                else self._votes
            )
        return False

    def _is_better(self, found: _Known, end: int) -> bool:
        known = self._known
        if not len(found.fetal) or found.fetal[-1] < end - span(STALE):
            return not len(known.fetal) or (np.isnan(self.maternal_rate) and _is_recent(found.maternal, end))
        if self.state is not MonitorState.FOLLOWING:
            return True
        clarity = known.clarity[(known.fetal > found.since) & (known.fetal < end)]
        return not _shares_beats(known.maternal, found.maternal) or bool(
            found.clarity.sum() > 1.2 * clarity.sum()
        )

    def _follow(self, stream: LeadStream) -> Steps[None]:
        known, leads = self._known, stream.since(self._known.since)
        end, start = stream.end, stream.end - len(leads.lost)
        maternal, fetal = (
            np.round(b[b >= start]).astype(np.int64) - start for b in (known.maternal, known.fetal)
        )
        mother = hearts = None
        if len(maternal) >= MIN_BEATS and has_enough(leads.lost):
            yield
            mother = yield from find_mother(leads.signals, leads.lost, Switches(), maternal)
            if len(fetal) >= MIN_BEATS:
                yield
                hearts = yield from follow_fetus(mother, fetal)
            yield
        if self._known is known:
            self._known = _updated(known, start, mother, hearts)
        if self._doubt and self._doubt.is_impossible:
            mother = hearts = None
        fetal_beats = self._confirm(hearts, leads, start) if hearts else np.empty(0)
        self._draw(mother, hearts, leads, start)
        now, hers = end / leads.rate, (mother.beats + start) / leads.rate if mother else np.empty(0)
        self.maternal_rate = _per_minute(hers[hers < now - EDGE], now)
        self.heart_rate = _per_minute(fetal_beats, now)
        self._judge(leads, now, stream.refusal)

    def _confirm(self, hearts: Hearts, leads: Leads, start: int) -> Floats:
        """Report the new beats that later samples will not overturn. Returns the earlier ones with them."""
        mother, count = hearts.mother, len(leads.lost)
        limit = (
            vouched_until(hearts.match, mother.matched, mother.presence, count - span(EDGE)) + hearts.shift
        )
        beats = (
            leads.in_seconds(hearts.fetal_beats[hearts.fetal_beats < limit + 1], FETAL) + start / leads.rate
        )
        now = (start + count) / leads.rate
        is_followed = self.state is MonitorState.FOLLOWING
        new = beats[beats > max(self._last_beat + SAME_BEAT, -np.inf if is_followed else now - NEWS)]
        self._confirmed += new.tolist()
        self._last_beat = new[-1] if len(new) else self._last_beat
        return beats

    def _draw(self, mother: Mother | None, hearts: Hearts | None, leads: Leads, start: int) -> None:
        """Add to the trace. What it has shown stays as it was."""
        times, values = self.trace
        new_times = (start + np.arange(len(leads.lost) - span(EDGE))) / leads.rate
        new = np.full(len(new_times), np.nan)
        if mother and mother.narrow.any():
            beats = hearts.fetal_beats if hearts else np.empty(0)
            source = principal(mother.narrow, mother.valid)[:, 0]
            drawn = fetal_trace(hearts.mother if hearts else mother, beats, source)
            new = np.where(any_lead(leads.missing), drawn, np.nan)[: len(new)]
        old = int(np.searchsorted(new_times, times[-1], "right")) if len(times) else 0
        shared = min(old, len(values), span(2.0))
        # A complex that is as tall as it is deep could be turned either way up at each look.
        sign = -1 if np.nansum(new[old - shared : old] * values[len(values) - shared :]) < 0 else 1
        kept = slice(-span(TRACE_SECONDS), None)
        self.trace = np.r_[times, new_times[old:]][kept], np.r_[values, sign * new[old:]][kept]

    def _judge(self, leads: Leads, now: float, refusal: str) -> None:
        doubt = f" {self._doubt}." if self._doubt else ""
        if not any_lead(leads.lost[-span(0.5) :]).any():
            self.heart_rate = self.maternal_rate = np.nan
            state, verdict = (
                MonitorState.SIGNAL_LOST,
                refusal or "Signal lost: all leads are missing or flat.",
            )
        elif self.heart_rate > 0:
            state, verdict = MonitorState.FOLLOWING, f"Following a fetal rhythm.{doubt}"
        elif self._doubt and self._doubt.is_impossible:
            state, verdict = MonitorState.NO_RHYTHM, doubt.strip()
        elif now < WARM_UP and self._last_beat < 0:
            state, verdict = MonitorState.WARMING_UP, "Warming up."
        elif self.maternal_rate > 0:
            state, verdict = (
                MonitorState.NO_RHYTHM,
                f"No fetal rhythm: only the mother's heart is seen.{doubt}",
            )
        else:
            state, verdict = MonitorState.SIGNAL_LOST, f"Signal lost: neither heart is seen.{doubt}"
        self.state, self.verdict = state, verdict


def _updated(known: _Known, start: int, mother: Mother | None, hearts: Hearts | None) -> _Known:
    """A heart that is not seen keeps its old beats while they last, so that it is known again at once."""
    kept = known.fetal >= start
    kept &= kept.sum() >= MIN_BEATS
    known = replace(known, fetal=known.fetal[kept], clarity=known.clarity[kept])
    if mother and len(mother.beats) >= MIN_BEATS:
        known = replace(known, maternal=mother.beats + start)
    if hearts and len(hearts.match.beats):
        known = replace(known, fetal=hearts.match.beats + start, clarity=hearts.match.clarity)
    return known


def _shares_beats(beats: Array, others: Array) -> bool:
    """Whether two trains are one heart's, over the time that both cover."""
    if not len(beats) or not len(others):
        return False
    first, last = max(beats[0], others[0]) - span(SAME_BEAT), min(beats[-1], others[-1]) + span(SAME_BEAT)
    beats, others = (train[(train > first) & (train < last)] for train in (beats, others))
    return same_train(beats, others, share=0.6)


def _is_recent(beats: Floats, end: int) -> bool:
    return len(beats) > 0 and bool(beats[-1] > end - span(STALE))


def _per_minute(beats: Floats, now: float) -> float:
    intervals = np.diff(beats[-RATE_BEATS:])
    intervals = intervals[intervals < SILENCE]
    return float(60 / median(intervals)) if len(intervals) and now - beats[-1] < STALE else np.nan
