"""Automatic: both hearts, found with nothing to tune."""

import functools
from typing import Any

import numpy as np

from eigenscope import State, Status
from eigenscope.ecg import MATERNAL_HEART, STAGES, FetalECG, summarise
from eigenscope.ecg.mathematics import FETAL_ECG
from eigenscope.ecg.summary import SURE
from eigenscope.mathematics import Mathematics
from eigenscope_app.core.job import Work, converted, finish
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Hint, Picture, Plot
from eigenscope_app.core.results import Result
from eigenscope_app.core.traces import Window, short_names
from eigenscope_app.labs.ecg.findings import Findings, analysis
from eigenscope_app.labs.ecg.hearts import (
    MARK_OFFSET,
    averages_plot,
    beat_marks,
    fetal_lane,
    rates_plot,
    reference_marks,
    result_window,
    shades,
)
from eigenscope_app.labs.ecg.lanes import lane, lanes
from eigenscope_app.labs.ecg.results import heart_results
from eigenscope_app.labs.ecg.settings import LEAD, SCENE, EcgView
from eigenscope_data.readers.request import counted

GOOD_F1 = 0.9


class Automatic(EcgView):
    name, title = "automatic", "Automatic"
    controls = {**SCENE, "lead": LEAD}
    methods = ()
    method = "automatic"

    @property
    def switched_off(self) -> frozenset[str]:
        return frozenset()

    def analysed(self, off: frozenset[str], trial: int = 0, slot: int = 0) -> Work[Outcome[Findings]]:
        work = iter(self.memo.job(analysis, self.problem(trial), off, slot=slot))
        return converted(work, self._judged)

    def _judged(self, found: Findings) -> Outcome[Findings]:
        result = found.result
        if found.is_early:
            hers = counted(len(result.maternal_beats), "maternal beat")
            return Outcome(
                status=Status(State.MOVING, 0), found=Found.UNSCORED, scores={},
                summary=f"{hers} found. {result.message}.", detail=found,
            )  # fmt: skip
        scores = {
            **({} if found.f1 is None else {"f1": found.f1}),
            "clearness": np.nan if found.clearness is None else found.clearness,
            "confidence": found.confidence,
            "beats": len(result.fetal_beats),
        }
        is_sure = found.confidence >= SURE and (found.f1 is None or found.f1 >= GOOD_F1)
        # "No rhythm" is an answer too, though not one to be glad of.
        is_whole = result.found and not result.stretches and not result.rate_doubt
        verdict = Found.ANSWER if is_whole and is_sure else Found.NEAR
        return Outcome(
            status=Status(State.CONVERGED, 0),
            found=verdict,
            scores=scores,
            summary=summarise(result, found.leads.truth, self.start),
            detail=found,
        )

    def measure(self, method: str, trial: int) -> Work[Outcome[Findings]]:
        return self.analysed(self.switched_off, trial)

    def mathematics(self) -> tuple[str, Mathematics, str]:
        return "Automatic fetal ECG", FETAL_ECG, chain()

    def equation(self, outcome: Outcome[Any]) -> str:
        return chain()

    def terms(self, playhead: float) -> Any:
        raise ValueError("The automatic method has no single update. Choose By hand or Rivals.")

    def fitted(self) -> FetalECG:
        """The method has no weights, so its result stands for it."""
        return finish(self.measure(self.method, 0)).detail.result

    def results(self) -> dict[str, Result]:
        return (
            heart_results(self.settings.recording, functools.cache(self.fitted))
            if self.settings.recording
            else {}
        )

    def notices_of(self, outcome: Outcome[Findings]) -> list[str]:
        return [*self.notices(), *outcome.detail.result.notices]

    def draw(self, outcome: Outcome[Findings], playhead: float) -> Picture:
        found = outcome.detail
        window = result_window(found, playhead)
        lead = self.settings.lead - 1 if self.settings.lead else found.best_lead
        has_beats = len(found.result.maternal_beats) + len(found.result.fetal_beats) > 1
        hearts = [rates_plot(found, window.end), averages_plot(found)] if has_beats else []
        return self.framed(
            outcome, [_traces(found, window, lead), *hearts], window.timeline(), columns=(5, 3),
            rows=(4, 3) if hearts else (1,), hints={"lead": Hint(value=lead + 1)},
            notices=self.notices_of(outcome),
        )  # fmt: skip


def chain(off: frozenset[str] = frozenset(), boxed: str = "") -> str:
    """The stages in order, in the place of an equation."""
    words = {
        name: rf"{{\color{{gray}}\text{{({name} off)}}}}" if name in off else rf"\text{{{name}}}"
        for name in STAGES
    }
    return r" \;\to\; ".join(rf"\boxed{{{word}}}" if name == boxed else word for name, word in words.items())


def _traces(found: Findings, window: Window, lead: int) -> Plot:
    result = found.result
    marks = [
        *shades(found, window),
        lane(window, result.filtered[:, lead], 0, time=None, alpha=0.85, name=found.leads.channels[lead]),
        lane(window, result.maternal, 1, time=None, colour="maternal", width=1.4, name="mother"),
        *beat_marks(
            window,
            result.maternal_beats,
            MARK_OFFSET - 1,
            shape="down",
            size=5,
            colour="maternal",
            label="maternal beat",
        ),
        *reference_marks(found, window, MATERNAL_HEART, 1),
        *fetal_lane(found, window, result.fetal, 2),
    ]
    names = [short_names(found.leads.channels)[lead], "mother", "fetus" if result.found else "what is left"]
    return Plot(found.leads.name, window.axis(), lanes(names), marks, scrolls=True, columns=2)
