import numpy as np
import pandas as pd
import pytest
import wfdb

from eigenscope.ecg import NO_RHYTHM, beat_f1
from eigenscope_app.cli import main
from eigenscope_app.labs.ecg import LAB
from eigenscope_app.web.exports import export, offer
from eigenscope_app.web.session import Session
from eigenscope_data import read
from eigenscope_data.scenes.abdominal import simulate

SCENE = simulate(leads=4, rate=500, seconds=16)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def save(samples=SCENE.recording.samples, with_time=True):
    frame = pd.DataFrame(samples, columns=list("abcd"))
    if with_time:
        frame.insert(0, "time", np.arange(len(frame)) / 500)
    frame.to_csv("in.csv", index=False, float_format="%.3f")


def ecg(*words):
    return main(["ecg", "in.csv", "--beats", "beats.csv", *words])


def test_it_writes_one_beat_a_row_and_prints_the_rates(capsys):
    save()
    assert ecg("--channels", "a,b,c") == 0
    beats = pd.read_csv("beats.csv")
    assert list(beats) == ["time_s"]
    assert beat_f1(beats.time_s, SCENE.fetal_beats) > 0.97
    said = capsys.readouterr().out
    assert f"{len(beats)} fetal beats, about 13" in said
    assert "Confidence" in said and "Mother" in said and "F1" not in said


def test_times_count_from_the_start_of_the_file_and_gaps_stay_empty():
    samples = SCENE.recording.samples.copy()
    samples[5000:5500] = np.nan
    save(samples)
    assert ecg("--start", "5.2", "--traces", "traces.csv") == 0
    truth, traces = SCENE.fetal_beats, pd.read_csv("traces.csv")
    assert (
        beat_f1(pd.read_csv("beats.csv").time_s, truth[(truth > 5.2) & (np.abs(truth - 10.5) > 0.5)]) > 0.95
    )
    assert list(traces) == ["time_s", "fetal", "maternal", "confidence"]
    assert traces.time_s[0] == 5.2
    np.testing.assert_allclose(traces.time_s[traces.fetal.isna()].iloc[[0, -1]], [10, 11], atol=0.01)


def test_with_no_rhythm_it_writes_the_header_alone(folder, capsys):
    save(simulate(scenario="mother alone", leads=4, rate=500).recording.samples)
    assert ecg("--fetal-beats", "none.fqrs", "--averages", "averages.csv") == 0
    assert len(wfdb.read_annotations("none.fqrs").sample) == 0
    assert (folder / "beats.csv").read_text() == "time_s\n"
    assert capsys.readouterr().out.startswith(NO_RHYTHM)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "--rate"),
        (["--rate", "500", "--stop", "2"], "too short"),
        (["--rate", "500", "--channels", "a,z"], "no channel 'z'"),
        (["--rate", "500", "--traces", "beats.csv"], "same file"),
        (["--rate", "500", "--traces", "in.csv"], "never overwritten"),
        (["--rate", "500", "--traces", "nowhere/traces.csv"], "cannot be written"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing_behind(folder, capsys, words, cause):
    save(with_time=False)
    assert ecg(*words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [path.name for path in folder.iterdir()] == ["in.csv"]


def test_it_scores_a_part_against_the_reference_and_leaves_out_the_scalp_lead(recordings, capsys):
    assert main(["ecg", str(recordings / "adfecgdb/r01.edf"), "--start", "60", "--stop", "90"]) == 0
    said = capsys.readouterr()
    assert float(said.out.split("F1 ")[1].split()[0]) > 0.98
    assert "scalp lead" in said.err


@pytest.mark.parametrize(("scenario", "words"), [("pause", "No fetal beat"), ("signal loss", "Signal lost")])
def test_it_names_a_stretch_in_the_time_of_the_file(capsys, scenario, words):
    save(simulate(scenario=scenario, leads=4, rate=500).recording.samples)
    assert ecg("--start", "3") == 0
    start, _, end = capsys.readouterr().out.split(f"{words} from ")[1].split()[:3]
    assert (float(start), float(end)) == pytest.approx((8, 12), abs=1)
    assert not pd.read_csv("beats.csv").time_s.between(8, 12).any()


def test_an_impossible_sampling_rate_is_refused(folder, capsys):
    save(with_time=False)
    assert ecg("--rate", "125") == 1
    assert "sampling rate is too low" in capsys.readouterr().err and not (folder / "beats.csv").exists()


def test_a_reference_that_marks_the_mother_scores_her_beats(recordings, capsys):
    assert main(["ecg", str(recordings / "nifecgdb/ecgca876.edf"), "--stop", "20"]) == 0
    assert float(capsys.readouterr().out.split("marks the mother: F1 ")[1].split()[0]) > 0.9


def test_a_download_keeps_the_letters_of_its_recording_except_in_wfdb(folder):
    save()
    (folder / "in.csv").rename(folder / "Übung 1.csv")
    session = Session(LAB, LAB.settings(view="automatic", recording=read("Übung 1.csv")))
    names = [export(session, {"kind": "fetal-beats", "ending": each})["name"] for each in (".csv", ".fqrs")]
    assert names == ["Übung_1-fetal-beats.csv", "_bung_1-fetal-beats.fqrs"]


def test_the_page_and_the_command_write_the_same_results_and_wfdb_reads_the_beats(folder):
    save()
    session = Session(LAB, LAB.settings(view="automatic", recording=read("in.csv").select(start=2)))
    files = [(kind, ending) for kind, _, endings in offer(session)["results"] for ending in endings[:2]]
    for kind, ending in files:
        assert main(["ecg", "in.csv", "--start", "2", f"--{kind}", name := f"out-{kind}{ending}"]) == 0
        assert export(session, {"kind": kind, "ending": ending})["content"] == (folder / name).read_bytes()
    assert {kind for kind, _ in files} == {
        "fetal-beats",
        "maternal-beats",
        "heart-rates",
        "traces",
        "averages",
    }
    rates = pd.read_csv("out-heart-rates.csv").groupby("heart").beats_a_minute.median()
    for heart, truth in (("fetal", SCENE.fetal_beats), ("maternal", SCENE.maternal_beats)):
        table, notes = (
            pd.read_csv(f"out-{heart}-beats.csv"),
            wfdb.read_annotations(f"out-{heart}-beats.{heart[0]}qrs"),
        )
        assert beat_f1(notes.sample / notes.fs, truth[truth > 2]) > 0.95
        assert (list(notes.sample), list(map(float, notes.aux_note))) == (
            list(table["sample"]),
            list(table.confidence),
        )
        assert table.confidence.median() > 0.8
        assert rates[heart] == pytest.approx(60 / np.median(np.diff(truth)), rel=0.03)
