import re
import shutil
import time
from pathlib import Path
from urllib.request import urlopen
from xml.etree import ElementTree

import pytest

from driving import running_server
from eigenscope_app import lessons
from eigenscope_app.labs import LABS
from eigenscope_app.lessons import built_in, parse
from eigenscope_app.web.lesson_text import Typesetter, described
from eigenscope_app.web.opening import TOPICS
from eigenscope_app.web.session import Session
from stirring import check

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
STEPS = [(name, index) for name, lesson in built_in().items() for index in range(len(lesson.steps))]
SMALLEST = (
    'title = "T"\nlab = "minor"\n[[steps]]\ntext = "a"\nquestion = "b"\noptions = ["x", "y"]\nanswer = 2\n'
)
SMALLEST += 'explanation = "c"\nchange = { eta = 0.1 }\n'


@pytest.mark.parametrize(("name", "index"), STEPS)
def test_what_a_step_claims_happens(name, index):
    lesson = built_in()[name]
    lab, step = LABS[lesson.lab], lesson.steps[index]
    assert step.before, "a step says what is there before it is tried"
    assert step.after, "a step says what trying it does"
    for tried in (False, True):
        check(lab.picture(lesson.settings(step, tried)), lab)
        assert lesson.unmet(step, tried) == []
    offered = lab.view(lesson.settings(step, False))
    assert {*step.show, *step.change} <= {*offered.shown()} - offered.unavailable().keys()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('title = "T"', "title = T", "line 1"),
        ('"minor"', '"major"', "no lab 'major'"),
        ("answer = 2", "answer = 3", "Step 1 .* counted from 1"),
        ("answer = 2", 'answer = "y"', "'answer' must be"),
        ("answer", "anwser", "'anwser' is not one of"),
        ('question = "b"', "", "'question' is missing"),
        ("eta =", "speed =", "'speed'"),
        ("answer = 2", "", "'answer' is missing"),
        ('options = ["x", "y"]', "", "'tolerance'"),
        ("answer = 2", "goal = { steps = [1, 9] }", "a task has .* no options"),
        ("answer = 2", "answer = 2\nshow = [[]]", "no control"),
        pytest.param("answer = 2", "answer = " + "[" * 5000, "nested", id="deep"),
        pytest.param('"a"', '"' + "a" * 10**6 + '"', "longer than", id="long"),
        ('"a"', r'"$\lambda$"', "line 4.* single quotes"),
    ],
)
def test_a_faulty_lesson_names_its_fault(old, new, cause):
    assert parse("\ufeff" + SMALLEST.replace("\n", "\r\n")).steps[0].change == {"eta": 0.1}
    with pytest.raises(ValueError, match=cause):
        parse(SMALLEST.replace(old, new))


def test_a_broken_file_is_named_and_the_others_carry_on(monkeypatch, tmp_path):
    shutil.copy(lessons.FOLDER / "04-lag.toml", tmp_path)
    (tmp_path / "11-typo.toml").write_text('title = "unclosed')
    (tmp_path / "mine.toml").write_bytes(b"\xff")
    monkeypatch.setattr(lessons, "FOLDER", tmp_path)
    assert list(built_in()) == ["lag"]
    assert [fault.split()[0] for fault in lessons.faults().values()] == ["11-typo.toml", "mine.toml"]
    assert "Save it as UTF-8" in lessons.faults()["mine"]


def test_every_lesson_of_a_folder_is_offered_and_opens(monkeypatch, tmp_path):
    files = ["01-exercise.toml", "02-exercise.toml", "03-.toml", "LOUD.TOML", "week.json.toml"]
    for file in files:
        (tmp_path / file).write_text(SMALLEST.replace('"T"', f'"{file}"'))
    (tmp_path / "._01-exercise.toml").write_bytes(b"\0\5\xff")
    monkeypatch.setattr(lessons, "FOLDER", tmp_path)
    assert list(lessons.offered()) == ["exercise", "02-exercise", "03-", "LOUD", "week.json"]
    assert lessons.faults() == {}
    session = Session(LABS["minor"], LABS["minor"].settings())
    opened = [next(TOPICS["open"](session, {"name": name})) for name in lessons.offered()]
    assert [each["lesson"]["title"] for each in opened] == files


@pytest.mark.parametrize(
    ("title", "stem"), [("Урок 1: лаг/τ?", "урок-1-лаг-τ"), ("../..", "lesson"), ("я" * 99, "я" * 50)]
)
def test_a_title_in_any_script_names_its_files(title, stem):
    assert parse(SMALLEST.replace('"T"', f'"{title}"')).stem == stem


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ("before = { state = 'diverged' }", "Step 1, before the change: state is .*, not diverged"),
        ("after = { cosine = [2, 3] }", "Step 1, after the change: cosine is .*, not from 2 to 3"),
        ("before = { isr = [0, 1] }", "measures no 'isr'"),
        ("before = { median = { isr = [0, 1] } }", "measures no 'median isr'"),
        ("before = { cosine = ['a'], median = 3, sentence = 4 }", "cosine is .* no 'median'; sentence is"),
    ],
)
def test_a_wrong_claim_is_named_and_the_lesson_still_loads(claim, words):
    (wrong,) = parse(SMALLEST + claim).wrong_claims()
    assert re.search(words, wrong)


def test_a_task_must_be_open_at_first_and_solved_by_its_change():
    task = SMALLEST.replace(
        'options = ["x", "y"]\nanswer = 2', "set = { scene = 'example-2', covariance = 'exact' }"
    )
    assert "already met" in parse(task + "goal = { cosine = [0, 1] }").wrong_claims()[0]
    assert "after the change: steps is" in parse(task + "goal = { steps = [0, 2] }").wrong_claims()[0]
    assert "took too long" in parse(task + "goal = { steps = [0, 2] }").wrong_claims(seconds=-1)[0]


@pytest.mark.parametrize(
    ("name", "number", "moves", "holds"),
    [
        ("lag", 1, {}, False),
        ("lag", 1, {"ar1": 0.72}, False),  # source 1 still comes out
        ("lag", 1, {"ar1": 0.2}, True),
        ("lag", 1, {"ar1": 0.5, "ar2": 0.95}, False),  # source 2 does, but not for the reason asked about
        (
            "minor-component",
            1,
            {"start_x": 0.1, "start_y": 0.7},
            False,
        ),  # the outcome is the same before and after
        ("minor-component", 1, {"start_x": 0.05, "start_y": 0.8}, True),
        ("hebb-to-oja", 2, {"update": "u = w + eta*R @ w; u/sqrt(u @ u)"}, True),
        ("hebb-to-oja", 2, {"update": "u = w + eta*R @ w; 2*u"}, False),
        ("lag", 4, {"ar1": 0.6}, False),
        ("lag", 4, {"ar1": 0.95}, True),
        ("lag", 4, {"ar1": 0.95, "sensors": 8}, False),  # not among the task's controls
    ],
)
def test_the_answer_waits_for_the_outcome(name, number, moves, holds):
    lesson = built_in()[name]
    step = lesson.steps[number - 1]
    assert lesson.standing(step, lesson.settings(step, False).replace(**moves)).holds == holds


def test_mathematics_is_typeset_and_money_is_not():
    typeset = Typesetter()
    before, formula, after = typeset(r"So $\frac{1}{1-\beta}$ costs $5 or $10")
    assert (before, formula["latex"], after) == ("So ", r"\frac{1}{1-\beta}", " costs $5 or $10")
    assert ElementTree.fromstring(formula["svg"]).findall(".//{*}path")
    assert "".join(typeset(r"\$x\$")) == "$x$"
    assert typeset("So $$ x^2 $$.") == typeset("So $x^2$.")
    assert typeset.faults == []


@pytest.mark.parametrize("latex", [r"\tau", r"1 + \beta", r"2 \rho", r"\nu", r"\frac12"])
def test_a_backslash_that_double_quotes_swallow_is_named(latex):
    single, double = (described(parse(SMALLEST.replace('"a"', f"{q}${latex}${q}"))) for q in "'\"")
    assert single["faults"] == []
    assert "lost a backslash" in double["faults"][0]


@pytest.mark.parametrize(
    "latex",
    [r"\color{red}{a}", r"\def\a{\a}\a", r"\hspace{9999em}", r"a\\[99em]b", r"\frac{",
     "x" * 400, "{" * 8 + "x" * 9 + "}" * 8],
    ids=range(7),
)  # fmt: skip
def test_a_formula_that_could_do_more_than_set_symbols_stays_text(latex):
    typeset = Typesetter()
    assert typeset(f"${latex}$") == [f"${latex}$"]
    assert "is shown as text" in typeset.faults[0]


def test_a_lesson_has_only_so_many_formulas():
    assert sum(isinstance(piece, dict) for piece in Typesetter()("$x$ " * 1000)) == 400


def test_a_folder_of_lessons_is_served_and_its_author_hears_of_wrong_claims(tmp_path):
    (tmp_path / "01-my own.toml").write_text(SMALLEST + "after = { cosine = [2, 3] }")
    (tmp_path / "typo.toml").write_text("title =")
    with running_server("--lessons", tmp_path) as server:
        deadline = time.monotonic() + 300
        while "Lesson my own: Step 1, after the change: cosine is" not in server.log():
            assert time.monotonic() < deadline, server.log()
            time.sleep(0.1)
        home = urlopen(server.address).read().decode()
    assert 'href="minor?lesson=my%20own"' in home
    assert "typo.toml is left out." in home and "Lesson my own: Step 1" in home


def test_the_claims_of_the_manuals_example_hold():
    manual = (Path(__file__).parents[2] / "docs/teaching.md").read_text(encoding="utf-8")
    lesson = parse(re.search("```toml(.*?)```", manual, re.DOTALL)[1])
    assert ([step.kind for step in lesson.steps], lesson.wrong_claims()) == (["choice", "number", "task"], [])


def test_try_it_reaches_the_lessons_settings_whatever_came_before():
    sessions = {name: Session(lab, lab.settings()) for name, lab in LABS.items()}
    for lesson in built_in().values():
        for step in lesson.steps:
            for values, tried in ((step.set, False), (step.set | step.change, True)):
                sessions[lesson.lab].apply({"reset": values})
                assert sessions[lesson.lab].settings.values() == lesson.settings(step, tried).values()
