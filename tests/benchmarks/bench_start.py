"""From the command to the first plot, and the warm-up that follows a first launch."""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from driving import LabPage, launch, running_server
from eigenscope_app.labs import LABS
from eigenscope_app.tour import METHOD, OPTION, RANKS, VIEW, stops
from protocol import Visitor

UP_SECONDS = 60


def server_on(cache):
    return running_server(env=os.environ | {"NUMBA_CACHE_DIR": cache}, warm_up=True)


def first_plot(browser, lab, cache):
    start = time.perf_counter()
    with server_on(cache) as server:
        page = LabPage(browser, f"{server.address}/{lab}", guarded=False, plays=True)
        page.page.wait_for_selector(".frame[data-shown]")
        seconds = time.perf_counter() - start
        page.context.close()
    return seconds


async def timed(visitor, **request):
    start = time.perf_counter()
    await visitor.ask(**request)
    return 1000 * (time.perf_counter() - start)


async def first_visits(cache, labs=LABS):
    """A visitor moves a slider through the server's first minute. Then each view and method gets its first visit,
    and a second. Returns by how many ms each first visit was the slower."""
    start, times, ends = time.perf_counter(), [], {}
    with server_on(cache) as server:
        visitor = await Visitor.arrive(f"{server.address}/minor")
        await visitor.ask()
        while time.perf_counter() - start < UP_SECONDS or len(times) < 2:
            await asyncio.sleep(0.5)
            times.append(await timed(visitor, set={"eta": 0.01 + 1e-6 * len(times)}))
            for rank in RANKS:
                if len([*Path(cache).rglob(f"tour-*-{rank}.nbi")]) == len(LABS):
                    ends.setdefault(rank, time.perf_counter() - start)
        for rank, what in ((VIEW, "view"), (METHOD, "method"), (OPTION, "option")):
            when = f"after {ends[rank]:.0f} s" if rank in ends else f"not within {UP_SECONDS} s"
            print(f"Every {what} is compiled {when}")
        print(
            f"A slider meanwhile: {times[0]:.0f} ms if moved at once, then {np.median(times[1:]):.0f} ms, "
            f"95th percentile {np.percentile(times[1:], 95):.0f} ms"
        )
        firsts = [await visits(server, rank, labs) for rank in (VIEW, METHOD)]
        seconds = [await visits(server, rank, labs) for rank in (VIEW, METHOD)]
    waits = {}
    for what, first, second in zip(("views", "methods"), firsts, seconds, strict=True):
        waits[what] = later = {place: first[place] - second[place] for place in first}
        worst = max(later, key=later.get)
        print(
            f"First visits to {len(first)} {what}: median {np.median([*first.values()]):.0f} ms. Over a second visit: "
            f"median {np.median([*later.values()]):.0f} ms, most {later[worst]:.0f} ms for {worst}",
            flush=True,
        )
    return waits


async def visits(server, wanted, labs):
    times = {}
    for lab in map(LABS.get, labs):
        visitor = await Visitor.arrive(f"{server.address}/{lab.name}")
        for rank, values, is_on_recording in stops(lab):
            if max(rank, VIEW) == wanted and not is_on_recording and "update" not in values:
                times[f"/{lab.name} {values}"] = await timed(visitor, reset={}, set=values)
        visitor.leave()
    return times


def launches(full, labs=LABS):
    """Seconds to each lab's first plot: with nothing compiled, and with the cache in `full`."""
    seconds = {}
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for lab in labs:
            with tempfile.TemporaryDirectory() as empty:
                cold, warm = seconds[lab] = first_plot(browser, lab, empty), first_plot(browser, lab, full)
            print(
                f"/{lab}: first plot {cold:.1f} s after the very first launch, {warm:.1f} s after later ones",
                flush=True,
            )
    return seconds


def main():
    with tempfile.TemporaryDirectory() as full:
        asyncio.run(first_visits(full))
        launches(full)
