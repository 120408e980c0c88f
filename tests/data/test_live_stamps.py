"""Senders with known losses, and the ways in which they stamp their samples."""

import numpy as np
import pytest

from eigenscope_data.live.stamps import GapFinder

RATE = 250.0
SECONDS = 30


def sent(stamping, size, speed=1.0, jitter=0.0, delay=0.0, lost=(), recovery=0.0, seed=0):
    """Chunks of (sample numbers, stamps, arrival). At 10 s the sender is held up for `delay` seconds."""
    rng, free = np.random.default_rng(seed), 0.0
    numbers = np.setdiff1d(np.arange(round(SECONDS * RATE)), lost)
    for chunk in np.split(numbers, np.flatnonzero(np.diff(numbers // size)) + 1):
        taken = chunk / RATE / speed
        now = free = max(
            free + recovery * size / RATE, taken[-1] + rng.exponential(jitter) + delay * (2500 in chunk)
        )
        stamps = {
            "exact": taken,
            "by chunk": now - np.arange(len(chunk))[::-1] / RATE,
            "on sending": now + 1e-6 * np.arange(len(chunk)),
        }
        yield chunk, 5000 + stamps[stamping], now


def received(chunks):
    """The gaps as (the sample after, length), and the longest that a sample was held."""
    finder, runs, held, arrivals, last = GapFinder(RATE, 1), [], 0.0, {}, 0.0
    for numbers, stamps, now in chunks:
        arrivals |= dict.fromkeys(numbers, now)
        polls = [(numbers[:0], stamps[:0], idle) for idle in np.arange(last + 0.05, now, 0.05)]
        for some, their_stamps, last in [*polls, (numbers, stamps, now)]:
            for run in finder.push(some[:, None], their_stamps, last):
                runs.append(run)
                held = max(held, last - arrivals[run[1][0, 0]])
    runs += finder.flush()
    assert np.concatenate([run[:, 0] for _, run in runs]).tolist() == list(arrivals)
    return [(run[0, 0], missing) for missing, run in runs if missing], held


@pytest.mark.parametrize("stamping", ["exact", "by chunk", "on sending"])
@pytest.mark.parametrize("size", [5, 32, 250])
@pytest.mark.parametrize(
    "habits",
    [
        {"jitter": 0.02, "speed": 0.98},
        {"jitter": 0.001, "speed": 1.02},
        {"delay": 0.4},
        {"delay": 4.0, "jitter": 0.002},
        {"delay": 0.5, "jitter": 0.002, "recovery": 0.7},
    ],
    ids=str,
)
def test_jitter_drift_and_bursts_make_no_gaps(stamping, size, habits):
    assert received(sent(stamping, size, **habits))[0] == []


@pytest.mark.parametrize("stamping", ["exact", "by chunk", "on sending"])
def test_a_steady_sender_is_not_held_back(stamping):
    assert received(sent(stamping, 8, jitter=0.002, speed=0.999)) == ([], 0)


def test_exact_stamps_show_every_lost_sample():
    lost = np.r_[1001, 1010:1013, 2000:4000, 7495]
    gaps, _ = received(sent("exact", 8, speed=1.0001, jitter=0.01, lost=lost))
    assert gaps == [(1002, 1), (1013, 3), (4000, 2000), (7496, 1)]


@pytest.mark.parametrize("stamping", ["by chunk", "on sending"])
def test_rough_stamps_show_longer_losses(stamping):
    gaps, held = received(sent(stamping, 8, jitter=0.003, lost=np.r_[1000:1048, 2000:4000]))
    assert np.array(gaps) == pytest.approx(np.array([(1048, 48), (4000, 2000)]), abs=4)
    assert held < 1


@pytest.mark.parametrize("shift", [1e9, -1e4, np.nan])
def test_a_clock_that_is_set_makes_no_long_gap(shift):
    chunks = (
        (numbers, stamps + (shift if now > 10 else 0), now) for numbers, stamps, now in sent("exact", 5)
    )
    assert sum(missing for _, missing in received(chunks)[0]) <= 5
