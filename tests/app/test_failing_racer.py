"""A racer that raises fails alone."""

import pytest

from eigenscope_app.labs import LABS

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

FILE = """import eigenscope as es

def until(t):
    if t > 400:
        raise KeyError("tired")

@es.rule("minor", eta=(0.01, 1e-4, 1))
def tired(w, R, t, eta):
    until(t)
    return w + eta * ((w @ R @ w) * w - (2 * (w @ w) - 1) * R @ w)

@es.rule("extraction")
def weary(w, t):
    until(t)
    return w
"""


@pytest.fixture(autouse=True)
def _rules(load_rules):
    load_rules(FILE)


@pytest.mark.parametrize(
    ("name", "values", "failing", "other"),
    [
        ("minor", {"view": "race"}, "tired", "moller"),
        ("extraction", {"view": "success", "sweep_trials": 1}, "weary", "quasi-newton"),
    ],
)
def test_the_others_race_on_and_the_page_names_its_line(name, values, failing, other):
    lab = LABS[name]
    *_, shown = lab.draw(settings := lab.settings(methods=[failing, other], **values))
    alone = lab.picture(lab.settings(methods=[other], **values))
    assert shown.sentence == alone.sentence == lab.picture(settings).sentence
    assert len(shown.table.rows) == 1 and shown.progress == 1
    assert "failed, and is left out. mine.py, line 5: KeyError: 'tired'" in shown.notices[0]
    with pytest.raises(ValueError, match="line 5"):
        lab.picture(lab.settings(methods=[failing], **values))
