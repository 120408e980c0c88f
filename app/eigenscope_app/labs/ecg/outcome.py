"""What a rule with one lag has brought out, judged at the beats of each heart."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from eigenscope import State, Status
from eigenscope.arrays import Floats
from eigenscope.ecg import FETAL_HEART, MATERNAL_HEART, NO_HEART, TraceVerdict, average_beat, judge_trace
from eigenscope.extraction.batch import BatchRule
from eigenscope.periods import correlation_at
from eigenscope_app.core.drawing import listed, signed
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.runner import Plan, Run, learn
from eigenscope_app.labs.ecg.findings import clearness
from eigenscope_app.labs.ecg.problem import TWIN
from eigenscope_app.labs.ecg.ready import ReadyLeads

SILENT, BURST = 1e-5, 1000  # times the usual size
SHORTEST_JUDGED = 5.0  # seconds
WHOSE = {FETAL_HEART: "the fetal", MATERNAL_HEART: "the mother's", TWIN: "the weaker twin's"}


@dataclass(frozen=True, eq=False)
class Trace:
    """What a rule extracts, with its complexes upright."""

    run: Run
    running: Floats  # (samples,): each sample through the weights known at that moment
    final: Floats  # (samples,): through the last weights
    component: Floats  # (leads,): those last weights

    @property
    def is_batch(self) -> bool:
        return isinstance(self.run.model, BatchRule)

    @property
    def drawn(self) -> Floats:
        return self.final if self.is_batch else self.running


def extracted(plan: Plan, sought: str, start: float) -> Work[Outcome[Trace]]:
    run, leads = (yield from learn(plan)), cast(ReadyLeads, plan.problem)
    model, final = run.model, run.model.transform(leads.samples[: plan.stop])[:, 0]
    upright = -1 if np.nansum(final * final * final) < 0 else 1
    trace = Trace(run, upright * run.running_output, upright * final, upright * model.components_[0])
    status = replace(model.status_, identifiable=True)
    state = state_in_time(status, leads.rate, start).capitalize()
    outcome = partial(Outcome, status=status, seconds=run.seconds, detail=trace)
    if status.state == State.DIVERGED:
        nothing = dict.fromkeys(("periodicity", "height", "clearness"), np.nan)
        return outcome(found=Found.NOTHING, scores=nothing, summary=f"{state}.", ending="it diverges")
    settled = _settled(trace, leads.rate)
    verdict = judge_trace(settled, leads.rate, leads.hearts)
    ratio = clearness(average_beat(settled, leads.rate, leads.hearts.get(FETAL_HEART, [])))
    # Over the whole recording: within a short memory, anything can be made to repeat.
    repeats, height = float(correlation_at(final[:, None], model.tau)[0]), verdict.heights.get(sought, 0.0)
    rest = max([1.0, *(other for name, other in verdict.heights.items() if name != sought)])
    found, words = _shown(verdict, model.tau / leads.rate, sought)
    if breakdown := _breakdown(trace.drawn, settled):
        found, words, height = Found.NOISE, breakdown, 0.0
    repeat = f"correlates {signed(repeats, 2)} with itself {1000 * model.tau / leads.rate:.0f} ms earlier"
    summary = f"{state}: {words}." + f" It {repeat}." * bool(np.isfinite(repeats))
    if leads.doubt:
        found, words = Found.NEAR, breakdown or f"the output {repeat}"
        summary = f"{state}: {words}. {leads.doubt}"
    return outcome(
        found=found, scores={"periodicity": repeats, "height": height, "clearness": np.nan if ratio is None else ratio},
        summary=summary, ending=words, error=(rest / max(height, 1e-3)) ** 2,
    )  # fmt: skip


def _settled(trace: Trace, rate: float) -> Floats:
    """The output as drawn, from halfway or from the last live change. It is far too large while it settles."""
    count, changed = len(trace.drawn), trace.run.plan.legs[-1].span.start
    start = max(count // 2, min(changed + rate, count - SHORTEST_JUDGED * rate))
    return np.where(np.arange(count) >= start, trace.drawn, np.nan)


def _breakdown(drawn: Floats, settled: Floats) -> str:
    """Beside a burst or a silence, any noise would pass for a heartbeat."""
    size = np.abs(settled[np.isfinite(settled)])
    usual = np.nanquantile(np.abs(drawn[:: len(drawn) // 5000 + 1]), 0.9)
    if size.max(initial=0) > BURST * usual:
        return f"the output bursts to over {BURST:,} times its usual size"
    return "the output collapses to zero at times" if np.sum(size < SILENT * usual) > 0.02 * len(size) else ""


def _shown(verdict: TraceVerdict, lag_seconds: float, sought: str) -> tuple[Found, str]:
    """Only the heart that is sought, clear and at its own period, is the answer."""
    if verdict.heart == NO_HEART:
        return (Found.NOISE, "the output shows no clear heartbeat")
    if verdict.others:
        mixed = listed([WHOSE[name] for name in WHOSE if name in (verdict.heart, *verdict.others)])
        return (Found.MIXTURE, f"the output mixes {mixed} heartbeats")
    fits = verdict.has_period(lag_seconds)
    words = (
        f"the output {'shows' if verdict.is_clear else 'faintly shows'} {WHOSE[verdict.heart]} heartbeat, "
        f"about {verdict.per_minute:.0f} a minute{'' if fits else ', although τ is not its period'}"
    )
    if verdict.heart != sought:
        return (Found.OTHER, words)
    return (Found.ANSWER if fits and verdict.is_clear else Found.NEAR, words)


def state_in_time(status: Status, rate: float, start: float) -> str:
    when = f"{start + status.step / rate:.1f} s"
    timed = {
        State.DIVERGED: f"diverged at {when}",
        State.CONVERGED: f"converged by {when}",
        State.TRACKING: "tracking",
    }
    return timed.get(status.state, f"not converged, {status.state} at the end")
