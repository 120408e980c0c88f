"""Synthesised sounds that are easy to tell apart by ear, heard through several microphones at once."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from eigenscope_data.scenes.independent import Array, Scene, Statistic, choose, draws, observe

RATE = 8000
PENTATONIC = np.array([0, 2, 4, 7, 9, 12, 14, 16])  # semitones: these notes suit each other in any order
VOWELS = ((730, 1090), (270, 2290), (570, 840), (530, 1840), (300, 870))  # formants in Hz: a, i, o, e, u


def _time(seconds: float) -> Array:
    return np.arange(round(seconds * RATE)) / RATE


def _fade(t: Array, seconds: float) -> Array:
    """Softens both ends of a note, which would otherwise click."""
    return np.minimum(np.minimum(t, t[-1] - t) / seconds, 1)


def _partials(harmonics: Array, phase: Array) -> Array:
    """(harmonics, samples) sines, in single precision: the ear cannot tell, and they come much faster."""
    return np.sin(np.outer(harmonics.astype(np.float32), phase.astype(np.float32)))


def _plucked_note(generator: np.random.Generator) -> Array:
    t = _time(generator.choice([0.25, 0.25, 0.5]))
    pitch = 329.6 * 2 ** (generator.choice(PENTATONIC) / 12)
    harmonics = np.arange(1, 5)
    decays = np.exp(np.outer(-4 * harmonics, t))
    return (1 / harmonics) @ (decays * _partials(harmonics, 2 * np.pi * pitch * t)) * _fade(t, 0.004)


def _sung_vowel(generator: np.random.Generator) -> Array:
    t = _time(0.6)
    pitch = 123.5 * 2 ** (generator.choice(PENTATONIC[:5]) / 12)
    phase = 2 * np.pi * pitch * t + 0.4 * np.sin(2 * np.pi * 5.5 * t)  # with vibrato
    harmonics = np.arange(1, int(2800 / pitch))
    formants = VOWELS[generator.integers(len(VOWELS))]
    gains = sum(1 / np.hypot(1, (harmonics * pitch - formant) / 70) for formant in formants) / harmonics**0.5
    return np.r_[gains @ _partials(harmonics, phase) * _fade(t, 0.12), np.zeros(RATE // 5)]


def _drum_bar(generator: np.random.Generator) -> Array:
    t = _time(0.25)
    kick = 1.5 * np.exp(-18 * t) * np.sin(2 * np.pi * (60 * t + 4 * (1 - np.exp(-35 * t))))
    snare = np.exp(-25 * t) * (0.5 * generator.standard_normal(len(t)) + 0.5 * np.sin(2 * np.pi * 210 * t))
    hat = 0.15 * np.exp(-60 * t) * np.diff(generator.standard_normal(len(t) + 1))
    return np.concatenate([kick, hat, snare, kick if generator.random() < 0.4 else hat])


def _bird_call(generator: np.random.Generator) -> Array:
    t = _time(0.09)
    start, glide = generator.uniform(2000, 2800), generator.uniform(-8000, 8000)
    chirp = np.r_[np.sin(2 * np.pi * (start + glide * t / 2) * t) * _fade(t, 0.03), np.zeros(RATE // 25)]
    return np.r_[np.tile(chirp, generator.integers(2, 6)), np.zeros(generator.integers(RATE // 5, RATE // 2))]


PHRASES: dict[str, Callable[[np.random.Generator], Array]] = {
    "melody": _plucked_note,
    "voice": _sung_vowel,
    "drums": _drum_bar,
    "bird": _bird_call,
}


@lru_cache(maxsize=8)  # a slider changes the mixing and the noise far more often than the sounds
def _track(kind: str, samples: int, seed: int) -> Array:
    generator, phrases, length = draws(seed, kind), [], 0
    while length < samples:
        phrases.append(PHRASES[kind](generator))
        length += len(phrases[-1])
    track = np.concatenate(phrases)[:samples]
    return (track - track.mean()) / track.std()


def sounds(
    kinds: Sequence[str] = ("melody", "voice", "drums"),
    *,
    sensors: int | None = None,
    snr: float = np.inf,
    samples: int = 4 * RATE,
    seed: int = 0,
) -> Scene:
    """Any of "melody", "voice", "drums" and "bird", at 8000 samples a second. Scale the peak to 1 to play."""
    choose(PHRASES, kinds)
    if len(set(kinds)) < len(kinds) or samples < 2:
        raise ValueError("Name each sound once, and ask for at least two samples.")
    return Scene(
        *observe([_track(kind, samples, seed) for kind in kinds], sensors, snr, seed),
        tuple(kinds),
        frozenset(Statistic),
        "Sounds have heavy tails, different spectra and changing power, so any statistic separates them.",
        RATE,
    )
