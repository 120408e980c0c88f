import re
import time

import numpy as np
from playwright.sync_api import expect

import outlet
from driving import PATIENCE_MS, LabPage, running_server
from eigenscope_data import write
from eigenscope_data.scenes.abdominal import simulate

COUNT_PICTURES = """milliseconds => new Promise(done => {
    let count = 0
    document.addEventListener("eigenscope:shown", () => count++)
    setTimeout(() => done(count), milliseconds)
})"""
NEXT_PICTURES = """new Promise((done, fail) => {
    let count = 0
    document.addEventListener("eigenscope:shown", () => ++count > 1 && done())
    setTimeout(fail, 60000)
})"""
HIDE = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true })
    document.dispatchEvent(new Event("visibilitychange"))
}"""


def says(lab, words):
    expect(lab.page.locator(".sentence")).to_contain_text(words, timeout=PATIENCE_MS)


def test_the_simulation_pauses_takes_trouble_and_is_kept(visit):
    lab = visit("/extraction").press("Stream")
    says(lab, "Source 1 comes out")
    frozen = lab.press("Pause").paintings()
    time.sleep(0.7)
    assert lab.paintings() == frozen and lab.sentence.startswith("Paused")
    lab.press("Resume").press("Pull off a lead").press("Put the lead back")
    assert lab.paintings() != frozen

    lab.page.get_by_text("Share").click()
    lab.page.get_by_role("button", name="Copy the link").click()
    says(lab, "link")
    lab.page.evaluate(NEXT_PICTURES)
    assert "link" in lab.sentence

    lab.page.evaluate(HIDE, True)
    assert lab.page.evaluate(COUNT_PICTURES, 800) <= 1
    lab.page.evaluate(HIDE, False)
    lab.page.evaluate(NEXT_PICTURES)

    lab.page.get_by_role("button", name="Keep the last ten minutes").click()
    expect(lab.page).to_have_url(re.compile("/recording"), timeout=PATIENCE_MS)
    assert re.search(r"4 channels.*250 Hz", lab.settle().sentence)


def test_an_amplifier_comes_late_stops_and_returns(browser):
    def noise(indices, channels):
        return np.random.default_rng(indices[0]).laplace(size=(len(indices), channels))

    amplifier = outlet.Outlet("<b>amp</b>", 3, 250.0, noise)
    with running_server("--stream", amplifier.name) as server:
        one, other = (LabPage(browser, f"{server.address}/{name}") for name in ("ica", "minor"))
        says(one, "Waiting for")
        with amplifier:
            says(one, "The 3 outputs have")
            says(other, "eigenvectors of the running covariance")
            assert one.page.locator(".plot h2").first.inner_text() == amplifier.name
        says(one, "has stopped sending")
        with amplifier:
            says(one, "The 3 outputs have")
        for lab in (one, other):
            assert lab.complaints == []
            lab.context.close()
        assert "Traceback" not in server.log()


def test_a_replayed_file_is_monitored(browser, tmp_path):
    write(simulate(seconds=30, rate=250, leads=4).recording, file := tmp_path / "belly.mat")
    with running_server(file, "--replay") as server:
        lab = LabPage(browser, server.opening)
        says(lab, re.compile(r"The fetus is at 1[34]\d a minute"))
        assert lab.complaints == []
        lab.context.close()
