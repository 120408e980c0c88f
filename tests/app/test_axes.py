"""No curve lies wholly outside its axes."""

import numpy as np
import pytest

from eigenscope_app.core.axes import showing_curves
from eigenscope_app.core.picture import Axis, Line, Plot
from eigenscope_app.labs import LABS

UP = Axis("y", 0, 2)


def axis_for(y, up=UP):
    return showing_curves(Plot("", Axis("x", 0, len(y)), up, [Line(np.arange(len(y)), y)])).y


def test_an_axis_gives_way_only_on_the_side_of_a_hidden_curve():
    assert axis_for([7.0] * 20).low == 0 and 7 < axis_for([7.0] * 20).high <= 10
    assert axis_for([-3.0] * 20).high == 2 and -5 <= axis_for([-3.0] * 20).low < -3
    assert 1e-9 < axis_for([1e-8, np.nan], Axis("y", 1e-3, 1.5, log=True)).low < 1e-8


@pytest.mark.parametrize("y", [[1.0, 1.0, 5.0], [-9.0, 9.0], [np.nan] * 3, 10.0 ** np.arange(100)])
def test_an_axis_stays_for_a_curve_that_shows_crosses_or_blows_up(y):
    assert axis_for(y) == UP


@pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
def test_the_printed_rule_on_a_negative_coefficient_is_in_view():
    lab = LABS["extraction"]
    for plot in lab.picture(lab.settings(**lab.presets["A negative coefficient, as printed"])).plots[:2]:
        y = next(mark.y for mark in plot.marks if getattr(mark, "readout", None))
        assert plot.y.low < np.nanmedian(y) < plot.y.high
