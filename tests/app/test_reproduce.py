"""The report on the papers: what it covers, how it judges, and where its links lead."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest

from eigenscope_app.cli import main
from eigenscope_app.commands import reproduce
from eigenscope_app.core.race import Race
from eigenscope_app.core.stored import Experiment
from eigenscope_app.labs import LABS
from eigenscope_app.papers import SOURCES
from eigenscope_app.papers.claims import Check, Finding, Verdict
from eigenscope_app.papers.quasi_newton import heartbeats, one_source
from eigenscope_app.papers.report import report_html
from eigenscope_app.papers.running import run_exhibit
from eigenscope_app.replay import load
from eigenscope_app.web.packet import pack
from eigenscope_data import public

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

TRIALS = 4
MINOR, EXTRACTION, SEPARATION = SOURCES
EXHIBITS = [exhibit for source in SOURCES for exhibit in source.exhibits]
ON_RECORDINGS = [exhibit for exhibit in EXHIBITS if exhibit.recording]


def hide_recordings(patch, folder):
    patch.delenv("EIGENSCOPE_DATA", raising=False)
    patch.setattr(public, "cache_folder", lambda: folder)
    patch.setattr(public, "download", lambda *arguments: pytest.fail("the report asked for a download"))


@pytest.fixture
def no_recordings(monkeypatch, tmp_path):
    hide_recordings(monkeypatch, tmp_path)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        hide_recordings(patch, tmp_path_factory.mktemp("empty"))
        return [run_exhibit(exhibit, TRIALS) for exhibit in EXHIBITS]


@pytest.fixture(scope="module")
def recorded(recordings):
    return [run_exhibit(exhibit) for exhibit in ON_RECORDINGS]


def finding(outcomes, source, item):
    shown = (outcome for outcome in outcomes if outcome.exhibit in source.exhibits)
    (found,) = (each for outcome in shown for each in outcome.findings if each.claim.item == item)
    return found


def passes(checks):
    return [check.passed for check in checks]


def words(page):
    body = page[page.index("<h1>Eigenscope") : page.index('<script type="application/json"')]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())


def test_every_figure_and_table_is_covered_once():
    def items(source):
        return sorted(claim.item for exhibit in source.exhibits for claim in exhibit.claims)

    assert items(MINOR) == ["Figure 1", "Figure 2", "Figure 3", "Table 1", "Table 2", "Theorem 2"]
    assert items(EXTRACTION) == sorted([*(f"Figure {n}" for n in range(1, 14)), "Table I", "Table II"])
    assert set(items(SEPARATION)) >= {
        "The figure", "Complex FastICA", "Two matrices", "Many matrices", "Time windows",
        "Lagged covariances", "Cumulants", "Block by block",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("passed", "verdict"),
    [([True, True], "holds"), ([True, False], "holds in part"), ([False, False], "does not hold")],
)
def test_the_checks_decide_the_verdict(passed, verdict):
    assert Finding(EXHIBITS[0].claims[0], [Check("", each, "") for each in passed]).verdict == verdict


def test_the_minor_verdicts_rest_on_known_eigenvalues(outcomes):
    lags = np.abs(np.subtract.outer(range(6), range(6)))
    expected = {
        "Figure 1": np.linalg.eigvalsh(0.88**lags / (1 - 0.88**2))[:3],
        "Figure 2": [1.052, 2.3346, 5.0019],
    }
    for item, eigenvalues in expected.items():
        found = finding(outcomes, MINOR, item)
        measured = re.findall(r"[\d.]+\d", found.checks[2].measured)[:3]
        assert found.verdict == Verdict.HOLDS
        assert np.array(measured, dtype=float) == pytest.approx(eigenvalues, abs=2e-4)
    assert "0.09603" in finding(outcomes, MINOR, "Table 1").checks[0].measured


@pytest.mark.parametrize(
    ("source", "item", "values", "usual", "altered"),
    [
        (MINOR, "Theorem 2", {"d1": 1.0, "d3": 3.0}, Verdict.FAILS, Verdict.HOLDS),
        (MINOR, "Figure 1", {"steps": 100}, Verdict.HOLDS, Verdict.FAILS),
        (MINOR, "Table 1", {"eta": 0.3}, Verdict.HOLDS, Verdict.FAILS),
        (SEPARATION, "The figure", {"snr": 0.0, "scene": "gaussian"}, Verdict.HOLDS, Verdict.IN_PART),
        (SEPARATION, "Lagged covariances", {"spread": 0.0}, Verdict.HOLDS, Verdict.FAILS),
    ],
)
def test_a_verdict_follows_its_run(outcomes, source, item, values, usual, altered):
    found = finding(outcomes, source, item)
    (exhibit,) = (each for each in source.exhibits if found.claim in each.claims)
    other = type(exhibit)(**{**vars(exhibit), "values": {**exhibit.values, **values}})
    assert (found.verdict, run_exhibit(other, TRIALS).findings[0].verdict) == (usual, altered)


def test_the_cost_is_least_where_the_paper_says_but_not_convex(outcomes):
    checks = finding(outcomes, EXTRACTION, "Figure 1").checks
    assert passes(checks) == [True, False, True]
    assert checks[1].measured == f"{0.5 - np.log(0.5):.3f} against {0.75 - np.log(1.5):.3f}"


def test_success_rates_are_those_of_the_trials(outcomes):
    lab = LABS["extraction"]
    race = lab.view(lab.settings(**{**lab.presets["Figure 2: four methods"], "trials": TRIALS})).result
    isr = np.array([[trial.scores["isr"] for trial in trials] for trials in race.trials.values()])
    rates = 100 * (isr < -(5 + 0.75 * 20)).mean(axis=1)
    check = finding(outcomes, EXTRACTION, "Table I").checks[-1]
    assert [float(rate) for rate in re.findall(r"([\d.]+) %", check.measured)] == rates.tolist()
    assert check.passed == (rates[0] > rates[1:].max())


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([(80, 97), (10, 30), (40, 60), (30, 50)], [True, True, True, True]),
        ([(80, 97), (30, 5), (40, 60), (30, 50)], [True, True, False, True]),
        ([(80, 90), (50, 70), (40, 60), (30, 95)], [False, False, True, False]),
    ],
)
def test_each_check_on_success_in_noise(rates, expected):
    def trials(rate):
        return [SimpleNamespace(curves={"succeeds": [trial < rate]}) for trial in range(100)]

    methods = LABS["extraction"].presets["Figure 3: success against SNR"]["methods"]
    by_level = np.transpose([np.linspace(*ends, 5) for ends in rates])
    race = Race({(i, j): trials(rate) for i, level in enumerate(by_level) for j, rate in enumerate(level)})
    view = SimpleNamespace(methods=methods, result=race, settings=SimpleNamespace(sweep_trials=100))
    assert passes(one_source.success_in_noise(view)) == expected


STILL, GRADUAL = [-9, -9, -9], [-9, -12, -17]


@pytest.mark.parametrize(
    ("slowness", "rivals", "expected"),
    [
        (1, [STILL, GRADUAL, GRADUAL], [True, True]),
        (5, [STILL, GRADUAL, GRADUAL], [False, True]),
        (1, [STILL, STILL, STILL], [False, True]),
    ],
)
def test_a_time_is_judged_only_against_rivals_that_move_and_needs_one(slowness, rivals, expected):
    def run(isr, seconds):
        return [SimpleNamespace(curves={"isr": np.array(isr)}, steps=np.arange(3), seconds=seconds)]

    methods = LABS["extraction"].presets["Figure 4: 60 sources, by time"]["methods"]
    race = Race(
        dict(zip(methods, [run([-9, -20, -35], slowness), *(run(isr, 1) for isr in rivals)], strict=True))
    )
    assert passes(one_source.large_mixtures(SimpleNamespace(methods=methods, result=race))) == expected


def test_beats_are_measured_where_they_fall():
    signal = np.zeros(1000)
    signal[52::100], signal[::100] = 4, -1
    assert [heartbeats.height_at(signal, 100, np.arange(start, 9)) for start in (0.5, 0, 0.25)] == [4, 1, 0]


def test_the_real_recordings_give_their_known_figures_and_are_credited(recorded):
    assert finding(recorded, EXTRACTION, "Figure 5").verdict == Verdict.HOLDS
    assert finding(recorded, EXTRACTION, "Figure 6").checks[1].measured == "s₄, s₂, s₃, s₁"
    assert passes(finding(recorded, EXTRACTION, "Figure 10").checks) == [True, True, True, False]
    peaks, periods, _ = finding(recorded, EXTRACTION, "Figure 11").checks
    assert peaks.passed and peaks.measured.startswith(f"{112 / 250}, {185 / 250}") and not periods.passed
    text = words(report_html(recorded, "http://localhost:5006"))
    assert "De Lathauwer" in text and "ICALAB, Cichocki" in text and "stand-in" not in text.lower()


def assert_links_restore(outcomes):
    links = re.findall(r'<a href="(http://lab.test:1/[^"]+)">', report_html(outcomes, "http://lab.test:1"))
    for outcome, link in zip(outcomes, links, strict=True):
        parts = urlsplit(html.unescape(link))
        # `load` raises on any notice.
        lab, settings = load(Experiment.from_query(parts.path[1:], parts.query).document())
        restored = Experiment.of(lab.name, settings)
        assert (restored.lab, restored.values) == (outcome.exhibit.lab, outcome.experiment.values)
        if settings.view != "race":  # a race shows times, which vary
            assert pack(lab.picture(settings)) == pack(outcome.section.reel[0])


def test_each_link_restores_its_picture(outcomes, no_recordings):
    assert_links_restore(outcomes)


def test_each_link_restores_its_recording(recorded):
    assert_links_restore(recorded)


def test_stand_ins_are_labelled_and_nobody_is_credited_for_them(outcomes):
    text = words(report_html(outcomes, "http://localhost:5006"))
    assert text.count("DaISy fetal ECG was not found, so a synthetic stand-in") == 1 + 3
    assert text.count("ICALAB ABio7 was not found, so a synthetic stand-in") == 1 + 5
    assert text.count("On a stand-in.") == len(range(5, 14))
    assert "Credit" not in text and "fewer trials" in text


@pytest.fixture
def in_process(monkeypatch, outcomes):
    """The command, on the runs already made."""
    monkeypatch.setattr(reproduce, "process_pool", ThreadPoolExecutor)
    monkeypatch.setattr(reproduce, "run_exhibit", lambda exhibit, trials: outcomes[EXHIBITS.index(exhibit)])


def test_the_command_makes_its_folder_and_opens_with_the_verdicts(in_process, outcomes, tmp_path, capsys):
    folder = tmp_path / "new" / "report"
    assert main(["reproduce", "--out", str(folder), "--address", "https://lab.test/scope/"]) == 0
    assert [path.name for path in folder.iterdir()] == ["index.html"]
    page = (folder / "index.html").read_text(encoding="utf-8")
    held = sum(all(passes(each.checks)) for outcome in outcomes for each in outcome.findings)
    assert f"reproduced Summary. holds: {held} ·" in words(page)
    assert page.count('href="https://lab.test/scope/minor?') == len(MINOR.exhibits)
    assert "Stand-ins replaced daisy and icalab/ABio7" in capsys.readouterr().out


def test_a_failure_leaves_the_old_report_alone(in_process, monkeypatch, tmp_path, capsys):
    def damaged(exhibit, trials):
        raise ValueError("The file is damaged.")

    monkeypatch.setattr(reproduce, "run_exhibit", damaged)
    (tmp_path / "index.html").write_text("old")
    assert main(["reproduce", "--out", str(tmp_path)]) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert capsys.readouterr().err == "eigenscope: The file is damaged.\n"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--trials", "0"], "1 or more"),
        (["--address", "localhost:5006"], "such as"),
        (["--out", __file__], "a file"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, complaint, tmp_path, capsys):
    assert main(["reproduce", "--out", str(tmp_path / "report"), *options]) == 1
    assert complaint in capsys.readouterr().err and not list(tmp_path.iterdir())
