"""The user's rules and typed ones, in the labs and on the command line."""

import csv
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import eigenscope as es
from eigenscope.rules import USER_RULES
from eigenscope_app import recompute, rule_files
from eigenscope_app.cli import main
from eigenscope_app.core import fair_race
from eigenscope_app.core.job import finish
from eigenscope_app.core.rulebook import file_of, tune_axis
from eigenscope_app.core.settings import Change
from eigenscope_app.labs import LABS
from eigenscope_app.web.answers import TOPICS
from eigenscope_app.web.controls import describe
from eigenscope_app.web.script import script_of
from eigenscope_app.web.session import Session
from eigenscope_data.scenes.abdominal import simulate
from eigenscope_data.scenes.covariances import EXAMPLE_2, ar_covariance
from stirring import check

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

MOLLER = "W + eta*(W @ W.T @ R @ W @ D - R @ W @ (2*W.T @ W @ D - I))"
FILE = """import numpy as np
import eigenscope as es

@es.rule("minor", eta=(0.01, 1e-4, 1), snr=(2, 1, 4))
def my_rule(W, R, D, eta, snr):
    return W + eta * (W @ W.T @ R @ W @ D - R @ W @ (snr * W.T @ W @ D - np.eye(len(D))))

@es.rule("principal", eta=(0.002, 1e-4, 1))
def oja(w, x, eta):
    return w + eta * (w @ x) * (x - (w @ x) * w)

@es.rule("extraction", gain=(0.2, 1e-3, 1))
def climb(w, R0, Rtau, gain):
    v = w + gain * np.linalg.solve(R0, Rtau @ w)
    return v / np.sqrt(v @ R0 @ v)

@es.rule("ica", mu=(0.003, 1e-4, 0.1))
def cubic(B, y, mu):
    return B - mu * (np.outer(y, y) - np.eye(len(y)) + np.outer(y**3, y) - np.outer(y, y**3)) @ B
"""
RECORDING = simulate(seconds=8, rate=250, leads=4).recording


@pytest.fixture
def mine(load_rules):
    return load_rules(FILE)


def view_of(lab, **values):
    return LABS[lab].view(LABS[lab].settings(**values))


def session_of(lab="minor", **values):
    return Session(LABS[lab], LABS[lab].settings(**values))


def ask(session, **request):
    return list(TOPICS["picture"](session, request))[-1]


def sliders(session):
    return {spec["name"]: spec for spec in describe(session.view)}


def save(path, text):
    path.write_text(text)
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))
    rule_files.reload_changed()


@pytest.mark.parametrize("values", [{"method": "my_rule"}, {"method": "typed", "update": MOLLER}])
def test_the_weighted_update_draws_the_built_in_curves_and_limit(mine, values):
    ours, built_in = (view_of("minor", eta=0.03, **each).picture() for each in (values, {}))
    for name, curve in built_in.outcome.curves.items():
        np.testing.assert_allclose(ours.outcome.curves[name], curve, atol=1e-9)
    assert ours.hints[f"{values['method']}.eta"].mark == pytest.approx(0.09603, abs=5e-6)


@pytest.mark.parametrize("recording", [None, RECORDING], ids=["scene", "recording"])
@pytest.mark.parametrize(
    ("lab", "values"),
    [
        ("minor", {"method": "my_rule", "view": "modes", "steps": 500}),
        ("minor", {"method": "my-oja", "covariance": "exact", "steps": 500}),
        ("minor", {"methods": ["weighted-moller", "my_rule"], "view": "race", "steps": 500}),
        ("extraction", {"method": "climb", "samples": 500}),
        ("extraction", {"methods": ["liu", "climb"], "view": "race", "samples": 500}),
        ("ica", {"method": "cubic"}),
        ("ica", {"method": "cubic", "mu": 50.0}),
        ("ica", {"methods": ["cubic"], "view": "race", "mu": 50.0}),
        ("ecg", {"methods": ["quasi-newton", "climb"], "view": "rivals"}),
    ],
)
def test_a_rule_is_drawn_in_its_labs_with_its_sliders_up_front(mine, lab, values, recording):
    session = session_of(lab, recording=recording, **values)
    picture, view = session.view.picture(), session.view
    (rule,) = set(view.methods) & session.settings.added.keys()
    if not picture.outcome.diverged:
        check(picture, LABS[lab])
    own = [
        spec for spec in sliders(session).values() if spec.get("method") == rule and not spec.get("follows")
    ]
    assert [spec["name"].partition(".")[2] for spec in own] == list(view.registry[rule].own_parameters)
    assert not any(spec.get("rare") or spec["reason"] for spec in own)
    assert view.colours[rule].startswith("u") and any("runs as NumPy" in each for each in picture.notices)


def test_a_rule_changes_neither_a_built_in_method_nor_a_control_of_the_same_name(mine):
    assert view_of("minor", method="oja").kinds == [es.minor.Oja]
    assert view_of("minor", method="my-oja").settings.end == "principal"
    model = view_of("minor", method="my_rule", eta=0.05, snr=3.0).unfitted("my_rule")
    assert (model.eta, model.snr, view_of("minor", method="my_rule").settings.eta) == (0.05, 3.0, 0.01)


def test_slow_motion_and_live_changes_reach_a_rule(mine):
    view = view_of("extraction", method="climb", changes=(Change(300, "climb.gain", 0.5),))
    terms = {term.label: term.value for term in view.terms(400)}
    v = terms["w"] + 0.5 * np.linalg.solve(terms["R0"], terms["Rtau"] @ terms["w"])
    np.testing.assert_allclose(terms["next w"], v / np.sqrt(v @ terms["R0"] @ v))
    assert "next B" in [term.label for term in view_of("ica", method="cubic").terms(400)]


def test_the_lengths_of_a_rule_are_drawn_where_they_really_rest(mine):
    values = {"scene": "example-2", "covariance": "exact", "method": "my_rule", "snr": 3.0}
    outcome = finish(view_of("minor", **values).measure("my_rule", 0))
    np.testing.assert_allclose(outcome.detail.resting_norms[-1], outcome.curves["norms"][-1], rtol=1e-6)
    assert not finish(
        view_of("minor", method="typed", update="w - eta*R @ w").measure("typed", 0)
    ).detail.rests


def test_saving_the_file_changes_the_page_and_a_fault_keeps_the_last_rule(mine):
    session = session_of(method="my_rule", steps=300, snr=2.5)
    save(mine, FILE.replace("eta=(0.01,", "eta=(0.04,"))
    good = ask(session)
    assert (session.settings.eta, session.settings.snr) == (0.04, 2.5)
    save(mine, FILE.replace("np.eye(len(D))", "np.eye(len(E))"))
    faulty = ask(session)
    assert faulty["refusal"].startswith("mine.py, line 6: NameError")
    assert faulty["picture"].sentence == good["picture"].sentence
    save(mine, FILE.replace("my_rule", "renamed"))
    assert "my_rule went from its file" in ask(session)["notices"][0]


def test_a_link_names_the_file_that_it_needs_and_opens_once_that_is_there(mine):
    made = session_of(method="my_rule", steps=300, snr=3.0)
    query, plain = made.experiment().query(), session_of().experiment().query()
    assert str(mine.parent) not in query and "my_rule" not in plain and "rules" not in plain
    kept, USER_RULES["minor"] = USER_RULES["minor"], {}
    answer = ask(session := session_of(), link=query)
    assert "'my_rule', from the file 'mine.py'" in answer["picture"].sentence and answer["query"] == query
    with pytest.raises(ValueError, match=r"mine\.py"):
        recompute(made.experiment().document())
    USER_RULES["minor"] = kept
    assert ask(session)["picture"].sentence == made.view.picture().sentence and not session.notices


def test_the_exported_script_runs(mine):
    session = session_of(method="my_rule", steps=300)
    (script := mine.with_name("again.py")).write_text(script_of(session, "again"))
    printed = subprocess.check_output([sys.executable, script], cwd=mine.parent, encoding="utf-8")
    assert printed.strip() == session.view.picture().sentence


def test_settings_carry_their_rules_to_a_worker(mine):
    settings = LABS["minor"].settings(method="my_rule", steps=300)
    sent, USER_RULES["minor"] = pickle.dumps(settings), {}
    np.testing.assert_equal(LABS["minor"].score(pickle.loads(sent), 1), LABS["minor"].score(settings, 1))


def test_the_commands_take_rules(mine, tmp_path):
    def rows(name):
        return list(csv.DictReader((tmp_path / name).open(encoding="utf-8-sig")))

    def run(*words):
        assert main([*map(str, words), "--rules", str(mine)]) == 0

    sweep = ["sweep", "minor", "--set", "method=my_rule", "--set", "steps=400", "--workers", 1]
    run(*sweep, "--vary", "eta=0.01,0.5", "--out", tmp_path / "map.csv")
    expected = LABS["minor"].score(LABS["minor"].settings(eta=0.01, steps=400), 0)["overlap"]
    assert [float(row["overlap"] or "nan") for row in rows("map.csv")] == pytest.approx(
        [expected, np.nan], nan_ok=True
    )
    (tmp_path / "in").mkdir()
    np.save(leads := tmp_path / "in" / "leads.npy", RECORDING.samples)
    run("extract", leads, "--method", "climb", "--gain", 0.3, "--out", tmp_path / "y.csv")
    (saved := tmp_path / "tuned.json").write_text(
        json.dumps(session_of("extraction", method="climb", gain=0.3).experiment().document())
    )
    run("apply", saved, leads.parent, "--out", tmp_path / "out", "--workers", 1)
    direct = USER_RULES["extraction"]["climb"](gain=0.3).fit_transform(RECORDING.samples)[:, 0]
    for name in ("y.csv", "out/leads-signals-final-weights.csv"):
        np.testing.assert_allclose(
            [float(row["source_1_final_weights"]) for row in rows(name)], direct, atol=1e-4
        )


def test_the_first_edit_takes_over_the_sliders_and_a_new_name_becomes_one():
    session = session_of(eta=0.05, changes=(Change(1000, "eta", 0.01),))
    before = ask(session)
    after = ask(session, type=before["editor"]["text"])
    np.testing.assert_allclose(
        *(each["picture"].outcome.curves["norms"] for each in (before, after)), atol=1e-9
    )
    ask(session, type=MOLLER.replace("2*", "2*push*"))
    ask(session, set={"typed.push": 1.5})
    ask(session, type=MOLLER.replace("2*", "2*pus*"))
    ask(session, type=MOLLER.replace("2*", "2*push*"))
    assert sliders(session)["typed.push"]["value"] == 1.5 and "eta" not in sliders(session)
    again = session_of()
    assert (
        ask(again, link=session.experiment().query())["picture"].sentence == ask(session)["picture"].sentence
    )
    assert again.settings.values() == session.settings.values() and not again.notices


@pytest.mark.parametrize(
    ("text", "term"), [("W + eta*W @ R", "eta*W @ R"), ("W + open(1)", "open(1)"), ("W.real", "W.real")]
)
def test_a_fault_points_at_its_term_and_the_last_rule_stays(text, term):
    session = session_of(method="typed", update=MOLLER, steps=300)
    answer = ask(session, type=text)
    assert text[slice(*answer["typo"]["at"])] == term and session.settings.update == MOLLER
    assert ask(session, link=f"method=typed&update={text.replace('+', '%2B')}")["notices"]


@pytest.mark.parametrize(
    ("lab", "values"),
    [("minor", {"end": "principal"}), ("extraction", {}), ("ica", {}), ("ecg", {"view": "rivals"})],
)
def test_every_lab_offers_a_text_that_runs_and_races(lab, values):
    session = session_of(lab, **values)
    answer = ask(session, type=ask(session)["editor"]["text"])
    assert session.view.method == "typed" and not answer["picture"].outcome.diverged
    for _, button in answer["editor"]["buttons"]:
        check(ask(Session(LABS[lab], session.settings), set=button)["picture"], LABS[lab])


@pytest.mark.parametrize(("method", "count"), [("oja-principal", 1), ("gha", 3)])
def test_principal_rules_are_scored_against_the_largest_eigenvalues(method, count):
    outcome = view_of("minor", method=method, scene="example-2", covariance="exact").picture().outcome
    np.testing.assert_allclose(
        outcome.curves["eigenvalues"][-1], np.linalg.eigvalsh(EXAMPLE_2)[::-1][:count], rtol=1e-5
    )
    assert outcome.scores["cosine"] > 0.9999


def test_the_modes_of_ojas_rule_are_those_of_the_textbook():
    text, eta = "w + eta*(R @ w - (w @ R @ w)*w)", 0.01
    picture = view_of("minor", view="modes", end="principal", method="typed", update=text, eta=eta).picture()
    *others, top = np.linalg.eigvalsh(ar_covariance())
    drawn = [mark.x for mark in picture.plots[0].marks if mark.label in ("a length", "out of the subspace")]
    expected = [1 - 2 * eta * top, *(1 - eta * (top - np.array(others)))]
    np.testing.assert_allclose(np.sort(np.concatenate(drawn)), np.sort(expected), atol=1e-7)
    assert picture.hints["typed.eta"].mark == pytest.approx(1 / top)
    assert "The length restores itself" in picture.sentence


def test_each_racer_has_its_own_step_and_an_old_link_shares_one():
    racers = {"view": "race", "methods": ["weighted-moller", "mdouglas"], "eta": 0.01}
    for values, steps in (({}, [0.01, 0.01]), ({"mdouglas.eta": 0.03}, [0.01, 0.03])):
        view = view_of("minor", **racers, **values)
        assert [view.unfitted(name).eta for name in view.methods] == steps


def test_tuning_uses_other_trials_and_helps_on_those_raced():
    session = session_of(
        view="race",
        methods=["weighted-moller", "moller"],
        scene="example-2",
        covariance="exact",
        steps=600,
        eta=0.004,
        trials=9,
    )
    assert min(*fair_race.SEARCHED, *fair_race.CONFIRMING) >= session.settings.control("trials").bounds[1]
    before, (*_, tuned) = session.view.result, TOPICS["racers"](session, {"start": True})
    assert tuned["values"].keys() == {"weighted-moller.eta", "moller.eta"}
    session.set(tuned["values"])
    for name, trials in session.view.result.trials.items():
        steps = [
            np.nan_to_num([each.scores["steps"] for each in runs], nan=600)
            for runs in (trials, before.trials[name])
        ]
        assert np.median(steps[0]) < np.median(steps[1]) / 3
    assert not view_of("minor", view="race", recording=RECORDING).knobs()


def test_a_rule_that_no_step_can_hold_is_not_blamed_on_its_step():
    for text in ("w + eta*R @ w", "w - eta*(R @ w - (w @ R @ w)*w)"):
        picture = view_of("minor", end="principal", method="typed", update=text, eta=0.01).picture()
        assert picture.outcome.diverged and "too long" not in picture.sentence


def test_what_was_set_survives_a_slip_in_the_editor_and_a_turn_of_the_switch():
    session = session_of(method="typed", update=MOLLER, eta=0.05, methods=["oja", "peng"])
    session.set({"eta": 0.01}, live_at=900)
    before = session.settings
    assert ask(session, type="")["typo"]
    for request in (
        {"type": MOLLER.replace("eta", "et")},
        {"type": MOLLER},
        *({"set": {"end": end}} for end in ("principal", "minor")),
    ):
        ask(session, **request)
    assert session.settings.key == before.key


def test_a_rules_own_step_leaves_the_shared_one_alone():
    session = session_of()
    ask(session, link="method=gha&eta=0.1")
    assert session.view.unfitted("gha").eta == 0.1
    ask(session, set={"end": "minor"})
    assert session.view.unfitted("weighted-moller").eta == 0.02


def test_a_pin_notices_that_the_rule_was_saved(mine):
    session = session_of(method="my_rule", steps=300)
    ask(session)
    ask(session, pin=True)
    save(mine, FILE.replace("W + eta", "W + 2 * eta"))
    assert ask(session)["pinned"].rows == [["my_rule", "as it was", "defined again"]]


MORE = """
@es.rule("minor", lr=(-0.02, -1, 0), k=(1, 1, 5), lambda_=(0, 0, 1))
def downhill(w, R, lr, k: int, lambda_):
    for _ in range(k):
        w = w + lr * (R @ w + lambda_ * w)
    return w / np.linalg.norm(w)

@es.rule("principal", eta=(0.002, 1e-4, 0.1), keep=(0.9, 0, 0.99), state={"v": np.zeros_like})
def heavy(w, x, v, eta, keep):
    v = keep * v + (1 - keep) * (w @ x) * (x - (w @ x) * w)
    return w + eta * v, v

@es.rule("minor", eta=(0.02, 1e-4, 1))
def noisy(w, R, eta):
    v = w - eta * R @ w + 1e-6 * np.random.randn(len(w))
    return v / np.linalg.norm(v)
"""


def test_a_step_of_any_name_and_sign_is_marked_blamed_and_tuned(mine):
    save(mine, FILE + MORE)
    session = session_of(method="downhill", covariance="exact", steps=1500, lr=-0.2)
    picture, values = session.view.picture(), np.linalg.eigvalsh(ar_covariance())
    assert picture.hints["downhill.lr"].mark == pytest.approx(-2 / (values[0] + values[-1]), rel=1e-3)
    assert "lr is beyond the limit" in picture.sentence
    assert sliders(session)["eta"]["reason"] == "This method's step is lr."
    assert tune_axis(session.settings, "eta") == "downhill.lr"
    assert tune_axis(session_of().settings, "eta") == "eta"
    ask(again := session_of(), link="method=downhill&steps=100&k=2.2&lambda_=0.5")
    assert (again.view.unfitted("downhill").k, again.view.unfitted("downhill").lambda_) == (2, 0.5)


def test_no_mark_and_no_verdict_is_better_than_a_wrong_one(mine):
    save(mine, FILE + MORE)
    heavy = view_of("minor", view="modes", method="heavy", eta=0.05).picture()
    assert heavy.outcome.diverged and not heavy.hints and "for the mean step" in heavy.sentence
    noisy = ask(session_of(view="modes", method="noisy", steps=300))["picture"]
    assert "is random" in noisy.sentence and "length" not in noisy.sentence and not noisy.hints


def test_a_rule_that_reads_t_is_marked_at_the_last_step():
    values = {"end": "principal", "method": "typed", "update": "y = w @ x; w + eta/(t + 100)*y*(x - y*w)"}
    picture = view_of("minor", view="modes", steps=900, **values).picture()
    hint = picture.hints["typed.eta"]
    assert hint.mark == pytest.approx(1000 / np.linalg.eigvalsh(ar_covariance())[-1])
    assert hint.aside.endswith("at t = 900") and any("t = 900" in each for each in picture.notices)


def test_a_missed_subspace_is_not_worded_as_found():
    values = {"method": "typed", "update": "W - eta*(W @ W.T @ R @ W - R @ W @ (W.T @ W))", "steps": 3000}
    picture = view_of("minor", view="modes", scene="example-2", covariance="exact", **values).picture()
    assert "The minor subspace is not reached" in picture.sentence
    assert "Slowest" not in [row[0] for row in picture.table.rows]


def test_two_files_cannot_share_a_name_but_a_rule_can_move_between_them(mine):
    first = USER_RULES["minor"]["my_rule"]
    (other := mine.with_name("other.py")).write_text(FILE)
    with pytest.raises(
        es.RuleError, match=r"other\.py, line 4: mine\.py also has a minor rule called my_rule"
    ):
        rule_files.add(other)
    rest = "import numpy as np\nimport eigenscope as es\n" + MORE
    other.write_text(rest)
    rule_files.add(other)
    save(other, FILE + MORE)
    assert USER_RULES["minor"]["my_rule"] is first and rule_files.faults()
    save(mine, rest.replace("def ", "def old_"))
    assert file_of(USER_RULES["minor"]["my_rule"]).name == "other.py" and not rule_files.faults()
