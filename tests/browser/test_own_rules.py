"""Follows docs/first-rule.md, and edits a rule on the page."""

import re
from pathlib import Path

from playwright.sync_api import expect

from driving import PATIENCE_MS, LabPage, running_server

GUIDE = (Path(__file__).parents[2] / "docs" / "first-rule.md").read_text(encoding="utf-8")


def test_from_an_empty_file_to_a_race_and_its_figure(browser, tmp_path):
    first, mended = (block for block in re.findall(r"```python\n(.*?)```", GUIDE, re.S)[:2])
    (command,) = re.findall(r"^eigenscope (--rules .*)$", GUIDE, re.M)
    (file := tmp_path / "mine.py").write_text(first)
    with running_server(*command.split(), cwd=tmp_path) as server:
        lab = LabPage(browser, f"{server.address}/minor").settle().choose("method", "my_rule")
        sentence = lab.page.locator(".sentence")
        assert "Diverged" in lab.sentence and lab.value("my_rule.eta") == 0.02
        assert "the length of column 1. The length does not restore itself" in lab.press("Modes").sentence

        file.write_text(mended.replace("(w @ w)", "(w @ v)"))
        expect(sentence).to_contain_text(re.compile(r"mine\.py, line \d: NameError"), timeout=PATIENCE_MS)
        assert str(tmp_path) not in lab.sentence
        file.write_text(mended)
        expect(sentence).to_contain_text("The length restores itself. Converged", timeout=PATIENCE_MS)
        assert lab.settle().value("my_rule.pull") == 1

        lab.press("Race").type("r", 1)
        for chip in ("my_rule", "Guarded Möller", "Inverse iteration", "MDouglas", "Batch eigh"):
            lab.press(chip)
        expect(lab.page.locator(".notices")).not_to_contain_text("NumPy", timeout=PATIENCE_MS)
        lab.settle().press("Tune each racer").type("trials", 200)
        assert lab.value("my_rule.eta") != lab.value("weighted-moller.eta")
        rows = lab.page.locator(".show > .table tr").all_inner_texts()[1:]
        assert [row.split("\t")[0] for row in rows] == ["Weighted Möller", "my_rule"]
        assert all("of 200" in row for row in rows)
        assert lab.export("Plots as PDF", tmp_path).read_bytes().startswith(b"%PDF")
        assert lab.complaints == []
        lab.context.close()


def test_typing_a_rule(visit):
    lab = visit("/minor").press("Edit")
    field, before = lab.page.get_by_label("The update rule"), lab.sentence
    text = field.input_value()
    field.fill(text + " ")
    assert lab.settle().sentence == before and "limit 0.09603" in lab.control("typed.eta").inner_text()
    field.fill(text.replace("R @ W @ (2*", "W @ R @ (2*"))
    expect(lab.settle().page.locator(".editor mark")).to_have_text("W @ R")
    assert lab.sentence == before
    field.fill(text.replace("2*", "2*push*"))
    assert r"\mathrm{push}" in lab.settle().page.locator(".equation").get_attribute("aria-label")
    lab.type("typed.push", 1.5).press("Race Weighted Möller")
    expect(lab.page).to_have_url(re.compile("view=race"))
    said = lab.sentence
    lab.page.reload()
    assert lab.settle().sentence == said and lab.value("typed.push") == 1.5 and "push" in field.input_value()
