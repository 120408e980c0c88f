"""Each method's declaration against its formulas."""

import itertools
import unicodedata
from xml.etree import ElementTree

import numpy as np
import param
import pytest
import ziamath
from latex2mathml.converter import convert

import eigenscope as es
from eigenscope import extraction, ica, minor, rules
from eigenscope.ecg.mathematics import FETAL_ECG

BUILT_IN = [
    *minor.METHODS.values(),
    *extraction.METHODS.values(),
    *ica.METHODS.values(),
    es.PeriodicComponents,
]
BUILT_IN += [*rules.PRINCIPAL_METHODS.values(), *rules.ONLINE_ICA_METHODS.values()]
TYPED = [rules.as_typed(kind) for kind in BUILT_IN if kind.update_text]
TYPED += [
    es.typed_rule("ica", "g2 = tanh(y)*y; B + rate/t*(I - outer(g2, y)) @ B"),
    es.typed_rule("extraction", "w + A*(w @ x_lag)*x/power"),
]
SCHOOL = {"log", "tanh", "det", "min", "max"}
pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")


def read(latex, explained=None):
    """The names in a formula, by way of MathML. A subscript belongs to a name only if that one is explained."""

    def names(node):
        tag, text = node.tag.split("}")[1], node.text or ""
        if tag == "mtext":
            return []
        if tag == "mrow" and len(node) > 1 and all(part.get("mathvariant") == "normal" for part in node):
            return ["".join(node.itertext())]
        if tag == "mover" and node[1].text in "^~":
            return [names(node[0])[0] + node[1].text]
        if tag in ("msub", "msubsup") and len(base := names(node[0])) == 1:
            whole = f"{base[0]}_{''.join(node[1].itertext())}"
            if explained is None or whole in explained:
                return [whole, *(name for part in node[2:] for name in names(part))]
        is_name = text and (text in "⊤*∗′¯⊙∘" or unicodedata.category(text[0])[0] == "L")
        return [text] * bool(is_name) + [name for part in node for name in names(part)]

    return set(names(ElementTree.fromstring(convert(latex)))) - SCHOOL


def equations(kind):
    """Every form that the switches give, and that of a fit to a wide spectrum."""
    choices = {
        name: [False, True] if isinstance(declared, param.Boolean) else declared.objects
        for name, declared in kind.param.objects(False).items()
        if isinstance(declared, param.Boolean | param.Selector)
    }
    models = [
        kind(**dict(zip(choices, values, strict=True))) for values in itertools.product(*choices.values())
    ]
    if kind is es.WeightedMoller:
        models.append(kind().fit_covariance(np.diag(np.geomspace(1e-9, 1, 8)), 200))
    return {kind.equation} | {model.equation_in_use for model in models}


def check_symbols(declared, updates):
    listed = [name for symbol in declared.symbols for name in read(symbol.latex)]
    assert len(listed) == len(set(listed)) == len(declared.symbols)
    formulas = [statement.latex for statement in (declared.model, declared.cost) if statement] + list(updates)
    assert set().union(*(read(formula, listed) for formula in formulas)) == set(listed)
    return {*formulas, *(symbol.latex for symbol in declared.symbols)}


def test_every_symbol_is_explained_none_is_spare_and_all_typeset():
    formulas = check_symbols(FETAL_ECG, [])
    for kind in BUILT_IN + TYPED:
        declared, updates = kind.mathematics(), equations(kind)
        formulas |= check_symbols(declared, updates)
        for update in updates:
            check_symbols(declared.beside(update), [update])
    for formula in formulas:
        drawn = ziamath.Latex(formula.replace(r"\!", ""))
        assert drawn.getsize()[0] > 0
        assert "\\" not in "".join(ElementTree.fromstring(convert(formula)).itertext()), formula


@pytest.mark.parametrize("kind", BUILT_IN)
def test_a_built_in_method_declares_everything(kind):
    declared = kind.mathematics()
    for words in (declared.model.words, declared.cost.words, declared.source):
        assert words.endswith(".")
    assert declared.source.startswith("Reconstructed") == kind.reconstructed
    linked = {symbol.latex: symbol.parameter for symbol in declared.symbols}
    assert set(linked.values()) <= {None, *kind.param}
    for name in ("eta", "mu", "beta", "tau", "alpha"):
        assert linked.get(f"\\{name}", name) == name


def test_a_users_rule_gets_its_family_and_its_own_names_and_nothing_invented(monkeypatch):
    monkeypatch.setitem(rules.USER_RULES, "principal", {})

    @es.rule("principal", rate=(0.1, 0.01, 1), state={"speed": 0.0})
    def heavy_ball(w, R, speed, rate):
        """Oja with momentum."""
        return w + rate * R @ w, speed

    declared = heavy_ball.mathematics()
    assert (declared.cost, declared.source, declared.summary) == (None, "", "Oja with momentum.")
    assert declared.model == es.GHA.mathematics().model != es.WeightedMoller.mathematics().model
    assert {s.latex: s.parameter for s in declared.symbols}[r"\mathrm{rate}"] == "rate"
    assert len(declared.beside(heavy_ball.equation).symbols) == len(declared.beside().symbols) + 4


def test_a_changed_equation_inherits_no_cost_or_source():
    class Changed(minor.Moller):
        equation = r"w \leftarrow w - \eta R w"

    for kind in (Changed, *TYPED):
        assert (kind.mathematics().cost, kind.mathematics().source) == (None, "")


def test_a_parameter_named_as_a_letter_of_the_model_has_both_meanings():
    (both,) = (symbol for symbol in TYPED[-1].mathematics().symbols if symbol.latex == "A")
    assert both.parameter == "A"
    assert "mixing" in both.words
    assert "own parameter" in both.words
