"""Each built-in lesson's handout: its size, its repaints from disk, and every run that it holds against the live page's.

python -m benchmarks.bench_handouts [LESSON ...]
"""

import ast
import base64
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from driving import LabPage, launch
from eigenscope import EigenscopeWarning
from eigenscope_app import lessons
from eigenscope_app.core.job import finish
from eigenscope_app.handouts.handout import Handout
from eigenscope_app.web.answers import answers
from eigenscope_app.web.figures import bundle
from eigenscope_app.web.session import Session

# Through the values of a control. A move ends when its last plot is painted, before the screen's next frame.
MOVE = """async control => {
    const [track, select, box] = ["[type=range]", "select", "[type=checkbox]"].map(kind => control.querySelector(kind))
    const stops = [...control.querySelectorAll(".stops i")].map(stop => 10 * parseFloat(stop.style.left))
    const moves = track ? stops.map(position => [track, "value", position])
        : select ? [...select.options].map((_, i) => [select, "selectedIndex", i])
        : [true, false, true, false].map(on => [box, "checked", on])
    const times = []
    let repainted
    for (const view of Bokeh.index.all_views()) view.repainted?.connect(() => repainted = performance.now())
    for (const [input, field, value] of moves) {
        await new Promise(done => setTimeout(done, 150))
        const [start, before] = [performance.now(), track?.held]
        const shown = new Promise(done => document.addEventListener("eigenscope:shown", done, {once: true}))
        repainted = null
        input[field] = value
        input.dispatchEvent(new Event(track ? "input" : "change"))
        if (track && track.held === before) continue
        await shown
        times.push([(repainted ?? performance.now()) - start, Boolean(repainted)])
    }
    return times
}"""
COMPARER = """async () => {
    BUNDLE
    const held = await openArchive(JSON.parse(document.getElementById("content").textContent).archive)
    const text = ({picture, error}) => JSON.stringify([{...picture, actions: null}, error], (_, value) =>
        /^[\\d.,]+ m?s$/.test(typeof value === 'string' && value) ? 'the time that a racer took' :
        value?.shape ? [value.shape, new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
            .reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, 0)] : value)
    globalThis.isSame = async (number, live) =>
        text(held(number)) === text(unpack(await (await fetch(`data:;base64,${live}`)).arrayBuffer()))
}""".replace("BUNDLE", bundle("archive").replace("export ", ""))


def differing(page, lesson, handout):
    """How many of the file's pictures differ from those that a session sends, and how many there are."""
    page.evaluate(COMPARER)
    session, same = Session(lesson.its_lab, lesson.its_lab.settings()), []
    for step, held in zip(lesson.steps, handout._held.values(), strict=True):
        for point, run in held.items():
            session.apply({"reset": step.set, "set": ast.literal_eval(point)})
            for number, playhead in zip(run["packets"], [0, *run["until"]], strict=True):
                *_, live = answers(session, {"topic": "picture", "number": 1, "playhead": playhead})
                same.append(
                    page.evaluate("both => isSame(...both)", [number, base64.b64encode(live).decode()])
                )
    return same.count(False), len(same)


def measure(browser, lesson, path):
    began = time.process_time()
    handout = Handout.of_lesson(lesson)
    finish(handout.estimate())
    expected = handout.size
    finish(handout.fill())
    size, seconds = path.write_bytes(handout.html().encode()), time.process_time() - began
    tab, times = LabPage(browser, path.as_uri(), offline=True).settle(), []
    for index in range(len(lesson.steps)):
        tab.page.evaluate(f"location.hash = 'step={index + 1}'")
        tab.page.get_by_text(f"Step {index + 1} of").wait_for()
        for control in tab.seek(0.5).page.locator(".control:visible").all()[:1]:
            times += control.evaluate(MOVE)
    wrong, count = differing(tab.page, lesson, handout)
    tab.context.close()
    assert not tab.complaints, tab.complaints
    return times, (
        f"{size / 1e6:.1f} MB (said {expected / 1e6:.1f}), {handout.runs} runs in {seconds:.1f} s; repaint "
        f"{spread(times)}; {wrong} of {count} pictures differ from the live page's"
    )


def spread(moves):
    """Apart for those that change an axis, which Bokeh must then lay out and paint."""
    kinds = {"same axes": False, "new axes": True}
    groups = {kind: [ms for ms, has_new in moves if has_new == wanted] for kind, wanted in kinds.items()}
    return ", ".join(
        f"{kind} {np.median(times):.0f} ms (most {max(times):.0f}; {sum(ms <= 20 for ms in times)}/{len(times)} in 20)"
        for kind, times in groups.items()
        if times
    )


def main():
    warnings.simplefilter("ignore", EigenscopeWarning)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser, everything = launch(playwright), []
        for name in sys.argv[1:] or lessons.built_in():
            times, line = measure(browser, lessons.named(name), Path(folder, f"{name}.html"))
            everything += times
            print(f"{name}: {line}", flush=True)
        print(f"All: {spread(everything)}")


if __name__ == "__main__":
    main()
