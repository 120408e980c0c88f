import json
from pathlib import Path

import numpy as np
import pytest

from eigenscope_app import recompute
from eigenscope_app.core.settings import Change
from eigenscope_app.core.stored import Experiment
from eigenscope_app.labs import LABS
from eigenscope_app.replay import load
from eigenscope_app.web.session import Session
from stirring import random_value

KEPT = sorted((Path(__file__).parent / "stored").glob("*.json"))


def opened(lab, query):
    session = Session(LABS[lab], LABS[lab].settings())
    session.apply({"link": query})
    return session


@pytest.mark.parametrize("lab", LABS)
def test_links_and_files_hold_any_settings_whole(lab):
    rng = np.random.default_rng(0)
    for _ in range(25):
        session = Session(LABS[lab], LABS[lab].settings())
        for name, parameter in session.settings.controls.items():
            live = session.view.is_live and session.settings.can_change_live(name) and rng.random() < 0.3
            session.apply(
                {"set": {name: random_value(parameter, rng)}, "at": rng.uniform(0, 9) if live else None}
            )
        experiment = session.experiment()
        linked = opened(lab, experiment.query())
        assert linked.notices == []
        assert linked.experiment() == experiment
        assert load(json.loads(json.dumps(experiment.document())))[1].values() == session.settings.values()


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)
def test_what_was_stored_in_every_format_still_opens_whole(path):
    """These files stand for users' own. Never edit them: add a migration."""
    document = json.loads(path.read_text(encoding="utf-8"))
    for settings in (load(document)[1], opened(document["lab"], document["link"]).settings):
        assert {name: getattr(settings, name) for name in document["values"]} == document["values"]
        assert [list(change) for change in settings.changes] == document["changes"]


@pytest.mark.parametrize(
    ("query", "notice"),
    [
        ("eta=fast", "Step η cannot be 'fast'"),
        ("eta=NaN", "Step η cannot be nan"),
        ("steps=1e99", "so it is 100000"),
        ("steps=" + "9" * 400, "Steps cannot be"),
        ("scene=<script>", "Scene cannot be '<script>'"),
        ("methods=[[1]]", "Methods cannot be"),
        ("centre=7", "Remove the mean cannot be 7"),
        ("scene=spectrum&spectrum=1,x", "Eigenvalues cannot be '1,x'"),
        ("memo=1", "no setting here"),
        ('live=[[5,"n",3]]', "Left out the live change"),
        ("live=7", "Left out the live change"),
    ],
)
def test_a_bad_value_falls_back_with_a_notice_and_the_rest_holds(query, notice):
    session = opened("minor", f"d1=5&{query}")
    assert notice in " ".join(session.notices)
    assert session.settings.d1 == 5
    assert next(session.pictures()).plots


def test_a_link_typed_by_hand():
    settings = opened("minor", 'view=race&methods=oja,peng&space=2&live=[[9,"eta",0.01]]').settings
    assert (settings.methods, settings.space, settings.changes) == (
        ["oja", "peng"],
        "2",
        (Change(9, "eta", 0.01),),
    )


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"a": 1}, "not a saved"),
        ({"eigenscope": 4, "lab": "minor", "values": {}}, "Upgrade"),
        ({"eigenscope": 1, "lab": "minor"}, "damaged"),
        ({"eigenscope": 1, "lab": "x", "values": {}}, "no lab"),
        ({"eigenscope": 1, "lab": "minor", "values": {"n": 99}}, "cannot be restored"),
        (Experiment("ecg", {}, recording={"source": "file", "file": "me.edf"}).document(), "me.edf"),
    ],
)
def test_a_script_never_runs_something_other_than_what_was_stored(document, cause):
    with pytest.raises(ValueError, match=cause):
        recompute(document)


def test_a_link_of_format_1_keeps_the_rules_as_they_ran_then():
    assert opened("extraction", "v=1&method=cichocki").view.unfitted("cichocki").power_forgetting == 1
    assert opened("extraction", "v=2&method=cichocki").view.unfitted("cichocki").power_forgetting == 0.99
    rivals = opened("ecg", "v=1&view=rivals")
    assert rivals.view.unfitted("cichocki").power_forgetting == 1 and rivals.settings.cancel_first is False
    assert opened("minor", "v=1").settings.compress is False


@pytest.mark.parametrize(("query", "stops"), [("v=1", False), ("v=2", False), ("v=3", True), ("", True)])
def test_older_links_keep_fastica_running_on(query, stops):
    assert opened("ica", query).view.unfitted("fastica").stop_early is stops
