"""Whether two trains of beats keep time with each other."""

import numpy as np

from eigenscope.arrays import Array, Mask
from eigenscope.ecg.signals import MIN_BEATS, median, span

SAME_SECONDS = 0.016  # the spread of delays that still counts as one delay
LOCKED_SECONDS = 0.032
LOCKED_SHARE, FAVOURED_SHARE = 0.7, 0.3
RUN_BEATS, RUN_DRIFT = 12, 0.05  # the drift is in the leader's cycles


def same_train(beats: Array, others: Array, share: float = 0.8) -> bool:
    """Whether both mark the same heartbeats, if perhaps at different points of the complex."""
    if min(len(beats), len(others)) < MIN_BEATS:
        return False
    delays = (beats[:, None] - others).ravel()
    together = _most_within(delays[np.abs(delays) < span(0.1)], span(SAME_SECONDS))
    return together >= share * max(len(beats), len(others))


def locked(beats: Array, leader: Array) -> bool:
    """Whether the beats echo the leader's: at a fixed delay before or after, or at a fixed phase.

    An independent heart drifts through the leader's cycle, even at nearly twice its rate.
    """
    if min(len(beats), len(leader)) < MIN_BEATS:
        return False
    period = median(np.diff(leader))
    cycles = _cycles(beats, leader)
    by_delay, by_phase = beats[:, None] - leader, (cycles[:, None] - np.arange(len(leader))) * period
    together = max(_most_within(d[np.abs(d) < period], span(LOCKED_SECONDS)) for d in (by_delay, by_phase))
    # One beat to each of the leader's, hopping between two nearby waves, has no single delay.
    bunched = np.abs(np.nansum(np.exp(2j * np.pi * cycles))) > LOCKED_SHARE * max(len(beats), len(leader))
    return bool(bunched or together > LOCKED_SHARE * min(len(beats), len(leader)))


def at_favoured_delay(beats: Array, leader: Array) -> Mask:
    """(beats,): those at the commonest delay from the leader's, if it is far commoner than by chance."""
    if min(len(beats), len(leader)) < MIN_BEATS:
        return np.zeros(len(beats), dtype=bool)
    delays, width = beats[:, None] - leader, span(LOCKED_SECONDS)
    # Her P wave keeps time with the beat after it, and her T wave with the beat before.
    near = delays[np.abs(delays / median(np.diff(leader)) - 0.1) < 0.5]
    crowds = _crowds(near, width)
    if crowds.max(initial=0) < FAVOURED_SHARE * len(leader):
        return np.zeros(len(beats), dtype=bool)
    favoured = np.abs(delays - near[crowds.argmax()] - width / 2) <= width
    return np.count_nonzero(favoured, axis=1) > 0


def in_step(beats: Array, leader: Array) -> Mask:
    """(beats,): where the beats follow the leader's one for one, at a fixed phase, for a long run."""
    if min(len(beats), len(leader)) < RUN_BEATS:
        return np.zeros(len(beats), dtype=bool)
    lag = _cycles(beats, leader) - np.arange(len(beats))
    drift = np.ptp(np.lib.stride_tricks.sliding_window_view(lag, RUN_BEATS), axis=1)
    return np.convolve(drift < RUN_DRIFT, np.ones(RUN_BEATS)) > 0


def _cycles(beats: Array, leader: Array) -> Array:
    """The time of each beat, counted in the leader's beats; NaN beyond its ends."""
    return np.interp(beats, leader, np.arange(len(leader)), np.nan, np.nan)


def _most_within(values: Array, width: float) -> int:
    return int(_crowds(values, width).max(initial=0))


def _crowds(values: Array, width: float) -> Array:
    """For each value, how many lie from it to `width` above it."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values + width, "right") - np.searchsorted(ordered, values)
