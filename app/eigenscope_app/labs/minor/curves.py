"""The paper's four measures of one rule."""

from dataclasses import replace

import numpy as np

from eigenscope_app.core.causes import explained
from eigenscope_app.core.controls import ALGORITHM, TRIALS, switch
from eigenscope_app.core.drawing import component_colour, sub, theory
from eigenscope_app.core.job import Work, finish
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Axis, Line, Mark, Picture, Plot, Rule, Timeline
from eigenscope_app.core.race import Race, Trials, race, states, summed_up
from eigenscope_app.core.runner import CURVE_POINTS
from eigenscope_app.labs.minor.outcome import GOAL_COSINE, Columns, measured
from eigenscope_app.labs.minor.rules import END, MINOR, end_of
from eigenscope_app.labs.minor.settings import METHOD, OF_METHODS, RULE, SCENE, SceneView

FIRST_ONLY = "Every trial diverged, so only the first is drawn."
PRINTED_ORDER = switch(
    False, "Pair columns as printed",
    "Score column j against the j-th smallest eigenvalue, as the paper's Theorem 2 has it. The theorem's "
    "order is reversed, so the outer cosines then fall to zero.", ALGORITHM, rare=True,
)  # fmt: skip


class Curves(SceneView):
    name, title = "curves", "Curves"
    controls = {
        **SCENE,
        "trials": TRIALS,
        "end": END,
        "method": METHOD,
        **RULE,
        "printed_order": PRINTED_ORDER,
        **OF_METHODS,
    }

    def run(self) -> Work[Race]:
        """The worst trial gets the explanation that a single one would."""
        result = yield from race(self.methods, self.settings.trials, self.measure)
        trials, worst = list(result.first), _worst(result.first)
        trials[worst] = yield from explained(self, trials[worst], worst, lambda: result)
        return Race({self.method: trials})

    def draw(self, result: Race, playhead: float) -> Picture:
        trials, worst = result.first, _worst(result.first)
        sentence, tone = trials[worst].sentence, trials[worst].tone
        if len(trials) > 1:
            arrived = sum(trial.found == Found.ANSWER for trial in trials)
            tally = (
                f"{arrived} of {len(trials)} trials end with cosines over {GOAL_COSINE} ({states(trials)})."
            )
            if tone == "bad" and 2 * arrived > len(trials):
                tone = "neutral"
            sentence = tally if tone == "good" else f"{tally} Trial {worst + 1}: {sentence}"
        notices = [
            *self.notices(),
            *([FIRST_ONLY] if _all_diverged(trials) and result.notices else result.notices),
        ]
        return self.framed(
            trials[0], measures(trials, self), Timeline(len(self.problem())), sentence=sentence, tone=tone,
            hints=self.hints(), notices=notices,
        )  # fmt: skip


def _worst(trials: Trials) -> int:
    return min(range(len(trials)), key=lambda trial: (trials[trial].grade, trials[trial].tone == "good"))


def _all_diverged(trials: Trials) -> bool:
    return all(trial.diverged for trial in trials)


def _close_up(run: Outcome[Columns], view: SceneView) -> Outcome[Columns]:
    """An early blow-up, step by step: on the whole axis it would be one pixel wide."""
    end = max(20, round(1.25 * run.status.step))
    if end > min(CURVE_POINTS, run.steps[-1]):
        return run
    return replace(
        finish(
            measured(
                view.trial_plan(view.method, record_every=1).until(end),
                view.order,
                view.resting_norms(view.method),
            )
        ),
        status=run.status,
    )


def measures(trials: Trials, view: SceneView) -> list[Plot]:
    ending: list[Mark] = []
    if _all_diverged(trials):
        trials = [_close_up(trials[0], view)]
        ending.append(Rule(x=trials[0].status.step, text="diverged", colour="warn"))
    steps, columns = trials[0].steps, trials[0].detail
    across, r = Axis("step", 0, steps[-1]), len(columns.of_weights)
    # A live change of the weights can send a column on to another eigenvector.
    targets = [
        "→".join(map(sub, taken[np.r_[0, np.flatnonzero(np.diff(taken)) + 1][-3:]] + 1))
        for taken in columns.targets.T
    ]
    names = [f"w{sub(column + 1)}" for column in columns.of_weights]
    pairs = names if columns.subspace_only else [f"{w}·u{u}" for w, u in zip(names, targets, strict=True)]
    if any((trial.detail.of_weights != columns.of_weights).any() for trial in trials):
        names = pairs = [f"u{u}" for u in targets]

    def plot(
        title: str, name: str, up: Axis, labels: list[str], levels: np.ndarray | None, help: str
    ) -> Plot:
        marks, decimals = [*ending], None if r > 3 else 4 if name == "eigenvalues" else 3
        for i, label in enumerate(labels):
            colour, curves = component_colour(i), [trial.curves[name][:, i] for trial in trials]
            marks += (
                [] if levels is None else [theory(steps, levels[:, i], colour, name=f"{label}, in theory")]
            )
            marks += summed_up(steps, curves, up, colour, name == "cosines", label=label, readout=decimals)
        return Plot(title, across, up, marks, help=help)

    other_end = "principal" if end_of(view.registry[view.method]) == MINOR else MINOR
    overlaps = [trial.curves["overlap"] for trial in trials]
    *band, overlap = summed_up(steps, overlaps, Axis("", 0, 1), "ink", floor=1e-8, label="W", readout=4)
    assert isinstance(overlap, Line)
    return [
        plot(
            "Cosine with the subspace" if columns.subspace_only else "Direction cosine", "cosines",
            Axis("|cos|", 0, 1.04), pairs, None,
            "Between each column of W and the eigenvector that it should find. 1 is exact.",
        ),
        plot(
            "Length", "norms", _from_zero("‖w‖", (1.3 if columns.rests else 4) * columns.resting_norms.max()), names,
            columns.resting_norms if columns.rests else None,
            "Dashed: where each length should rest, which is 1/√d for the weighted rule.",
        ),
        plot(
            "Eigenvalue", "eigenvalues", _from_zero("w′R w / w′w", 1.8 * columns.true_eigenvalues.max()),
            [f"λ{u}" for u in targets], columns.true_eigenvalues,
            "The Rayleigh quotient of each column. Dashed: the true eigenvalues.",
        ),
        Plot(
            f"Overlap with the {other_end} subspace", across,
            Axis("rms cosine", 3e-9 if np.asarray(overlap.y)[-1] < 1e-3 else 1e-3, 1.5, log=True), [*ending, *band, overlap],
            help="How much of W still points along the eigenvectors that it should avoid. Drawn down to 1e-8.",
        ),
    ]  # fmt: skip


def _from_zero(label: str, top: float) -> Axis:
    return Axis(label, 0, Axis.around(label, [0, max(top, 1e-12)]).high)
