"""Whether two trains of beats keep time with each other."""

import numpy as np

from eigenscope.arrays import Array
from eigenscope.ecg.signals import MIN_BEATS, span

SAME_SECONDS = 0.016  # the spread of delays that still counts as one delay
LOCKED_SECONDS = 0.032
LOCKED_SHARE = 0.7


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
    period = np.median(np.diff(leader))
    cycles = np.interp(beats, leader, np.arange(len(leader)), np.nan, np.nan)
    by_delay, by_phase = beats[:, None] - leader, (cycles[:, None] - np.arange(len(leader))) * period
    together = max(_most_within(d[np.abs(d) < period], span(LOCKED_SECONDS)) for d in (by_delay, by_phase))
    return together > LOCKED_SHARE * min(len(beats), len(leader))


def _most_within(values: Array, width: float) -> int:
    values = np.sort(values)
    return int(np.max(np.searchsorted(values, values + width, "right") - np.arange(len(values)), initial=0))
