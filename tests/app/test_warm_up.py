import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import Future

import numpy as np
import psutil
import pytest

from driving import running_server
from eigenscope.compiled import inlined, without_compiling
from eigenscope_app import tour
from eigenscope_app.labs import LABS
from eigenscope_app.web import warm_up
from pictures import differs, flattened

OPENING_PICTURES = """
import pickle, sys
from eigenscope_app.labs import LABS
from eigenscope_app.web.warm_up import PromptSession
pictures = {name: [*PromptSession(lab, lab.settings()).pictures()][-1] for name, lab in LABS.items()}
pickle.dump(pictures, sys.stdout.buffer)
"""


def test_a_kernel_runs_as_python_only_where_that_is_asked_for():
    @inlined
    def inverse(x):
        return 1 / x

    @inlined
    def total(values, x):
        return values.sum() + inverse(x)

    with without_compiling() as missing:
        assert (total(np.ones(2), 4.0), total(np.ones(2), 0.0)) == (2.25, np.inf)
    assert (missing, total.signatures) == ({inverse, total}, [])
    assert (inverse(0.0), len(inverse.signatures)) == (np.inf, 1)


def test_on_an_empty_cache_the_opening_pictures_compile_nothing_and_are_the_same(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", OPENING_PICTURES], env=env, capture_output=True, check=True)
    assert not [*tmp_path.rglob("*.nbc")]
    for name, picture in pickle.loads(done.stdout).items():
        plain, compiled = (dict(flattened(each, "")) for each in (picture, LABS[name].picture()))
        assert plain.keys() == compiled.keys()
        for path in (path for path in plain if differs(plain[path], compiled[path])):
            # FastICA's first iterations are in single precision.
            np.testing.assert_allclose(plain[path], compiled[path], atol=1e-4, err_msg=f"{name}{path}")


def test_only_small_runs_go_ahead_of_the_compiler_and_only_until_it_is_done(monkeypatch):
    def goes_ahead(**values):
        return warm_up.PromptSession(LABS["minor"], LABS["minor"].settings(**values)).is_ahead_of_compiler

    monkeypatch.setitem(warm_up._OPENING_TOURS, "minor", compiling := Future())
    assert goes_ahead(eta=0.05, ar=0.5)
    assert not any(goes_ahead(**values) for values in ({"steps": 9000}, {"trials": 9}, {"view": "map"}))
    compiling.set_result(None)
    assert not goes_ahead(eta=0.05)


@pytest.mark.parametrize("lab", LABS.values(), ids=LABS)
def test_the_tour_runs_every_view_and_method(lab):
    views = [lab.view(tour._settings(lab, stop)) for stop in tour.stops(lab) if stop.rank <= tour.METHOD]
    assert {type(view) for view in views} == set(lab.views)
    ran = {method for view in views if view.chooser_in(view.settings) for method in view.methods}
    assert ran >= {*lab.menu.registry, "typed"}
    assert any(view.settings.recording for view in views)


def test_a_tour_is_taken_once_for_each_edition(tmp_path, monkeypatch):
    monkeypatch.setattr(tour, "cache_folder", lambda: tmp_path)
    first, *others = tour.tours_due("ica")
    assert (first.lab, first.rank) == ("ica", tour.OPENING)
    first.take()
    assert set(tour.tours_due()) == set(others)
    monkeypatch.setattr(tour, "_edition", lambda: b"later")
    assert first in tour.tours_due()
    monkeypatch.setattr(tour, "cache_folder", lambda: None)
    assert tour.tours_due() == []


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and priorities")
def test_the_warm_up_gives_way_and_ends_with_the_server(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with running_server(env=env, warm_up=True, start_new_session=True) as server:
        family = psutil.Process(server.pid)
        workers = [each for each in family.children() if "spawn_main" in str(each.cmdline())]
        assert workers
        for _ in range(1200):
            if all(each.nice() > family.nice() or each.nice() == 19 for each in workers):
                break
            time.sleep(0.05)
        else:
            pytest.fail("The warm-up kept the server's priority.")
        os.killpg(server.pid, signal.SIGINT)  # as a terminal does
        assert (server.wait(30), server.log()) == (0, "")
        assert not [each for each in workers if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def test_info_loads_neither_numba_nor_scipy():
    script = "import sys, eigenscope_app.commands.info; sys.exit(len({'numba', 'scipy'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
