"""What the views with a fixed lag share: running an extraction rule on the leads, and the lag's own plots."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.ecg import FETAL_HEART
from eigenscope.extraction import METHODS, QuasiNewtonCCA
from eigenscope.extraction.batch import BatchRule
from eigenscope.terms import Term
from eigenscope_app.core.controls import ALGORITHM, control, switch
from eigenscope_app.core.job import Work, finish, within
from eigenscope_app.core.outcome import Cause, Outcome
from eigenscope_app.core.picture import Axis, Dots, Hint, Line, Mark, Plot, Rule, Shade
from eigenscope_app.core.results import Result
from eigenscope_app.core.runner import Plan, terms_at
from eigenscope_app.core.traces import Window
from eigenscope_app.core.view import Separation
from eigenscope_app.labs.ecg.findings import analysis
from eigenscope_app.labs.ecg.lanes import VISIBLE_SECONDS
from eigenscope_app.labs.ecg.outcome import Trace, extracted
from eigenscope_app.labs.ecg.problem import FETAL_RATES, LONGEST_LAG, is_for_raw_leads
from eigenscope_app.labs.ecg.ready import ReadyLeads, made_ready
from eigenscope_app.labs.ecg.settings import SCENE, EcgView

WEIGHTS_A_SECOND = 10
SNAP_MS = 12
LAG_AXIS = Axis("lag τ (ms)", 0, 1000 * LONGEST_LAG)
# In the order of Figures 12 and 13 of Zhang, Lou and Feng.
FIGURED = ["barros", "sda", "liu", "liu-whitened", "cichocki", "quasi-newton"]
RIVALS = {name: METHODS[name] for name in FIGURED} | METHODS
BY_LAG = {
    **SCENE,
    "cancel_first": switch(
        None, "Cancel the mother first",
        "Takes her ECG out of the leads as Automatic does, and starts τ at the fetal period that it finds.",
    ),
    "high_pass": switch(
        True, "3 Hz high-pass", "A causal filter. Without it, slow wander is the most periodic thing at any lag."
    ),
    "lag": control(
        param.Number(
            None, bounds=(4, 1000 * LONGEST_LAG), step=1, label="Lag τ",
            doc="The period to listen for. The curve shows how periodic the best combination of leads is at "
            "each lag; the heartbeats are its peaks.",
        ),
        ALGORITHM, unit="ms", live=True,
    ),
    "beta": control(QuasiNewtonCCA.param.beta, ALGORITHM, softbounds=(0.9, 1), bounds=(0.5, 1)),
    "final": switch(
        False, "Compare with the final weights",
        "Adds the output of the weights as they are at the end of the recording, which a live monitor cannot know.",
        ALGORITHM,
    ),
    "centre": control(QuasiNewtonCCA.param.centre, ALGORITHM, rare=True),
    "as_printed": control(QuasiNewtonCCA.param.as_printed, ALGORITHM, rare=True),
}  # fmt: skip


class LagView(EcgView):
    registry = RIVALS
    stands_for = {"lag": "tau"}
    is_live = True

    @property
    def sought(self) -> str:
        return FETAL_HEART

    def reconciled(self) -> dict[str, Any]:
        chosen, usual = self.settings.cancel_first, not is_for_raw_leads(self.settings.recording)
        cancel = self.sought == FETAL_HEART and (usual if chosen is None else chosen)
        return super().reconciled() | {"cancel_first": cancel}

    def unavailable(self) -> dict[str, str]:
        filtered = {"high_pass": "Cancelling filters the leads."} if self.settings.cancel_first else {}
        return super().unavailable() | filtered

    def ready(self, trial: int = 0) -> Work[ReadyLeads]:
        leads, cancel, found, doubt = self.problem(trial), self.settings.cancel_first, None, ""
        if cancel or not leads.hearts:
            try:
                found = (yield from self.memo.job(analysis, leads, frozenset(), slot=("lag", trial))).result
            except ValueError as refusal:
                if cancel:
                    raise ValueError(f"{refusal} Or switch off “Cancel the mother first”.") from None
                doubt = f"No heartbeat could be looked for. {refusal}"
        high_pass = cancel or self.settings.high_pass
        return (yield from self.memo.job(made_ready, leads, high_pass, cancel, found, doubt, slot=trial))

    @property
    def leads(self) -> ReadyLeads:
        return finish(self.ready())

    def starting_lag(self, leads: ReadyLeads) -> int:
        return leads.period or leads.peak

    def _plan(self, method: str, leads: ReadyLeads) -> Plan:
        plan = self.plan(method, leads, record_every=max(1, round(leads.rate / WEIGHTS_A_SECOND)))
        for (_, now), leg in zip(self.settings.schedule(len(leads), leads.rate), plan.legs, strict=True):
            lag = self.starting_lag(leads) if now.lag is None else round(now.lag * leads.rate / 1000)
            leg.arguments["tau"] = max(1, lag)
        return plan

    def measure(self, method: str, trial: int) -> Work[Outcome[Trace]]:
        plan = self._plan(method, (yield from within(self.ready(trial), 0, 2)))
        return (
            yield from within(
                iter(self.memo.job(extracted, plan, self.sought, self.start, slot=(method, bool(self.stop)))),
                1,
                2,
            )
        )

    def suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        if self.settings.as_printed:
            yield self.suspect("The cause is the printed form: in the guarded form", as_printed=False)
        if self.last.beta < 1:
            yield self.suspect("The memory is too short: with β = 1", beta=1.0)
        if self.last.lag is not None:
            yield self.suspect("The cause is the lag: at the marked one", lag=None)
        if not self.settings.cancel_first and not self.settings.high_pass:
            yield self.suspect("The cause is slow wander: with the high-pass", high_pass=True)
        # On the simulation this rerun would hold up every slider.
        if self.settings.recording and not self.settings.cancel_first and self.leads.hearts:
            yield self.suspect("The mother is in the way: with her cancelled first", cancel_first=True)

    def equation(self, outcome: Outcome[Trace]) -> str:
        return outcome.detail.run.model.equation_in_use

    def notices_of(self, outcome: Outcome[Trace]) -> list[str]:
        return [*self.notices(), *outcome.detail.run.model.notices(self.leads.channels)]

    def terms(self, playhead: float) -> list[Term]:
        leads = self.leads
        return terms_at(self._plan(self.method, leads), int(playhead * leads.rate))

    def fitted(self) -> Any:
        return finish(self.measure(self.method, 0)).detail.run.model

    def results(self) -> dict[str, Result]:
        left_out = {
            "final-weights": self.settings.cancel_first,
            "signals-running-weights": issubclass(self.registry[self.method], BatchRule),
        }
        return {kind: result for kind, result in super().results().items() if not left_out.get(kind)}

    def separation(self) -> Separation:
        """Weights act on the leads after the high-pass, and are zero on reference channels. With the mother
        cancelled there are none, since they would not give this output from any recorded leads."""
        outcome, channels = finish(self.measure(self.method, 0)), self.settings.recording.channels
        if outcome.diverged:
            raise ValueError(f"{outcome.status}, so there is nothing to save.")
        trace, components = outcome.detail, np.zeros((1, len(channels)))
        components[0, np.isin(channels, self.problem().channels)] = trace.component
        return Separation(
            components[: not self.settings.cancel_first],
            trace.final[:, None],
            None if trace.is_batch else trace.running[:, None],
        )

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        return self.snapped(self.leads.periodicity, x, SNAP_MS)

    def snapped(self, curve: Floats, x: float, reach: float) -> dict[str, Any]:
        """The lag of the highest point near a click."""
        lags = self.leads.lags
        distance = np.abs(lags - x)
        return {"lag": float(lags[np.where(distance <= max(reach, distance.min()), curve, -2).argmax()])}

    def window(self, playhead: float) -> Window:
        return Window(len(self.problem()), self.problem().rate, VISIBLE_SECONDS, playhead)

    def samples_shown(self, playhead: float) -> int:
        return self.window(playhead).played

    @property
    def mark_caption(self) -> str:
        if self.leads.period:
            return "The mark is the commonest interval between the fetal beats that Automatic finds."
        return "The mark is the peak among {} to {} a minute, found on the whole recording.".format(
            *FETAL_RATES
        )

    def lag_hint(self, tau: int) -> Hint:
        leads = self.leads
        peak, curve = leads.lags[self.starting_lag(leads)], (leads.lags[1:], leads.periodicity[1:].clip(0))
        return Hint(
            peak, peak, f"τ = {tau} samples. {self.mark_caption}", curve, f"{60 * leads.rate / tau:.0f}/min"
        )


def periodicity_plot(title: str, leads: ReadyLeads, tau: int) -> Plot:
    return Plot(
        title,
        LAG_AXIS,
        Axis("λ₁", 0, 1, ticks=[(0, "0"), (0.5, "0.5"), (1, "1")]),
        over_lags(leads, leads.periodicity, tau, "m0"),
        help="The highest autocorrelation that any combination of leads has at each lag.",
        click="periodicity",
    )


def over_lags(leads: ReadyLeads, curve: Floats, tau: int, colour: str) -> list[Mark]:
    lag = 1000 * tau / leads.rate
    return [
        Shade(60_000 / FETAL_RATES[1], 60_000 / FETAL_RATES[0], colour="fetal", label="fetal rates"),
        Line(leads.lags, curve, width=1.5, colour=colour, name="periodicity"),
        Rule(x=lag, text=f"τ: {60_000 / lag:.0f} a minute"),
        Dots([lag], [curve[min(tau, len(curve) - 1)]], size=4, is_decoration=True),
    ]
