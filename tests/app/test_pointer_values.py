"""What the browser is told to read at the pointer is what was measured, however a mark is drawn."""

import numpy as np
import pytest

from eigenscope_app.core.picture import Dots, Line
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
