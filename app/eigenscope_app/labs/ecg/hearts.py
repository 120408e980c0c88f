"""Drawing what the automatic method found: beats, doubts and gaps, heart rates, and the averaged beats."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.ecg import FETAL_HEART, NO_FETAL_BEAT, SIGNAL_LOST, heart_rate
from eigenscope.ecg.stretches import UNDER_HERS, is_pause
from eigenscope_app.core.picture import Axis, Band, Dots, Line, Mark, Measured, Plot, Shade, Text
from eigenscope_app.core.traces import Window
from eigenscope_app.labs.ecg.findings import GAP, UNCERTAIN, Findings
from eigenscope_app.labs.ecg.lanes import VISIBLE_SECONDS, lane, lanes

HEARTS = {"maternal": "mother", "fetal": "fetus"}
SHADES = {NO_FETAL_BEAT: "warn", UNDER_HERS: "maternal", SIGNAL_LOST: "ink", GAP: "muted", UNCERTAIN: "c1"}
MARK_OFFSET = 0.44  # from the middle of a lane
FAINT = 0.35


def result_window(found: Findings, playhead: float, visible: float = VISIBLE_SECONDS) -> Window:
    return Window(len(found.result.fetal), found.result.rate, visible, playhead)


def beat_marks(window: Window, beats: Floats, height: float, **style: Any) -> list[Mark]:
    """Nothing, not even a key, where the whole recording has no such beat."""
    shown = beats[(beats >= window.span.start / window.rate) & (beats <= window.span.stop / window.rate)]
    every = Measured(np.full(len(beats), np.nan), beats)  # a beat has a time and no value
    return (
        [Dots(shown, np.full(len(shown), height), name=style["label"], measured=every, **style)]
        if len(beats)
        else []
    )


def shades(found: Findings, window: Window | None = None) -> list[Mark]:
    """Those of `window`, or all, which are too narrow for captions."""
    start, stop = (window.span.start / window.rate, window.span.stop / window.rate) if window else (0, np.inf)
    return [
        Shade(first, last, text, colour=SHADES[text], label="" if window or index else text)
        for text, stretches in found.shaded.items()
        for index, (first, last) in enumerate(stretches[(stretches[:, 1] > start) & (stretches[:, 0] < stop)])
    ]


def fetal_lane(found: Findings, window: Window, signal: Floats, row: int) -> list[Mark]:
    """`signal`, faint where the confidence is low, with the beats found above it and the reference below."""
    beats, line = (
        found.result.fetal_beats,
        lane(window, signal, row, colour="fetal", width=1.4, time=None, name="fetus"),
    )
    sure, above = found.is_sure(beats), MARK_OFFSET - row
    return [
        replace(line, colour="muted", width=1, alpha=0.6),
        replace(line, y=np.where(found.is_sure(np.asarray(line.x)), line.y, np.nan), is_decoration=True),
        *beat_marks(window, beats[sure], above, shape="down", size=5, colour="fetal", label="fetal beat"),
        *beat_marks(window, beats[~sure], above, shape="ring", size=3, colour="muted", label="uncertain"),
        *reference_marks(found, window, FETAL_HEART, row),
    ]


def reference_marks(found: Findings, window: Window, heart: str, row: int) -> list[Mark]:
    """Under the lane of `heart`, if the reference marks that one."""
    score, reference, below = found.score, found.leads.truth, -MARK_OFFSET - row
    if score is None or reference is None or score.heart != heart:
        return []
    wrong = np.sort(np.r_[score.missed, score.extra])
    return [
        *beat_marks(window, np.sort(reference), below, size=2.5, colour="theory", label="reference"),
        *beat_marks(window, wrong, below, shape="cross", size=4, colour="warn", label="missed or extra"),
    ]


def rates_plot(found: Findings, end: float) -> Plot:
    result, reference, marks = found.result, found.leads.truth, shades(found)
    if reference is not None and len(reference) > 1:
        marked = np.sort(reference)
        unbroken = np.where(np.r_[False, is_pause(np.diff(marked))], np.nan, heart_rate(marked))
        marks.append(Line(marked, unbroken, colour="theory", dashed=True, width=1, label="reference"))
    for heart, beats in (("maternal", result.maternal_beats), ("fetal", result.fetal_beats)):
        if len(beats) > 1:
            rates = found.rates[heart]
            sure = np.where(found.is_sure(beats), rates, np.nan) if heart == "fetal" else rates
            marks += [
                Line(beats, rates, colour=heart, width=1, alpha=FAINT, name=HEARTS[heart]),
                Line(
                    beats, sure, time=beats, colour=heart, label=HEARTS[heart], readout=0, is_decoration=True
                ),
            ]
    # One odd interval must not flatten the rest.
    known = [rates[np.isfinite(rates)] for rates in found.rates.values()]
    usual = [np.quantile(rates, (0.01, 0.99)) for rates in known if len(rates)]
    return Plot(
        "Heart rates", Axis("time (s)", 0, end), Axis.around("beats a minute", [70, 150], *usual), marks
    )


def averages_plot(found: Findings) -> Plot:
    units = set(found.leads.units or [""])
    unit = units.pop() if len(units) == 1 else ""
    marks: list[Mark] = []
    for row, heart in enumerate(HEARTS):
        beat = found.averages[heart]
        if not np.isfinite(beat.mean).any():
            is_awaited = found.is_early and heart == "fetal"
            marks.append(Text(100, -row, "…" if is_awaited else "no beats to average", colour="muted"))
            continue
        low, high, offsets = np.nanmin(beat.mean), np.nanmax(beat.mean), 1000 * beat.offsets
        scale = 0.8 / (high - low or 1)
        mean, spread = scale * (beat.mean - (low + high) / 2) - row, scale * beat.deviation
        size = f"{float(f'{high - low:.3g}'):g} {unit}".strip()
        marks += [
            Band(
                offsets,
                mean - spread,
                mean + spread,
                colour=heart,
                measured=Measured((beat.mean - beat.deviation, beat.mean + beat.deviation)),
            ),
            Line(offsets, mean, colour=heart, name=HEARTS[heart], measured=Measured(beat.mean)),
            Text(440, 0.35 - row, f"{beat.count:,} beats, height {size}", colour=heart, align="right"),
        ]
    return Plot(
        "Averaged beats",
        Axis("time from the beat (ms)", -250, 450),
        lanes(list(HEARTS.values())),
        marks,
        help="Each on its own scale, with one standard deviation either side. The filters bend P and T waves.",
    )
