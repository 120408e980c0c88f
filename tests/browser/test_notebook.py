"""Two labs in a real JupyterLab, and one under `panel serve`."""

import json
import os
import re
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from driving import LabPage

SLIDERS = {"minor": "ar", "ecg": "beta"}


@pytest.fixture
def jupyter(tmp_path):
    cells = [
        {"cell_type": "code", "id": lab, "metadata": {}, "outputs": [], "execution_count": None,
         "source": f'from eigenscope_app import show; show("{lab}")'}
        for lab in SLIDERS
    ]  # fmt: skip
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (tmp_path / "labs.ipynb").write_text(
        json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})
    )
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
    ]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path, env=os.environ | {name: str(tmp_path / name) for name in folders}, stderr=subprocess.PIPE, text=True,
    ) as process:  # fmt: skip
        try:
            found = next(
                found
                for line in process.stderr
                if (found := re.search(r"(http://127\S+/lab)(\?token=\w+)", line))
            )
            yield f"{found[1]}/tree/labs.ipynb{found[2]}"
        finally:
            process.terminate()
            process.communicate(timeout=30)


def test_one_line_shows_a_lab_whose_sliders_work(browser, jupyter):
    notebook = LabPage(browser, jupyter, viewport={"width": 1700, "height": 1100})
    page = notebook.page
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=40_000)
    for lab, name in SLIDERS.items():
        cell = page.locator(".jp-CodeCell").filter(has_text=f'show("{lab}")')
        cell.locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        frame = cell.locator(".frame")
        expect(frame).to_have_attribute("data-settled", "true", timeout=40_000)
        shown = frame.get_attribute("data-shown")
        frame.locator(f'.control[data-name="{name}"] [type=range]').fill("300")
        expect(frame).not_to_have_attribute("data-shown", shown, timeout=30_000)
        expect(frame.locator(".equation svg").first).to_be_visible()
        assert all(painted > 50 for painted, _ in notebook.paintings()[-2:])
    assert "v=1" not in page.url
    assert not [text for text in notebook.complaints if text.startswith("asked for")]
    notebook.context.close()


APP = """
import panel as pn
from eigenscope_app import show

lab = show("extraction")
pn.Column(lab, pn.bind(lambda settings: pn.pane.Str(f"The lag is {settings.tau}."), lab.param.settings)).servable()
"""


def test_panel_serve_shows_a_lab_and_follows_its_settings(browser, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [sys.executable, "-m", "panel", "serve", "app.py", "--address", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("process id" in line for line in process.stderr)
            served = LabPage(browser, f"http://localhost:{port}/app").settle().type("tau", 3)
            expect(served.page.get_by_text("The lag is 3.")).to_be_visible()
            assert all(painted > 50 for painted, _ in served.paintings())
            assert served.complaints == []
            served.context.close()
        finally:
            process.terminate()
            process.communicate(timeout=30)
