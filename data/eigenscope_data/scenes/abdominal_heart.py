"""One heart as a current dipole: when it beats, and the loop that it draws in three dimensions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A row is one Gaussian wave: centre and width in seconds from the R peak, then its x, y and z.
# These are an adult's at 60 a minute.
NORMAL_BEAT = np.array(
    [
        [-0.170, 0.024, 0.07, 0.03, -0.08],  # P
        [-0.024, 0.008, -0.14, 0.20, 0.06],  # Q
        [0.000, 0.010, 0.75, 0.10, -0.65],  # R
        [0.023, 0.009, -0.25, -0.36, 0.12],  # S
        [0.225, 0.060, 0.08, 0.04, -0.06],  # T, which rises slowly
        [0.275, 0.036, 0.11, 0.06, -0.07],  # and falls fast
    ]
)
# A ventricular ectopic beat has no P wave, a wide complex on another axis, and a T wave against it.
ECTOPIC_BEAT = np.array(
    [
        [0.000, 0.022, 0.35, -0.85, -0.55],
        [0.050, 0.022, -0.30, 0.25, -0.20],
        [0.260, 0.055, -0.12, 0.28, 0.18],
    ]
)
QRS_REACH = 0.1  # waves further than this from the R peak move with the heart rate
MARGIN = 3.0  # seconds of beats beyond each end, so that the recording starts in mid-rhythm
CLOCK_STEP = 0.05
SWING_HERTZ = np.array([0.25, 0.1, 0.035])  # of the heart rate: breathing and two slower rhythms
SWING_SIZES = np.array([0.9, 0.85, 0.7])


@dataclass(frozen=True)
class Heart:
    variability: float  # standard deviation of the rate, as a share of it
    qrs_scale: float  # duration of the complex, against an adult's
    slow_wave_scale: float  # height of P and T, against an adult's
    ectopic_every: int  # mean beats from one ectopic beat to the next, in the scenario that has them


MOTHER = Heart(variability=0.035, qrs_scale=1.0, slow_wave_scale=1.0, ectopic_every=8)
FETUS = Heart(variability=0.007, qrs_scale=0.62, slow_wave_scale=0.45, ectopic_every=13)


def clock(seconds: float) -> Floats:
    """The coarse time grid on which heart rates are given."""
    return np.arange(-MARGIN, seconds + MARGIN, CLOCK_STEP)


def beat_times(heart: Heart, times: Floats, per_minute: Floats | float, rng: np.random.Generator) -> Floats:
    """Beats of a heart whose rate swings about `per_minute` with breathing and two slower rhythms."""
    frequencies = SWING_HERTZ * rng.uniform(0.85, 1.15, 3)
    swings = np.sin(2 * np.pi * (times[:, None] * frequencies + rng.random(3))) @ SWING_SIZES
    cycles = rng.random() + np.cumsum(per_minute * (1 + heart.variability * swings)) * CLOCK_STEP / 60
    return np.interp(np.arange(np.ceil(cycles[0]), cycles[-1]), cycles, times)


def with_ectopic_beats(
    heart: Heart, beats: Floats, rng: np.random.Generator
) -> tuple[Floats, NDArray[np.bool_]]:
    """Bring some beats forward, each leaving a compensatory pause. Returns the beats and which they are."""
    chosen = np.cumsum(heart.ectopic_every + rng.integers(-3, 4, len(beats)))
    ectopic = np.isin(np.arange(len(beats)), chosen)
    return beats - 0.3 * ectopic * np.diff(beats, prepend=beats[0]), ectopic


def dipole(heart: Heart, waves: Floats, times: Floats, beats: Floats, per_minute: float) -> Floats:
    """(samples, 3): the sum of the waves of the beats on either side of each sample."""
    centres, widths, directions = waves[:, 0], waves[:, 1], waves[:, 2:]
    slow = np.abs(centres) > QRS_REACH
    # Bazett's rule: the QT interval follows the root of the beat interval.
    stretch = np.where(slow, np.sqrt(60 / per_minute * heart.qrs_scale**0.5), heart.qrs_scale)
    offsets = np.arange(-0.4, 0.7, 0.001)
    bumps = np.exp(-0.5 * ((offsets[:, None] - centres * stretch) / (widths * stretch)) ** 2)
    shape = (bumps * np.where(slow, heart.slow_wave_scale, 1.0)) @ directions
    padded = np.concatenate([[times[0] - MARGIN], beats, [times[-1] + MARGIN]])
    padded.sort()
    following = np.searchsorted(padded, times)
    since, until = times - padded[following - 1], times - padded[following]
    return np.column_stack(
        [np.interp(since, offsets, axis, 0, 0) + np.interp(until, offsets, axis, 0, 0) for axis in shape.T]
    )


def turned(vectors: Floats, axis: Floats, angles: Floats | float) -> Floats:
    """(samples, 3): each vector turned about `axis` by its own angle, by Rodrigues' formula."""
    cross = np.cross(axis / np.linalg.norm(axis), np.eye(3))
    once = vectors @ cross
    angles = np.reshape(angles, (-1, 1))
    return vectors + np.sin(angles) * once + (1 - np.cos(angles)) * (once @ cross)
