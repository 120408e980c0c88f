"""Every slider of every view, on the simulation and on recordings of 5 and 50 minutes.

    python -m benchmarks.bench_sliders                       # in a browser, until the frame after the paint
    python -m benchmarks.bench_sliders --quick               # the server's processor time alone
    python -m benchmarks.bench_sliders --on "5 min" --each ica ecg/rivals

A slider is moved a few times as in a drag, each time as soon as a picture has come, and then back to where it was.
Its time is the median. The playhead stands at 10 s, or at 5 % of a timeline that counts steps. A view's row is its
slowest slider. That is timed afresh, since the slowest of many is partly luck, and its last move is waited for.
"""

import argparse
import contextlib
import dataclasses
import json
import os
import struct
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from playwright.sync_api import sync_playwright

from driving import LabPage, launch, running_server
from eigenscope_app.labs import LABS
from eigenscope_app.web.answers import answers
from eigenscope_app.web.session import Session
from eigenscope_data import read, write

MINUTES = {"simulation": 0, "5 min": 5, "50 min": 50}
PULLS = (0.03, -0.03, 0.06, -0.06, 0.09)  # of the track
SEARCHING_PULLS = 2  # to find the slowest slider
PLAYED_SECONDS, PLAYED_SHARE = 10, 0.05
RACES = ("race", "success", "blocks", "online", "rivals")
SLIDE = """async (track, [positions, waits]) => {
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)))
    const shown = test => new Promise(done => document.addEventListener("eigenscope:shown", function hear({detail}) {
        if (!test(detail)) return
        document.removeEventListener("eigenscope:shown", hear)
        done()
    }))
    const holder = track.closest(".frame"), firsts = []
    let start = performance.now()
    for (const position of positions) {
        const [now, before, last] = [performance.now(), track.held, Number(holder.dataset.shown)]
        track.value = position
        track.dispatchEvent(new Event("input"))
        if (track.held === before) continue
        start = now
        await shown(({number}) => number > last)
        await frame()
        firsts.push(performance.now() - start)
    }
    if (waits && holder.dataset.settled !== "true") await shown(({settled}) => settled).then(frame)
    return [firsts, performance.now() - start]
}"""


class Timing(NamedTuple):
    slider: str
    first: float  # ms, in the median
    finished: float  # NaN if it was not waited for


class Row(NamedTuple):
    source: str
    view: str
    timing: Timing
    goal: int | None  # ms, in the browser

    def __str__(self):
        slider, first, finished = self.timing
        cells = self.source, self.view, slider, f"{first:.0f}", self.goal or "–", f"{finished:,.0f}"
        return f"| {' | '.join(map(str, cells))} |".replace("| nan", "| –")


def share_played(clock):
    """From the page's "0.0 of 300.0 s", or "0:00:00.0 of 1:00:00.0"."""
    if not clock[0].isdigit():
        return PLAYED_SHARE
    parts = clock.split(" of ")[1].removesuffix(" s").split(":")
    return min(1, PLAYED_SECONDS / np.polyval([*map(float, parts)], 60))


def pulled(place, pulls=PULLS):
    """Places on a track from 0 to 1. A pull that would leave it goes the other way."""
    return [place + pull if 0 <= place + pull <= 1 else place - 1.5 * pull for pull in pulls]


class OnServer:
    def __init__(self, file):
        self.recording = file and read(file)
        self.recording = file and self.recording.select(self.recording.default_channels)

    def sliders(self, lab, view):
        values = {**lab.opening(self.recording), "view": view.name, "recording": self.recording}
        self.session, self.playhead = Session(lab, lab.settings(**values)), 0
        *_, header = self._ask({})
        if "error" in header:
            raise ValueError(header["error"])
        timeline, self.hints = header["picture"]["timeline"], header["picture"]["hints"]
        self.playhead = PLAYED_SECONDS if timeline["unit"] == "s" else PLAYED_SHARE * timeline["end"]
        self.controls = {each["name"]: each for each in header["controls"]}
        return [
            name for name, each in self.controls.items() if each["kind"] == "slider" and not each["reason"]
        ]

    def timing(self, name, pulls, waits):
        held = self.controls[name]["value"]
        values = self._near(
            self.controls[name], self.hints.get(name, {}).get("value") if held is None else held
        )
        *values, last = [*values[:pulls], *[held] * (not waits)]
        firsts, last = (
            [self._time(name, value, wait=False) for value in values],
            self._time(name, last, waits),
        )
        return Timing(name, np.median(firsts + [last] * (not waits)), last if waits else np.nan)

    def _near(self, control, value):
        low, high, step = control["low"], control["high"], control["step"] or 0
        value = low if value is None else value
        ruler = np.geomspace if control.get("scale") == "log" and low > 0 else np.linspace
        ticks = ruler(low, high, 1001)
        if control.get("scale") == "memory":
            ticks = np.append(1 - np.geomspace(1 - low, 1e-4, 1000), 1)
        place = np.searchsorted(ticks, value).clip(max=1000) / 1000
        values = ticks[np.round(1000 * np.array(pulled(place))).astype(int)]
        if step:  # each pull must move it
            values = value + step * np.sign(values - value) * np.ceil(
                np.abs(values - value) / step + np.arange(len(PULLS))
            )
        return values.clip(low, high).tolist()

    def _ask(self, values):
        request = {"topic": "picture", "number": 0, "playhead": self.playhead, "set": values}
        for packet in answers(self.session, request):
            yield json.loads(packet[4 : 4 + struct.unpack_from("<I", packet)[0]])

    def _time(self, name, value, wait):
        began = time.process_time()
        for header in self._ask({name: value}):
            # The traces as recorded, which stand in while nothing is known, have no equation and do not count.
            if not wait and header.get("picture", {}).get("equation"):
                break
        return 1000 * (time.process_time() - began)


class InBrowser:
    def __init__(self, file, browser, stack):
        self.server = stack.enter_context(running_server(*[file] * bool(file)))
        self.page = LabPage(browser, "about:blank", guarded=False)

    def sliders(self, lab, view):
        page = self.page
        page.page.goto(f"{self.server.address}/{lab.name}")
        page.page.wait_for_selector(".frame[data-shown]")
        page.press(view.title).seek(share_played(page.clock))
        page.page.locator(".side details").evaluate_all("all => all.forEach(each => each.open = true)")
        controls = page.page.locator(".control.slider:not(.off):visible")
        return controls.evaluate_all("all => all.map(control => control.dataset.name)")

    def timing(self, name, pulls, waits):
        return time_slider(self.page, name, pulls, waits)


def time_slider(page, name, pulls=None, waits=True):
    track, pulls = page.page.locator(f'.control[data-name="{name}"] [type=range]'), PULLS[:pulls]
    place = float(track.input_value()) / 1000
    for reach in (1, 6):  # a slider of few values needs a longer pull
        places = np.clip([*pulled(place, reach * np.array(pulls)), *[place] * (not waits)], 0, 1)
        firsts, finished = track.evaluate(SLIDE, [(1000 * places).round().tolist(), waits])
        if len(firsts) >= min(len(pulls), 3):
            break
    return Timing(name, np.median(firsts or np.nan), finished if waits else np.nan)


def recording_of(minutes, folder):
    file = Path(os.environ["EIGENSCOPE_DATA"]) / "adfecgdb" / "r01.edf"
    if minutes <= 5:
        return file if minutes else None
    one = read(file)
    tiled = dataclasses.replace(one, samples=np.tile(one.samples, (minutes // 5, 1)), beats=None)
    write(tiled, path := Path(folder) / f"r01-{minutes}.edf")
    return path


def views(wanted):
    for lab in LABS.values():
        for view in lab.views:
            if not view.is_endless and (not wanted or {lab.name, f"{lab.name}/{view.name}"} & {*wanted}):
                yield lab, view


def goal(source, view):
    """In ms, in the browser. There is none for 50 minutes."""
    return {"simulation": 50, "5 min": 80 if view.name in RACES else 50}.get(source)


def timings(place, lab, view):
    """The slowest first."""
    found = [place.timing(name, SEARCHING_PULLS, waits=False) for name in place.sliders(lab, view)]
    found.sort(key=lambda timing: -np.nan_to_num(timing.first))
    return [place.timing(timing.slider, len(PULLS), waits=True) for timing in found[:1]] + found[1:]


def rows(sources=MINUTES, wanted=(), quick=False, each=False):
    """Prints them as they come."""
    print(
        "| On | View | Slider | First picture (ms) | Goal (ms) | Finished (ms) |\n|---|---|---|---|---|---|"
    )
    for source in sources:
        with contextlib.ExitStack() as stack:
            file = recording_of(MINUTES[source], stack.enter_context(tempfile.TemporaryDirectory()))
            browser = None if quick else launch(stack.enter_context(sync_playwright()))
            place = InBrowser(file, browser, stack) if browser else OnServer(file)
            for lab, view in views(wanted):
                if file and view.is_simulated is True:
                    continue
                for timing in timings(place, lab, view)[: None if each else 1]:
                    print(
                        row := Row(source, f"/{lab.name} {view.title}", timing, goal(source, view)),
                        flush=True,
                    )
                    yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("views", nargs="*", help="labs or views, such as ica or ecg/rivals")
    parser.add_argument("--on", action="append", choices=MINUTES)
    parser.add_argument("--quick", action="store_true", help="no browser")
    parser.add_argument("--each", action="store_true", help="a row for each slider")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    list(rows(arguments.on or MINUTES, arguments.views, arguments.quick, arguments.each))


if __name__ == "__main__":
    main()
