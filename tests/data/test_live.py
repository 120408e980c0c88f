"""Streams from iterators and recordings, and the ring beneath every stream."""

import itertools
import threading
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from eigenscope_data import Recording, live, read, write
from eigenscope_data.live.ring import Ring
from outlet import ramp, until


def counting(size, channels=2):
    return (ramp(np.arange(first, first + size), channels) for first in itertools.count(0, size))


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 25)), max_size=8), st.data())
def test_the_ring_is_the_end_of_a_list(steps, data):
    ring, whole = Ring(10, 2), np.empty((0, 2))
    for is_gap, size in steps:
        new = ramp(len(whole) + np.arange(size), 2) * (np.nan if is_gap else 1)
        ring.skip(size) if is_gap else ring.append(new)
        whole = np.vstack([whole, new])
    whole[:-10] = np.nan
    start, stop = sorted(data.draw(st.integers(0, len(whole))) for _ in range(2))
    assert (ring.count, ring.oldest) == (len(whole), max(0, len(whole) - 10))
    assert_array_equal(ring.read(start, stop), whole[start:stop])


def test_a_loss_of_years_is_no_more_work_than_the_ring():
    ring = Ring(10, 1)
    ring.skip(10**15)
    ring.append(np.ones((1, 1)))
    assert_array_equal(ring.read(10**15 - 1, 10**15 + 1), [[np.nan], [1]])


def test_many_readers_each_get_every_sample_and_none_early():
    def follow(got):
        while (seen := sum(map(len, got))) < 400 and stream.wait(seen, 10):
            got.append(stream.read(seen, min(stream.count, 400)))

    began, readers = time.monotonic(), [[], [], []]
    with live.from_chunks(counting(100_000), 1000, ["a", "b"]) as stream:
        threads = [threading.Thread(target=follow, args=[got]) for got in readers]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert stream.count <= 1010 * (time.monotonic() - began)
        assert (stream.state, stream.trouble, stream.channels) == ("live", "", ["a", "b"])
        assert time.time() - 2 < stream.arrived <= time.time()
    for got in readers:
        assert_array_equal(np.vstack(got), ramp(np.arange(400), 2))
    assert stream.state == "ended"
    assert not stream.wait(stream.count)
    assert not stream._thread.is_alive()


def test_an_iterator_waits_then_runs_then_ends():
    go = threading.Event()

    def chunks():
        go.wait()
        yield []
        yield [[1, 2, 3], [4, np.inf, 6]]

    stream = live.from_chunks(chunks(), 100)
    assert (stream.is_ready, stream.state, stream.count, stream.wait(0, 0.01)) == (False, "waiting", 0, False)
    with pytest.raises(ValueError, match="no samples yet"):
        stream.kept()
    go.set()
    until(lambda: stream.state == "ended")
    assert (stream.is_ready, stream.rate, stream.channels) == (True, 100, ["ch1", "ch2", "ch3"])
    assert_array_equal(stream.read(-1, 2), [[np.nan] * 3, [1, 2, 3], [4, np.nan, 6]])
    with pytest.raises(ValueError, match="count, which is 2"):
        stream.read(0, 3)
    assert not stream.troubles
    assert stream.mixing is stream.covariance is stream.beats(0, 1) is None
    with pytest.raises(ValueError, match="only in a simulation"):
        stream.make_trouble("add noise")


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (lambda: np.zeros((5, 3)), "3 channels, not 2"),
        (lambda: np.zeros(5), "shape (5,)"),
        (lambda: [["a", "b"]], "real numbers"),
        (lambda: np.zeros((5, 2), complex), "real numbers"),
        (lambda: 1 / 0, "division by zero"),
    ],
)
def test_a_bad_chunk_fails_the_stream_and_keeps_what_came(bad, words):
    stream = live.from_chunks((make() for make in [lambda: np.ones((5, 2)), bad]), 1000)
    until(lambda: stream.state == "failed")
    stream.close()
    assert words in stream.trouble
    assert_array_equal(stream.kept().samples, np.ones((5, 2)))


def test_a_stall_is_a_gap_only_if_samples_were_lost():
    def device(keeps):
        began, sent = time.monotonic(), 0
        for pause in [0.05] * 4 + [2.2] + [0.05] * 6:
            time.sleep(pause)
            due = int(100 * (time.monotonic() - began))
            for index in range(sent if keeps or pause < 2 else due - 1, due):
                yield [[index]]
            sent = due

    keeping, losing = streams = [live.from_chunks(device(keeps), 100) for keeps in (True, False)]
    until(lambda: all(stream.state == "stalled" for stream in streams))
    assert "stopped sending" in losing.trouble
    until(lambda: all(stream.state == "ended" for stream in streams))
    assert_array_equal(keeping.kept().samples[:, 0], np.arange(keeping.count))
    assert len(losing.kept().gaps) == 1
    assert losing.kept().samples[-1, 0] == pytest.approx(losing.count, abs=25)


def test_a_replay_goes_round_with_a_gap_and_can_be_kept_as_a_file(tmp_path):
    samples = ramp(np.arange(50.0), 3)
    recording = Recording(samples, 500.0, ["a", "b", "scalp"], "r", ["µV"] * 3, reference_channels=("scalp",))
    with live.replay(recording) as stream:
        assert stream.wait(199, 10)
    assert_array_equal(stream.read(0, 200), np.vstack([samples, np.full((100, 3), np.nan), samples]))
    assert (stream.name, stream.units, stream.default_channels) == ("r", ["µV"] * 3, ["a", "b"])
    kept = stream.kept(0.38)
    assert kept.start == (stream.count - 190) / 500
    assert_array_equal(kept.samples, stream.read(stream.count - 190, stream.count))
    write(kept, tmp_path / "kept.mat")
    assert_array_equal(read(tmp_path / "kept.mat").samples, kept.samples)


def test_a_dense_stream_is_held_for_less_long_and_says_so():
    with live.from_chunks([], 10_000, [""] * 64) as stream:
        assert stream.notices == ("The stream has 64 channels at 10000 Hz, so only its last 100 s are held.",)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: live.from_chunks([], 0), "positive number"),
        (lambda: live.from_chunks([], 100, "ab"), "a list"),
        (lambda: live.from_chunks([], 30_000, [""] * 384), "fewer channels"),
        (lambda: live.replay(Recording(np.ones((9, 1)), None, ["a"])), "no sampling rate"),
        (lambda: live.replay(Recording(np.ones((9, 1), complex), 9.0, ["a"])), "only real"),
        (lambda: live.lsl(" "), "cannot name"),
        (lambda: live.simulation("eeg"), "Choose from minor"),
        (lambda: live.simulation("ica", -1), "whole number"),
        (lambda: live.simulation("ica").make_trouble("move the fetus"), "Choose from change"),
        (lambda: live.simulation("ica").kept(0), "positive number"),
    ],
)
def test_refusals_name_a_remedy(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_masks_are_gaps_frames_name_their_channels_and_none_is_nothing_yet():
    chunks = [None, pd.DataFrame({"left": [1, 2], "right": [3, 4]}), np.ma.masked_equal([[5, -9]], -9)]
    with live.from_chunks(chunks, 1000) as stream:
        until(lambda: stream.state == "ended")
    assert stream.channels == ["left", "right"]
    assert_array_equal(stream.read(0, stream.count), [[1, 3], [2, 4], [5, np.nan]])


def test_closing_lets_a_generator_release_its_device():
    released = threading.Event()

    def device():
        try:
            yield from counting(10)
        finally:
            released.set()

    with live.from_chunks(chunks := device(), 1000) as stream:
        assert stream.wait(0, 5)
    assert released.wait(5) and next(chunks, None) is None
