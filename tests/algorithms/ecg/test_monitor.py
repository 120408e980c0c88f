"""A few of each case. `bench_monitor.py` runs hundreds, and times them."""

import tracemalloc

import numpy as np
import pytest

from benchmarks import fetal_troubles as troubles
from benchmarks.bench_monitor import watch
from eigenscope import FetalMonitor
from eigenscope.ecg import MonitorState, match_beats
from eigenscope.ecg.leads import prepare
from eigenscope.ecg.stream import LeadStream
from eigenscope_data import read
from eigenscope_data.scenes.abdominal import simulate


def test_chunks_have_no_say_and_may_be_reused():
    samples = simulate(seconds=10, leads=4).recording.samples.copy()
    samples[1800:1850, 1] = np.nan
    whole = FetalMonitor(250)
    beats = whole.push(samples)
    assert len(beats) > 8
    for cuts in (range(1, 2500), [0, 7, 7, 1234, 2499]):
        monitor, found = FetalMonitor(250), []
        for chunk in np.split(samples.copy(), cuts):
            found.extend(monitor.push(chunk))
            chunk[:] = 0
        np.testing.assert_array_equal(found, beats)
        np.testing.assert_array_equal(monitor.trace, whole.trace)
        assert (monitor.heart_rate, monitor.verdict) == (whole.heart_rate, whole.verdict)


@pytest.mark.parametrize(("rate", "leads"), [(100, 4), (256, 1), (333.3, 3), (1000, 32), (19_999, 2)])
def test_true_beats_come_promptly_and_in_order(rate, leads):
    scene = simulate(seconds=15, rate=rate, leads=leads)
    run = watch(scene.recording.samples, rate)
    assert run.f1(scene.fetal_beats) == 1 and match_beats(run.beats, scene.fetal_beats)[0].all()
    assert (np.diff(run.beats) > 0).all() and 0 < run.delays.min() < run.delays.max() < 2


def test_the_state_follows_a_source_that_is_lost_and_returns():
    scene, monitor = simulate(seconds=24, leads=4), FetalMonitor(250)
    samples = scene.recording.samples
    monitor.push(samples[:750])
    assert monitor.state is MonitorState.WARMING_UP and np.isnan(monitor.heart_rate)
    monitor.push(samples[750:3500])
    assert monitor.state is MonitorState.FOLLOWING
    assert (monitor.heart_rate, monitor.maternal_rate) == pytest.approx((138, 80), rel=0.06)
    times, values = monitor.trace
    assert 12.5 < times[-1] < 14 and np.diff(times) == pytest.approx(0.004) and len(times) == 2500
    true = scene.fetal[np.round(times[-1250:] * 250).astype(int)]
    fitted = true @ np.linalg.lstsq(true, values[-1250:])[0]
    assert np.corrcoef(fitted, values[-1250:])[0, 1] > 0.7

    monitor.push(np.full((400, 4), np.nan))
    assert monitor.state is MonitorState.SIGNAL_LOST and np.isnan(monitor.trace[1][-1])
    assert np.isnan([monitor.heart_rate, monitor.maternal_rate]).all()
    beats = monitor.push(samples[3900:])
    assert monitor.state is MonitorState.FOLLOWING and 15.6 < beats[0] < 18
    assert match_beats(beats, scene.fetal_beats)[0].all()


@pytest.mark.parametrize("seed", range(5))
def test_nothing_without_a_fetus_passes_for_one(seed):
    _, samples, rate = troubles.without_fetus(seed)
    assert len(FetalMonitor(rate).push(samples[:3500])) == 0


def test_a_mother_alone_has_a_rate_and_the_fetus_none():
    monitor = FetalMonitor(250)
    monitor.push(simulate(scenario="mother alone", seconds=12, leads=4).recording.samples)
    assert monitor.state is MonitorState.NO_RHYTHM and np.isnan(monitor.heart_rate)
    assert monitor.maternal_rate == pytest.approx(80, rel=0.06)


def test_a_pause_and_a_loss_hold_no_beat():
    paused, pause, beats = troubles.with_pause(1)
    run = watch(paused, 250)
    assert troubles.count_within(run.beats, pause) == 0 and run.f1(beats) > 0.97
    noisy, loss = troubles.with_loss(simulate(seconds=60, leads=4).recording.samples, 250, 1)
    found = FetalMonitor(250).push(noisy[: round(250 * (loss[1] + 6))])
    assert troubles.count_within(found, loss) == 0 and found[-1] > loss[1]


@pytest.mark.parametrize("kind", troubles.CHANGES)
def test_the_fetus_is_found_again_after_a_change(kind):
    samples, moment, beats = troubles.with_change(kind, 103)
    run = watch(samples[: round(250 * (moment + 14))], 250)
    assert match_beats(run.beats, beats)[0].all() and run.f1(beats, start=moment + 8) == 1


@pytest.mark.parametrize("rate", [100, 250, 333.3, 2048])
def test_a_stream_is_resampled_as_the_whole_recording_is(rate):
    samples = simulate(seconds=12, leads=2, rate=rate).recording.samples + 1e4
    samples[round(5.3 * rate) : round(6.5 * rate), 0] = 1e4  # sticks, which shows only some chunks later
    stream = LeadStream(rate, 2, 20)
    for chunk in np.array_split(samples, 20):
        stream.append(chunk)
        stream.convert()
    ours, whole = stream.since(0), prepare(samples, rate, None)
    np.testing.assert_array_equal(ours.lost, whole.lost)
    assert (
        whole.lost[:, 0].sum() > 290 and np.ptp((ours.signals - whole.signals)[:, 1]) < 1e-3 * samples.std()
    )


def test_memory_stays_flat():
    samples, monitor, sizes = simulate(seconds=10, leads=1).recording.samples, FetalMonitor(250), []
    monitor.push(samples)
    tracemalloc.start()
    for _ in range(2):
        monitor.push(np.full((250 * 60, 1), np.nan))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 40_000  # a minute of samples is 120,000 bytes


def test_bad_input_is_explained():
    with pytest.raises(ValueError, match="sampling rate in Hz"):
        FetalMonitor(20)
    monitor, samples = FetalMonitor(250), simulate(seconds=6, leads=4).recording.samples
    assert len(monitor.push(1e200 * samples)) == 0 and "Rescale" in monitor.verdict
    with pytest.raises(ValueError, match="earlier ones had 4"):
        monitor.push(samples.T[:, :10])


def test_a_wrong_sampling_rate_gives_no_beats():
    monitor = FetalMonitor(4000)
    assert len(monitor.push(simulate(seconds=40, leads=4, rate=1000).recording.samples)) == 0
    assert "too high" in monitor.verdict


def test_real_beats_come_promptly(recordings):
    recording = read(recordings / "challenge-2013" / "a01.hea")
    run = watch(recording.samples[:30_000], 1000)
    assert run.f1(recording.beats) > 0.98 and np.mean(run.delays < 2) > 0.97


def test_one_search_cannot_swap_two_hearts_that_are_alike(recordings):
    recording = read(recordings / "challenge-2013" / "a09.hea")
    beats = FetalMonitor(1000).push(recording.samples[:56_000])
    assert beats[-1] > 54 and match_beats(beats, recording.beats)[0].all()
