"""A multichannel matched filter that learns a heart's complex from a rough set of its beats.

With whitened leads e, their local covariance C(t) and the complex s, the log-likelihood ratio of a beat
at t is Σ s_k' C⁻¹ e(t + k) − ½ Σ s_k' C⁻¹ s_k. A burst of noise on one lead raises C in that direction
only, so the other leads take over; a burst on all of them leaves the rhythm to decide.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import toeplitz

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.compiled import kernel
from eigenscope.ecg.locking import same_train
from eigenscope.ecg.signals import (
    MIN_BEATS,
    between_samples,
    in_band,
    median,
    nearest,
    off_centre,
    row_power,
    smooth,
    span,
    typical,
    typical_complex,
    windows,
)
from eigenscope.ecg.tracking import Rhythm

Tracker = Callable[[Floats, Mask, Rhythm], tuple[Integers, float]]

WIDE_BAND = (6.0, 90.0)
PREDICTOR_ORDER = 6
NOISE_FLOOR = 0.01  # share of the power below which whitening boosts nothing
LOUDNESS_SECONDS = 0.3
NOISE_PRIOR = 0.3  # weight of the whole recording's covariance beside the local one
MAX_PRECISION = 30.0  # real noise has heavy tails, so no single beat counts as certain


@dataclass(frozen=True, eq=False)
class Match:
    """A train of beats, each judged by a complex learnt from the other beats alone."""

    beats: Integers
    score: float
    output: Floats  # (samples,): the filter's output, 1 at a typical beat
    clarity: Floats  # (beats,): the output at each beat, in standard deviations of that between beats
    evidence: Floats  # (samples,): the log-likelihood ratio of a beat

    @property
    def normal(self) -> Integers:
        """Which of the beats have the usual shape."""
        return np.flatnonzero(self.output[self.beats] > 0.5)

    @property
    def positions(self) -> Floats:
        return between_samples(self.output, self.beats)

    def only(self, beats: Integers) -> "Match":
        kept = np.isin(self.beats, beats)
        return replace(self, beats=self.beats[kept], clarity=self.clarity[kept])


def innovations(residue: Floats, valid: Mask) -> Floats:
    """Whiten in time and across leads: keep what the last few samples of all leads do not predict."""
    signals = in_band(residue, valid, WIDE_BAND)
    leads = signals.shape[1]
    padded = np.append(np.zeros(PREDICTOR_ORDER * leads), signals)
    history = np.lib.stride_tricks.sliding_window_view(padded, (PREDICTOR_ORDER + 1) * leads)[::leads].copy()
    # Loud stretches would otherwise set the filter for the quiet ones.
    power = smooth(row_power(signals), LOUDNESS_SECONDS)
    weighted = history * (valid / np.maximum(power, typical(power[valid])))[:, None]
    moments = weighted.T @ history
    moments += NOISE_FLOOR * np.diag(moments).mean() * np.eye(len(moments))
    inverse = np.linalg.inv(moments)[:, -leads:]
    values, vectors = np.linalg.eigh(inverse[-leads:])
    whitened = history @ (inverse @ (vectors / np.sqrt(values)) @ vectors.T) * valid[:, None]
    return whitened / np.sqrt(typical(smooth(row_power(whitened) / leads, LOUDNESS_SECONDS)[valid]))


class MatchedFilter:
    """`trust`, from 0 to 1 at each sample, lowers its weight; it is 0 in gaps."""

    def __init__(self, whitened: Floats, trust: Floats, rhythm: Rhythm) -> None:
        self.whitened, self.valid, self.rhythm = whitened, trust > 0, rhythm
        self.reach = span(0.03 + rhythm.complex_seconds / 2)
        products = np.einsum("ti,tj->tij", whitened * trust[:, None], whitened)
        covariance = smooth(smooth(products, rhythm.noise_seconds), rhythm.noise_seconds / 2)
        covariance += NOISE_PRIOR * np.eye(whitened.shape[1])
        step = span(0.04)
        precision = np.linalg.inv(covariance[::step]).repeat(step, axis=0)[: len(trust)]
        precision *= trust[:, None, None]
        self.precision = smooth(precision, rhythm.complex_seconds).ravel()
        self.weighted = np.einsum("tij,tj->ti", precision, whitened)
        self.padded = np.pad(self.weighted, ((self.reach, self.reach), (0, 0))).ravel()
        self.reliability = 1 / np.einsum("tii->t", covariance)

    def refine(self, beats: Integers, tracker: Tracker, rounds: int, centre: bool = True) -> Match:
        """Learn the complex from the beats and find the beats with it, by turns."""
        silence = np.zeros(len(self.valid))
        match = Match(beats, -np.inf, silence, np.zeros(len(beats)), silence)
        for _ in range(rounds):
            if len(beats) < MIN_BEATS:
                break
            match = self._match(self._centred(beats) if centre else beats, tracker)
            if same_train(match.beats, beats, share=0.98):
                break
            beats = match.beats
        return match

    def judge(self, beats: Integers, learnt_from: Integers | None = None) -> Match:
        """Measure the clarity of beats without moving them, by their own complex or that of other beats."""
        teachers = beats if learnt_from is None else learnt_from
        return self.refine(teachers, lambda *_: (beats, 0.0), rounds=1, centre=False)

    def _match(self, beats: Integers, tracker: Tracker) -> Match:
        count, reach = len(self.valid), self.reach
        complexes, owner = self._complexes(beats), nearest(beats, count)
        correlation, energy = np.empty((2, count))
        _correlate(self.padded, complexes.shape[2], complexes.reshape(len(beats), -1), owner, correlation)
        _correlate(
            self.precision,
            complexes.shape[2] ** 2,
            (complexes.mT @ complexes).reshape(len(beats), -1),
            owner,
            energy,
        )
        energy = np.maximum(energy, 1e-3 * energy.mean() + 1e-300)
        standard = correlation / np.sqrt(energy)
        # The whitening is never exact, so measure the noise that is left between the beats.
        between = self.valid.copy()
        between.put(np.add.outer(beats, np.arange(-(reach // 2), reach // 2 + 1)), False, mode="clip")
        stray = standard**2 * between
        noise = max(float(np.sqrt(stray.sum() / max(np.count_nonzero(between), 1))), 1e-6)
        # An average of noisy beats holds noise too, so a real beat gives less than the full energy.
        size = max(float(median(correlation[beats] / energy[beats])), 0.3)
        output = correlation / (energy * size)
        precision = energy * (size / noise) ** 2
        precision /= 1 + precision / MAX_PRECISION
        height, is_tall = output - 0.5, output > 1
        height[is_tall] = 0.5 + np.tanh(2 * (output[is_tall] - 1)) / 2
        evidence = precision * height
        found, score = tracker(evidence, self.valid, self.rhythm)
        nearby = smooth(stray, 8.0)[found] / np.maximum(smooth(between, 8.0)[found], 1e-3)
        clarity = standard[found] / np.sqrt(np.maximum(nearby, noise**2))
        return Match(found, score, output, clarity, evidence)

    def _centred(self, beats: Integers) -> Integers:
        """Shift all beats to the middle of the average complex, so that its window holds all of it."""
        cuts = windows(self.whitened, beats, self.reach, self.reach)
        shift = off_centre(np.einsum("b,bki->ki", self.reliability[beats], cuts))
        return np.clip(beats + (round(shift) if abs(shift) > 2 else 0), 0, len(self.valid) - 1)

    def _complexes(self, beats: Integers) -> Floats:
        """(beats, window, leads): the complex expected at each beat, with that beat left out.

        It moves from the overall average to the local one as far as they differ by more than noise
        (James and Stein's rule), so it follows a fetus that turns and stays put for one that does not.
        """
        cuts = windows(self.whitened, beats, self.reach, self.reach)
        flat = cuts.reshape(len(beats), -1)
        reliability, order = self.reliability[beats], np.arange(len(beats))
        # Far smaller weights would be subnormal, which slows all arithmetic on them.
        nearness = np.exp(-0.5 * np.minimum(order / self.rhythm.shape_beats, 12) ** 2)
        local = toeplitz(nearness * (order > 0)) * reliability
        overall = (1 - np.eye(len(beats))) * reliability
        overall *= 1 / overall.sum(axis=1, keepdims=True)
        difference = local * (1 / local.sum(axis=1, keepdims=True)) - overall
        average, departure = overall @ flat, difference @ flat
        scatter = row_power(flat[1:] - flat[:-1]) / 2
        scatter = (np.append(scatter[0], scatter) + np.append(scatter, scatter[-1])) / 2
        by_chance = difference**2 @ scatter
        share = np.maximum(1 - 1.2 * by_chance / (row_power(departure) + 1e-300), 0)
        taper = np.sqrt(np.hanning(cuts.shape[1] + 2)[1:-1, None])
        return (average + share[:, None] * departure).reshape(cuts.shape) * taper


def largest(matches: list[Match], signals: Floats, rhythm: Rhythm) -> Match:
    """The best match among those whose complex is about the largest. Half a rhythm has as large a one."""
    sizes = [np.sum(typical_complex(signals, m.beats, rhythm.complex_seconds) ** 2) for m in matches]
    return max(
        (m for m, size in zip(matches, sizes, strict=True) if size >= 0.7 * max(sizes)), key=lambda m: m.score
    )


@kernel
def _correlate(padded: Floats, stride: int, complexes: Floats, owner: Integers, correlation: Floats) -> None:
    """Samples and complexes are flattened, so that each output is one dot product."""
    for t in range(len(correlation)):
        beat, start, total = np.uint64(owner[t]), np.uint64(t * stride), 0.0
        for k in range(np.uint64(complexes.shape[1])):
            total += complexes[beat, k] * padded[start + np.uint64(k)]
        correlation[t] = total
