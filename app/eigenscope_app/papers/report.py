"""The outcomes of all exhibits as one offline page, which opens with the verdicts."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eigenscope_app.papers import SOURCES
from eigenscope_app.papers.claims import Source, Verdict
from eigenscope_app.papers.running import Exhibited
from eigenscope_app.web.standalone import Section, sections_html
from eigenscope_app.web.templates import TEMPLATES
from eigenscope_data import public

TITLE = "Eigenscope: the papers, reproduced"
PIECES: Any = TEMPLATES.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8")).module


def report_html(outcomes: Sequence[Exhibited], address: str | None) -> str:
    """With no `address` of a server, it is a page of the static site."""
    sections: list[Section] = []
    summaries = []
    for source in SOURCES:
        rows = []
        for outcome in (
            outcome for exhibit in source.exhibits for outcome in outcomes if outcome.exhibit == exhibit
        ):
            anchor = f"section-{len(sections) + 1}"
            sections.append(_section(source, outcome, anchor, address))
            rows += [(anchor, finding, outcome.on_stand_in) for finding in outcome.findings]
        summaries.append(PIECES.summary(source, rows))
    opening = (
        "Each claim is split into checks, which are measured on the run drawn below them. It holds if all pass, "
        "in part if some do, and not if none does."
    ) + f" The links need the command “eigenscope” running at {address}." * bool(address)
    introduction = [PIECES.tally(tally(outcomes)), opening, *_remarks(outcomes), *summaries]
    return sections_html(TITLE, sections, introduction, in_site=not address)


def tally(outcomes: Sequence[Exhibited]) -> dict[Verdict, int]:
    verdicts = [finding.verdict for outcome in outcomes for finding in outcome.findings]
    return {verdict: verdicts.count(verdict) for verdict in Verdict}


def provenance(outcome: Exhibited) -> tuple[str, str]:
    """A lead word and a sentence on the recording that the exhibit wants."""
    entry = public.CATALOGUE[outcome.exhibit.recording]
    if outcome.on_stand_in:
        return "Stand-in", (
            f"{entry.title} was not found, so a synthetic stand-in replaces it. Verdicts on a stand-in say "
            f"nothing of the paper's own data, and checks on the file itself are left out. "
            f"{public.how_to_place(entry.key)}"
        )
    return "Recording", f"{entry.title}. Credit: {entry.credit}."


def _remarks(outcomes: Sequence[Exhibited]) -> list[str]:
    recorded = (provenance(outcome) for outcome in outcomes if outcome.exhibit.recording)
    remarks = sorted({f"{lead}: {text}" for lead, text in recorded})
    if any(outcome.shortened for outcome in outcomes):
        remarks.append("This report ran fewer trials than the presets ask for, so chance may sway a verdict.")
    return remarks


def _section(source: Source, outcome: Exhibited, anchor: str, address: str | None) -> Section:
    exhibit, experiment = outcome.exhibit, outcome.experiment
    paragraphs = [(finding.claim.item, PIECES.judged(finding)) for finding in outcome.findings]
    if exhibit.note:
        paragraphs.append(("Our run", exhibit.note))
    if exhibit.recording:
        paragraphs.append(provenance(outcome))
    return dataclasses.replace(
        outcome.section,
        heading=PIECES.heading(anchor, source, exhibit),
        paragraphs=paragraphs,
        link=("Open this run in the lab", f"{address}/{experiment.lab}?{experiment.query()}")
        if address
        else None,
    )
