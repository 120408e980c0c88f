import numpy as np
import pandas as pd
import pytest

import eigenscope as es
from eigenscope_app.cli import main
from eigenscope_app.commands.extract import BUILT_IN as METHODS
from eigenscope_data.scenes.autoregressive import ar_mixture

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")

SCENE = ar_mixture(snr=30, samples=3000)


@pytest.fixture
def table(tmp_path):
    frame = pd.DataFrame(SCENE.samples / 4, columns=["a", "=b()", "c", "d"])
    frame.iloc[50, 0] = np.nan
    frame.insert(0, "time", np.arange(len(frame)) / 100)
    frame.to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


def extract(table, *words):
    return main(["extract", str(table), "--out", str(table.parent / "out.csv"), *map(str, words)])


def test_it_writes_the_source_with_its_times_and_gaps(table):
    assert extract(table, "--weights-out", table.parent / "w.csv") == 0
    out = pd.read_csv(table.parent / "out.csv")
    assert list(out) == ["time_s", "source_1_final_weights"]
    np.testing.assert_allclose(out.time_s, np.arange(3000) / 100)
    assert np.flatnonzero(out.isna().any(axis=1)).tolist() == [50]
    assert abs(out.iloc[:, 1].corr(pd.Series(SCENE.sources[:, 0]))) > 0.99
    assert list(pd.read_csv(table.parent / "w.csv")) == ["source", "a", "'=b()", "c", "d"]


def test_running_weights_are_named_and_end_at_the_final_ones(table):
    outputs = []
    for words in ([], ["--running"]):
        extract(table, "--start", 5, *words)
        outputs.append(pd.read_csv(table.parent / "out.csv", index_col=0).iloc[:, 0])
    assert outputs[1].name == "source_1_running_weights"
    assert outputs[1].index[0] == 5
    assert outputs[0].iloc[-500:].corr(outputs[1].iloc[-500:]) > 0.99


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_what_the_library_gives(table, method):
    assert extract(table, "--method", method) == 0
    X = pd.read_csv(table).to_numpy()[:, 1:]
    expected = METHODS[method]().fit_transform(X)
    np.testing.assert_allclose(pd.read_csv(table.parent / "out.csv").to_numpy()[:, 1:], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--tau", 0], "at least 1"),
        (["--tau", 9000], "shorter lag"),
        (["--eta", 0.1], "has no --eta"),
        (["--channels", "a,z"], "no channel 'z'"),
        (["--channels", "a"], "one channel"),
        (["--high-pass", 70], "half the rate"),
        (["--method", "weighted-moller", "--eta", 50], "Diverged at step"),
        (["--weights-out", "nowhere/w.csv"], "folder that exists"),
    ],
)
def test_a_failure_is_one_line_and_keeps_the_old_output(table, words, cause, capsys):
    (table.parent / "out.csv").write_text("precious")
    assert extract(table, *words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert (table.parent / "out.csv").read_text() == "precious"
    assert len(list(table.parent.iterdir())) == 2


def test_the_input_is_never_overwritten(table, capsys):
    before = table.read_bytes()
    (table.parent / "out.csv").symlink_to(table)
    assert extract(table) == 1
    assert "never overwritten" in capsys.readouterr().err
    assert table.read_bytes() == before


def test_daisy(recordings, tmp_path):
    path = recordings / "daisy/foetal_ecg.dat"
    assert (
        main(
            [
                "extract",
                str(path),
                "--method",
                "quasi-newton",
                "--tau",
                "112",
                "--out",
                str(tmp_path / "s.csv"),
            ]
        )
        == 0
    )
    expected = es.QuasiNewtonCCA(tau=112).fit_transform(np.loadtxt(path)[:, 1:])
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / "s.csv", delimiter=",", skiprows=1)[:, 1:], expected, atol=1e-6
    )
