"""Playback in a real browser, and one slider of each lab against HoloViews' usual way. bench_sliders times them all."""

import sys
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.bench_sliders import time_slider
from driving import LabPage, launch, running_server
from eigenscope_app.labs import LABS

BASELINES = {"minor": ("eta", 0.012, 0.02), "extraction": ("snr", 10, 30), "ecg": ("lag", 400, 480)}
SLIDE_BASELINE = """async values => {
    const models = [...Bokeh.documents[0].all_models]
    const slider = models.find(model => model.type === "Slider")
    const plots = models.filter(model => model.type === "Figure").map(model => Bokeh.index.find_one(model))
    const times = []
    for (const value of values) {
        let last = null
        const note = () => requestAnimationFrame(() => setTimeout(() => last = performance.now()))
        plots.forEach(plot => plot.repainted.connect(note))
        const start = performance.now()
        slider.value = value
        while (last === null || performance.now() - last < 300) await new Promise(done => setTimeout(done, 50))
        plots.forEach(plot => plot.repainted.disconnect(note))
        times.push(last - start)
    }
    return times
}"""
COUNT_FRAMES = """async seconds => {
    const start = performance.now()
    let frames = 0
    for (; performance.now() - start < 1000 * seconds; frames++) await new Promise(requestAnimationFrame)
    return 1000 * frames / (performance.now() - start)
}"""


def time_baseline(browser, address, lab):
    name, low, high = BASELINES[lab]
    page = LabPage(browser, f"{address}/?lab={lab}&slider={name}", guarded=False)
    page.page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    times = page.page.evaluate(SLIDE_BASELINE, np.linspace(low, high, 12).tolist())[2:]
    page.context.close()
    return np.median(times)


def playback(page, server):
    page.press("Restart")
    process = psutil.Process(server.pid)
    process.cpu_percent()
    return page.page.evaluate(COUNT_FRAMES, 4), process.cpu_percent()


def many_trials(page):
    page.type("trials", 2)
    field = page.control("trials").locator("[type=text]")
    field.fill("100")
    return field.evaluate("""field => new Promise(done => {
        const [start, times] = [performance.now(), []]
        document.addEventListener("eigenscope:shown", ({detail}) => {
            times.push(performance.now() - start)
            if (detail.settled) done([times[0], times.at(-1)])
        })
        field.dispatchEvent(new Event("change"))
    })""")


def typed_edits(page):
    """Each edit is a new rule, which is read, checked, run, linearised and typeset."""
    field = page.press("Reset").press("Edit").seek(0.6).page.get_by_label("The update rule")
    return field.evaluate("""async field => {
        const [text, times] = [field.value, []]
        for (let edit = 1; edit <= 21; edit++) {
            const start = performance.now()
            field.value = text.replace("2*", `${2 + edit / 100}*`)
            field.dispatchEvent(new Event("input"))
            await new Promise(done => document.addEventListener("eigenscope:shown", ({detail}) => detail.settled && done()))
            await new Promise(done => requestAnimationFrame(() => setTimeout(done)))
            times.push(performance.now() - start)
        }
        return times
    }""")


def main():
    baseline_command = (sys.executable, str(Path(__file__).with_name("pipe_page.py")))
    with (
        sync_playwright() as playwright,
        running_server() as server,
        running_server(command=baseline_command) as usual,
    ):
        browser = launch(playwright)
        for lab in LABS:
            page = LabPage(browser, f"{server.address}/{lab}", guarded=False).settle()
            time.sleep(2)
            frames, busy = playback(page, server)
            print(f"/{lab}: {frames:.0f} frames a second, server at {busy:.0f} % of a core")
            ours = time_slider(page.seek(0.6), BASELINES[lab][0]).first if lab in BASELINES else None
            if lab == "minor":
                print(
                    "  100 trials: the first after {:.0f} ms, all after {:.0f} ms".format(*many_trials(page))
                )
                first, *edits = typed_edits(page)
                print(
                    f"  A typed edit: median {np.median(edits):.0f} ms, slowest {max(edits):.0f}, the very first {first:.0f}"
                )
            page.context.close()
            if lab in BASELINES:
                name, slow = BASELINES[lab][0], time_baseline(browser, usual.address, lab)
                print(f"  {name} on DynamicMap and Pipe: median {slow:.0f} ms, {slow / ours:.1f} times ours")
