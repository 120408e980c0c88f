"""What the browser is told to read at the pointer is what was measured, however a mark is drawn."""

import numpy as np
import pytest

from eigenscope_app.core.picture import Dots, Line
from eigenscope_app.core.traces import Window
from eigenscope_app.labs import LABS
from eigenscope_app.web.packet import _fields

VIEWS = [(lab, view.name) for lab in LABS for view in LABS[lab].views if not view.is_endless]


@pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
@pytest.mark.parametrize(("lab", "view"), VIEWS)
def test_every_value_read_was_measured(lab, view):
    picture = LABS[lab].picture(LABS[lab].settings(view=view))
    marks = [mark for plot in picture.plots for mark in plot.marks if isinstance(mark, Line | Dots)]
    for mark in (mark for mark in marks if not mark.is_decoration):
        sent, true = _fields(mark), np.ravel(mark.measured.y if mark.measured else mark.y)
        if not len(true := np.sort(true[np.isfinite(true)])):
            continue
        assert sent["scale"] or sent["true_y"] is not None, mark.name
        read = np.ravel(np.polyval(sent["scale"][::-1], mark.y) if sent["scale"] else sent["true_y"])
        read, slack = read[np.isfinite(read)], 1e-6 * np.abs(true).max()
        nearest = true[np.searchsorted(true, read - slack).clip(max=len(true) - 1)]
        np.testing.assert_allclose(read, nearest, atol=2 * slack, err_msg=mark.name)


@pytest.mark.parametrize(("rate", "stretch"), [(250, None), (1000, 0.006), (2048, 12 / 2048)])
def test_a_thinned_trace_says_in_what_stretch_each_peak_lies(rate, stretch):
    signal = np.random.default_rng(0).normal(size=60 * rate)
    line = Window(len(signal), rate, 6, 20.3).line(signal)
    assert _fields(line)["stretch"] == pytest.approx(stretch)
    for start, peaks in zip(line.x[::2], line.y.reshape(-1, 2), strict=True) if stretch else ():
        inside = signal[round(start * rate) : round((start + stretch) * rate)]
        assert sorted(peaks) == [inside.min(), inside.max()]
