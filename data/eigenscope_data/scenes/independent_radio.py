"""Digital radio signals at an antenna array: complex sources and complex mixing."""

from collections.abc import Sequence

import numpy as np

from eigenscope_data.scenes.independent import Array, Scene, Statistic, choose, draws, observe


def _square_grid(levels: Sequence[int]) -> Array:
    points = np.add.outer(levels, 1j * np.array(levels)).ravel()
    return points / np.sqrt(np.mean(np.abs(points) ** 2))


CONSTELLATIONS = {
    "QPSK": _square_grid((-1, 1)),
    "16-QAM": _square_grid((-3, -1, 1, 3)),
    "BPSK": np.array([-1, 1], complex),
}


def antenna_array(
    kinds: Sequence[str] = ("QPSK", "16-QAM", "BPSK"),
    *,
    spacing: float = 30.0,
    sensors: int | None = None,
    snr: float = 25.0,
    samples: int = 2000,
    seed: int = 0,
) -> Scene:
    """One symbol a sample from transmitters `spacing` degrees apart, each with an unknown carrier phase.

    The antennas stand in a line, half a wavelength apart.
    """
    streams = [draws(seed, "source", index) for index in range(len(kinds))]
    phases = np.array([stream.random() for stream in streams])
    sources = [
        points[(stream.random(samples) * len(points)).astype(int)]
        for stream, points in zip(streams, choose(CONSTELLATIONS, kinds), strict=True)
    ]
    bearings = spacing * (np.arange(len(kinds)) - (len(kinds) - 1) / 2)
    delays = np.outer(np.arange(sensors or len(kinds)), np.sin(np.radians(bearings)) / 2)
    return Scene(
        *observe(sources, sensors, snr, seed, np.exp(2j * np.pi * (delays + phases))),
        tuple(kinds),
        frozenset({Statistic.NON_GAUSSIANITY}),
        "Symbols are white and steady in power, but take only a few values. BPSK is not circular, "
        "and the printed FastICA rule cannot part two such sources.",
    )
