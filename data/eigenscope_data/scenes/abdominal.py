"""A simulated abdominal ECG with known truth: dipoles in a uniform conductor, seen from the skin.

Lengths are in metres from the navel's level on the body's axis: x to the mother's left, y forwards, z up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenscope_data.recording import Recording
from eigenscope_data.scenes.abdominal_heart import (
    ECTOPIC_BEAT,
    FETUS,
    MOTHER,
    NORMAL_BEAT,
    Floats,
    Heart,
    beat_times,
    clock,
    dipole,
    turned,
    with_ectopic_beats,
)
from eigenscope_data.scenes.abdominal_impostors import MOST_UNITS, motor_unit, spikes

SCENARIOS = {
    "steady": "Mother and fetus at rest, each heart varying a little about its own rate.",
    "movement": "The fetus turns over halfway through, so its ECG changes shape on every lead.",
    "deceleration": "The fetal rate dips by a third and recovers, as it can during a contraction.",
    "ectopic": "Both hearts throw in early beats of another shape, each followed by a pause.",
    "twins": "Two fetuses at different rates; the reference beats are those of the stronger one.",
    "mother alone": "No fetus: the only right answer is that there is no fetal rhythm.",
    "pause": "The fetal heart stops for a fifth of the recording, and then beats again.",
    "signal loss": "For a fifth of the recording the leads carry noise and neither heart.",
    "fast fetus": "The fetal heart races at twice its set rate, up to 300 a minute.",
    "slow fetus": "The fetal heart beats at 0.38 of its set rate, down to 40 a minute, as in heart block.",
    "spikes": "No fetus, but spikes as large as its complexes at random moments, 2 to 4 a second.",
    "motor units": "No fetus, but a tense muscle whose units each fire 6 to 10 times a second.",
    "ectopic mother": "No fetus, and the mother throws in early beats of another shape.",
}
WITHOUT_FETUS = ("mother alone", "spikes", "motor units", "ectopic mother")
FAST, SLOW = 2.0, 0.38  # against the set fetal rate
FETAL_RATES = (40.0, 300.0)
INTERRUPTION = (0.4, 0.6)  # a pause or a loss, in shares of the recording
MAX_LEADS = 32
MATERNAL_MICROVOLTS = 20.0  # root mean square over the abdominal leads
BODY_RADIUS = 0.15
MATERNAL_HEART = np.array([0.03, 0.04, 0.32])
FETAL_HEART = np.array([-0.02, 0.05, -0.02])
TWIN_HEART = np.array([0.05, 0.04, 0.03])
ABDOMINAL_WALL = np.array([0.0, 0.09, 0.0])
TWIN_RATE, TWIN_STRENGTH = 1.11, 0.7  # against the first fetus
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class AbdominalScene:
    """`recording.samples` is `maternal + fetal` plus wander, noise and any impostor, in microvolts."""

    recording: Recording
    fetal: Floats  # (samples, leads); both fetuses when there are twins
    maternal: Floats  # (samples, leads)
    fetal_beats: Floats  # seconds
    maternal_beats: Floats
    twin_beats: Floats  # the weaker twin's; empty in other scenarios
    interruption: tuple[float, float] | None = None  # start and end of the pause or the loss, in seconds


def simulate(
    *,
    scenario: str = "steady",
    seconds: float = 20.0,
    rate: float = 250.0,
    leads: int = 8,
    snr: float = 26.0,
    fetal_strength: float = 0.22,
    maternal_rate: float = 80.0,
    fetal_rate: float = 138.0,
    seed: int = 0,
) -> AbdominalScene:
    """Simulate one of `SCENARIOS`. From six leads on, the last three are on the chest.

    `snr` (dB) is the mother's ECG over the noise and `fetal_strength` is the fetal amplitude over hers,
    both as root mean squares on the abdominal leads. Heart rates are in beats a minute. A seed keeps its
    anatomy, rhythm and noise whatever the other settings are. Spikes and motor units take the place of
    the fetus, and its strength.
    """
    if scenario not in SCENARIOS:
        raise ValueError(f"There is no scenario {scenario!r}. Choose one of {list(SCENARIOS)}.")
    _require("seconds", seconds, 2, 86_400)
    _require("rate", rate, 50, 20_000)
    _require("leads", leads, 1, MAX_LEADS)
    _require("snr", snr, -60, np.inf)
    _require("fetal_strength", fetal_strength, 0, 100)
    _require("maternal_rate", maternal_rate, 30, 220)
    _require("fetal_rate", fetal_rate, *FETAL_RATES)

    # One stream of draws for each part, so that no setting shifts another part's draws.
    placing, mother_rng, fetus_rng, twin_rng, noise_rng, trouble_rng = np.random.default_rng(seed).spawn(6)
    abdominal = leads - 3 if leads >= 6 else leads
    times = np.arange(round(seconds * rate)) / rate
    body = _Body(scenario, times, seconds, place_electrodes(abdominal, leads - abdominal, placing), abdominal)

    maternal, maternal_beats = body.ecg(MOTHER, MATERNAL_HEART, maternal_rate, 1.0, mother_rng)
    fetal, fetal_beats, twin_beats = np.zeros_like(maternal), np.empty(0), np.empty(0)
    if scenario not in WITHOUT_FETUS and fetal_strength > 0:
        factor = {"fast fetus": FAST, "slow fetus": SLOW}.get(scenario, 1.0)
        fetal_rate = float(np.clip(factor * fetal_rate, *FETAL_RATES))
        fetal, fetal_beats = body.ecg(FETUS, FETAL_HEART, fetal_rate, fetal_strength, fetus_rng)
        if scenario == "twins":
            strength = TWIN_STRENGTH * fetal_strength
            twin, twin_beats = body.ecg(FETUS, TWIN_HEART, TWIN_RATE * fetal_rate, strength, twin_rng)
            fetal += twin

    disturbance = _disturbance(times, leads, snr, noise_rng)
    if scenario in ("spikes", "motor units"):
        disturbance += body.impostors(fetal_strength, trouble_rng)
    if scenario == "signal loss":
        lost = body.is_interrupted(times)
        maternal[lost] = fetal[lost] = 0
        disturbance[lost] += MATERNAL_MICROVOLTS * trouble_rng.standard_normal((lost.sum(), leads))
        maternal_beats, fetal_beats = (b[~body.is_interrupted(b)] for b in (maternal_beats, fetal_beats))

    names = [f"abdomen {i + 1}" for i in range(abdominal)]
    names += [f"thorax {i + 1}" for i in range(leads - abdominal)]
    recording = Recording(
        samples=maternal + fetal + disturbance,
        rate=float(rate),
        channels=names,
        name=f"Simulated abdominal ECG ({scenario})",
        units=["µV"] * leads,
        beats=fetal_beats,
    )
    interruption = body.interruption if scenario in ("pause", "signal loss") else None
    return AbdominalScene(recording, fetal, maternal, fetal_beats, maternal_beats, twin_beats, interruption)


@dataclass(frozen=True, eq=False)
class _Body:
    scenario: str
    times: Floats
    seconds: float
    electrodes: Floats  # (leads + 1, 3), the reference last
    abdominal: int

    @property
    def interruption(self) -> tuple[float, float]:
        return INTERRUPTION[0] * self.seconds, INTERRUPTION[1] * self.seconds

    def is_interrupted(self, times: Floats) -> NDArray[np.bool_]:
        start, end = self.interruption
        return (times >= start) & (times < end)

    def impostors(self, strength: float, rng: np.random.Generator) -> Floats:
        """What the spikes or the motor units add to each lead. Each is a dipole in the abdominal wall."""
        train, count = (
            (spikes, 1) if self.scenario == "spikes" else (motor_unit, rng.integers(MOST_UNITS) + 1)
        )
        potentials = np.zeros((len(self.times), len(self.electrodes) - 1))
        for own in rng.spawn(int(count)):
            shift, direction = own.standard_normal((2, 3))
            field = direction @ self._lead_field(ABDOMINAL_WALL + [0.04, 0.005, 0.04] * shift)
            potentials += np.outer(train(self.times, own), field / np.linalg.norm(field))
        size = np.sqrt(np.mean(potentials[:, : self.abdominal] ** 2))
        return potentials * strength * MATERNAL_MICROVOLTS / (size or 1.0)

    def ecg(
        self, heart: Heart, home: Floats, per_minute: float, strength: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """What one heart adds to each lead, and its beats."""
        is_fetus = heart is FETUS
        shift, lie, sway, roll = rng.standard_normal((4, 3))
        position = home + 0.008 * shift
        # A fetus may lie any way round; adult hearts differ little.
        angle = rng.uniform(0, 2 * np.pi) if is_fetus else rng.uniform(-0.3, 0.3)
        breath = np.sin(2 * np.pi * (rng.uniform(0.22, 0.3) * self.times + rng.random()))

        vectors, beats = self._beating(heart, per_minute, rng)
        vectors = turned(vectors * (1 + 0.04 * breath[:, None]), sway, 0.06 * breath)
        orientation = turned(np.eye(3), lie, angle)
        potentials = vectors @ (orientation @ self._lead_field(position))
        scale = strength * MATERNAL_MICROVOLTS / np.sqrt(np.mean(potentials[:, : self.abdominal] ** 2))
        if is_fetus and self.scenario == "movement":
            progress = 0.5 + 0.5 * np.tanh((self.times - self.seconds / 2) / 1.5)
            vectors = turned(vectors @ orientation, roll, 2.0 * progress)
            before, after = self._lead_field(position), self._lead_field(position * [-1, 1, -1])
            potentials = vectors @ before + progress[:, None] * (vectors @ (after - before))
        return scale * potentials, beats[(beats >= 0) & (beats <= self.times[-1])]

    def _beating(self, heart: Heart, per_minute: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
        ticks = clock(self.seconds)
        rates = np.full(len(ticks), float(per_minute))
        if heart is FETUS and self.scenario == "deceleration":
            width = np.clip(self.seconds / 7, 2.5, 15)
            rates *= 1 - np.exp(-0.5 * ((ticks - self.seconds / 2) / width) ** 2) / 3
        beats = beat_times(heart, ticks, rates, rng)
        if heart is FETUS and self.scenario == "pause":
            beats = beats[~self.is_interrupted(beats)]
        if self.scenario not in ("ectopic", "ectopic mother"):
            return dipole(heart, NORMAL_BEAT, self.times, beats, per_minute), beats
        beats, ectopic = with_ectopic_beats(heart, beats, rng)
        normal = dipole(heart, NORMAL_BEAT, self.times, beats[~ectopic], per_minute)
        return normal + dipole(heart, ECTOPIC_BEAT, self.times, beats[ectopic], per_minute), beats

    def _lead_field(self, position: Floats) -> Floats:
        return lead_field(self.electrodes, position)


def lead_field(electrodes: Floats, position: Floats) -> Floats:
    """(3, leads): a dipole d gives d·r/|r|³ at an electrode r away, less that at the reference."""
    reach = electrodes - position
    field = reach / np.linalg.norm(reach, axis=1, keepdims=True) ** 3
    return (field[:-1] - field[-1]).T


def place_electrodes(abdominal: int, thoracic: int, rng: np.random.Generator) -> Floats:
    """A sunflower spiral about the navel, which covers the abdomen evenly at any count; then the chest."""
    order = np.arange(abdominal)
    spread = np.sqrt((order + 1) / abdominal)
    around = np.r_[1.1 * spread * np.cos(GOLDEN_ANGLE * order), [-0.7, 0.4, 1.4][:thoracic], np.pi]
    height = np.r_[0.13 * spread * np.sin(GOLDEN_ANGLE * order), [0.36, 0.24, 0.31][:thoracic], 0.02]
    places = np.column_stack([BODY_RADIUS * np.sin(around), BODY_RADIUS * np.cos(around), height])
    return places + 0.006 * rng.standard_normal(places.shape)


def wander(times: Floats, leads: int, rng: np.random.Generator) -> Floats:
    """(samples, leads): a drifting baseline that the leads share in part, against the mother's ECG."""
    frequencies = np.array([0.06, 0.13, 0.26, 0.41]) * rng.uniform(0.8, 1.2, 4)
    drifts = np.sin(2 * np.pi * (times[:, None] * frequencies + rng.random(4)))
    weights = rng.standard_normal((MAX_LEADS, 4))[:leads] * [0.4, 0.3, 0.3, 0.1]
    return drifts @ weights.T


def _disturbance(times: Floats, leads: int, snr: float, rng: np.random.Generator) -> Floats:
    """Baseline wander, and each lead's own noise."""
    baseline = wander(times, leads, rng)
    noise = np.column_stack([lead.standard_normal(len(times)) for lead in rng.spawn(leads)])
    return MATERNAL_MICROVOLTS * (baseline + 10 ** (-snr / 20) * noise)


def _require(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ValueError(f"{name} is {value}, which cannot be simulated. Choose it from {low:g} to {high:g}.")
