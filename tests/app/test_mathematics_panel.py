import pytest

from eigenscope_app.labs import LABS
from eigenscope_app.web.controls import describe
from eigenscope_app.web.mathematics import mathematics_of

VIEWS = [(name, view.name) for name, lab in LABS.items() for view in lab.views]


@pytest.mark.parametrize(("name", "view"), VIEWS)
def test_every_view_explains_itself_and_each_symbol_with_a_slider_finds_it(name, view):
    lab = LABS[name]
    shown = mathematics_of(lab, view := lab.view(lab.settings(view=view)))
    assert [each["name"] for each in shown["statements"]] == ["The model", "The cost", "The update"]
    assert shown["scores"] and shown["source"] and shown["symbols"]
    entries = [*shown["statements"], *shown["symbols"], *shown["scores"]]
    assert all(each["lines"][0].startswith(b"<svg") for each in entries if each["latex"])
    sliders = {"eta", "beta", "tau", "weights"} & {each["parameter"] for each in shown["symbols"]}
    fixed = {"fit": {"beta"}, "landscapes": {"beta"}}.get(view.name, set())
    assert sliders - fixed <= {spec["sets"] for spec in describe(view)}


def test_definitions_name_views_that_exist():
    for lab in LABS.values():
        assert {name for each in lab.definitions for name in each.views.split()} == {
            view.name for view in lab.views
        }
