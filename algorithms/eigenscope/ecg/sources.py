"""Separating the residue, and ranking the outputs by how much each beats like a fetal heart."""

from dataclasses import dataclass

import numpy as np

from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.ecg.matching import Tracker
from eigenscope.ecg.signals import principal, row_power, rows, smooth, typical
from eigenscope.ecg.spikes import spike_evidence
from eigenscope.ecg.tracking import FETAL
from eigenscope.ica import FastICA


class _QuietFastICA(FastICA):
    """Outputs of pure noise are expected here, and the later stages judge them."""

    def _warn(self) -> None:
        return


@dataclass(frozen=True, eq=False)
class Guess:
    """A first train of beats, from the energy of some signals alone."""

    beats: Integers
    score: float


def separated(leads: Floats, valid: Mask) -> Floats:
    """(samples, k): independent components, learnt with loud stretches turned down."""
    directions = principal(leads, valid)
    loudness = smooth(row_power(directions), 0.5)[valid, None]
    levelled = rows(directions, valid) / np.sqrt(np.maximum(loudness, typical(loudness)))
    outputs = directions @ _QuietFastICA(max_iter=50).fit(levelled).components_.T
    return outputs / rows(outputs, valid).std(axis=0)


def guess(signals: Floats, trust: Floats, tracker: Tracker) -> Guess:
    evidence = spike_evidence(signals * np.sqrt(trust)[:, None], FETAL)
    return Guess(*tracker(evidence, trust > 0, FETAL))
