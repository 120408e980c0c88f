"""Real LSL outlets of the tests' own, on 127.0.0.1."""

import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from eigenscope_data import live
from outlet import Outlet, confine, ramp, until


@pytest.fixture(autouse=True)
def ports():
    return confine()


def assert_in_step(stream):
    """Every sample that came stands where its number says, counted from the first."""
    samples = stream.kept().samples
    came = ~np.isnan(samples[:, 0])
    assert_array_equal(samples[came], ramp(samples[0, 0] + np.flatnonzero(came), samples.shape[1]))


def test_an_outlet_that_is_late_then_stops_and_returns(ports):
    with live.lsl("""Ann's "amp\"""") as stream:
        assert (stream.is_ready, stream.state) == (False, "waiting")
        with Outlet(stream.name, labels=["Fz", "Cz", "Cz", "Trigger"]) as outlet:
            assert stream.wait(50, 20)
            assert (stream.state, stream.rate, stream.units) == ("live", 250, ["microvolts"] * 4)
            assert stream.channels == ["Fz", "Cz", "Cz (2)", "Trigger"]
            assert stream.default_channels == stream.channels[:3]
            own = [each for each in psutil.Process().net_connections() if each.laddr.port in ports]
            assert {each.raddr.ip for each in own if each.raddr} == {"127.0.0.1"}

            outlet.stop()
            until(lambda: stream.state == "stalled")
            before = stream.count
            outlet.start()
            assert stream.wait(before, 20)
            assert stream.wait(stream.count + 50, 20)
            assert stream.state == "live"
    ((start, stop),) = stream.kept().gaps
    assert start == before
    assert stop - start > 250
    assert_in_step(stream)
    assert not stream._thread.is_alive()


def test_channels_are_chosen_by_name():
    with Outlet("some"), live.lsl("some", ["lead 3", "lead 1"]) as stream, live.lsl("some", ["Fz"]) as wrong:
        assert stream.wait(10, 20)
        until(lambda: wrong.state == "failed")
        assert "no channel 'Fz': choose from lead 1" in wrong.trouble
    assert stream.channels == ["lead 3", "lead 1"]
    np.testing.assert_allclose(stream.read(0, 10) % 1, [[0.02, 0]] * 10, atol=1e-9)


def test_samples_that_an_outlet_drops_are_gaps():
    with Outlet("drops") as outlet, live.lsl("drops") as stream:
        assert stream.wait(20, 20)
        for is_long in (False, True):
            outlet.is_muted = True
            until(lambda: stream.state == "stalled") if is_long else time.sleep(0.5)
            before, outlet.is_muted = stream.count, False
            assert stream.wait(before, 20)
    assert len(stream.kept().gaps) == 2
    assert_in_step(stream)


def test_an_outlet_that_returns_changed_is_refused_until_it_is_as_it_was():
    with live.lsl("changes") as stream:
        with Outlet("changes"):
            assert stream.wait(0, 20)
        for change, words in [
            ({"channels": 3}, "3 channels at 250 Hz, where it had 4"),
            ({"rate": 500}, "at 500 Hz, where it had 4 at 250 Hz"),
            ({"labels": list("abcd")}, "the channel a, where it had lead 1"),
        ]:
            with Outlet("changes", **change):
                until(lambda words=words: words in stream.trouble)
                assert stream.state == "failed"
        with Outlet("changes"):
            assert stream.wait(stream.count, 20)
            assert stream.state == "live"
    assert len(stream.kept().gaps) == 1


@pytest.mark.parametrize(("form", "words"), [({"kind": "string"}, "text"), ({"rate": 0}, "no regular")])
def test_markers_and_irregular_streams_are_refused(form, words):
    with Outlet("odd", **form), live.lsl("odd") as stream:
        until(lambda: stream.state == "failed")
        assert words in stream.trouble
        assert not stream.is_ready


def test_another_process_takes_only_the_name_it_was_given_and_exits_cleanly():
    script = """
import sys
from eigenscope_data import live
assert "pylsl" not in sys.modules
other, stream = live.lsl("whole"), live.lsl("whole numbers")
assert stream.wait(50, 20)
print(other.state, stream.channels, stream.units, stream.read(0, 1).dtype)
"""
    with Outlet("whole numbers", channels=2, labels=[], kind="int16"):
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, "waiting ['ch1', 'ch2'] None float64\n"), done.stderr
