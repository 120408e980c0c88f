import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import eigenscope as es
from eigenscope import scores
from eigenscope_app.cli import main
from eigenscope_app.core.outcome import Score
from eigenscope_app.core.tuning import TuneRequest, coarse_to_fine, tuning_maps
from eigenscope_app.labs import LABS
from eigenscope_data.scenes.covariances import EXAMPLE_2

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")
GRID = ["--set", "scene=example-2", "--set", "covariance=exact", "--set", "steps=400", "--trials", "3"]
GRID += ["--vary", "eta=0.004:0.4:5", "--vary", "method=weighted-moller,mdouglas"]


def test_local_cores_and_a_dask_cluster_write_the_same_tidy_file(tmp_path):
    assert main(["sweep", "minor", *GRID, "--out", str(tmp_path / "local.csv")]) == 0
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert (
            main(
                [
                    "sweep",
                    "minor",
                    *GRID,
                    "--out",
                    str(tmp_path / "dask.csv"),
                    "--scheduler",
                    cluster.scheduler_address,
                ]
            )
            == 0
        )
    assert (tmp_path / "local.csv").read_text() == (tmp_path / "dask.csv").read_text()
    table = pd.read_csv(tmp_path / "local.csv")
    assert list(table)[:5] == ["eta", "method", "trial", "steps", "cosine"]
    assert len(table) == 30
    direct = es.WeightedMoller(eta=0.004).fit_covariance(EXAMPLE_2, 400).weights_
    assert table.cosine[0] == pytest.approx(
        scores.direction_cosine(direct, np.linalg.eigh(EXAMPLE_2)[1].T[2::-1]).min()
    )
    assert table.cosine[table.eta == 0.4].isna().all()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere", "--vary", "eta=1"], "no lab"),
        (["minor", "--vary", "speed=1,2"], "no setting"),
        (["minor", "--vary", "n=2:99:3"], "cannot be 99"),
        (["minor", "--vary", "eta=1:2"], "LOW:HIGH:COUNT"),
        (["minor", "--vary", "eta=0.1", "--set", "scene=x"], "cannot be 'x'"),
        (["minor", "--vary", "eta=0.1,0.2", "--trials", "9000000"], "at most"),
    ],
)
def test_bad_arguments_are_one_line(words, cause, tmp_path, capsys):
    assert main(["sweep", *words, "--out", str(tmp_path / "x.csv")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_failed_trials_count_against_a_cell():
    assert Score("").median([1, 3, np.nan]) == 3
    assert np.isnan(Score("").median([1, np.nan, np.nan]))


def test_a_map_fills_in_coarse_to_fine_and_ends_on_the_scores():
    assert coarse_to_fine(20, 20)[:4] == [(0, 0), (0, 8), (0, 16), (8, 0)]
    lab = LABS["minor"]
    settings = lab.settings(scene="example-2", covariance="exact", steps=300)
    first, *_, last = tuning_maps(lab, settings, TuneRequest("eta", "d1", "cosine", 1))
    assert first["progress"] < 0.1
    assert last["progress"] == 1
    expected = lab.score(settings.replace(eta=last["xs"][11], d1=last["ys"][13]), 0)["cosine"]
    assert last["plot"].marks[0].values[13, 11] == expected


def test_whole_maps_of_fewer_trials_come_first_and_say_so():
    lab = LABS["ica"]
    settings = lab.settings(samples=500)
    maps = list(tuning_maps(lab, settings, TuneRequest("snr", None, "amari", 4)))
    whole = {each["trials"]: each for each in maps if np.all(each["known"])}
    assert list(whole) == [1, 3, 4]
    trials = [lab.score(settings.replace(snr=maps[0]["xs"][17]), trial)["amari"] for trial in range(4)]
    for count, each in whole.items():
        assert each["values"][0][17] == pytest.approx(np.median(trials[:count]))
        assert (f"{count} of 4 trials" in each["plot"].title) == (each["progress"] < 1) == (count < 4)
