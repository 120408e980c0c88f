"""The endless simulations, against what their samples show."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kurtosis

from eigenscope.ecg import fetal_ecg
from eigenscope_data import live


class Run:
    def __init__(self, kind, seed=0):
        self.now = 100.0
        self.stream = live.simulation(kind, seed, lambda: self.now)

    def more(self, seconds):
        start = self.stream.count
        self.now += seconds
        return self.stream.read(start, self.stream.count)


@pytest.mark.parametrize("kind", live.KINDS)
def test_samples_depend_on_the_seed_and_the_trouble_and_not_on_polling(kind):
    def played(polls, seed=0):
        run = Run(kind, seed)
        for name in run.stream.troubles:
            for _ in range(polls):
                run.more(3 / polls)
            run.stream.make_trouble(name)
        run.more(3)
        return run.stream.kept().samples

    assert_array_equal(played(1), played(37))
    assert not np.allclose(played(1), played(1, seed=1))


@pytest.mark.parametrize("kind", live.KINDS)
def test_trouble_acts_from_the_newest_sample_on(kind):
    calm = Run(kind).more(3)
    for name, caption in Run(kind).stream.troubles.items():
        run = Run(kind)
        run.now += 1.3
        run.stream.make_trouble(name)
        run.now += 1.7
        differs = np.any(run.stream.read(0, 750) != calm, axis=1)
        assert differs.argmax() == 325 + (name == "move the fetus")  # which starts from rest
        assert run.stream.events == [(325, caption)]


@pytest.mark.parametrize("kind", ["minor", "extraction", "ica"])
def test_the_covariance_is_that_of_the_samples_through_every_trouble(kind):
    run = Run(kind, seed=3)
    toggles = ["add noise", "pull off a lead"]
    for name, active in [("change the mixture", []), (toggles[0], toggles[:1]), (toggles[1], toggles)]:
        run.stream.make_trouble(name)
        assert run.stream.active == set(active)
        white = np.linalg.solve(np.linalg.cholesky(run.stream.covariance), run.more(200).T)
        assert_allclose(np.cov(white), np.eye(len(white)), atol=0.06)
    assert run.more(1)[:, -1].std() < 0.02
    assert not run.stream.mixing[-1].any()
    for name in toggles:
        run.stream.make_trouble(name)
    assert not run.stream.active
    assert run.more(1)[:, -1].std() > 0.1


def test_changing_the_minor_mixture_turns_the_covariance():
    stream = Run("minor").stream
    values, vectors = np.linalg.eigh(stream.covariance)
    stream.make_trouble("change the mixture")
    after, turned = np.linalg.eigh(stream.covariance)
    assert_allclose(after, values)
    assert values.mean() == pytest.approx(1, abs=0.01)
    assert abs(vectors[:, 0] @ turned[:, 0]) < 0.9


def test_the_mixing_unmixes_into_the_stated_sources():
    ar, independent = (
        run.more(400) @ np.linalg.pinv(run.stream.mixing).T for run in (Run("extraction"), Run("ica"))
    )
    assert_allclose(np.mean(ar[1:] * ar[:-1], axis=0) / ar.var(axis=0), [0.9, 0.55, 0.3], atol=0.01)
    assert np.mean(ar[1000::1000, 0] * ar[999:-1:1000, 0]) > 0.6  # across the seams of blocks
    assert_allclose(kurtosis(independent)[:2], [-1.5, -1.2], atol=0.02)
    assert kurtosis(independent)[2] > 3
    assert_allclose(np.corrcoef(independent.T**2), np.eye(3), atol=0.03)


def test_the_true_beats_are_those_in_the_samples_hours_in_and_after_a_move():
    run = Run("ecg")
    run.now += 8 * 3600
    run.stream.make_trouble("move the fetus")
    run.more(25)
    kept = run.stream.kept(20)
    found = fetal_ecg(kept.samples, kept.rate).fetal_beats
    assert len(kept.beats) == pytest.approx(46, abs=1)
    assert np.abs(kept.beats[1:-1, None] - found).min(axis=1).max() < 0.03
    pieces = np.concatenate([run.stream.beats(start, start + 0.5) for start in np.arange(0, 20, 0.5)])
    assert_allclose(pieces, run.stream.beats(0, 20))


def test_eight_hours_leave_memory_flat_and_a_late_reader_sees_the_same():
    run, absent, sizes = Run("ica"), Run("ica"), []
    tracemalloc.start()
    try:
        for _ in range(8):
            run.now += 3590
            run.stream.wait(0)
            run.more(10)
            for _ in range(200):
                run.stream.make_trouble("add noise")
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    absent.now = run.now
    assert sizes[-1] - sizes[1] < 50_000
    assert (run.stream.count, run.stream.oldest) == (8 * 3600 * 250, (8 * 3600 - 600) * 250)
    assert_array_equal(run.stream.kept().samples, absent.stream.kept().samples)
    assert not absent.stream.kept().gaps


def test_waiting_follows_the_clock_and_closing_stops_it():
    with live.simulation("minor") as stream:
        assert stream.wait(10, 10)
        assert (stream.count > 10, stream.state) == (True, "live")
        assert not stream.wait(10**6, 0.01)
    assert not stream.wait(stream.count)
    assert stream.state == "ended"
