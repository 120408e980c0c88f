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
from eigenscope_app.tour import METHOD, RANKS, stops
from protocol import Visitor


def server_on(cache):
    return running_server(env=os.environ | {"NUMBA_CACHE_DIR": cache}, warm_up=True)


def first_plot(browser, lab, cache):
    start = time.perf_counter()
    with server_on(cache) as server:
        page = LabPage(browser, f"{server.address}/{lab}", guarded=False)
        page.page.wait_for_selector(".frame[data-shown]")
        seconds = time.perf_counter() - start
        page.context.close()
    return seconds


async def timed(visitor, **request):
    start = time.perf_counter()
    await visitor.ask(**request)
    return 1000 * (time.perf_counter() - start)


async def warm_up(cache):
    """A visitor moves a slider all through it. Then each view and method gets its first visit."""
    start, times, ends = time.perf_counter(), [], {}
    with server_on(cache) as server:
        visitor = await Visitor.arrive(f"{server.address}/minor")
        await visitor.ask()
        while len(ends) < len(RANKS) and time.perf_counter() - start < 600:
            await asyncio.sleep(0.5)
            times.append(await timed(visitor, set={"eta": 0.01 + 1e-6 * len(times)}))
            for rank in RANKS:
                if len([*Path(cache).rglob(f"tour-*-{rank}.nbi")]) == len(LABS):
                    ends.setdefault(rank, time.perf_counter() - start)
        print(
            f"Warm-up: every view and method after {ends[METHOD]:.0f} s, all after {max(ends.values()):.0f} s"
        )
        print(
            f"A slider meanwhile: {times[0]:.0f} ms if moved at once, then {np.median(times[1:]):.0f} ms, "
            f"95th percentile {np.percentile(times[1:], 95):.0f} ms"
        )
        compiled, waits = len([*Path(cache).rglob("*.nbc")]), {}
        for lab in LABS.values():
            visitor = await Visitor.arrive(f"{server.address}/{lab.name}")
            for rank, values, is_on_recording in stops(lab):
                if rank <= METHOD and not is_on_recording and "update" not in values:
                    waits[f"/{lab.name} {values}"] = await timed(visitor, reset={}, set=values)
        print(
            f"{len(waits)} first visits compile {len([*Path(cache).rglob('*.nbc')]) - compiled} kernels: median "
            f"{np.median([*waits.values()]):.0f} ms, most {max(waits.values()):.0f} ms for {max(waits, key=waits.get)}"
        )


def main():
    with tempfile.TemporaryDirectory() as full:
        asyncio.run(warm_up(full))
        with sync_playwright() as playwright:
            browser = launch(playwright)
            for lab in LABS:
                with tempfile.TemporaryDirectory() as empty:
                    cold, warm = first_plot(browser, lab, empty), first_plot(browser, lab, full)
                print(
                    f"/{lab}: first plot {cold:.1f} s after the very first launch, {warm:.1f} s after later ones"
                )
