"""The likeliest train of beats through a curve of evidence, by dynamic programming.

A train's score is the evidence at its beats, less a cost for each change of interval. Both are in nats.
Where the rhythm allows rests, a train may also stop, at a cost, and begin again later at any rate.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.compiled import kernel
from eigenscope.ecg.signals import RATE, span

FILLER_STEP = 4  # samples between the places offered to a beat where the evidence has no peak
BEAM = 45.0  # a train this far behind the best is given up
TAIL = 1.5  # the cost of a change grows as that of a Student's t, so that an odd beat stays affordable
SLACK = TAIL * 0.29  # the most by which one change can cost more than two that add up to it: log(4/3)


@dataclass(frozen=True)
class Rhythm:
    """What is expected of one kind of heart. Rates are in beats a minute."""

    slowest: float
    usual: float
    fastest: float
    spread: float  # of the log of the rate about the usual one
    jitter: float  # typical change from one interval to the next, as a share of it
    complex_seconds: float  # duration of the QRS complex
    noise_seconds: float  # over how long the noise about a beat is measured
    shape_beats: float  # how few beats a change of shape may take
    dearest_change: float = np.inf  # the most that one change of interval costs
    rest_cost: float = np.inf  # of a stretch without beats, longer than the longest interval
    beat_cost: float = 0.0  # of each beat, so that a long stretch with no evidence either way is a rest

    @property
    def shortest(self) -> int:
        return span(60 / self.fastest)

    @property
    def longest(self) -> int:
        return span(60 / self.slowest)

    @cached_property
    def steady_costs(self) -> Floats:
        """[a]: the cost of an interval of a samples after one like it."""
        return 0.5 * (self._logs / self.spread) ** 2 + self.beat_cost

    @cached_property
    def change_costs(self) -> Floats:
        """[a, b]: what is added for a change from an interval of a samples to one of b, or back."""
        change = TAIL * np.log1p(((self._logs[:, None] - self._logs) / self.jitter) ** 2)
        return np.minimum(change, self.dearest_change)

    @property
    def _logs(self) -> Floats:
        return np.log(np.maximum(np.arange(self.longest + 1), 1) * self.usual / 60 / RATE)


MATERNAL = Rhythm(
    slowest=35,
    usual=80,
    fastest=240,
    spread=0.4,
    jitter=0.08,
    complex_seconds=0.1,
    noise_seconds=1.5,
    shape_beats=25,
)
FETAL = Rhythm(
    slowest=55,
    usual=140,
    fastest=255,
    spread=0.35,
    jitter=0.025,
    complex_seconds=0.04,
    noise_seconds=0.3,
    shape_beats=5,
)
# A search for an unknown complex needs the narrow expectations above. Once it is known, it can speak for itself.
ANY_FETAL = replace(
    FETAL, slowest=37, fastest=325, spread=0.7, rest_cost=10.0, beat_cost=0.3, dearest_change=6.5
)
SLOW_FETAL = replace(ANY_FETAL, usual=50, fastest=70)
IRREGULAR = replace(ANY_FETAL, dearest_change=3.0)
SUDDEN = 0.15  # a change of interval, as a share of it, that no drift explains
BEGUN, RESTARTED = -1, -2  # in place of an earlier train: there is none, or it was at rest


def free_rhythm(beats: Integers) -> Rhythm:
    """`ANY_FETAL`, with sudden changes as cheap as these beats show them to be common."""
    is_sudden = np.abs(np.diff(np.log(np.diff(beats)))) > SUDDEN
    surprise = -np.log((is_sudden.sum() + 0.5) / (len(is_sudden) + 10))
    return _with_dearest_change(min(round(surprise) + 2.5, ANY_FETAL.dearest_change))


@cache
def _with_dearest_change(cost: float) -> Rhythm:
    return replace(ANY_FETAL, dearest_change=cost)


def track(evidence: Floats, valid: Mask, rhythm: Rhythm) -> tuple[Integers, float]:
    """The best train's beats, and its score. It runs on unseen through gaps and past both ends."""
    margin = rhythm.longest + FILLER_STEP
    padded, seen = np.zeros(len(valid) + 2 * margin), np.zeros(len(valid) + 2 * margin, dtype=bool)
    seen[margin:-margin] = valid
    np.copyto(padded[margin:-margin], evidence, where=valid)
    places, first, stop = _offered(padded, seen, rhythm.shortest, rhythm.longest)
    chosen = np.zeros(len(places), dtype=bool)
    score = _best_train(
        places, padded[places], first, stop, int((stop - first).max()), rhythm.change_costs, rhythm.steady_costs,
        rhythm.rest_cost, margin, margin + len(valid), chosen,
    )  # fmt: skip
    return places[chosen & seen[places]] - margin, score


def pick_peaks(evidence: Floats, valid: Mask, rhythm: Rhythm) -> tuple[Integers, float]:
    """What is done without tracking: take every positive peak that has no higher one close by."""
    from scipy import signal

    beats, _ = signal.find_peaks(np.where(valid, evidence, -1.0), height=0, distance=rhythm.shortest)
    return beats, float(evidence[beats].sum())


@kernel
def _offered(
    evidence: Floats, seen: Mask, shortest: int, longest: int
) -> tuple[Integers, Integers, Integers]:
    """Where a beat may lie: on the peaks, and at even steps where there are none. Both ends are unseen.

    Places `first[k]` to `stop[k]` may come just before place k.
    """
    offered = np.zeros(len(seen), np.bool_)
    for t in range(2, len(seen) - 2):
        beside = max(max(evidence[t - 2], evidence[t + 1]), evidence[t + 2])
        offered[t] = seen[t] & (evidence[t] > evidence[t - 1]) & (evidence[t] >= beside)
    is_place = offered.copy()
    for t in range(0, len(seen), FILLER_STEP):
        is_near = False
        for near in range(max(t - 2 * FILLER_STEP, 0), min(t + 2 * FILLER_STEP + 1, len(seen))):
            is_near |= offered[near]
        is_place[t] |= not is_near
    places, before, count = np.empty(len(seen) + 1, np.int64), np.empty(len(seen), np.int64), 0
    for t in range(len(seen)):
        places[count], before[t] = t, count
        count += is_place[t]
    first, stop = np.empty(count, np.int64), np.empty(count, np.int64)
    for k in range(count):
        first[k], stop[k] = before[max(places[k] - longest, 0)], before[max(places[k] - shortest + 1, 0)]
    return places[:count], first, stop


@kernel
def _best_train(
    places: Integers, evidence: Floats, first: Integers, stop: Integers, width: int, change: Floats, steady: Floats,
    rest_cost: float, start: int, end: int, chosen: Mask,
) -> float:  # fmt: skip
    """Mark its places in `chosen`, and return its score.

    Each place keeps the trains through it that could still win: for each last interval, the best.
    """
    count, u = len(places), np.uint64  # an unsigned index is not checked for counting from the end
    best_at, restart, ceiling = np.empty(count), np.empty(count), np.empty(count)
    # The trains of place k are entries `kept[k]` to `kept[k + 1]`, and `top[k]` is the best of them.
    kept, top, before_rest = np.zeros(count + 1, u), np.empty(count, np.int64), np.empty(count, np.int64)
    scores, intervals = np.empty(count * width), np.empty(count * width, np.uint16)
    previous, came_from = np.empty(count * width, np.int32), np.empty(count * width, np.int32)
    tried, origins, hopeful = np.empty(width), np.empty(width, np.int64), np.empty(width, u)
    ended, last, considered, leading = 0.0, -1, 0, 0
    for k in range(count):
        while considered < first[k]:
            if best_at[considered] > ended:
                ended, last = best_at[considered], considered
            considered += 1
        restart[k], before_rest[k], here = ended - rest_cost + evidence[k], last, places[k]

        # The train through the leading place is a rival that spares most others from being worked out.
        if leading < first[k]:
            leading = first[k]
            unread = first[k]
        else:
            unread = stop[k - 1] if k else 0
        for later in range(unread, stop[k]):
            leading = later if best_at[u(later)] > best_at[u(leading)] else leading
        leader, rival, rival_step = -np.inf, -np.inf, u(0)
        if leading < stop[k]:
            leader, rival_step = best_at[leading], u(here - places[leading])
            if places[leading] >= start and top[leading] >= 0:
                rival = leader - steady[rival_step] - change[rival_step, intervals[top[leading]]]
        many = 0
        for j in range(u(first[k]), u(stop[k])):
            step = u(here - places[j])
            hopeful[u(many)] = j
            many += ceiling[j] - steady[step] + change[rival_step, step] + SLACK > rival

        best, best_step = -np.inf, u(0)
        for n in range(u(many)):
            j = hopeful[n]
            step, score, origin = u(here - places[j]), restart[j], RESTARTED
            if places[j] < start:
                score, origin = 0.0, BEGUN
            elif best_at[j] > leader - BEAM:
                for earlier in range(kept[j], kept[j + u(1)]):
                    longer = scores[earlier] - change[step, intervals[earlier]]
                    origin, score = (int(np.int64(earlier)) if longer > score else origin), max(longer, score)
            tried[n], origins[n] = score - steady[step], origin
            if tried[n] > best:
                best, best_step = tried[n], step

        # A train cannot win if the best one through this place could change to its interval and still lead.
        best_at[k], top[k], entry = best + evidence[k], -1, kept[k]
        for n in range(u(many)):
            step = u(here - places[hopeful[n]])
            scores[entry], intervals[entry] = tried[n] + evidence[k], step
            previous[entry], came_from[entry] = hopeful[n], origins[n]
            top[k] = np.int64(entry) if step == best_step else top[k]
            entry += u(best - tried[n] - SLACK < min(BEAM, change[best_step, step]))
        kept[k + 1], ceiling[k] = entry, 0.0 if here < start else max(best_at[k], restart[k])

    winning, beat = -np.inf, 0
    for k in range(count):
        final = best_at[k] - rest_cost if places[k] < end else best_at[k]
        if final > winning:
            winning, beat = final, k
    chosen[beat], train = True, top[beat]
    while train >= 0:
        beat, train = previous[train], came_from[train]
        chosen[beat] = True
        if train == RESTARTED and before_rest[beat] >= 0:
            beat = before_rest[beat]
            chosen[beat], train = True, top[beat]
    return winning
