"""The abdominal ECG of `scenes.abdominal`, without an end."""

import numpy as np

from eigenscope_data.live.endless import EndlessScene, times_of
from eigenscope_data.live.ring import Floats
from eigenscope_data.scenes.abdominal import (
    FETAL_HEART,
    MATERNAL_HEART,
    MATERNAL_MICROVOLTS,
    lead_field,
    place_electrodes,
    wander,
)
from eigenscope_data.scenes.abdominal_heart import (
    CLOCK_STEP,
    FETUS,
    MARGIN,
    MOTHER,
    NORMAL_BEAT,
    SWING_HERTZ,
    SWING_SIZES,
    Heart,
    dipole,
    turned,
)
from eigenscope_data.scenes.independent import draws

LEADS = 4
TURNING_SECONDS = 3.0


class BeatingHeart:
    """`strength` is its root mean square on the leads, against the mother's."""

    def __init__(
        self, heart: Heart, home: Floats, per_minute: float, strength: float, rng: np.random.Generator
    ) -> None:
        self._heart, self._home, self._per_minute, self._strength = heart, home, per_minute, strength
        self._speeds = 2 * np.pi * SWING_HERTZ * rng.uniform(0.85, 1.15, 3)
        self._phases, self._first = 2 * np.pi * rng.random(3), rng.random()
        self._sway = rng.standard_normal(3)
        self._orientation = np.eye(3)
        period = 60 / per_minute
        self._beat = dipole(
            heart, NORMAL_BEAT, np.arange(0, period, 0.001), np.array([0, period]), per_minute
        )
        self.move(rng.uniform(0, 2 * np.pi) if heart is FETUS else rng.uniform(-0.3, 0.3), rng)

    def move(self, angle: float, rng: np.random.Generator) -> None:
        shift, axis = rng.standard_normal((2, 3))
        self._position = self._home + 0.008 * shift
        self._orientation = turned(self._orientation, axis, angle)

    def field(self, electrodes: Floats) -> Floats:
        """(3, leads): microvolts for each axis of the dipole."""
        field = self._orientation @ lead_field(electrodes, self._position)
        return field * self._strength * MATERNAL_MICROVOLTS / np.sqrt(np.mean((self._beat @ field) ** 2))

    def beats(self, start: float, stop: float) -> Floats:
        """Where the integral of the swinging rate passes a whole number."""
        ticks = CLOCK_STEP * np.arange(start // CLOCK_STEP - 1, stop // CLOCK_STEP + 3)
        swings = np.sin(ticks[:, None] * self._speeds + self._phases) @ (SWING_SIZES / self._speeds)
        cycles = self._first + (ticks + self._heart.variability * swings) * self._per_minute / 60
        beats = np.interp(np.arange(np.ceil(cycles[0]), cycles[-1]), cycles, ticks)
        return beats[(beats >= start) & (beats < stop)]

    def vectors(self, times: Floats) -> Floats:
        """(samples, 3): the dipole, which swells and sways with each breath."""
        beats = self.beats(times[0] - MARGIN, times[-1] + MARGIN)
        breath = np.sin(self._speeds[0] * times + self._phases[0])
        vectors = dipole(self._heart, NORMAL_BEAT, times, beats, self._per_minute)
        return turned(vectors * (1 + 0.04 * breath[:, None]), self._sway, 0.06 * breath)


class Abdomen(EndlessScene):
    title = "Simulated abdominal ECG"
    channels = [f"abdomen {number + 1}" for number in range(LEADS)]
    units = ["µV"] * LEADS
    noise = 0.05 * MATERNAL_MICROVOLTS
    loud_noise = 0.2 * MATERNAL_MICROVOLTS
    amplifier_noise = 0.01 * MATERNAL_MICROVOLTS

    def __init__(self, seed: int) -> None:
        self.mother = BeatingHeart(MOTHER, MATERNAL_HEART, 80.0, 1.0, draws(seed, "mother"))
        self.fetus = BeatingHeart(FETUS, FETAL_HEART, 138.0, 0.22, draws(seed, "fetus"))
        super().__init__(seed)

    def remix(self, rng: np.random.Generator) -> None:
        """Put the electrodes on afresh, turned about the navel."""
        self._electrodes = place_electrodes(LEADS, 0, rng)
        self._electrodes[:-1] = turned(self._electrodes[:-1], np.eye(3)[1], rng.uniform(0, 2 * np.pi))
        self._maternal = self.mother.field(self._electrodes)
        self._before = self._after = self.fetus.field(self._electrodes)
        self._moved = 0.0

    def move_fetus(self, now: float, rng: np.random.Generator) -> None:
        self._before = self._before + self._progress(np.array(now)) * (self._after - self._before)
        self.fetus.move(2.0, rng)
        self._after, self._moved = self.fetus.field(self._electrodes), now

    def signals(self, block: int) -> Floats:
        times = times_of(block)
        fetal = self.fetus.vectors(times)
        return (
            self.mother.vectors(times) @ self._maternal
            + fetal @ self._before
            + self._progress(times)[:, None] * (fetal @ (self._after - self._before))
            + MATERNAL_MICROVOLTS * wander(times, LEADS, draws(self.seed, "wander"))
        )

    def _progress(self, times: Floats) -> Floats:
        return np.sin(np.pi / 2 * np.clip((times - self._moved) / TURNING_SECONDS, 0, 1)) ** 2
