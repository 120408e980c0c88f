"""A stream from an LSL outlet to the screen, and memory over long runs. `ARGS="live"`.

A sample is on the screen with the first frame after the first picture that holds it.
"""

import gc
import os
import time
import warnings

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import outlet
from driving import LabPage, launch, running_server
from eigenscope_app.core.following import Feed
from eigenscope_app.core.stream_plots import THIN_BUCKET_SECONDS
from eigenscope_app.labs import LABS
from eigenscope_app.web.answers import answers
from eigenscope_app.web.session import Session

CHANNELS, RATE = 32, 1000
BUCKET_SECONDS = THIN_BUCKET_SECONDS  # the newest, unfinished bucket of a trace is not drawn
BROWSER_MINUTES = float(os.environ.get("BROWSER_MINUTES", 10))
WATCH = """seconds => new Promise(done => {
    const frames = new Map()
    document.addEventListener("eigenscope:shown", ({detail}) =>
        requestAnimationFrame(frame => setTimeout(() => frames.set(frame, [detail.arrived, Date.now() / 1000]))))
    setTimeout(() => done([...frames.values()]), 1000 * seconds)
})"""
MIXING = np.random.default_rng(0).standard_normal((CHANNELS, CHANNELS))


def mixture(indices, channels):
    return np.random.default_rng(indices[0]).laplace(size=(len(indices), channels)) @ MIXING


def to_the_screen(browser):
    with outlet.Outlet("bench", CHANNELS, RATE, mixture), running_server("--stream", "bench") as server:
        process = psutil.Process(server.pid)
        for lab in LABS:
            page = LabPage(browser, f"{server.address}/{lab}", guarded=False).settle()
            time.sleep(12)
            process.cpu_percent()
            arrived, shown = np.transpose(page.page.evaluate(WATCH, 10))
            samples = np.arange(arrived[0], arrived[-1] - BUCKET_SECONDS, 1 / RATE)
            waits = 1000 * (shown[np.searchsorted(arrived - BUCKET_SECONDS, samples)] - samples)
            print(
                f"/{lab}: {len(shown) / 10:.0f} new frames a second; arrival to screen {np.median(waits):.0f} ms, "
                f"95th percentile {np.percentile(waits, 95):.0f} ms; server at {process.cpu_percent():.0f} % of a core"
            )
            page.context.close()


def server_memory(lab, hours=8):
    """One picture for every 30 simulated seconds, and every sample learnt from."""
    now, sizes = 0.0, {}
    session = Session(LABS[lab], LABS[lab].settings(view="stream"), feed=Feed(clock=lambda: now))
    while now <= 3600 * hours:
        list(answers(session, {"topic": "picture", "number": 1}))
        if now in (900, 3600 * hours):
            gc.collect()
            sizes[now] = psutil.Process().memory_info().rss / 1e6
        now += 30
    learnt = session.settings.feed.follower.skipped_at is None
    print(
        f"/{lab}: {sizes[900]:.1f} MB after 15 minutes, {sizes[3600 * hours]:.1f} at the end; all learnt: {learnt}"
    )


def browser_memory(browser):
    with running_server() as server:
        page = LabPage(browser, f"{server.address}/ecg?view=stream", guarded=False).settle()
        tools, process = page.context.new_cdp_session(page.page), psutil.Process(server.pid)
        for minute in (BROWSER_MINUTES * share for share in (0.2, 0.4, 0.6, 0.8, 1)):
            page.page.wait_for_timeout(12_000 * BROWSER_MINUTES)
            tools.send("HeapProfiler.collectGarbage")
            heap, nodes = tools.send("Runtime.getHeapUsage"), tools.send("Memory.getDOMCounters")["nodes"]
            served = process.memory_info().rss / 1e6
            megabytes = (heap["usedSize"] + heap.get("backingStorageSize", 0)) / 1e6
            print(f"{minute:g} minutes: page {megabytes:.1f} MB and {nodes} nodes, server {served:.0f} MB")


def main():
    warnings.simplefilter("ignore")
    outlet.confine()
    with sync_playwright() as playwright:
        to_the_screen(browser := launch(playwright))
        browser_memory(browser)
    for lab in LABS:
        server_memory(lab)
