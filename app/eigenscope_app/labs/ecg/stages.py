"""Stages: what one stage takes and gives, and what is lost when it is switched off."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from eigenscope.arrays import Floats
from eigenscope.ecg import MATERNAL_HEART, STAGES
from eigenscope.ecg.summary import message
from eigenscope_app.core.controls import ALGORITHM, choice, switch
from eigenscope_app.core.drawing import signed
from eigenscope_app.core.job import ITS_OWN, Progress, Work, converted, within
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Picture, Plot, Table
from eigenscope_app.core.traces import Window, stacked, typical_range
from eigenscope_app.labs.ecg.automatic import Automatic, chain
from eigenscope_app.labs.ecg.findings import Findings
from eigenscope_app.labs.ecg.hearts import averages_plot, fetal_lane, rates_plot, result_window, shades
from eigenscope_app.labs.ecg.lanes import lane, lanes
from eigenscope_app.labs.ecg.settings import SCENE

VISIBLE_SECONDS = 4.0
HEADER = ["Stages", "Fetal beats", "Missed", "Extra", "F1", "Confidence", "Averaged beat over scatter"]
STAGE_TITLES = {
    "filter": "Filter",
    "cancel": "Cancel the mother",
    "separate": "Separate",
    "choose": "Choose a source",
    "track": "Track the beats",
    "match": "Matched filter",
    "refine": "Refine the trace",
}

Compared = dict[frozenset[str], Outcome[Findings]]  # by the stages that are off


class Stages(Automatic):
    name, title = "stages", "Stages"
    controls = {
        **SCENE,
        "stage": choice(
            STAGE_TITLES,
            "Look at",
            "The stage whose input and output are drawn.",
            ALGORITHM,
            default="cancel",
        ),
        **{name: switch(True, title, STAGES[name], ALGORITHM) for name, title in STAGE_TITLES.items()},
    }

    @property
    def switched_off(self) -> frozenset[str]:
        return frozenset(name for name in STAGES if not getattr(self.settings, name))

    @property
    def _compared(self) -> list[frozenset[str]]:
        off, stage = self.switched_off, self.settings.stage
        return list(dict.fromkeys([frozenset(), off - {stage}, off | {stage}]))

    def run(self) -> Work[Compared]:
        """The result that is shown comes first. All are kept, so a switch flips back at once."""
        compared, done = self._compared, Compared()
        for index, off in enumerate(sorted(compared, key=lambda off: off != self.switched_off)):
            work = converted(self.analysed(off, slot=compared.index(off)), partial(_under, off))
            if done:
                yield Progress(index / len(compared), done.copy, "Finding the beats")
            done |= yield from within(work, index, len(compared), done.copy if done else ITS_OWN)
        return done

    def draw(self, outcomes: Compared, playhead: float) -> Picture:  # type: ignore[override]
        off, stage = self.switched_off, self.settings.stage
        done = {each: outcome.detail for each, outcome in outcomes.items()}
        found, compared = done[off], self._compared
        if found.is_early and stage != "filter":
            stage = "cancel"  # the last that has run
        window = result_window(found, playhead, VISIBLE_SECONDS)
        before, after = _input_and_output(found, window, stage, off)
        before.title, after.title = (
            f"In: {before.title}",
            f"Out{' (stage off)' * (stage in off)}: {after.title}",
        )
        result = _with_beats(f"{found.leads.name}: the result", found, window, found.result.fetal)
        result.columns = 2
        sentence = outcomes[off].sentence if found.is_early else _sentence(done, off, stage, self.start)
        return self.framed(
            outcomes[off], [before, after, result], window.timeline(), sentence=sentence,
            equation=chain(off, stage), rows=(5, 3), notices=[*self.notices(), *found.result.notices],
            table=Table(HEADER, [_row(each, done.get(each), each == off) for each in compared]),
        )  # fmt: skip


def _under(off: frozenset[str], outcome: Outcome[Findings]) -> Compared:
    return {off: outcome}


def whole_leads(
    title: str, window: Window, signals: Floats, names: Sequence[str], sized_by: Floats | None = None
) -> Plot:
    """Stacked traces that do not wait for the playhead."""
    plot = stacked(
        title, window, signals, names, typical_range(signals if sized_by is None else sized_by), whole=True
    )
    plot.x = window.axis()
    return plot


def _input_and_output(found: Findings, window: Window, stage: str, off: frozenset[str]) -> tuple[Plot, Plot]:
    result, recording, names = found.result, found.leads, found.leads.channels
    if not result.sources.shape[1] and not found.is_early:
        raise ValueError(
            "No stretch between the gaps is long enough to look at. Choose other channels or times."
        )

    def filtered() -> Plot:
        return whole_leads(f"the {'filtered ' * ('filter' not in off)}leads", window, result.filtered, names)

    def residue(sized_by: Floats | None = None) -> Plot:
        title = "the leads, the mother still in" if "cancel" in off else "the leads without the mother"
        return whole_leads(title, window, result.residue, names, sized_by)

    def sources() -> Plot:
        title = ("the leads" if "separate" in off else "the sources") + ", most fetal first" * (
            "choose" not in off
        )
        return whole_leads(
            title, window, result.sources, [f"source {j + 1}" for j in range(result.sources.shape[1])]
        )

    def chosen() -> Plot:
        marks = [lane(window, result.sources[:, 0], 0, time=None, name="source 1")]
        return Plot("the first source", window.axis(), lanes(["source 1"]), marks, scrolls=True)

    def tracked() -> Plot:
        if "match" in off:
            return _with_beats("the first source", found, window, result.sources[:, 0], keyed=False)
        return _with_beats("the matched filter's output", found, window, result.matched, keyed=False)

    match stage:
        case "filter":
            raw = Window(len(recording), recording.rate, window.visible, window.playhead)
            return whole_leads("the leads as recorded", raw, recording.samples, names), filtered()
        case "cancel":
            return filtered(), residue(result.filtered)  # on one scale, to show how little is left
        case "separate":
            return residue(), sources()
        case "choose":
            return sources(), chosen()
        case "track":
            return tracked(), replace(rates_plot(found, window.end), title="heart rates")
        case "match":
            return chosen(), tracked()
    return residue(), replace(averages_plot(found), title="the traces, averaged over their beats")


def _with_beats(title: str, found: Findings, window: Window, signal: Floats, keyed: bool = True) -> Plot:
    marks = [*shades(found, window), *fetal_lane(found, window, signal, 0)]
    marks = marks if keyed else [replace(mark, label="") for mark in marks]
    name = "what is left" if found.is_early else "fetus" if found.result.found else "no rhythm"
    return Plot(title, window.axis(), lanes([name]), marks, scrolls=True)


def _row(off: frozenset[str], found: Findings | None, is_shown: bool) -> list[str]:
    name = "Without " + ", ".join(name for name in STAGES if name in off) if off else "All"
    name += " (shown)" * is_shown
    if found is None or found.is_early:
        return [name, *["…"] * (len(HEADER) - 1)]
    score = None if _marks_mother(found) else found.score
    scores = [f"{len(score.missed):,}", f"{len(score.extra):,}", f"{score.f1:.3f}"] if score else ["–"] * 3
    return [
        name,
        f"{len(found.result.fetal_beats):,}",
        *scores,
        f"{found.confidence:.2f}",
        "–" if found.clearness is None else f"{signed(found.clearness, 1)} dB",
    ]


def _marks_mother(found: Findings) -> bool:
    return found.score is not None and found.score.heart == MATERNAL_HEART


def _sentence(done: dict[frozenset[str], Findings], off: frozenset[str], stage: str, start: float) -> str:
    result = done[off].result
    opening = f"{message(result.fetal_beats, result.stretches, result.rate_doubt, start)}."
    on, without = done.get(off - {stage}), done.get(off | {stage})
    if on is None or without is None:
        return opening
    if stage == "refine" and on.clearness is not None and without.clearness is not None:
        return (
            f"{opening} Refining moves no beat, but restores the slow waves that the sources lack. Beat over "
            f"scatter: {signed(on.clearness, 1)} dB with it, {signed(without.clearness, 1)} without."
        )
    if on.f1 is None or without.f1 is None or _marks_mother(on) or _marks_mother(without):
        name, scores = "Confidence", (on.confidence, without.confidence)
    else:
        name, scores = "F1", (on.f1, without.f1)
    is_covered = on.result.found and scores[0] - scores[1] < 0.02
    covered = ": here the other stages make up for it" if is_covered else ""
    return f"{opening} {name} is {scores[0]:.2f} with “{STAGE_TITLES[stage]}” and {scores[1]:.2f} without{covered}."
