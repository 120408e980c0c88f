"""Links, saved files and exports."""

import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from artefacts import eeg
from driving import running_server
from eigenscope_app.cli import main
from eigenscope_data import write
from eigenscope_data.scenes.abdominal import simulate


def link(page):
    page.page.get_by_text("Share").click()
    return page.press("Copy the link").page.url


def test_a_link_a_saved_file_and_the_script_give_the_same_numbers(visit, tmp_path):
    page = visit("/minor").type("seed", 7).type("d2", 1.7).seek(0.4).press("Live").type("eta", 0.011).seek(1)
    sentence, painted = page.sentence, page.paintings()
    curves = page.export("Curves as CSV", tmp_path).read_bytes()
    assert len(curves.splitlines()) > 5000

    linked = visit(link(page)).seek(1)
    assert (linked.sentence, linked.paintings()) == (sentence, painted)
    assert linked.export("Curves as CSV", tmp_path).read_bytes() == curves

    opened = visit("/ecg").give(page.export("Save the experiment (JSON)", tmp_path), saying=sentence)
    assert opened.export("Curves as CSV", tmp_path).read_bytes() == curves

    (folder := tmp_path / "script").mkdir()
    subprocess.run([sys.executable, page.export("Python script", folder)], cwd=folder, check=True)
    assert (folder / "eigenscope-minor-curves.csv").read_bytes() == curves


def test_bad_link_values_fall_back_with_a_notice(visit):
    page = visit("/minor?eta=<b>fast</b>&ar=0.5&n=400")
    expect(page.page.locator(".notices")).to_contain_text("Step η cannot be '<b>fast</b>'")
    assert [page.value(name) for name in ("eta", "ar", "n")] == [0.02, 0.5, 16]
    assert "Upgrade" in visit("/minor?v=99").sentence


def test_an_experiment_on_an_upload_asks_for_that_file(visit, tmp_path):
    np.savez(tmp_path / "mine.npz", fs=250, data=simulate(seconds=10, seed=3).recording.samples)
    page = visit("/recording").give(tmp_path / "mine.npz", saying="The labs get").type("start", 1)
    page.page.get_by_role("button", name="Open in Fetal ECG").click()
    page.page.wait_for_url("**/ecg*")
    sentence = page.settle().press("By hand").type("lag", 872).sentence
    other = visit(link(page))
    assert other.sentence == "This experiment ran on mine.npz. Drop that file here to open it."
    assert other.give(tmp_path / "mine.npz", saying=sentence).clock.endswith("of 10.0 s")


def test_figures_for_print_of_one_plot_or_all_and_of_the_map(visit, tmp_path):
    def words_in(path):
        return {element.text for element in ElementTree.parse(path).findall(".//{*}text")}

    page = visit("/extraction").seek(0.1)
    assert {"ISR (dB)", "Cost", "path of w"} <= words_in(page.export("Plots as SVG", tmp_path))
    page.page.get_by_text("Share").click()
    page.page.get_by_label("Which plot").select_option(label="Cost")
    page.page.get_by_label("Width").select_option(label="One column")
    page.page.get_by_text("Share").click()
    with Image.open(page.export("Plots as PNG", tmp_path)) as image:
        assert image.size == (1050, 750)
    page.type("samples", 300).press("Tune").page.get_by_label("Trials a cell").select_option("1")
    expect(page.page.locator(".tuning")).to_have_attribute("data-progress", "1", timeout=60_000)
    assert "SNR (dB)" in words_in(page.export("The map as SVG", tmp_path))
    assert len(page.export("The map as CSV", tmp_path).read_text().splitlines()) > 300


def test_a_recording_is_cleaned_on_the_page_as_by_the_commands(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(eeg(), "eeg.edf")
    page = visit("/recording").give(tmp_path / "eeg.edf", saying="The labs get")
    page.page.get_by_role("button", name="Open in ICA").click()
    page.page.wait_for_url("**/ica*")
    page.settle().press("Rebuild").type("high_pass", 1).page.get_by_role("button", name="(blinks)").click()
    assert page.settle().sentence.startswith("Without y")
    cleaned = page.export("The cleaned recording as EDF", tmp_path).read_bytes()
    assert zipfile.ZipFile(page.export("The cleaned recording as WFDB", tmp_path)).namelist() == [
        "eeg-cleaned.dat",
        "eeg-cleaned.hea",
    ]
    page.export("Save the experiment (JSON)", tmp_path)
    page.page.get_by_text("Share").click()
    command = page.page.locator(".menu code").inner_text().replace("FOLDER", "eeg.edf").split()
    assert main([*command[1:], "--format", "edf"]) == 0
    assert (tmp_path / "results/eeg-cleaned.edf").read_bytes() == cleaned


def test_a_dropped_connection_is_noticed_and_recovered_from(visit):
    with running_server() as first:
        page = visit(f"{first.address}/minor").type("ar", 0.6)
        sentence = page.sentence
        learner = (
            visit(f"{first.address}/minor?lesson=step-limit")
            .press("Next")
            .press("Nothing: the limit is cautious")
        )
    expect(page.page.locator(".sentence")).to_contain_text("connection to Eigenscope is lost")
    with running_server(port=first.address.rsplit(":", 1)[1]):
        expect(page.page.locator(".sentence")).to_have_text(sentence, timeout=60_000)
        assert page.value("ar") == 0.6
        expect(learner.page.locator(".sentence")).to_contain_text("Make your prediction", timeout=60_000)
        expect(learner.press("Try it").page.locator(".explanation")).to_contain_text(
            "Not quite. The first error"
        )
        for each in (page, learner):
            each.context.close()
            each.complaints[:] = [text for text in each.complaints if "connection" not in text.lower()]
