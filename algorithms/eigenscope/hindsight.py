"""The gaps of a whole recording: `GapFinder`'s judgement, with the benefit of what comes after."""

from typing import NamedTuple

import numpy as np

from eigenscope.arrays import Array, Floats, Mask
from eigenscope.compiled import kernel
from eigenscope.gaps import DROPOUT, MAX_REPEATS, MISSING, STALL, USABLE, WILD, GapFinder, Tally, as_real

# A wild sample must be out of reach from both sides, which a sharp onset is not. So the reach can be shorter.
REACH = 1.5
SPREAD = 4.0  # widths of a range, for one that a wild sample has stretched
STRETCH, LANES = 256, 16  # samples


class Gaps(NamedTuple):
    usable: Mask  # (samples,)
    tally: Tally


def find_gaps(samples: Array, *, max_repeats: float = MAX_REPEATS) -> Gaps:
    """For checked (samples, channels). To judge each lead on its own, pass one column at a time."""
    X, (count, channels) = as_real(samples), samples.shape
    lows, highs, is_plain = _extremes(X)
    low, high = _usual_range(X, lows, highs)
    with np.errstate(invalid="ignore", over="ignore"):
        margin = REACH * (high - low)
        if is_plain and (lows >= low - margin).all() and (highs <= high + margin).all():
            return Gaps(np.ones(count, bool), Tally(count, 0, 0, *np.zeros((2, channels), np.int64)))

    def judged(order: slice) -> tuple[Array, GapFinder]:
        finder = GapFinder(X.shape[1], max_repeats=max_repeats, reach=REACH)
        finder.expect(low, high, count)
        return finder.kinds(X[order])[order], finder

    kinds, forwards = judged(slice(None))
    wild_on = forwards.channels.wild
    if np.isin(kinds, (DROPOUT, STALL, WILD)).any():
        from_the_end, backwards = judged(slice(None, None, -1))
        kinds[(kinds == WILD) & (from_the_end == USABLE)] = USABLE
        kinds[from_the_end == DROPOUT] = DROPOUT
        wild_on = np.minimum(wild_on, backwards.channels.wild)
        # A run of equal samples is a stall from its first, if it is one from both sides.
        run = np.cumsum(np.r_[True, (X[1:] != X[:-1]).any(axis=1)])
        stalls = np.intersect1d(run[kinds == STALL], run[from_the_end == STALL])
        kinds[kinds == STALL] = USABLE
        kinds[np.isin(run, stalls)] = STALL
    usable, wild = kinds == USABLE, int(np.sum(kinds == WILD))
    by_channel = (part.reshape(channels, -1).max(axis=1) for part in (forwards.channels.missing, wild_on))
    gaps = count - int(usable.sum()) - wild - _filter_starts(X, kinds)
    return Gaps(usable, Tally(count, gaps, wild, *by_channel))


def _filter_starts(X: Floats, kinds: Array) -> int:
    """A high-pass gives one sample of exact zeros as it starts, and as it starts again after a gap.
    Those teach nothing, but they are no gap in the recording."""
    zeros = np.flatnonzero(kinds[:-1] == DROPOUT)
    is_start = (zeros == 0) | (kinds[zeros - 1] == MISSING)
    return int(np.sum(is_start & ~X[zeros].any(axis=1) & (kinds[zeros + 1] == USABLE)))


def with_gaps_marked(samples: Array) -> Array:
    """The samples with NaN in every gap. The caller's array is left as it is."""
    usable = find_gaps(samples).usable
    return samples if usable.all() else np.where(usable[:, None], samples, np.nan)


def foresee(finder: GapFinder, first: Array) -> None:
    """A stream cannot know a wild sample before it knows its range. Its first chunk may show both."""
    X = as_real(first[: 2 * STRETCH])
    if len(X) >= STRETCH and (gaps := find_gaps(X)).tally.wild and not gaps.usable[: STRETCH // 2].all():
        known = np.where(X == 0, np.nan, X)[gaps.usable]
        finder.expect(
            np.fmin.reduce(known, initial=np.inf), np.fmax.reduce(known, initial=-np.inf), len(known)
        )


def _usual_range(X: Floats, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """That of a typical stretch, which a few wild samples cannot move. If most stretches hold one, quantiles limit it."""
    low, high = _typical(lows), -_typical(-highs)
    with np.errstate(invalid="ignore", over="ignore"):
        narrowest = np.min(highs - lows, axis=0, where=highs > lows, initial=np.inf)
        for column in np.flatnonzero((high - low > SPREAD * narrowest) | (len(lows) == 1)):
            values = X[:: len(X) // 5000 + 1, column]
            if len(values := values[np.isfinite(values) & (values != 0)]) >= 100:
                least, most = np.quantile(values, (0.01, 0.99))
                if high[column] - low[column] > SPREAD * (most - least) > 0:
                    low[column], high[column] = (
                        max(low[column], 2 * least - most),
                        min(high[column], 2 * most - least),
                    )
    return low, high


def _typical(lows: Floats) -> Floats:
    """The median of each column's finite entries, or inf if it has none."""
    middle = np.maximum(np.count_nonzero(lows < np.inf, axis=0) - 1, 0) // 2
    return np.sort(lows, axis=0)[middle, np.arange(lows.shape[1])]


@kernel
def _extremes(X: Floats) -> tuple[Floats, Floats, bool]:
    """The range of each stretch, and whether the whole is free of NaN, inf, zeros and repeated samples."""
    (count, n), values = X.shape, X.reshape(-1)
    shape = (max((count + STRETCH - 1) // STRETCH, 1), n)
    lows, highs, odd = np.full(shape, np.inf), np.full(shape, -np.inf), 0
    # Several samples side by side make a loop that is long enough to vectorise.
    low, high = np.empty(LANES * n), np.empty(LANES * n)
    for stretch in range(len(lows)):
        low[:], high[:] = np.inf, -np.inf
        for t in range(stretch * STRETCH, min((stretch + 1) * STRETCH, count), LANES):
            part = values[t * n : (t + LANES) * n]
            for i in range(len(part)):
                x = part[i]
                plain = (x != 0) & (abs(x) < np.inf)
                odd += not plain
                low[i] = x if plain & (x < low[i]) else low[i]
                high[i] = x if plain & (x > high[i]) else high[i]
        for lane in range(LANES):
            for i in range(n):
                lows[stretch, i] = min(lows[stretch, i], low[lane * n + i])
                highs[stretch, i] = max(highs[stretch, i], high[lane * n + i])
    for t in range(1, count, MAX_REPEATS):  # no stall is short enough to slip between these
        odd += X[t, 0] == X[t - 1, 0] and X[t, n - 1] == X[t - 1, n - 1]
    return lows, highs, odd == 0
