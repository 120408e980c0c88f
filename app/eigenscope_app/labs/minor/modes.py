"""The rule's step, linearised at its solution: its eigenvalues in the unit circle, beside the run."""

from typing import Any

import numpy as np

from eigenscope.minor import BatchEigh
from eigenscope.rules import Linearisation, Mode
from eigenscope_app.core.drawing import signed
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Dots, Line, Mark, Measured, Picture, Plot, Rule, Table, Timeline
from eigenscope_app.labs.minor.curves import measures
from eigenscope_app.labs.minor.outcome import Columns
from eigenscope_app.labs.minor.rules import END, GuardedMoller
from eigenscope_app.labs.minor.settings import METHOD, OF_METHODS, RULE, SCENE, SceneView

TURN = np.linspace(0, 2 * np.pi, 181)
REACH = 1.35
KINDS = {
    "length": ("a length", "c1"),
    "pair": ("between columns", "c2"),
    "outside": ("out of the subspace", "c0"),
    "state": ("the rule's state", "c3"),
}
HOW_MEASURED = (
    "Central differences on the rule's mean step, at the eigenvectors of the true covariance. It holds near them "
    "only. Eigenvectors count from the end that is sought."
)
IN_THE_MEAN = "That is for the mean step, and the noise of single samples can upset a far shorter one."
HELP = (
    "A small error of each shape is multiplied by its eigenvalue at every step. Inside the circle it decays."
)


class Modes(SceneView):
    name, title = "modes", "Modes"
    controls = {**SCENE, "end": END, "method": METHOD, **RULE, **OF_METHODS}
    is_live = False

    def offers(self, kind: Any) -> bool:
        return super().offers(kind) and kind not in (GuardedMoller, BatchEigh)

    def run(self) -> Work[Outcome[Columns]]:
        """The modes are the explanation here."""
        return self.measure(self.method, 0)

    def draw(self, outcome: Outcome[Columns], playhead: float) -> Picture:
        near = self.near(self.method, at_this_step=True)
        if isinstance(near, str):
            raise ValueError(near)
        notices, verdict = [*self.notices(), HOW_MEASURED], _verdict(near)
        if near.t and near.modes:
            notices.append(
                f"The rule reads t, and is linearised at the run's last step, t = {near.t:,}. "
                "Earlier steps may be less stable."
            )
        if getattr(self.registry[self.method], "state_names", ()) and near.modes:
            notices.append("The rule's own state is linearised together with its weights.")
        if near.modes and near.is_fixed_point and not near.unstable and self.reads_samples(self.method):
            verdict += f" {IN_THE_MEAN}"
        return self.framed(
            outcome, [_circle(near), *measures([outcome], self)[:2]], Timeline(outcome.steps[-1]), columns=(1, 1),
            sentence=f"{verdict} {outcome.summary}", hints=self.hints(), notices=notices,
            table=_table(near) if near.modes else None,
            tone="neutral" if outcome.tone == "good" and near.unstable else outcome.tone,
        )  # fmt: skip


def _verdict(near: Linearisation) -> str:
    if near.undecided:
        return near.undecided
    if near.restores_length is None:
        return "The rule does not rest at the eigenvectors."
    length = f"The length {'restores' if near.restores_length else 'does not restore'} itself."
    if not near.is_fixed_point:
        return f"The rule does not rest at the eigenvectors. {length}"
    if mode := near.unstable:
        return f"Near the solution an error grows by {_percent(mode)} a step: {mode.name}. {length}"
    if mode := near.slowest:
        slowest = f"the slowest to decay loses {_percent(mode)} a step: {mode.name}"
        return f"Near the solution no error grows, and {slowest}. {length}"
    return f"Near the solution no error grows or decays. {length}"


def _percent(mode: Mode) -> str:
    return (
        f"{np.format_float_positional(100 * abs(abs(mode.eigenvalue) - 1), 3, fractional=False, trim='-')} %"
    )


def _circle(near: Linearisation) -> Plot:
    def dots(modes: list[Mode], **style: Any) -> Dots:
        values = np.array([mode.eigenvalue for mode in modes])
        # One that has left the plot is drawn at its edge.
        shown = values * np.minimum(1, (REACH - 0.05) / np.abs(values).clip(1e-9))
        return Dots(shown.real, shown.imag, measured=Measured(values.imag, values.real), **style)

    marks: list[Mark] = [
        Rule(y=0, colour="line", is_decoration=True),
        Line(np.cos(TURN), np.sin(TURN), colour="theory", width=1.25, is_decoration=True),
    ]
    for kind, (label, colour) in KINDS.items():
        if modes := [mode for mode in near.modes if mode.kind == kind]:
            marks.append(dots(modes, colour=colour, size=4.5, alpha=0.8, label=label))
    for mode, label, colour in ((near.slowest, "slowest", "ink"), (near.unstable, "unstable", "warn")):
        marks += [dots([mode], colour=colour, size=9, shape="ring", label=label)] if mode else []
    across, up = Axis("real part", -REACH, REACH), Axis("imaginary part", -REACH, REACH)
    return Plot("Eigenvalues of the step", across, up, marks, help=HELP, square=True, rows=2)


def _table(near: Linearisation) -> Table:
    def row(role: str, mode: Mode) -> list[str]:
        value, rate = mode.eigenvalue, abs(np.log(max(abs(mode.eigenvalue), 1e-300)))
        turning = f" ± {abs(value.imag):.4f} i" * (abs(value.imag) > 5e-5)
        steps = "never" if mode.fate == "neutral" else f"{max(1, np.log(10) / rate):,.0f}"
        return [role, mode.name, signed(value.real, 5) + turning, steps]

    roles = {
        "Unstable": near.unstable,
        "Neutral": next((mode for mode in near.modes if mode.fate == "neutral"), None),
        "Slowest": near.slowest,
        "Moves most": max(near.modes, key=lambda mode: abs(mode.eigenvalue - 1)),
    }
    rows = [row(role, mode) for role, mode in roles.items() if mode]
    return Table(["Mode", "The error", "Eigenvalue", "Steps to change tenfold"], rows, [""] * len(rows))
