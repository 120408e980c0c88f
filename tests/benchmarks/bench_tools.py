"""A 5-minute EDF through the page, and the map, in a real browser."""

import tempfile
import time
from pathlib import Path

import edfio
from playwright.sync_api import sync_playwright

from benchmarks.bench_sliders import time_slider
from driving import LabPage, launch, running_server
from eigenscope_data.scenes.abdominal import simulate

MOVED = {"extraction": "snr", "minor": "eta", "ica": "snr", "ecg": "lag"}  # while a map fills in
FILL_MAP = """panel => new Promise(done => {
    const [start, times] = [performance.now(), []]
    new MutationObserver(() => {
        const [share, now] = [Number(panel.dataset.progress), performance.now() - start]
        if (share > 0) times[0] ??= now
        if (share >= 0.1) times[1] ??= now  // every cell has one of its ten trials
        if (share == 1) done([...times, now])
    }).observe(panel, {attributeFilter: ["data-progress"]})
    Object.assign(panel.querySelector("[aria-label='Trials a cell']"), {value: 10}).dispatchEvent(new Event("change"))
})"""


def own_recording(browser, server, minutes):
    leads = simulate(seconds=60 * minutes, rate=1000, leads=5, seed=minutes).recording.samples
    with tempfile.TemporaryDirectory() as folder:
        signals = [edfio.EdfSignal(lead, 1000, label=f"lead {i}") for i, lead in enumerate(leads.T)]
        edfio.Edf(signals).write(path := Path(folder, "leads.edf"))
        page = LabPage(browser, f"{server.address}/recording", guarded=False, plays=True).settle()
        start = time.perf_counter()
        page.page.locator("input[type=file]").set_input_files(path)
        page.page.get_by_text("The labs get").wait_for()
        page.settle()
    shown, start = time.perf_counter() - start, time.perf_counter()
    page.page.goto(f"{server.address}/ecg")
    page.settle()
    opened, lag = time.perf_counter() - start, time_slider(page.seek(0.5), "lag")
    page.context.close()
    return f"{minutes} min EDF: preview {shown:.2f} s, ECG lab {opened:.2f} s, τ {lag.first:.0f} ms"


def tuning(browser, server, lab):
    """Returns the seconds until every cell has one trial, and all ten."""
    page = LabPage(browser, f"{server.address}/{lab}", guarded=False).settle().seek(1).press("Tune")
    page.page.wait_for_selector(".tuning[data-progress='1']")
    panel = page.page.locator(".tuning")
    first, partial, whole = panel.evaluate(FILL_MAP)
    panel.get_by_label("Trials a cell").select_option("30")
    meanwhile = time_slider(page, MOVED[lab], waits=False).first
    page.context.close()
    print(
        f"/{lab} map, 20 x 20 at 10 trials: first picture {first:.0f} ms, all cells at one trial {partial / 1000:.1f} s,"
        f" whole {whole / 1000:.1f} s; a slider meanwhile {meanwhile:.0f} ms",
        flush=True,
    )
    return partial / 1000, whole / 1000


def main():
    with sync_playwright() as playwright, running_server() as server:
        browser = launch(playwright)
        own_recording(browser, server, 1)  # loads the reader and the kernels
        for minutes in (5, 50):
            print(own_recording(browser, server, minutes))
        for lab in MOVED:
            tuning(browser, server, lab)
