"""Scores against known truth. They ignore the order, scale and phase of the outputs."""

import numpy as np
from numpy.typing import ArrayLike

from eigenscope import scores
from eigenscope.arrays import Array, Floats
from eigenscope.ica.ordering import follow


def amari_index(unmixing: ArrayLike, mixing: ArrayLike) -> Floats:
    """0 for a scaled permutation, 1 at worst. Leading axes, such as a path's frames, are kept.

    `unmixing` is (..., k, channels) and `mixing` is (..., channels, sources), for sources of equal power.
    """
    gains = _gains(unmixing, mixing)
    outputs, sources = gains.shape[-2:]
    spread = _spread(gains, -1).sum(axis=-1) + _spread(gains, -2).sum(axis=-1)
    return spread / max(outputs * (sources - 1) + sources * (outputs - 1), 1)


def isr(unmixing: ArrayLike, mixing: ArrayLike) -> Floats:
    """(..., k) in dB: the mean power of the other sources in each output, over that of its strongest."""
    gains = _gains(unmixing, mixing)
    return scores.isr(np.where(gains.any(axis=-1, keepdims=True), gains, 1), np.eye(gains.shape[-1]))


def match_sources(unmixing: ArrayLike, mixing: ArrayLike) -> Array:
    """(sources, k): the permutation with phases that lays outputs beside their sources, for display."""
    gains = _product(unmixing, mixing)
    return follow(np.eye(len(gains)), gains.conj().T)


def _product(unmixing: ArrayLike, mixing: ArrayLike) -> Array:
    B, A = np.asarray(unmixing), np.asarray(mixing)
    if B.ndim < 2 or A.ndim < 2 or B.shape[-1] != A.shape[-2]:
        raise ValueError(
            f"Pass unmixing as (k, channels) and mixing as (channels, sources), not {B.shape} and {A.shape}."
        )
    return B @ A


def _gains(unmixing: ArrayLike, mixing: ArrayLike) -> Floats:
    gains = np.abs(_product(unmixing, mixing))
    lengths = np.linalg.norm(gains, axis=-1, keepdims=True)
    return gains / np.where(lengths == 0, 1, lengths)


def _spread(gains: Floats, axis: int) -> Floats:
    """The other entries' sum over the largest. A line of zeros scores the worst."""
    ordered = np.moveaxis(np.sort(gains, axis=axis), axis, 0)
    worst = np.full(ordered.shape[1:], len(ordered) - 1.0)
    return np.divide(ordered[:-1].sum(axis=0), ordered[-1], out=worst, where=ordered[-1] != 0)
