"""One run of one extraction rule, measured against the true sources or the batch solution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eigenscope import State, Status, scores
from eigenscope.arrays import Floats, Integers
from eigenscope.extraction.reference import Reference, least_cost
from eigenscope_app.core.drawing import shown, signed
from eigenscope_app.core.outcome import Found, Outcome, Score, ending_of, state_of
from eigenscope_app.core.runner import Run, stays_from
from eigenscope_app.labs.extraction.problem import Stretch
from eigenscope_data.scenes.mixture import Mixture

KURTOSIS_SAMPLES = 50_000
COMES_OUT = 0.75  # the output's least correlation with a source, which is then most of it
CLEAR = 4  # that source's power over that of all the others
ONLY_NOISE = 0.9  # the noise's share of the output's power
STEADY = 0.8  # the share of the last tenth of a run in which a tracked source must lead
BEHIND_BATCH = 0.05  # of the batch solution's autocorrelation
SCORES = {
    "isr": Score("Interference at the end (dB)"),
    "late_isr": Score("Mean interference over the last quarter (dB)"),
    "sinr": Score("Signal over interference and noise (dB)", higher_is_better=True),
    "samples": Score("Samples to the mark of success", log=True),
    "worst_isr": Score("Interference in the worst output (dB)"),
    "fit_error": Score("Fit error at the end (dB)"),
    "autocorrelation": Score("Autocorrelation of the output at τ", higher_is_better=True),
    "kurtosis": Score("Kurtosis of the output", higher_is_better=True),
    "quasi_newton_steps": Score("Steps of the quasi-Newton rule", log=True),
    "cost_gradient_steps": Score("Steps of the gradient on J", log=True),
    "quotient_gradient_steps": Score("Steps of the gradient on the quotient", log=True),
}


@dataclass(frozen=True, eq=False)
class Extraction:
    """A run at its recorded steps. Each curve is measured against the reference of its moment."""

    run: Run
    steps: Integers
    weights: Floats  # (steps, channels)
    stretches: Sequence[Stretch]

    def along(self, measure: Callable[[Stretch, Floats], Any]) -> Floats:
        parts = []
        for stretch in self.stretches:
            if len(W := self.weights[stretch.inside]):
                values = np.asarray(measure(stretch, W))
                parts.append(np.broadcast_to(values, (len(W), *values.shape[1:])))
        return np.concatenate(parts)

    @property
    def rescaled(self) -> bool:
        """Whether the rule leaves the length of w free."""
        return not self.run.model.minimises_cost

    def cost(self) -> Floats:
        return self.along(lambda stretch, W: stretch.reference.cost(W, self.rescaled))

    def best(self) -> Floats:
        """The highest autocorrelation that any weights have."""
        return self.along(lambda stretch, W: stretch.reference.eigenvalues[:, 0])

    def least_cost(self) -> Floats:
        return least_cost(self.best())

    def autocorrelation(self) -> Floats:
        return self.along(lambda stretch, W: stretch.reference.autocorrelation(W))


class Heard(NamedTuple):
    """What is in the output of some weights."""

    found: Found  # ANSWER for any one source that stands clear
    source: int  # the strongest
    words: str


def heard(mixture: Mixture, reference: Reference, w: Floats) -> Heard:
    """By the output's correlation with the true sources. The ISR cannot tell: it leaves the noise out."""
    *shares, noise = reference.shares(np.tile(w, (len(reference.duals), 1)))[-1]
    r = scores.correlations(mixture.as_it_ends() @ w, mixture.sources)
    first, second = map(int, np.argsort(shares)[::-1][:2])
    stands_clear = shares[first] > CLEAR * (sum(shares) - shares[first])
    if noise > ONLY_NOISE:
        return Heard(
            Found.NOISE,
            first,
            f"the output is sensor noise, and correlates at most {r.max():.2f} with a source",
        )
    if stands_clear and r[first] >= COMES_OUT:
        return Heard(Found.ANSWER, first, f"source {first + 1} comes out")
    if stands_clear:
        words = f"the output holds source {first + 1}, but correlates only {r[first]:.2f} with it"
        return Heard(Found.NEAR, first, f"{words}, and {100 * noise:.0f} % of it is noise")
    words = f"the output is a blend, which correlates {r[first]:.2f} with source {first + 1}"
    return Heard(Found.MIXTURE, first, f"{words} and {r[second]:.2f} with source {second + 1}")


def measured(extraction: Extraction, any_source: bool = False) -> Outcome[Extraction]:
    model, error = extraction.run.model, extraction.along(lambda stretch, W: stretch.reference.fit_error(W))
    status, known = model.status_, extraction.run.plan.problem.truth
    found = _against_sources(extraction, status, any_source) if known else _against_batch(extraction, status)
    found["curves"]["fit_error"], found["scores"]["fit_error"] = error, error[-1]
    if status.state == State.DIVERGED:
        found |= {"found": Found.NOTHING, "summary": f"{state_of(status)}.", "source": None}
    found["ending"] = ending_of(status, found.get("ending", ""))
    return Outcome(status=status, steps=extraction.steps, seconds=model.elapsed_, detail=extraction, **found)


def _against_sources(extraction: Extraction, status: Status, any_source: bool) -> dict[str, Any]:
    def scored(stretch: Stretch, W: Floats) -> Floats:
        shares, source = stretch.reference.shares(W), None if any_source else stretch.wanted
        isr = stretch.reference.isr(W, source)
        sinr = scores.sinr(shares[:, :-1].max(axis=1) if any_source else shares[:, source])
        succeeds = (isr < stretch.mark) & (shares[:, -1] <= ONLY_NOISE)
        return np.c_[isr, sinr, succeeds, np.full(len(W), stretch.mark), shares[:, :-1].argmax(axis=1)]

    steps, last = extraction.steps, extraction.stretches[-1]
    isr, sinr, succeeds, mark, leader = extraction.along(scored).T
    result: dict[str, Any] = {
        "curves": {"isr": isr, "sinr": sinr, "succeeds": succeeds, "mark": mark},
        "scores": {
            "isr": isr[-1],
            "late_isr": float(scores.decibels(np.mean(10 ** (isr[steps >= 0.75 * steps[-1]] / 10)))),
            "sinr": sinr[-1],
            "samples": np.maximum(stays_from(steps, succeeds > 0), 1),
        },
    }
    if status.state == State.DIVERGED:
        return result
    mixture = extraction.run.plan.problem.truth.mixtures[-1][1]
    found, source, words = heard(mixture, last.reference, extraction.weights[-1])
    summary = ""
    led = np.mean(leader[steps >= max(0.9 * steps[-1], last.span.start + 1)] == source)
    if found in (Found.ANSWER, Found.NEAR) and status.state == State.TRACKING and led < STEADY:
        found, words = (
            Found.MIXTURE,
            f"the output wanders, and source {source + 1} leads at {100 * led:.0f} % of the late steps",
        )
    elif found in (Found.ANSWER, Found.NEAR) and not any_source and source != last.wanted:
        found, words = Found.OTHER, f"{words}; the rule should find source {last.wanted + 1}"
    elif found == Found.ANSWER:
        found, others = (
            Found.ANSWER if succeeds[-1] else Found.NEAR,
            f"with the others at {signed(isr[-1])} dB",
        )
        words = f"{words}, {others}"
        if status.state == State.TRACKING:
            summary = f"Tracking source {source + 1}, {others}."
    comes_out = found in (Found.ANSWER, Found.NEAR, Found.OTHER)
    return result | {
        "found": found, "source": source if comes_out else None, "ending": words,
        "summary": summary or f"{state_of(status)}: {words}.",
        "error": 10 ** (-min(sinr[-1], -isr[-1]) / 10),
    }  # fmt: skip


def _against_batch(extraction: Extraction, status: Status) -> dict[str, Any]:
    samples, best = extraction.run.plan.problem.samples[: extraction.run.plan.stop], extraction.best()
    curves = {"autocorrelation": extraction.autocorrelation(), "cost": extraction.cost(), "best": best}
    output = extraction.run.model.transform(samples[:: len(samples) // KURTOSIS_SAMPLES + 1])[:, 0]
    repeats, peaked = curves["autocorrelation"][-1], scores.output_kurtosis(output)
    words = f"autocorrelation {shown(repeats, 3)} (batch: {shown(best[-1], 3)})"
    return {
        "curves": curves,
        "scores": {
            "autocorrelation": repeats,
            "kurtosis": np.nan if status.state == State.DIVERGED else peaked,
        },
        "found": Found.UNSCORED if best[-1] - repeats < BEHIND_BATCH * abs(best[-1]) else Found.NEAR,
        "summary": f"{status}. The output has {words} and kurtosis {shown(peaked, 1)}.",
        "ending": f"the output has {words}",
        "error": best[-1] - repeats,
    }
