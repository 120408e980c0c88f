"""All stages on one block of about a minute, and the signals that show them."""

from dataclasses import dataclass, replace

import numpy as np

from eigenscope.arrays import Floats, Mask
from eigenscope.ecg.confidence import beat_confidence
from eigenscope.ecg.hearts import Mother, Switches, find_fetus, to_middle
from eigenscope.ecg.periodic import periodic_components
from eigenscope.ecg.result import Signals
from eigenscope.ecg.signals import MIN_BEATS, standardised, typical_complex
from eigenscope.ecg.steps import Steps
from eigenscope.ecg.tracking import MATERNAL
from eigenscope.ecg.verdict import own_clarity

__all__ = ["Switches", "analyse", "before_the_fetus", "fetal_trace"]


@dataclass(frozen=True, eq=False)
class Block(Signals):
    fetal_beats: Floats  # positions in samples
    maternal_beats: Floats


def analyse(mother: Mother, on: Switches) -> Steps[Block]:
    hearts, sources = yield from find_fetus(mother, on)
    yield
    mother, match = hearts.mother, hearts.match
    confidence = np.zeros(len(mother.valid))
    if len(match.beats):
        clarity = own_clarity(match, mother.beats)
        confidence = np.interp(np.arange(len(confidence)), match.beats, beat_confidence(clarity))
    return replace(
        before_the_fetus(mother),
        sources=sources,
        matched=match.output,
        fetal=fetal_trace(mother, hearts.fetal_beats, sources[:, 0], on.refine),
        confidence=confidence,
        fetal_beats=hearts.fetal_beats,
    )


def before_the_fetus(mother: Mother) -> Block:
    """There are no sources yet, and the spikiest lead of the residue stands for the fetal trace."""
    leads, valid, residue = mother.leads, mother.valid, mother.filtered - mother.estimate
    nothing, power = np.zeros(len(valid)), mother.narrow * mother.narrow
    maternal_beats = mother.beats + to_middle(mother.beats, standardised(leads, valid), MATERNAL)
    periodic = _periodic(leads, valid, maternal_beats)
    return Block(
        filtered=mother.filtered,
        maternal_estimate=mother.estimate,
        residue=residue,
        sources=np.empty((len(valid), 0)),
        matched=nothing,
        fetal=residue[:, np.einsum("ti,ti->i", power, power).argmax()],
        maternal=nothing if periodic is None else _as_lead(periodic, leads, maternal_beats),
        confidence=nothing,
        fetal_beats=np.empty(0),
        maternal_beats=maternal_beats,
    )


def fetal_trace(mother: Mother, beats: Floats, source: Floats, refine: bool = True) -> Floats:
    """What repeats best with the fetal beats, or else `source`."""
    periodic = _periodic(mother.residue, mother.valid, beats) if refine else None
    return _as_lead(source if periodic is None else periodic, mother.residue, beats)


def _periodic(leads: Floats, valid: Mask, beats: Floats) -> Floats | None:
    """The combination of leads that repeats best with these beats, if there are enough of them."""
    if len(beats) < MIN_BEATS:
        return None
    try:
        _, filters, _ = periodic_components(np.where(valid[:, None], leads, np.nan), beats)
    except ValueError:  # gaps may leave no sample with a partner in the next beat
        return None
    return leads @ filters[0]


def _as_lead(trace: Floats, leads: Floats, beats: Floats) -> Floats:
    """Give a trace the size that it has on the lead where it is largest, and turn its complex upright."""
    trace = trace * np.abs(trace @ leads).max() / (trace @ trace)
    shape = typical_complex(trace, beats, 0.05) if len(beats) else trace
    return trace if shape.max() >= -shape.min() else -trace
