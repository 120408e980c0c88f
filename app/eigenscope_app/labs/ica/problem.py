"""What is to be separated: a scene with known sources, or the visitor's recording."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenscope import causal_filter
from eigenscope.arrays import Array, Integers
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.runner import is_streaming
from eigenscope_app.core.settings import Settings, trial_seed
from eigenscope_data.scenes import independent, sounds
from eigenscope_data.scenes.independent import Scene
from eigenscope_data.scenes.independent_radio import antenna_array

MOVING_SAMPLES, SOUND_SAMPLES = 10_000, 3 * sounds.RATE
MOST_TRAINING_VALUES, STRETCHES = 1_000_000, 12
SCENE_NUMBERS = ("spacing", "spread", "depth", "speed", "samples", "snr")


@dataclass(frozen=True, eq=False)
class Mixtures(Problem[Scene | None]):
    takes_complex = True
    unfiltered: "Mixtures | None" = None  # where the lab's filters made these samples
    filters: dict[str, float] = field(default_factory=dict)

    @property
    def as_recorded(self) -> "Mixtures":
        return self.unfiltered or self

    def feed(self, model: Any, span: slice) -> None:
        if is_streaming(model):
            super().feed(model, span)
        else:
            model.fit_quietly(self.samples[span] if span.stop < len(self) else self.training)

    @property
    def is_complex(self) -> bool:
        return np.iscomplexobj(self.samples)

    @cached_property
    def training(self) -> Array:
        """What a method learns from: everything, or whole stretches from all over a long recording."""
        count, channels = self.samples.shape
        length = MOST_TRAINING_VALUES // channels // STRETCHES
        if count <= length * STRETCHES:
            return self.samples
        complete = self._complete
        if len(complete) <= length * STRETCHES:
            return self.samples[complete] if len(complete) else self.samples
        starts = np.linspace(0, len(complete) - length, STRETCHES).astype(int)
        return self.samples[complete[np.add.outer(starts, np.arange(length)).ravel()]]

    @property
    def training_notices(self) -> list[str]:
        if self.training is self.samples:
            return []
        return [
            f"Learnt from {len(self.training):,} of the {len(self.samples):,} samples, spread over the recording."
        ]

    def spread(self, count: int) -> Integers:
        """Up to `count` samples outside the gaps, at uneven steps that no periodic source can lock to."""
        if count not in self._spreads:
            places = np.sort((np.arange(count) * (5**0.5 - 1) / 2 % 1 * len(self._complete)).astype(int))
            self._spreads[count] = self._complete[places[np.diff(places, prepend=-1) > 0]]
        return self._spreads[count]

    @cached_property
    def _spreads(self) -> dict[int, Integers]:
        return {}

    @cached_property
    def _complete(self) -> Integers:
        with np.errstate(invalid="ignore"):  # a product is many times quicker than `all` along short rows
            return np.flatnonzero(np.isfinite(self.samples @ np.ones(len(self.channels))))


def problem_of(settings: Settings, scene: str, sources: int, trial: int) -> Mixtures:
    if settings.recording:
        recorded = settings.memo(Mixtures.of_recording, settings.recording)
        filters = {name: float(getattr(settings, name)) for name in ("high_pass", "low_pass", "notch")}
        # Filters that were set on another recording are out of sight on one that cannot have them.
        can_filter = recorded.rate and not recorded.is_complex
        return (
            settings.memo(_filtered, recorded, filters) if can_filter and any(filters.values()) else recorded
        )
    numbers = (getattr(settings, name) for name in SCENE_NUMBERS)
    seed, sensors = trial_seed(settings.seed, trial), sources + settings.extra_sensors
    return settings.memo(_simulated, scene, sources, sensors, seed, *numbers)


def _filtered(recorded: Mixtures, filters: dict[str, float]) -> Mixtures:
    samples = causal_filter(recorded.samples, recorded.rate or 0, **filters)
    # A high-pass starts from exactly zero on every channel, which a method would take for a dropout.
    zeros = np.flatnonzero(samples[:, 0] == 0)
    samples[zeros[~samples[zeros].any(axis=1)]] = np.finfo(float).tiny
    return replace(recorded, samples=samples, unfiltered=recorded, filters=filters)


def _simulated(*arguments: Any) -> Mixtures:
    scene = _scene(*arguments)
    return Mixtures(
        scene.samples, [f"sensor {i + 1}" for i in range(scene.samples.shape[1])], scene, scene.rate
    )


def _scene(
    name: str, n: int, sensors: int, seed: int, spacing: float, spread: float, depth: float, speed: float,
    samples: int, snr: float,
) -> Scene:  # fmt: skip
    common: dict[str, Any] = {"sensors": sensors, "snr": snr, "seed": seed}
    sized = {**common, "samples": samples}
    match name:
        case "waves":
            return independent.waveforms(list(independent.WAVEFORMS)[:n], **sized)
        case "white":
            return independent.white_sources((["uniform", "laplace"] * 2)[:n], **sized)
        case "gaussian":
            return independent.white_sources(["gaussian"] * n, **sized)
        case "radio":
            return antenna_array(["QPSK", "16-QAM", "BPSK", "BPSK"][:n], spacing=spacing, **sized)
        case "ar":
            coefficients = (spread * np.linspace(1, -1, n)).round(2) + 0.0
            return independent.gaussian_ar(coefficients.tolist(), **sized)
        case "power":
            return independent.changing_power(n, depth=depth, **sized)
        case "moving":
            kinds = ["uniform"] * n
            return independent.moving_mixture(kinds, speed=speed, samples=MOVING_SAMPLES, **common)
        case _:
            return sounds.sounds(list(sounds.PHRASES)[:n], samples=SOUND_SAMPLES, **common)
