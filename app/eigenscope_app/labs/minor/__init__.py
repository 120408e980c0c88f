from eigenscope import WeightedMoller
from eigenscope_app.experiments.minor.run import run_minor
from eigenscope_app.experiments.minor.settings import MinorSettings
from eigenscope_app.lab import Lab
from eigenscope_app.picture import *


def draw(s, p):
    r = run_minor(s)
    yield Picture(
        [
            Plot(
                "a",
                Axis("x", 0, s.steps),
                Axis("y", 1e-4, 1, log=True),
                [Line(r.steps, r.overlap, time=r.steps)],
            )
        ],
        Timeline(s.steps),
        "x",
        equation=WeightedMoller.equation,
    )


LAB = Lab("minor", "Minor components", "x", MinorSettings, draw)
