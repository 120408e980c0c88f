"""The numerical linearisation, against formulas and against runs."""

import numpy as np
import pytest
import scipy.linalg

import eigenscope as es
from eigenscope import minor
from eigenscope.rules import USER_RULES, function
from eigenscope_data.scenes.covariances import EXAMPLE_2, ar_covariance

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
R = ar_covariance()
SPECTRUM = np.linalg.eigvalsh(R)


@pytest.fixture(autouse=True)
def no_compiler_and_an_empty_registry(monkeypatch):
    monkeypatch.setattr(function, "COMPILE_DELAY", 1e6)
    for family in USER_RULES:
        monkeypatch.setitem(USER_RULES, family, {})


@pytest.mark.parametrize("weights", [(3, 2, 1), (1, 5, 2), (1, 1), (9, 0.2)])
@pytest.mark.parametrize("covariance", [R, EXAMPLE_2, 1e6 * R])
@pytest.mark.parametrize("eta", [1e-6, 0.02, 3])
def test_the_limit_is_the_formulas_at_any_step(weights, covariance, eta):
    found = es.linearise(es.WeightedMoller(eta=eta / covariance[0, 0], weights=weights), covariance)
    assert found.step_limit == pytest.approx(
        es.max_stable_eta(np.linalg.eigvalsh(covariance), weights), rel=1e-5
    )


def test_modes_have_the_names_and_values_of_the_theory():
    found = es.linearise(es.WeightedMoller(eta=0.1), R)
    modes = {mode.name: mode.eigenvalue for mode in found.modes}
    assert modes["the length of column 1"] == pytest.approx(1 - 0.2 * SPECTRUM[2])
    assert modes["column 2 towards eigenvector 5"] == pytest.approx(1 - 0.1 * (SPECTRUM[4] - SPECTRUM[1]))
    assert found.unstable.name == "column 3 towards eigenvector 6"
    assert found.slowest.name == "columns 2 and 3 turning into each other"
    assert len(found.modes) == 18 and found.restores_length


@pytest.mark.parametrize(
    ("model", "fate"), [(minor.Oja(), "grows"), (minor.OJAn(), "neutral"), (minor.Peng(), "decays")]
)
def test_whether_the_length_restores_itself(model, fate):
    found = es.linearise(model, R)
    assert [mode.fate for mode in found.modes if mode.kind == "length"] == [fate]
    assert found.restores_length == (fate == "decays")
    assert (found.step_limit == 0) == (fate == "grows")


def test_hebbs_rule_has_no_fixed_point_and_another_length_is_found():
    hebb = es.linearise(es.typed_rule("principal", "w + eta*R @ w")(), R)
    assert not hebb.is_fixed_point and not hebb.restores_length
    longer = es.linearise(es.typed_rule("principal", "w + eta*(R @ w - (w @ R @ w)*w/9)")(), R)
    assert np.linalg.norm(longer.solution) == pytest.approx(3) and longer.restores_length


def test_a_rule_on_samples_is_linearised_in_the_mean():
    oja = es.typed_rule("principal", "y = w @ x; w + eta*y*(x - y*w)")
    assert es.linearise(oja(), R).step_limit == pytest.approx(1 / SPECTRUM[-1])
    past = es.linearise(es.PAST(beta=0.99), R)
    assert past.is_fixed_point and past.unstable is None and np.isnan(past.step_limit)


def test_a_rule_without_a_step_has_its_modes():
    found = es.linearise(es.InverseIteration(n_components=1), R)
    assert found.slowest.eigenvalue == pytest.approx(SPECTRUM[0] / SPECTRUM[1])


@pytest.mark.parametrize(
    "kind", [minor.MDouglas, es.GHA, es.typed_rule("minor", "v = w - eta*R @ w; v/norm(v)")]
)
def test_a_run_from_near_the_solution_holds_below_the_limit_and_not_above(kind):
    found = es.linearise(kind(), R)
    start = found.solution + 1e-6 * np.random.default_rng(0).standard_normal(found.solution.shape)
    for share in 0.98, 1.02:
        end = kind(eta=share * found.step_limit, initial=start).fit_covariance(R, 3000).weights_
        assert (np.abs(end - found.solution).max() < 1e-5) == (share < 1)


@pytest.mark.parametrize("model", [es.WeightedMoller(), minor.BatchEigh(), es.EASI()])
def test_what_has_no_fixed_step_near_eigenvectors_is_refused(model):
    with pytest.raises(ValueError, match="linearise"):
        es.linearise(model, R)


def unit(v):
    return v / np.linalg.norm(v)


@pytest.mark.parametrize("covariance", [R, np.diag(SPECTRUM)])
def test_the_signs_that_qr_chooses_do_not_matter(covariance):
    @es.rule("principal", eta=(0.02, 1e-4, 1))
    def up(W, R, eta):
        return np.linalg.qr(W + eta * R @ W)[0]

    @es.rule("minor", eta=(0.02, 1e-4, 1))
    def down(W, R, D, eta):
        return scipy.linalg.qr(W - eta * R @ W, mode="economic")[0]

    # Orthogonal iteration converges by the ratios of neighbouring eigenvalues.
    for kind, gains in (up, 1 + 0.02 * SPECTRUM[:-4:-1]), (down, 1 - 0.02 * SPECTRUM[:4]):
        found = es.linearise(kind(), covariance)
        assert found.is_fixed_point and found.restores_length and not found.unstable
        assert found.slowest.eigenvalue == pytest.approx(max(gains[1:] / gains[:-1]))
    assert es.linearise(up(), covariance).step_limit == np.inf
    assert found.step_limit == pytest.approx(2 / (SPECTRUM[2] + SPECTRUM[-1]), rel=1e-3)


def test_a_rule_may_turn_its_vector_round_at_every_step():
    found = es.linearise(es.typed_rule("minor", "v = -inv(R) @ w; v/norm(v)")(), R)
    assert found.restores_length and found.slowest.eigenvalue == pytest.approx(SPECTRUM[0] / SPECTRUM[1])


def test_what_cannot_be_told_is_not_told():
    @es.rule("minor", eta=(0.02, 1e-4, 1))
    def noisy(w, R, eta):
        return unit(w - eta * R @ w + 1e-6 * np.random.default_rng().standard_normal(len(w)))

    rough = es.typed_rule("principal", "w + eta*sign(R @ w - (w @ R @ w)*w)")
    for model, why in (noisy(), "random"), (rough(), "not smooth"), (es.PAST(beta=1), "No rest"):
        found = es.linearise(model, R)
        assert why in found.undecided and not found.modes
        assert found.restores_length is None and np.isnan(found.step_limit)
    wide = es.linearise(es.PAST(beta=0.97, n_components=2), np.diag([5, 4, 3.9, *[1] * 9]))
    assert "more than the covariance" in wide.undecided
    assert es.linearise(es.typed_rule("minor", "y = w @ x; w - eta*y*(x - y*w)")(), R).unstable
    biased = es.linearise(es.typed_rule("minor", "v = w - eta*R @ w + 0.001*abs(w); v/norm(v)")(), R)
    assert not biased.is_fixed_point and biased.restores_length is None


@pytest.mark.parametrize("keep", [0, 0.5, 0.9])
def test_momentum_has_the_limit_and_the_modes_of_the_heavy_ball(keep):
    @es.rule("principal", lr=(0.002, 1e-4, 1), keep=(0.5, 0, 0.99), state={"v": np.zeros_like})
    def heavy(w, R, v, keep, lr):
        v = keep * v + (1 - keep) * (R @ w - (w @ R @ w) * w / 4)
        return w + lr * v, v

    found, top = es.linearise(heavy(keep=keep), R), SPECTRUM[-1]
    assert found.step_name == "lr" and np.linalg.norm(found.solution) == pytest.approx(2)
    assert found.step_limit == pytest.approx((1 + keep) / (1 - keep) / top, rel=1e-3)
    pulls = 0.002 * (1 - keep) * np.array([2 * top, *(top - SPECTRUM[:-1])])
    roots = np.concatenate([np.roots([1, pull - 1 - keep, keep]) for pull in pulls])
    np.testing.assert_allclose(np.sort(np.abs(found.eigenvalues)), np.sort(np.abs(roots)), atol=1e-6)
    for share in 0.98, 1.02:
        model = heavy(keep=keep, lr=share * found.step_limit, initial=found.solution + 1e-6)
        with np.errstate(all="ignore"):
            error = np.abs(model.fit_covariance(R, 1500).weights_ - found.solution).max()
        assert (error < 1e-5) == (share < 1)


def test_a_state_has_modes_of_its_own():
    @es.rule("principal", eta=(0.02, 1e-4, 1), state={"lam": 1.0})
    def coupled(w, R, lam, eta):
        return w + eta / lam * (R @ w - (w @ R @ w) * w), lam + 3 * eta * (w @ R @ w - lam)

    found = es.linearise(coupled(), R)
    assert {mode.name: mode.eigenvalue for mode in found.modes}["the state lam"] == pytest.approx(0.94)
    assert found.step_limit == pytest.approx(2 / 3, rel=1e-3)


def test_a_rule_that_reads_t_is_taken_at_the_update_asked_for():
    found = es.linearise(es.typed_rule("principal", "y = w @ x; w + eta/(t + 100)*y*(x - y*w)")(), R, t=900)
    assert found.t == 900 and found.step_limit == pytest.approx(1000 / SPECTRUM[-1])
    wrong = es.typed_rule("minor", "v = w + eta/(t + 100)*R @ w; v/norm(v)")
    assert es.linearise(wrong(), R).step_limit == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_step_is_known_by_what_it_does_and_keeps_its_sign(sign):
    text = f"v = w - ({sign})*pace*(R @ w + shift*w); v/norm(v)"
    kind = es.typed_rule("minor", text, pace=(sign * 0.02, -1, 1), shift=(0, -1, 1))
    found = es.linearise(kind(), R)
    assert found.step_name == "pace"
    assert found.step_limit == pytest.approx(sign * 2 / (SPECTRUM[0] + SPECTRUM[-1]), rel=1e-3)
    assert es.linearise(es.typed_rule("principal", "v = R @ w + alpha*w; v/norm(v)")(), R).step_name is None


@pytest.mark.parametrize("sign", "+-")
def test_a_conserved_quantity_is_neutral_and_not_slow(sign):
    """This rule keeps W′W, which has 6 entries, and does not mind 3 turnings."""
    kind = es.typed_rule("minor", f"W {sign} eta*(W @ W.T @ R @ W - R @ W @ (W.T @ W))")
    found = es.linearise(kind(), EXAMPLE_2)
    assert [mode.fate for mode in found.modes].count("neutral") == 9
    assert (found.step_limit > 0) == (sign == "+")
