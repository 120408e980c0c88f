"""Follows docs/tutorial.md in a browser, and holds the page to its words. As a script, it also takes its pictures."""

import io
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from driving import PATIENCE_MS, LabPage, launch, running_server

DOCS = Path(__file__).parent.parent / "docs"
TEXT = (DOCS / "tutorial.md").read_text(encoding="utf-8")


def follow(lab, folder, shoot=lambda name: None):
    """`lab` is a tab on the home page."""
    page = lab.page
    quotes = [" ".join(quote.replace(">", "").split()) for quote in re.findall(r"(?:^> .*\n)+", TEXT, re.M)]
    pictures = re.findall(r"\(pictures/(\w+)\.webp\)", TEXT)

    def bold(caption):
        assert f"**{caption}**" in TEXT
        return caption

    def set_to(name, caption, value):
        expect(lab.control(name)).to_contain_text(bold(caption))
        assert re.search(rf" {value}\b", TEXT)
        lab.type(name, value)

    def reads_as_quoted(tone):
        expect(page.locator(f".sentence[data-tone={tone}]")).to_have_text(quotes.pop(0), timeout=PATIENCE_MS)
        lab.settle()

    def is_pictured(playhead=1):
        lab.seek(playhead)
        assert all(painted > 200 for painted, _ in lab.paintings())
        shoot(pictures.pop(0))

    page.get_by_role("link", name=bold("Source extraction")).first.click()
    reads_as_quoted("good")
    assert [lab.value(name) for name in ("ar1", "ar2")] == [0.9, 0.55]
    is_pictured()

    set_to("ar1", "AR coefficient of source 1", 0.4)
    reads_as_quoted("good")
    set_to("ar1", "AR coefficient of source 1", 0.56)
    reads_as_quoted("bad")

    lab.press(bold("Reset")).press(bold("Pin"))
    set_to("snr", "SNR", 0)
    reads_as_quoted("good")
    expect(page.locator(".pinned tr").last).to_have_text("SNR200")
    is_pictured()

    lab.press("Pin").press(bold("Race"))
    set_to("trials", "Trials", 100)
    reads_as_quoted("neutral")
    header, *rows = (row.split("\t") for row in page.locator(".show > .table tr").all_inner_texts())
    table = {row[0].strip(): dict(zip(header, row, strict=True)) for row in rows}
    plain, winner = table["Quasi-Newton CCA"], table["Debiased CCA"]
    assert f"median is {plain['Median ISR']}" in TEXT
    assert decibels(winner["Median SINR"]) < decibels(plain["Median SINR"])
    is_pictured()

    (script,) = re.findall(r"```python\n(.*?)```", TEXT, re.S)
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    lab.give(folder / "abdomen.edf", saying="The labs get")
    reads_as_quoted("good")
    page.get_by_text(bold("Open in Fetal ECG")).click()
    reads_as_quoted("good")
    is_pictured(0.5)
    expect(page.get_by_role("button", name=bold("Simulation"))).to_be_visible()

    beats = lab.export(bold("Fetal beats"), folder).read_text().splitlines()[1:]
    assert f"> {len(beats)} fetal beats" in TEXT
    page.get_by_text(bold("Share"), exact=True).click()
    for caption in ("Plots", "Copy the link"):
        expect(page.get_by_role("button", name=bold(caption), exact=True)).to_be_visible()
    page.get_by_role("button", name=bold("Handout, as one HTML file…")).click()
    expect(page.locator("dialog .warning")).to_contain_text("abdomen.edf", timeout=PATIENCE_MS)
    assert (quotes, pictures) == ([], [])


def decibels(cell):
    return float(cell.removesuffix(" dB").replace("−", "-"))


def main():
    with sync_playwright() as playwright, running_server() as server, tempfile.TemporaryDirectory() as folder:
        lab = LabPage(launch(playwright), server.address)

        def shoot(name):
            lab.page.evaluate("document.activeElement.blur()")
            lab.page.mouse.move(0, 0)
            picture = Image.open(io.BytesIO(lab.page.screenshot())).convert("RGB")
            picture.save(DOCS / "pictures" / f"{name}.webp", quality=85, method=6)

        follow(lab, Path(folder), shoot)


if __name__ == "__main__":
    main()
