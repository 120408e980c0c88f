"""The automatic method on a recording, and what the page draws of its result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from eigenscope.arrays import Floats, Mask
from eigenscope.ecg import NO_FETAL_BEAT, SIGNAL_LOST, STAGES, AverageBeat, BeatScore, FetalECG, score_beats
from eigenscope.ecg.block import Switches
from eigenscope.ecg.pipeline import in_steps
from eigenscope.ecg.signals import runs
from eigenscope.ecg.stretches import UNDER_HERS, inside
from eigenscope.ecg.summary import SHORTEST_DOUBT, SURE, claimed, mean_confidence
from eigenscope_app.core.job import Progress, Work
from eigenscope_app.labs.ecg.problem import Leads

GAP, UNCERTAIN = "gap", "uncertain"


def clearness(beat: AverageBeat) -> float | None:
    """In dB: the power of an averaged beat over that of the scatter about it."""
    scatter = np.nansum(beat.deviation**2)
    return float(10 * np.log10(np.nansum(beat.mean**2) / scatter)) if scatter > 0 else None


@dataclass(frozen=True, eq=False)
class Findings:
    """The reference beats score the result. The method never sees them."""

    leads: Leads
    result: FetalECG
    is_early: bool = False  # the mother is known, and the fetus has not been looked for

    @cached_property
    def score(self) -> BeatScore | None:
        truth = None if self.is_early else self.leads.truth
        return None if truth is None else score_beats(self.result, truth)

    @property
    def f1(self) -> float | None:
        return self.score.f1 if self.score else None

    @cached_property
    def confidence(self) -> float:
        return mean_confidence(self.result)

    @cached_property
    def shaded(self) -> dict[str, Floats]:
        """By name, (m, 2) seconds: where a heart was not found, where samples are missing, and where it is unsure."""
        result = self.result
        named = {
            kind: np.reshape(
                [(each.start, each.end) for each in result.stretches if each.kind == kind], (-1, 2)
            )
            for kind in (NO_FETAL_BEAT, UNDER_HERS, SIGNAL_LOST)
        }
        is_gap = np.isnan(result.fetal) & ~inside(result.times, named[SIGNAL_LOST])
        is_unsure = (result.confidence < SURE) & claimed(result) & result.found
        return named | {GAP: self._stretches(is_gap), UNCERTAIN: self._stretches(is_unsure)}

    @cached_property
    def rates(self) -> dict[str, Floats]:
        return {"fetal": self.result.fetal_heart_rate, "maternal": self.result.maternal_heart_rate}

    @cached_property
    def averages(self) -> dict[str, AverageBeat]:
        return {"fetal": self.result.average_fetal_beat, "maternal": self.result.average_maternal_beat}

    @cached_property
    def best_lead(self) -> int:
        """The column that is most like the fetal trace."""
        leads, trace = np.nan_to_num(self.result.filtered), np.nan_to_num(self.result.fetal)
        return int(np.argmax(np.abs(trace @ leads) / np.linalg.norm(leads, axis=0).clip(1e-300)))

    @property
    def clearness(self) -> float | None:
        return clearness(self.averages["fetal"])

    def is_sure(self, times: Floats) -> Mask:
        confidence = self.result.confidence
        return confidence[np.round(times * self.result.rate).astype(int).clip(0, len(confidence) - 1)] >= SURE

    def _stretches(self, where: Mask) -> Floats:
        stretches = runs(where) / self.result.rate
        return stretches[stretches[:, 1] - stretches[:, 0] >= SHORTEST_DOUBT]


def analysis(leads: Leads, off: frozenset[str]) -> Work[Findings]:
    """With the stages in `off` switched off."""
    switches = Switches(**{name: name not in off for name in STAGES})
    steps = in_steps(leads.samples, leads.rate, list(leads.channels), switches)
    while True:
        try:
            share, so_far = next(steps)
        except StopIteration as end:
            return Findings(leads, end.value)
        yield Progress(share, so_far and partial(_early, leads, so_far), "Finding the beats")


def _early(leads: Leads, so_far: Callable[[], FetalECG]) -> Findings:
    return Findings(leads, so_far(), is_early=True)
