"""The leads made ready for a fixed lag, and the lags at which they repeat."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
import scipy.fft

from eigenscope import causal_filter, periodicity
from eigenscope.arrays import Floats
from eigenscope.checks import check_recording
from eigenscope_app.experiments.ecg.job import Job
from eigenscope_app.experiments.ecg.settings import LONGEST_LAG, EcgSettings
from eigenscope_data import Recording

FETAL_RATES = (90, 220)  # a minute
MATERNAL_RATES = (50, 110)
HIGH_PASS = 3.0  # Hz
LONG_WORK = 4e6  # samples times leads: about half a second


@dataclass(frozen=True, eq=False)
class Leads:
    """A recording made ready, and what is known of it as a whole."""

    recording: Recording
    rate: float
    samples: Floats  # filtered
    periodicity: Floats  # by lag in samples
    peak: int  # the most periodic lag among fetal rates

    @property
    def lags(self) -> Floats:
        """In milliseconds, one for each point of `periodicity`."""
        return 1000 * np.arange(len(self.periodicity)) / self.rate


def leads_job(settings: EcgSettings) -> Job[Leads]:
    recording, high_pass = settings.source(), HIGH_PASS * settings.high_pass
    is_long = recording.samples.size > LONG_WORK
    return settings.memo(
        "leads", (recording, high_pass), lambda: Job(_prepare(recording, high_pass), is_long)
    )


def _prepare(recording: Recording, high_pass: float) -> Generator[float, None, Leads]:
    recording.require_several_channels()
    check_recording(recording.samples)  # before the filter spreads one lead's gaps to all
    rate = recording.rate or 0.0
    samples = causal_filter(recording.samples, rate, high_pass=high_pass)
    yield 0.2
    curve = periodicity(samples, round(LONGEST_LAG * rate))
    return Leads(recording, rate, samples, curve, highest_lag(curve, rate, FETAL_RATES))


def highest_lag(curve: Floats, rate: float, per_minute: tuple[int, int]) -> int:
    """The highest point of a curve over lags, within a range of heart rates."""
    shortest, longest = math.ceil(60 * rate / per_minute[1]), math.floor(60 * rate / per_minute[0])
    if not 1 <= shortest <= longest:
        raise ValueError(f"At {rate:g} Hz the recording is too coarse to hold a heartbeat.")
    return shortest + int(curve[shortest : longest + 1].argmax())


def _centred(samples: Floats) -> Floats:
    """Zero in gaps, so that they add nothing to a sum of products."""
    known = np.isfinite(samples)
    return np.where(known, samples - np.mean(samples, axis=0, where=known), 0.0)


def correlation_at(signals: Floats, lag: int) -> Floats:
    """Of each column with itself `lag` samples earlier; NaN for a flat one."""
    X = _centred(signals)
    power = np.einsum("tj,tj->j", X, X)
    return np.einsum("tj,tj->j", X[lag:], X[:-lag]) / np.where(power > 0, power, np.nan)


def shown_lead(settings: EcgSettings, leads: Leads) -> int:
    """The column chosen, or else the one that repeats most at the fetal lag; for the mother, least."""
    if settings.lead:
        return settings.lead - 1
    share = settings.memo("fetal share", leads, lambda: correlation_at(leads.samples, leads.peak))
    return int(np.nanargmax(-share if settings.seeks_mother else share))


def autocorrelation(settings: EcgSettings, leads: Leads) -> Floats:
    """Of the lead shown, at `leads.lags`."""
    column = shown_lead(settings, leads)

    def compute() -> Floats:
        lead, count = leads.samples[:, column], len(leads.periodicity)
        size = scipy.fft.next_fast_len(len(lead) + count, real=True)
        spectrum = scipy.fft.rfft(_centred(lead), size)
        sums = scipy.fft.irfft(np.abs(spectrum) ** 2, size)[:count]
        return sums / (sums[0] or 1)

    return settings.memo("autocorrelation", (leads, column), compute)


def starting_lag(settings: EcgSettings, leads: Leads) -> int:
    """The mother is sought on one lead: among all their mixtures, twice the fetal period often beats hers."""
    if settings.seeks_mother:
        return highest_lag(autocorrelation(settings, leads), leads.rate, MATERNAL_RATES)
    return leads.peak
