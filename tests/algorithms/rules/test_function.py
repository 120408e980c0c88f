"""Rules written as functions, against the built-in rules and plain loops."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import ziamath
from sklearn.base import clone

import eigenscope as es
from eigenscope import extraction, ica
from eigenscope.rules import USER_RULES, function
from eigenscope_data.scenes.autoregressive import ar_mixture
from eigenscope_data.scenes.covariances import ar_covariance, ar_windows
from eigenscope_data.scenes.independent import white_sources

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
X = ar_windows(samples=1500)
FILE = """import eigenscope as es

@es.rule("principal", eta=(0.01, 1e-4, 1))
def from_file(W, R, eta):
    return W + eta * (R @ W - W @ W.T @ R @ W)
"""


@pytest.fixture(autouse=True)
def no_compiler_and_an_empty_registry(monkeypatch):
    monkeypatch.setattr(function, "COMPILE_DELAY", 1e6)
    for family in USER_RULES:
        monkeypatch.setitem(USER_RULES, family, {})


@pytest.fixture
def moller():
    @es.rule("minor", eta=(0.02, 1e-4, 1))
    def moller(W, R, D, eta):
        return W + eta * (W @ W.T @ R @ W @ D - R @ W @ (2 * W.T @ W @ D - np.eye(len(D))))

    return moller


@pytest.mark.parametrize("values", [{}, {"beta": 0.99}, {"covariance": "sample", "eta": 1e-4}])
def test_the_weighted_moller_update_is_weighted_moller(moller, values):
    gappy = X.copy()
    gappy[300:320] = np.nan
    ours, theirs = (kind(**{"eta": 0.02, "record_every": 1} | values) for kind in (moller, es.WeightedMoller))
    for model in ours, theirs:
        model.partial_fit(gappy[:700]).set_params(weights=(4, 2, 1)).partial_fit(gappy[700:])
    np.testing.assert_allclose(ours.path_.weights, theirs.path_.weights, atol=1e-9, rtol=0)
    assert ours.status_ == theirs.status_
    assert es.linearise(moller(), ar_covariance()).step_limit == pytest.approx(0.09603, abs=5e-6)


def test_it_declares_what_the_page_needs(moller):
    eta = moller.param.eta
    assert (eta.default, eta.softbounds, eta.metadata) == (0.02, (1e-4, 1), {"live": True, "scale": "log"})
    assert USER_RULES["minor"] == {"moller": moller}
    assert clone(moller(n_components=2, eta=0.01)).fit(X).components_.shape == (2, 6)
    assert ziamath.Latex(moller.equation).svg()
    assert moller(weights=(2, 2, 1)).finds_only_subspace and not moller().finds_only_subspace


def test_the_compiled_rule_takes_over_and_still_names_the_line_of_an_error(monkeypatch):
    monkeypatch.setattr(function, "COMPILE_DELAY", 0)

    @es.rule("principal", eta=(0.001, 1e-4, 1), state={"count": 0})
    def counting(w, x, count, eta):
        if count > 2000:
            raise ValueError("enough")
        y = w @ x
        return w + eta * y * (x - y * w), count + 1

    first = counting().partial_fit(X[:700])
    assert counting.wait_for_compiler() and first.backend == "compiled"
    w = counting().partial_fit(X[:0]).weights_[0]
    for x in X:
        w = w + 0.001 * (w @ x) * (x - (w @ x) * w)
    np.testing.assert_allclose(counting(centre=False).fit(X).weights_[0], w, rtol=1e-9)
    np.testing.assert_allclose(first.partial_fit(X[700:]).weights_, counting().fit(X).weights_, rtol=1e-9)
    with pytest.raises(es.RuleError, match=r'enough\n +raise ValueError\("enough"\)'):
        first.partial_fit(X)


def test_a_rule_that_numba_cannot_compile_stays_numpy_and_says_so(monkeypatch):
    monkeypatch.setattr(function, "COMPILE_DELAY", 0)

    @es.rule("principal")
    def power_method(w, R):
        w = np.einsum("ij,j", R, w)
        return w / np.linalg.norm(w)

    assert not power_method.wait_for_compiler()
    model = power_method().fit(X)
    assert "cannot compile" in model.backend and "einsum" in model.backend
    assert abs(model.components_[0] @ np.linalg.eigh(np.cov(X.T))[1][:, -1]) > 0.9999


def test_an_extraction_rule_is_deflated_like_the_built_in_one():
    @es.rule("extraction", eta=(0.02, 1e-4, 1))
    def quotient(w, R0, Rtau, eta):
        power = w @ R0 @ w
        R0 *= (w @ Rtau @ w) / power  # in place, which must not reach the statistics
        return w + 2 * eta / power * (Rtau @ w - R0 @ w)

    samples, values = ar_mixture(snr=30, samples=800).samples, {"n_components": 2, "tau": 2}
    expected = extraction.QuotientGradient(**values).fit(samples).weights_
    np.testing.assert_allclose(quotient(**values).fit(samples).weights_, expected, atol=1e-9)


def test_a_lagged_rule_gets_only_whole_pairs():
    pairs = []

    @es.rule("extraction")
    def listening(w, x, x_lag, t):
        pairs.append((t, x[0], x_lag[0]))
        return w

    samples = X[:100].copy()
    samples[50] = np.nan
    listening(tau=3, centre=False).fit(samples)
    times = [t for t in range(16, 100) if t not in (50, 53)]
    assert pairs == [(count, X[t, 0], X[t - 3, 0]) for count, t in enumerate(times, 1)]


def test_an_ica_rule_separates_and_explains_itself():
    @es.rule("ica", mu=(0.003, 1e-4, 0.1))
    def cubic(B, y, mu):
        return B - mu * (np.outer(y, y) - np.eye(len(y)) + np.outer(y**3, y) - np.outer(y, y**3)) @ B

    scene = white_sources(("uniform", "uniform"), samples=3000)
    model = cubic().fit(scene.samples * 1e-6)
    assert ica.isr(model.components_, scene.mixing).max() < -18
    terms = dict(model.explain(scene.samples[0] * 1e-6))
    np.testing.assert_allclose(cubic.function(terms["B"], terms["y"], 0.003), terms["next B"])


def test_a_blow_up_is_divergence_and_not_an_error_of_the_rule():
    @es.rule("principal")
    def hebb(W, R):
        return W + R @ W + 0 * np.linalg.pinv(W).T

    assert hebb().fit(X).status_.state == es.State.DIVERGED


def test_a_worker_process_gets_the_class_and_the_stream(moller):
    script = (
        "import pickle, sys; kind, model, X = pickle.load(sys.stdin.buffer); assert type(model) is kind; "
        "pickle.dump(model.partial_fit(X), sys.stdout.buffer)"
    )
    sent = pickle.dumps((moller, moller().partial_fit(X[:100]), X[100:200]))
    done = subprocess.run([sys.executable, "-c", script], input=sent, stdout=subprocess.PIPE, check=True)
    model = pickle.loads(done.stdout)
    assert type(model) is moller
    np.testing.assert_allclose(model.weights_, moller().fit(X[:200]).weights_, rtol=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("return W +", "return W + +/", 5, "SyntaxError"),
        ("R @ W -", "W @ R -", 5, "matmul"),
        ("return W +", "if eta:\n        return W.T\n    return W +", 6, r"shape \(7, 2\), but has \(2, 7\)"),
        ("return W +", "W +=", 5, "returned NoneType"),
        ("return W +", "return 1j * W +", 5, "must be real"),
        ("W, R, eta", "W, R, eta, Q", 3, "not given Q"),
        ("W, R, eta", "W, R", 3, "does not take it"),
        ("(0.01, 1e-4, 1)", "0.01", 3, "default, low, high"),
        ("eta=", "seed=", 3, "cannot be called seed"),
        ('"principal"', '"major"', 3, "Choose among"),
        ("R @ W)\n", "R @ W)\n1 / 0\n", 6, "ZeroDivisionError"),
    ],
)
def test_an_error_in_a_file_names_its_line_and_the_last_good_rule_stays(tmp_path, old, new, line, cause):
    file = tmp_path / "mine.py"
    file.write_text(FILE)
    good = es.load_rules(file)["principal"]
    file.write_text(FILE.replace(old, new))
    with pytest.raises(es.RuleError, match=cause) as caught:
        es.load_rules(file)
    assert (caught.value.filename, caught.value.line) == (str(file.resolve()), line)
    assert USER_RULES["principal"] == good != {}


def test_loading_again_replaces_and_removes(tmp_path):
    file = tmp_path / "mine.py"
    for text in FILE, FILE.replace("0.01", "0.02"):
        file.write_text(text)
        es.load_rules(file)
    assert USER_RULES["principal"]["from_file"]().eta == 0.02
    file.write_text(FILE.replace("from_file", "renamed"))
    es.load_rules(file)
    assert list(USER_RULES["principal"]) == ["renamed"]


def test_a_file_imports_its_neighbours_and_they_travel_with_the_rule(tmp_path):
    text = """from __future__ import annotations
from dataclasses import dataclass
import eigenscope as es
import helper
from tools.sizes import unit

@dataclass
class Shift:
    by: float = 0.0

@es.rule("principal")
def scaled(w, R):
    return helper.LENGTH * unit(R @ w + Shift().by * w)
"""
    kinds = []
    for length in 2, 3:
        (tools := tmp_path / str(length) / "tools").mkdir(parents=True)
        (tools / "sizes.py").write_text("import numpy as np\ndef unit(v): return v / np.linalg.norm(v)")
        tools.with_name("helper.py").write_text(f"LENGTH = {length}")
        tools.with_name("mine.py").write_text(text)
        kinds.append(es.load_rules(tools.with_name("mine.py"))["principal"]["scaled"])
    script = (
        "import pickle, sys; kinds, X = pickle.load(sys.stdin.buffer); "
        "print(*(round((kind().fit_quietly(X).weights_ ** 2).sum()) for kind in kinds))"
    )
    sent = pickle.dumps((kinds, X[:100]))
    assert subprocess.check_output([sys.executable, "-c", script], input=sent).split() == [b"4", b"9"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "(R @ W",
            "(np.eye(6) @ W",
            r"W of shape \(7, 2\), R of shape \(7, 7\).*np.eye\(len\(W\)\).*7 channels",
        ),
        ("R @ W)", "R @ W) @ np.diag([3, 2, 1])", r"W of shape \(7, 2\).*ask for D"),
        ("(W, R", "(v, R", "In place of v, call it w for one vector"),
        ("return W", "range(eta); return W", "k: int"),
        ("R, eta)", "R, eta: int)", "whole numbers"),
    ],
)
def test_a_refusal_names_its_remedy(tmp_path, old, new, words):
    (file := tmp_path / "mine.py").write_text("import numpy as np\n" + FILE.replace(old, new))
    with pytest.raises(es.RuleError, match=f"(?s){words}"):
        es.load_rules(file)


def test_a_parameter_may_be_whole_and_may_be_called_lambda():
    @es.rule("principal", k=(2, 1, 5), lambda_=(1, 0, 4))
    def powers(w, R, k: int, lambda_):
        for _ in range(k):
            w = R @ w + lambda_ * w
        return w / np.linalg.norm(w)

    R = ar_covariance()
    model = clone(powers(k=3, lambda_=0.5, initial=np.ones((1, 6)))).fit_covariance(R, 1)
    w = np.linalg.matrix_power(R + 0.5 * np.eye(6), 3) @ np.ones(6)
    np.testing.assert_allclose(model.weights_[0], w / np.linalg.norm(w))
    assert r"\lambda" in powers.equation
    with pytest.raises(ValueError, match="integer"):
        powers(k=2.5)
