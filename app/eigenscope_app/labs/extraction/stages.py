"""Extraction in turn, each stage measured against what came out of it."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from eigenscope import State, Status, scores
from eigenscope.arrays import Floats, Integers
from eigenscope.extraction import extract_in_turn
from eigenscope.extraction.reference import Reference, least_cost
from eigenscope_app.core.drawing import listed, shown, sub
from eigenscope_app.core.job import Progress, Work
from eigenscope_app.core.memo import Memo
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.runner import Plan, padded, weights_at
from eigenscope_app.labs.extraction.outcome import heard
from eigenscope_app.labs.extraction.problem import stretches_of

MOST_OWN_STAGES = 8
MOST_LISTED, MOST_FAULTS = 6, 3


@dataclass(frozen=True, eq=False)
class Turn:
    method: str
    number: int  # counted from 1
    status: Status
    found: Found
    source: int  # the strongest in the final output; on a recording, the place of the stage
    component: Floats  # (channels,): the final weights
    output: Floats  # (samples,): the running output, near unit variance at the end
    kurtosis: float
    eigenvalue: float  # of the generalised eigenvector that it ends nearest
    steps: Integers
    curves: dict[str, Floats]  # the fit error is to that vector, and the ISR is NaN on a recording

    @property
    def least_cost(self) -> float:
        return float(least_cost(np.array(self.eigenvalue)))

    @property
    def name(self) -> str:
        """Of what came out."""
        source = f"s{sub(self.source + 1)}"
        return {
            Found.ANSWER: source, Found.NEAR: f"noisy {source}", Found.MIXTURE: "a blend", Found.NOISE: "noise",
            Found.NOTHING: "diverged", Found.UNSCORED: f"y{sub(self.number)}",
        }[self.found]  # fmt: skip


def in_turn(memo: Memo, plans: Mapping[str, Plan], steps: Integers) -> Work[Outcome[list[Turn]]]:
    """The outcome is the first method's. Its detail holds the stages of all, method by method."""
    first, methods = next(iter(plans.values())), list(plans)
    truth, ((_, _, reference, *_),) = first.problem.truth, (yield from stretches_of(memo, first, steps))
    count = truth.sources.shape[1] if truth else min(reference.vectors.shape[1], MOST_OWN_STAGES)
    passes = [_stages(method, plan, count, reference, steps) for method, plan in plans.items()]
    turns: list[Turn] = []
    # Stage by stage, so that every method has something to show in the first picture.
    for index in range(count * len(passes)):
        so_far = functools.partial(_outcome, first, turns) if index >= len(passes) else None
        yield Progress(index / count / len(passes), so_far)
        if turn := next(passes[index % len(passes)], None):
            turns = sorted([*turns, turn], key=lambda turn: methods.index(turn.method))
    return _outcome(first, turns)


def _outcome(plan: Plan, turns: list[Turn]) -> Outcome[list[Turn]]:
    own, title = [turn for turn in turns if turn.method == turns[0].method], plan.kind.title
    worst = {name: float(np.max([turn.curves[name][-1] for turn in own])) for name in ("isr", "fit_error")}
    good = [turn for turn in own if turn.found in (Found.ANSWER, Found.NEAR, Found.UNSCORED)]
    faults = [turn for turn in own if turn not in good]
    names = [turn.name for turn in good[:MOST_LISTED]] + [f"{len(good) - MOST_LISTED} more"] * (
        len(good) > MOST_LISTED
    )
    ending = f"brings out {listed(names)}" if good else "brings out no source"
    summary = f"{title} {ending}."
    if plan.problem.truth is None:
        summary = f"{title} takes {len(good)} outputs from the recording, each removed before the next."
    elif good:
        summary = f"{title} {ending}, at an ISR of {shown(np.max([turn.curves['isr'][-1] for turn in good]))} dB or less."
    for turn in faults[:MOST_FAULTS]:
        summary += f" Stage {turn.number} {'is ' * (turn.found != Found.NOTHING)}{turn.name}."
    summary += f" {len(faults) - MOST_FAULTS} more fail." * (len(faults) > MOST_FAULTS)
    summary += "".join(
        f" Stage {turn.number} looks like sensor noise."
        for turn in good
        if turn.status.noise and not plan.problem.truth
    )
    found = (
        faults[-1].found
        if faults
        else Found.NEAR
        if any(turn.found == Found.NEAR for turn in own)
        else own[0].found
    )
    return Outcome(
        status=min((turn.status for turn in own), key=lambda status: (status.state != State.DIVERGED, status.is_sound)),
        found=found,
        scores={"fit_error": worst["fit_error"], **({"worst_isr": worst["isr"]} if plan.problem.truth else {})},
        summary=summary, ending="no stage diverges" if found == Found.UNSCORED else f"it {ending}", error=len(faults),
        detail=turns,
    )  # fmt: skip


def _stages(method: str, plan: Plan, count: int, reference: Reference, steps: Integers) -> Iterator[Turn]:
    model, samples = plan.kind(**plan.legs[0].arguments), plan.problem.samples[: plan.stop]
    for number, stage in enumerate(extract_in_turn(model, samples, count)):
        assert stage.path is not None
        W, final = weights_at(stage.path, steps)[:, 0], np.tile(stage.component, (len(reference.duals), 1))
        nearest = int(np.abs(reference.coordinates(final)[-1]).argmax())
        size = np.abs(stage.component).max() / np.abs(stage.path.weights[-1]).max().clip(1e-100)
        output = padded(size * stage.path.output[:, 0], len(samples))
        found, source, isr = Found.UNSCORED, number, np.full(len(W), np.nan)
        if truth := plan.problem.truth:
            found, source, _ = heard(truth.at(0), reference, stage.component)
            isr, output = reference.isr(W, source), output * np.sign(reference.gains(final)[-1, source])
        with np.errstate(invalid="ignore"):
            peaks = scores.output_kurtosis(samples @ stage.component)
        curves = {
            "isr": isr, "cost": reference.cost(W, not model.minimises_cost),
            "fit_error": reference.fit_error(W, nearest), "autocorrelation": reference.autocorrelation(W),
        }  # fmt: skip
        yield Turn(
            method, number + 1, stage.status, Found.NOTHING if stage.status.state == State.DIVERGED else found, source,
            stage.component, output, peaks, float(reference.eigenvalues[-1, nearest]), steps, curves,
        )  # fmt: skip
