"""`fetal_ecg`: cut a recording into blocks, run the stages on each, and join the results."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import fields
from functools import partial
from itertools import count as counting
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats, Mask
from eigenscope.ecg.block import Switches, analyse, before_the_fetus
from eigenscope.ecg.hearts import Mother, find_mother
from eigenscope.ecg.leads import Leads, has_enough, prepare
from eigenscope.ecg.result import FetalECG, Signals
from eigenscope.ecg.sampling import rate_doubt
from eigenscope.ecg.signals import MAX_DIRECTIONS, any_lead, runs, span
from eigenscope.ecg.steps import Steps, finished
from eigenscope.ecg.stretches import find_stretches
from eigenscope.ecg.summary import message
from eigenscope.ecg.tracking import FETAL, MATERNAL

Result = TypeVar("Result")

HALFWAY_STEPS = 8  # of a block, about
BLOCK_SECONDS = 70.0  # at most; long enough to learn a weak complex, short enough to follow changes
MARGIN_SECONDS = 4.0
SEAM_SECONDS = 0.1  # two blocks may place one beat on either side of their seam

STAGES = {
    "filter": "Remove baseline wander, mains hum and high-frequency noise.",
    "cancel": "Find the mother's beats and subtract her ECG from every lead.",
    "separate": "Unmix what is left into independent sources.",
    "choose": "Rank the sources by how much each beats like a fetal heart. Off: take the first.",
    "track": "Find the likeliest steady train of beats. Off: take every high peak.",
    "match": "Learn the fetal complex on all leads from those beats, and find them again with it.",
    "refine": "Draw the trace that repeats best from beat to beat. Off: draw the chosen source.",
}


class Step(NamedTuple):
    share: float
    so_far: Callable[[], FetalECG] | None = None  # in a recording of one block, once the mother is cancelled


def fetal_ecg(
    samples: ArrayLike,
    rate: float,
    *,
    channels: list[str] | None = None,
    filter: bool = True,
    cancel: bool = True,
    separate: bool = True,
    choose: bool = True,
    track: bool = True,
    match: bool = True,
    refine: bool = True,
) -> FetalECG:
    """Find the fetal and maternal heartbeats in (samples, leads) of abdominal ECG, taken at `rate` Hz.

    NaN and inf mark gaps. `channels` names the leads in notices. The other keywords switch off one of
    `STAGES`, to show what it is for. For teaching and research, not for diagnosis.
    """
    switches = Switches(filter, cancel, separate, choose, track, match, refine)
    return finished(in_steps(samples, rate, channels, switches))


def in_steps(
    samples: ArrayLike, rate: float, channels: list[str] | None, switches: Switches
) -> Generator[Step, None, FetalECG]:
    """`fetal_ecg` for a caller that shows progress or may give up: yields between short steps."""
    leads = prepare(samples, rate, channels)
    count, width = leads.signals.shape
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(
        ("filtered", "maternal_estimate", "residue"), (count, width)
    )
    shapes["sources"] = (count, min(width, MAX_DIRECTIONS))
    signals = {field.name: np.full(shapes.get(field.name, (count,)), np.nan) for field in fields(Signals)}
    fetal: list[float] = []
    maternal: list[float] = []
    rank = 0

    seams = np.linspace(0, count, -(-count // span(BLOCK_SECONDS)) + 1).astype(int)
    for start, stop in pairwise(seams):
        yield Step(float(start / count))
        low, high = max(start - span(MARGIN_SECONDS), 0), min(stop + span(MARGIN_SECONDS), count)
        lost = leads.lost[low:high]
        if not has_enough(lost):
            continue
        # The number of steps is not known ahead, so the share only nears the block's end.
        shares = map(partial(_share, start / count, stop / count), counting(1))
        mother = yield from _reported(find_mother(leads.signals[low:high], lost, switches), shares)
        so_far = partial(_mother_only, leads, mother) if len(seams) == 2 else None
        yield Step(next(shares), so_far)
        block = yield from _reported(analyse(mother, switches), shares, so_far)
        rank = max(rank, block.sources.shape[1])
        for name, whole in signals.items():
            part = getattr(block, name)[start - low : stop - low]
            whole[(slice(start, stop), *map(slice, part.shape[1:]))] = part
        _extend(fetal, block.fetal_beats + low, start, stop)
        _extend(maternal, block.maternal_beats + low, start, stop)

    signals["sources"] = signals["sources"][:, :rank]
    _blank_gaps(signals, leads.missing)
    doubt = rate_doubt(leads.signals, any_lead(leads.lost), np.array(maternal))
    if doubt and doubt.is_impossible:
        fetal, maternal, signals["confidence"][:] = [], [], 0
    fetal_beats, maternal_beats = leads.in_seconds(fetal, FETAL), leads.in_seconds(maternal, MATERNAL)
    gaps = runs(~any_lead(leads.lost)) / leads.rate
    stretches = find_stretches(fetal_beats, maternal_beats, gaps, count / leads.rate)
    for stretch in stretches:
        signals["confidence"][round(stretch.start * leads.rate) : round(stretch.end * leads.rate)] = 0
    return FetalECG(
        **signals,
        rate=leads.rate,
        fetal_beats=fetal_beats,
        maternal_beats=maternal_beats,
        message=message(fetal_beats, stretches, doubt),
        notices=leads.notices,
        stretches=stretches,
        rate_doubt=doubt,
    )


def _share(begin: float, end: float, steps: int) -> float:
    return float(begin + (end - begin) * steps / (steps + HALFWAY_STEPS))


def _reported(
    steps: Steps[Result], shares: Iterator[float], so_far: Callable[[], FetalECG] | None = None
) -> Generator[Step, None, Result]:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value
        yield Step(next(shares), so_far)


def _mother_only(leads: Leads, mother: Mother) -> FetalECG:
    block = before_the_fetus(mother)
    signals = {field.name: getattr(block, field.name).copy() for field in fields(Signals)}
    _blank_gaps(signals, leads.missing)
    return FetalECG(
        **signals,
        rate=leads.rate,
        fetal_beats=block.fetal_beats,
        maternal_beats=leads.in_seconds(block.maternal_beats, MATERNAL),
        message="The fetus has not been looked for yet",
        notices=leads.notices,
    )


def _extend(beats: list[float], found: Floats, start: int, stop: int) -> None:
    seam = span(SEAM_SECONDS)
    earliest = max(start - seam, beats[-1] + 2 * seam if beats else 0)
    beats.extend(found[(found >= earliest) & (found < stop)])


def _blank_gaps(signals: dict[str, Floats], missing: Mask) -> None:
    for name, values in signals.items():
        is_per_lead = values.ndim == 2 and name != "sources"
        values[missing if is_per_lead else missing.all(axis=1)] = np.nan
    np.nan_to_num(signals["confidence"], copy=False)
