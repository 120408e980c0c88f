"""From the command to the first plot, and the other commands from start to end."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from driving import LabPage, launch, running_server
from eigenscope_data.scenes.abdominal import simulate


def first_plot(browser, lab, cache):
    start = time.perf_counter()
    with running_server(env=os.environ | {"NUMBA_CACHE_DIR": cache}) as server:
        page = LabPage(browser, f"{server.address}/{lab}", guarded=False)
        page.page.wait_for_selector(".frame[data-shown]")
        seconds = time.perf_counter() - start
        page.page.goto(server.address)  # lets the server finish compiling
        page.context.close()
    return seconds


def command(*words):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "eigenscope_app", *map(str, words)], check=True, capture_output=True
    )
    return time.perf_counter() - start


def main():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for lab in ("minor", "extraction", "ica", "ecg"):
            with tempfile.TemporaryDirectory() as cache:
                cold, *warm = (first_plot(browser, lab, cache) for _ in range(3))
            print(
                f"/{lab}: first plot {cold:.1f} s after the very first launch, {min(warm):.1f} s after later ones"
            )
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.csv")
        for minutes in (1, 10):
            leads = simulate(seconds=60 * minutes, rate=1000, leads=4, seed=5).recording.samples
            np.savez(path := Path(folder, "leads.npz"), fs=1000, data=leads)
            jobs = {"info": [], "extract": ["--tau", 430, "--out", out], "ecg": ["--beats", out]}
            times = (
                f"{name} {min(command(name, path, *words) for _ in range(2)):.1f} s"
                for name, words in jobs.items()
            )
            print(f"{minutes} min of 4 leads at 1 kHz: {', '.join(times)}")
        grid = ["--vary", "snr=0:40:20", "--vary", "beta=0.9:1:20", "--trials", 10]
        print(
            f"sweep of 20 x 20 cells at 10 trials: {command('sweep', 'extraction', *grid, '--out', out):.1f} s"
        )
        print(f"reproduce: {command('reproduce', '--out', Path(folder, 'report')):.0f} s")
