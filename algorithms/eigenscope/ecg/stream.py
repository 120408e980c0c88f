"""The latest stretch of an endless recording, at the working rate."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.ecg.leads import Leads, at_working_rate, working_ratio
from eigenscope.ecg.signals import span

# Seconds of samples that are converted again with the newer ones. The first half is only there to judge gaps
# by, and the second is revised: a lead is known to be stuck only some time after it sticks.
OVERLAP_SECONDS = 2.0


class LeadStream:
    """Positions count samples at the working rate from the start of the stream."""

    def __init__(self, rate: float, leads: int, seconds: float) -> None:
        self._given_rate, self._ratio, self._length = rate, working_ratio(rate), span(seconds)
        self.rate, self.width = float(rate * self._ratio), leads
        self.end = 0  # of what has been converted
        self.refusal = ""  # why the newest samples could not be used, if so
        self._chunks: list[Floats] = []
        self._chunks_start = 0
        self._signals = np.empty((0, leads))
        self._missing = self._lost = np.empty((0, leads), dtype=bool)

    def append(self, samples: Floats) -> None:
        self._chunks.append(samples.copy())

    def convert(self) -> None:
        X, start = np.concatenate(self._chunks), self._chunks_start
        try:
            new, self.refusal = at_working_rate(X, self._given_rate, level=False), ""
        except ValueError as error:
            new, self.refusal = at_working_rate(np.full_like(X, np.nan), self._given_rate), str(error)
        skipped = span(OVERLAP_SECONDS / 2) if start else 0
        kept = len(self._signals) - (self.end - start - skipped)
        self._signals, self._missing, self._lost = (
            np.concatenate([old[:kept], part[skipped:]])[-self._length :]
            for old, part in zip((self._signals, self._missing, self._lost), new[:3], strict=True)
        )
        self.end = start + len(new[0])
        # Only whole periods of the resampler are dropped, so that its samples stay on one grid.
        periods = max(int(len(X) - OVERLAP_SECONDS * self._given_rate) // self._ratio.denominator, 0)
        self._chunks = [X[periods * self._ratio.denominator :]]
        self._chunks_start += periods * self._ratio.numerator

    def since(self, start: int) -> Leads:
        """From that position on, or as far back as is kept."""
        part = slice(max(start - self.end, -len(self._signals)), None)
        signals, lost = self._signals[part].copy(), self._lost[part]
        for lead, gone in zip(signals.T, lost.T, strict=True):
            if gone.all():
                lead[:] = 0
                continue
            # The bridge over a long gap was built in pieces, whose steps would ring in the filters.
            lead[gone] = np.interp(np.flatnonzero(gone), np.flatnonzero(~gone), lead[~gone])
            lead -= lead.mean()
        return Leads(signals, self._missing[part], lost, self.rate, ())
