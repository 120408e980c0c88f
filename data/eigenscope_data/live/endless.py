"""Scenes without an end. Any block can be made without those before it, so none is made that nobody can read."""

from abc import ABC, abstractmethod

import numpy as np

from eigenscope_data.live.ring import Floats
from eigenscope_data.scenes.autoregressive import first_order
from eigenscope_data.scenes.independent import WAVEFORMS, draws, random_mixing

RATE = 250.0
BLOCK = 1000  # samples


def times_of(block: int) -> Floats:
    return (block * BLOCK + np.arange(BLOCK)) / RATE


class EndlessScene(ABC):
    title: str
    channels: list[str]
    units: list[str] | None = None
    noise = 0.01  # the standard deviation at each sensor
    loud_noise = 0.3  # the same, when noise is added
    amplifier_noise = 0.01  # all that is left on a lead that is off
    mixing: Floats  # (channels, sources), of a scene that mixes unit-variance sources

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.remix(draws(seed, "mixture"))

    @abstractmethod
    def remix(self, rng: np.random.Generator) -> None:
        """Change how the sensors hear the sources."""

    @abstractmethod
    def signals(self, block: int) -> Floats:
        """(BLOCK, channels), without noise."""


class Minor(EndlessScene):
    title = "Simulated Gaussian samples"
    channels = [f"sensor {number}" for number in range(1, 7)]
    eigenvalues = np.array([0.1, 0.35, 0.7, 1.1, 1.6, 2.15])

    def remix(self, rng: np.random.Generator) -> None:
        self.mixing = np.linalg.qr(rng.standard_normal((6, 6)))[0] * np.sqrt(self.eigenvalues)

    def signals(self, block: int) -> Floats:
        return np.inner(draws(self.seed, "source", block).standard_normal((BLOCK, 6)), self.mixing)


class Extraction(EndlessScene):
    title = "Simulated autoregressive mixture"
    channels = [f"sensor {number}" for number in range(1, 5)]
    coefficients = (0.9, 0.55, 0.3)

    def remix(self, rng: np.random.Generator) -> None:
        self.mixing = 1.5 * random_mixing(4, 3, int(rng.integers(2**32)))

    def signals(self, block: int) -> Floats:
        # A source forgets its start within a block, so the drive of the block before is all its past.
        drives = np.hstack(
            [draws(self.seed, "source", block + k).standard_normal((3, BLOCK)) for k in (0, 1)]
        )
        sources = [
            first_order(drive, a)[BLOCK:] * np.sqrt(1 - a * a)
            for drive, a in zip(drives, self.coefficients, strict=True)
        ]
        return np.inner(np.column_stack(sources), self.mixing)


class Independent(EndlessScene):
    """A sine and a sawtooth, which are sub-Gaussian, and short bursts of a tone, which are super-Gaussian."""

    title = "Simulated independent sources"
    channels = [f"sensor {number}" for number in range(1, 4)]
    waves = (("sine", np.pi), ("sawtooth", np.sqrt(3)))  # hertz; they never fall into step
    slot = 100  # samples, with one burst in each
    burst_seconds, burst_hertz = 0.03, 18.0

    def remix(self, rng: np.random.Generator) -> None:
        self.mixing = 1.4 * random_mixing(3, 3, int(rng.integers(2**32)))

    def signals(self, block: int) -> Floats:
        phases = draws(self.seed, "phase").random(2)
        sources = [
            WAVEFORMS[kind][1]((hertz * times_of(block) + phase) % 1)
            for (kind, hertz), phase in zip(self.waves, phases, strict=True)
        ]
        places, turns = draws(self.seed, "source", block).random((2, BLOCK // self.slot, 1))
        offsets = (np.arange(self.slot) - self.slot * (0.3 + 0.4 * places)) / RATE
        tone = np.sin(2 * np.pi * (self.burst_hertz * offsets + turns))
        bursts = np.exp(-0.5 * (offsets / self.burst_seconds) ** 2) * tone
        power = self.burst_seconds * np.sqrt(np.pi) / 2 * RATE / self.slot
        return np.inner(np.column_stack([*sources, bursts.ravel() / np.sqrt(power)]), self.mixing)
