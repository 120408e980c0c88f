"""Finding the mother's beats, and estimating her ECG on each lead so that it can be subtracted."""

import numpy as np

from eigenscope.arrays import Array, Floats, Integers, Mask
from eigenscope.ecg.confidence import above_chance
from eigenscope.ecg.locking import locked, same_train
from eigenscope.ecg.matching import Match, MatchedFilter, innovations, largest
from eigenscope.ecg.signals import (
    MIN_BEATS,
    RATE,
    any_lead,
    in_band,
    interpolated,
    median,
    smooth,
    span,
    typical_complex,
)
from eigenscope.ecg.spikes import spike_evidence, with_odd_beats
from eigenscope.ecg.steps import Steps
from eigenscope.ecg.tracking import MATERNAL, track

QRS_BAND = (5.0, 22.0)  # an adult's wide complex is strongest here, and a fetal one above
EXTRA_CLARITY = 0.5  # her rhythm is allowed to be looser than a fetal one, so chance does better
PLAIN_CLARITY = 5.0
SURELY_ADULT, SURELY_FETAL = 85.0, 130.0  # beats a minute
WIDEST = 4.5  # in the measure of `_width`; adult complexes come to 2 or 3, and wider waves are artefacts
BEFORE, AFTER = 0.25, 1.2  # the most seconds that a beat owns on either side
STRETCH_SECONDS = 8.0
FADE = 0.04
QRS_REACH = 0.08
CAUTION = 8.0  # a change of shape is followed once it is this many times the noise


def find_maternal_beats(leads: Floats, lost: Mask, known: Integers | None = None) -> Steps[Floats]:
    """Positions of her beats, in samples. Empty if no heart stands out. Some that are `known` spare the search."""
    valid = any_lead(lost)
    first, clarity = yield from _largest_rhythm(in_band(leads, valid, QRS_BAND), valid, known)
    if clarity < PLAIN_CLARITY:
        yield
        # A faint mother who is missed here would be taken for the fetus, so look as hard as is done for it.
        whitened, whitened_clarity = yield from _largest_rhythm(innovations(leads, valid), valid, known)
        first = whitened if whitened_clarity > 1.3 * clarity else first
    if known is not None or len(first) < MIN_BEATS or median(np.diff(first)) > span(60 / SURELY_ADULT):
        return first
    yield
    # On some leads the fetus is the larger. Then a steady heart with wider complexes lies beneath it.
    rest = leads - maternal_estimate(leads, lost, first)
    second, _ = yield from _largest_rhythm(in_band(rest, valid, QRS_BAND), valid)
    if len(second) < MIN_BEATS or locked(second, first) or not _could_be_adult(second):
        return first
    scale = 1 / (leads.std(axis=0) + 1e-300)
    first_width, second_width = _width(leads * scale, first), _width(rest * scale, second)
    # Being the slower of the two speaks for her as well, so then less width will do.
    margin = 1.05 if len(second) < len(first) else 1.35
    return second if margin * first_width < second_width < WIDEST else first


def lifeless(leads: Floats, lost: Mask) -> Steps[Mask]:
    """(samples,): where no heart beats, if one plainly does elsewhere. Each stretch is searched by itself."""
    count, length, valid = len(leads), span(STRETCH_SECONDS), any_lead(lost)
    is_alive, clearest = np.zeros(count, dtype=bool), 0.0
    for start in np.linspace(0, max(count - length, 0), -(-2 * count // length) - 1).astype(int):
        part = slice(start, start + length)
        if valid[part].mean() > 0.5:
            yield
            beats, clarity = yield from _largest_rhythm(
                in_band(leads[part], valid[part], QRS_BAND), valid[part]
            )
            is_alive[part] |= len(beats) > 0
            clearest = max(clearest, clarity)
    return ~is_alive & (clearest >= PLAIN_CLARITY)


def _could_be_adult(beats: Floats) -> bool:
    interval, change = median(np.diff(beats)), median(np.abs(np.diff(beats, 2)))
    return bool(interval > span(60 / SURELY_FETAL) and change < MATERNAL.jitter * interval)


def _largest_rhythm(
    signals: Floats, valid: Mask, known: Integers | None = None
) -> Steps[tuple[Floats, float]]:
    """Its beats and their median clarity."""
    matched = MatchedFilter(signals, valid.astype(np.float64), MATERNAL)
    matches: list[Match] = []
    starts = (signals, *signals.T[:3, :, None])
    guesses = (track(spike_evidence(start, MATERNAL), valid, MATERNAL)[0] for start in starts)
    for train in guesses if known is None else [known]:
        if not any(same_train(train, match.beats) for match in matches):
            if matches:
                yield
            matches.append(matched.refine(train, track, rounds=3 if known is None else 1))
    matches = [match for match in matches if above_chance(match.clarity - EXTRA_CLARITY)]
    if not matches:
        return np.empty(0), 0.0
    # A recurring artefact can be larger than she is, but it is seldom as clear.
    clear = min(max(median(match.clarity) for match in matches) / 2, PLAIN_CLARITY)
    best = largest([m for m in matches if median(m.clarity) > clear], signals, MATERNAL)
    return with_odd_beats(best, signals, MATERNAL), float(median(best.clarity))


def _width(leads: Floats, beats: Floats) -> float:
    """The size of the typical complex over that of its slope."""
    shape = typical_complex(leads, beats, 0.06)
    return float(np.linalg.norm(shape - shape.mean(axis=0)) / np.linalg.norm(np.diff(shape, axis=0)))


def maternal_estimate(leads: Floats, lost: Mask, beats: Floats) -> Floats:
    """(samples, leads): her average beat at each of her beats, plus that beat's own change of shape."""
    if len(beats) < MIN_BEATS:
        return np.zeros_like(leads)
    count = len(leads)
    # A beat just outside the recording still leaves a wave inside it.
    beats = np.r_[min(2 * beats[0] - beats[1], -span(QRS_REACH)), beats]
    beats = np.r_[beats, max(2 * beats[-1] - beats[-2], count + span(QRS_REACH))]
    after = min(span(AFTER), round(0.75 * np.diff(beats).max()) + 2 * span(FADE))
    offsets = np.arange(-span(BEFORE + 2 * FADE), after + 1)
    times = beats[:, None] + offsets
    cuts = interpolated(leads, beats + offsets[0], len(offsets))
    index = np.add.outer(np.round(beats).astype(np.int64), offsets)
    inside = (index >= 0) & (index < count)
    known = ((_shares(beats, times, 2 * FADE) > 0) & inside)[..., None] & ~lost.take(
        index, axis=0, mode="clip"
    )
    shapes = _shapes(cuts, known, np.abs(offsets) / RATE)

    # Rows are laid end to end so that one spline serves all beats; their ends carry no weight.
    places = np.arange(len(beats)) * len(offsets) + np.round(beats) - beats
    values = interpolated(shapes.reshape(-1, leads.shape[1]), places, len(offsets))
    taper = np.minimum(np.minimum(offsets - offsets[0], offsets[-1] - offsets) / span(FADE), 1)
    values *= (_shares(beats, index, FADE) * taper * inside)[..., None]
    where = index.clip(0, count - 1).ravel()
    estimate: Array = np.column_stack(
        [np.bincount(where, lead, count) for lead in values.reshape(len(where), -1).T]
    )
    return estimate * ~lost


def _shares(beats: Floats, times: Floats, fade: float) -> Floats:
    """(beats, window): each beat's share of the samples about it. Shares of a sample add up to one."""
    handover = beats[1:] - np.minimum(0.3 * np.diff(beats), span(BEFORE))
    starts, stops = np.r_[-np.inf, handover][:, None], np.r_[handover, np.inf][:, None]
    return np.clip(0.5 + np.minimum(times - starts, stops - times) / span(fade), 0, 1)


def _shapes(cuts: Floats, known: Mask, distance: Floats) -> Floats:
    """Predict each beat from the others, by ridge regression on their departures from the average.

    Breathing and ectopic beats recur, so the other beats can reproduce them. A fetal complex that happens
    to overlap does not recur, and so survives.
    """
    # Where only a few long beats reach, their average would be mostly their own noise and fetal complexes.
    average = np.sum(cuts * known, axis=0) / np.maximum(known.sum(axis=0), 3)
    departures = (cuts - average) * known
    power = np.einsum("bki,bki->bi", departures, departures) / cuts.shape[1]
    noise = np.sqrt(median(power))
    noise = np.maximum(noise, 0.3 * np.sqrt(power.mean(axis=0))) + 1e-300
    in_complex = smooth(np.where(distance < QRS_REACH, 1.0, 0.0), 0.03)[:, None]
    shapes = np.broadcast_to(average, cuts.shape).copy()
    for part in (in_complex, 1 - in_complex):
        scaled = (departures * (part / noise)).reshape(len(cuts), -1)
        gram = scaled @ scaled.T
        ridge = CAUTION * part.sum() * cuts.shape[2]
        # One inverse gives the weights with which each beat is predicted from all the others.
        inverse = np.linalg.inv(gram + ridge * np.eye(len(cuts)))
        mixture = np.eye(len(cuts)) - inverse / np.diag(inverse)[:, None]
        shapes += np.tensordot(mixture, departures, 1) * part.repeat(cuts.shape[2], axis=1)
    return shapes
