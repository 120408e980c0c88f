"""Recordings that tempt a beat finder to invent a heartbeat, drawn at random. Tests take a few of each."""

import numpy as np
from scipy import signal

from eigenscope_data.scenes.abdominal import simulate

FETUSLESS = ("noise", "spikes", "motor units", "ectopic mother", "mother alone")
CHANGES = ("fetus turns", "new mixture", "lead missing", "lead noisy")
CUT = 0.03  # seconds; a complex this near the edge of a pause or a loss is partly there


def without_fetus(seed):
    """The kind, the samples and the rate: 1 to 15 leads, 10 to 60 s."""
    rng, kind = np.random.default_rng(seed), FETUSLESS[seed % len(FETUSLESS)]
    recording = simulate(
        scenario="mother alone" if kind == "noise" else kind,
        leads=int(rng.choice([1, 1, 2, 3, 4, 4, 6, 8, 12, 15])),
        seconds=float(rng.choice([10, 20, 40, 60])),
        snr=rng.uniform(8, 40),
        fetal_strength=np.exp(rng.uniform(np.log(0.04), np.log(0.6))),
        maternal_rate=rng.uniform(55, 120),
        seed=seed,
    ).recording
    samples = recording.samples
    if kind == "noise":
        samples = samples * rng.integers(2) + rng.uniform(2, 20) * noise(samples.shape, rng)
    return kind, samples, recording.rate


def noise(shape, rng):
    """Of unit size: white, rumbling or spiky."""
    white = rng.standard_normal(shape)
    values = (white, signal.lfilter([1], [1, -0.97], white, axis=0), rng.standard_t(2.5, shape))[
        rng.integers(3)
    ]
    return values / values.std()


def with_pause(seed):
    """The samples at 250 Hz, the pause and the beats that remain. It lasts 2 to 10 s, or to the end."""
    rng = np.random.default_rng(seed)
    scene = simulate(
        seconds=40,
        leads=int(rng.choice([1, 4, 4, 8])),
        snr=rng.uniform(8, 30),
        fetal_rate=rng.uniform(100, 180),
        seed=seed,
    )
    start = rng.uniform(8, 25)
    end = min(start + rng.choice([2, 2, 3, 5, 10, 40]), 40)
    samples, during = scene.recording.samples.copy(), slice(round(start * 250), round(end * 250))
    samples[during] -= scene.fetal[during]
    return samples, (start, end), scene.fetal_beats[(scene.fetal_beats < start) | (scene.fetal_beats > end)]


def with_loss(samples, rate, seed):
    """A minute with all leads replaced by noise for 2, 5, 20 or 45 s, 0.05 to 10 times their size, and when."""
    rng = np.random.default_rng(seed)
    length = rng.choice([2, 5, 20, 45])
    start = rng.uniform(5, min(35, 58 - length))
    end = start + length
    damaged, during = samples.copy(), slice(round(start * rate), round(end * rate))
    size = rng.choice([0.05, 0.3, 1, 1, 3, 10]) * np.nanstd(samples, axis=0)
    damaged[during] = np.nanmean(samples, axis=0) + size * noise(damaged[during].shape, rng)
    return damaged, (start, end)


def with_change(kind, seed):
    """45 s of four leads at 250 Hz, the moment of one of `CHANGES`, and the fetal beats."""
    rng = np.random.default_rng(seed)
    scene = simulate(
        seconds=45, leads=4, snr=rng.uniform(14, 30), fetal_rate=rng.uniform(110, 170), seed=seed
    )
    samples, moment = scene.recording.samples.copy(), rng.uniform(15, 22)
    after, turn = slice(round(moment * 250), None), np.linalg.qr(rng.standard_normal((4, 4)))[0]
    if kind == "fetus turns":
        samples[after] += scene.fetal[after] @ turn - scene.fetal[after]
    elif kind == "new mixture":
        samples[after] = samples[after] @ turn
    else:
        loose = 3 * samples.std() * noise(len(samples[after]), rng)
        samples[after, rng.integers(4)] = np.nan if kind == "lead missing" else loose
    return samples, moment, scene.fetal_beats


def count_within(beats, stretch):
    return np.count_nonzero((beats > stretch[0] + CUT) & (beats < stretch[1] - CUT))
