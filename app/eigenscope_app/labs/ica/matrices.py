"""The stack of matrices as heat maps that go diagonal sweep by sweep."""

import numpy as np

from eigenscope.arrays import Array, Floats
from eigenscope_app.core.drawing import component_colour, sub
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Dots, Image, Line, Mark, Picture, Plot, Text
from eigenscope_app.labs.ica.outcome import Unmixing
from eigenscope_app.labs.ica.plots import (
    FLOOR,
    picture,
    progress_plot,
    step_axis,
    stepped,
)
from eigenscope_app.labs.ica.settings import RULE, SCENE, IcaView

MOST_TILES, ACROSS = 12, 6
PITCH = (1.12, 1.24)
# Matrices that hold only sampling error should look empty, not be stretched to full colour.
LEAST_SCALE = 0.5


class Matrices(IcaView):
    name, title = "matrices", "Matrices"
    controls = {**SCENE, **RULE}
    methods = ("joint",)
    usual_sources = 4

    def draw(self, outcome: Outcome[Unmixing], playhead: float) -> Picture:
        run = outcome.detail
        stack, (times, rotations) = run.path.stack, run.film
        assert stack is not None
        names = _names(self, run, len(stack))
        shown = np.arange(min(len(stack), MOST_TILES))
        film = rotations[:, None] @ stack[shown] @ rotations[:, None].conj().mT
        plots = [
            _heat_maps(times, film, names),
            _diagonals(times, film),
            Plot(
                "Off the diagonals",
                step_axis(run.model.step_name, run.steps),
                Axis("share of the squares", 0.7 * FLOOR, 1.5, log=True),
                stepped(run.off_diagonal, self.colours[self.method], "share"),
                help="What the solver makes small. It needs no knowledge of the sources.",
            ),
            progress_plot(self, outcome, title="Error"),
        ]
        return picture(self, outcome, plots, columns=(1, 1, 1), rows=(1.6, 1))


def _names(view: IcaView, run: Unmixing, count: int) -> list[str]:
    if view.settings.solver == "pencil":
        names = ["the clearest matrix"]
    elif view.settings.family == "lags":
        halves = (" (re)", " (im)") if run.problem.is_complex else ("",)
        names = [
            f"lag {view.settings.tau * (i + 1)}{half}" for i in range(view.settings.n_lags) for half in halves
        ]
    else:
        names = [f"{view.settings.family[:-1]} {number}" for number in range(1, count)]
    return ["covariance", *names]


def _heat_maps(times: Floats, film: Array, names: list[str]) -> Plot:
    count, sizes = film.shape[1], np.abs(film)
    across = count if count <= ACROSS else (count + 1) // 2
    scale = max(float(sizes[:, 1:].max()), LEAST_SCALE)
    marks: list[Mark] = []
    for index in range(count):
        left, top = index % across * PITCH[0], -(index // across) * PITCH[1]
        marks += [
            Image(
                sizes[:, index, ::-1], (left, left + 1, top - 1, top), (scale if index else 1.0, 0.0),
                ramp="heat", smooth=False, frames=times, blend=True, key=None if index else ("large", "zero"),
            ),
            Text(left + 0.5, top + 0.09, names[index], colour="muted"),
        ]  # fmt: skip
    title = "The matrices, as the outputs see them" + f" ({count} of {len(names)})" * (count < len(names))
    x = Axis("", -0.05, across * PITCH[0] - 0.07, ticks=[])
    y = Axis("", -1.02 - (count > across) * PITCH[1], 0.2, ticks=[])
    doc = "The size of each entry of W Q W*. Independent outputs leave only the diagonals."
    return Plot(title, x, y, marks, help=doc, columns=3, square=True)


def _diagonals(times: Floats, film: Array) -> Plot:
    diagonals = film.diagonal(axis1=-2, axis2=-1).real
    places = np.arange(1.0, film.shape[1])
    marks = [
        kind(
            places,
            diagonals[:, 1:, i],
            frames=times,
            blend=True,
            colour=component_colour(i),
            name=f"y{sub(i + 1)}",
        )
        for i in range(diagonals.shape[-1])
        for kind in (Line, Dots)
    ]
    doc = "One line for each output. Sources can be told apart only where their lines differ."
    across = Axis("matrix", 0.5, len(places) + 0.5, ticks=[(place, f"{place:.0f}") for place in places])
    up = Axis.around("entry", diagonals[:, 1:], 0, LEAST_SCALE)
    return Plot("Along the diagonals", across, up, marks, help=doc)
