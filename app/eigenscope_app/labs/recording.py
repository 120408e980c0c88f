"""The preview of a recording: its traces, and what was understood of it."""

import concurrent.futures
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.hum import mains_hum
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.picture import Action, Axis, Line, Mark, Picture, Plot, Shade, Table, Timeline
from eigenscope_app.core.reading import CONTROLS, FILTERS, NONE, OWN, PART, PICKER, RecordingSettings
from eigenscope_app.core.recording_summary import spoken_duration, summary_of
from eigenscope_app.core.traces import Window, stacked, typical_range
from eigenscope_app.core.view import View
from eigenscope_data import Recording, public
from eigenscope_data.readers.request import counted

VISIBLE_SAMPLES, VISIBLE_SECONDS = 6000, 10
MOST_GAPS_SHADED = 200
DOWNLOADS = concurrent.futures.ThreadPoolExecutor(max_workers=1)
OPEN_IN = {"ecg": "Fetal ECG", "ica": "ICA", "extraction": "Source extraction", "minor": "Minor components"}

GAPS_ARE = {
    "keep": "The methods skip the gaps, and time does not shift.",
    "zeros": "The methods skip the gaps and the zeros, and time does not shift.",
    "bridge": "The gaps are bridged with straight lines, and time does not shift.",
    "close": "The gaps are closed up, so times after a gap are earlier than in the file.",
}


class Preview(View):
    name, title = "preview", "Preview"
    controls = CONTROLS
    methods = ()
    settings: RecordingSettings

    def hidden(self) -> set[str]:
        if self.settings.file is None:
            return set(CONTROLS) - {"source"}
        unread = (
            set()
            if self.settings.readable()
            else {name for name, p in CONTROLS.items() if p.metadata["group"] in (PART, FILTERS)}
        )
        unread -= {"channels"} if self.settings.excess else set()
        return {"download", *unread} | (set() if self.settings.parts else {"part"})

    def unavailable(self) -> dict[str, str]:
        recording = self.settings.readable()
        if recording and recording.rate is None:
            return {"start": "Give the sampling rate first."} | dict.fromkeys(
                ("stop", "high_pass", "low_pass", "notch"), " "
            )
        return {}

    def adjustments(self) -> dict[str, dict[str, Any]]:
        own, excess = self.settings.own, self.settings.excess
        listed = [[NONE, "None"]]
        if own or self.settings.source == OWN:
            listed.append([OWN, own.name if own else "Your file (gone)"])
        listed += [
            [key, title if public.locate(key) else f"{title} (not here yet)"] for key, title in PICKER.items()
        ]
        recording, parts = self.settings.readable(), self.settings.parts
        adjusted: dict[str, dict[str, Any]] = {
            "source": {"options": listed},
            "part": {
                "kind": "choice",
                "options": [["", "Choose…"], *([part, part] for part in parts)],
                "value": self.settings.part_in_use,
            },
        }
        if names := excess.channels if excess else recording.channels if recording else None:
            adjusted["channels"] = {
                "kind": "several", "bulk": True, "options": [[name, name] for name in names],
                "value": self.settings.channels or (recording.default_channels if recording else []),
                "notes": recording.left_out if recording else {},
            }  # fmt: skip
        if recording:
            duration, top = recording.duration or 1, 0.49 * (recording.rate or 1)
            adjusted |= {
                "rate": {"value": recording.rate},
                "start": {"high": duration},
                "stop": {"high": duration, "value": min(self.settings.stop or duration, duration)},
                "high_pass": {"high": min(top, max(20, top / 50))},
                "low_pass": {"high": top},
            }
        return adjusted

    def picture(self, playhead: float = 0.0) -> Picture:
        *_, last = self.pictures(playhead)
        return last

    def pictures(self, playhead: float) -> Iterator[Picture]:
        settings = self.settings
        entry = public.CATALOGUE.get(settings.source)
        credit = [f"{entry.credit}."] if entry else []
        if settings.source in (NONE, OWN) and settings.file is None:
            yield _blank(
                "Bring a recording of two or more channels, or pick a public one. It then serves every lab."
            )
            return
        if settings.file is None:
            yield from _missing(settings, credit)
            if settings.file is None:
                return
        try:
            whole = settings.whole()
        except ValueError as error:
            excess = settings.excess
            first = excess and Action(
                f"Use the first {excess.limit}", values={"channels": excess.channels[: excess.limit]}
            )
            yield _blank(str(error), tone="bad", actions=[first] if first else [])
            return
        recording = settings.prepared()
        rate = recording.rate or 1.0
        visible = (
            min(VISIBLE_SECONDS, VISIBLE_SAMPLES / rate) if recording.rate and rate >= 20 else 1000 / rate
        )
        window = Window(len(recording.samples), rate, visible, playhead)
        ranges, hum, gaps = self.memo(_noticed, settings)
        understood = self.memo(summary_of, whole)
        sentence, tone = _verdict(recording)
        shown = ("Rate", "Length", "Units", "Orientation", "Gaps", "Reference beats")
        title = recording.name + ", real parts" * recording.is_complex
        timeline = window.timeline("s" if recording.rate else "sample", max(4, 6 * window.end / visible))
        notices = [*whole.notices, *gaps, *credit]
        labs = ["ica"] if recording.is_complex else OPEN_IN
        actions = [Action(f"Open in {OPEN_IN[name]}", address=name) for name in labs]
        if settings.notch == "0" and hum:
            notices.insert(0, f"There is mains hum at {hum} Hz.")
            actions.append(Action(f"Notch out the {hum} Hz hum", values={"notch": str(hum)}))
        yield Picture(
            [
                stacked(title, window, recording.samples.real, recording.channels, ranges, whole=True),
                _overview(settings, whole, recording.channels[0]),
            ],
            dataclasses.replace(timeline, start=recording.start),
            sentence,
            tone=tone,
            columns=(1,),
            rows=(3, 1.15),
            notices=notices,
            table=Table(shown, [[understood[name] for name in shown]]),
            actions=actions,
            subject=f"{recording.name} {whole.samples.shape}",
        )


def _noticed(settings: RecordingSettings) -> tuple[tuple[Floats, Floats], int | None, list[str]]:
    """Of settings, since a recording in the memo's key would stay in memory beside the next."""
    recording = settings.prepared()
    has_gaps = settings.gaps == "zeros" or settings.memo(_has_gaps, settings.whole())
    gaps = _gap_notices(recording, settings.gaps) if has_gaps else []
    return typical_range(recording.samples.real), mains_hum(recording), gaps


def _has_gaps(whole: Recording) -> bool:
    return bool(whole.gaps)


def _gap_notices(prepared: Recording, treatment: str) -> list[str]:
    if treatment != "close" or prepared.beats is None:
        return [GAPS_ARE[treatment]]
    return [
        GAPS_ARE[treatment],
        f"The labs get {counted(len(prepared.beats), 'reference beat')}, moved likewise.",
    ]


def _blank(sentence: str, **details: Any) -> Picture:
    """With no plots, the frame offers to take a file."""
    return Picture([], Timeline(1), sentence, **details)


def _missing(settings: RecordingSettings, credit: list[str]) -> Iterator[Picture]:
    entry = public.CATALOGUE[settings.source]
    offer = (
        [Action(f"Download it from {entry.url.split('/')[2]}", values={"download": True})]
        if entry.url
        else []
    )
    if not settings.download:
        yield _blank(
            f"{entry.title} is not on this machine.",
            notices=[public.how_to_place(entry.key), *credit],
            actions=offer,
        )
        return
    shares = [0.0]
    job = DOWNLOADS.submit(public.download, entry.key, shares.append)
    while concurrent.futures.wait([job], timeout=0.2).not_done:
        yield _blank(f"Downloading {entry.title}…", notices=credit, progress=min(shares[-1], 0.99))
    if isinstance(error := job.exception(), ValueError):
        yield _blank(str(error), tone="bad", actions=offer)
    else:
        job.result()


def _verdict(recording: Recording) -> tuple[str, Any]:
    try:
        recording.require_several_channels()
    except ValueError as error:
        return str(error), "bad"
    if recording.rate is None:
        return (
            "The file states no sampling rate. Type it under Reading: "
            "the ECG lab, the filters and the choice of a stretch need it.",
            "neutral",
        )
    length = spoken_duration(float(f"{len(recording.samples) / recording.rate:.4g}"))
    extent = f"{length} at {recording.rate:g} Hz"
    if recording.is_complex:
        return f"The ICA lab gets {len(recording.channels)} complex channels, {extent}.", "good"
    return f"The labs get {len(recording.channels)} channels, {extent}.", "good"


def _sketch(whole: Recording, channel: str) -> tuple[Line, list[Mark]]:
    rate, count = whole.rate or 1.0, len(whole.samples)
    end = count / rate
    line = Window(count, rate, end, 0).line(
        whole.samples[:, whole.channels.index(channel)].real, time=None, colour="m0"
    )
    # A gap of a few samples is widened, or it would not show.
    gaps = whole.gaps[:MOST_GAPS_SHADED]
    return line, [
        Shade(a / rate, max(b / rate, a / rate + end / 300), colour="warn", alpha=3) for a, b in gaps
    ]


def _whole_axis(end: float) -> Axis:
    if (hours := int(end // 3600)) < 2:
        return Axis("time in the file (s)", 0, end)
    ticks = [(3600 * hour, f"{hour:,}") for hour in range(0, hours + 1, -(-hours // 12))]
    return Axis("time in the file (h)", 0, end, ticks=ticks)


def _overview(settings: RecordingSettings, whole: Recording, channel: str) -> Plot:
    end = len(whole.samples) / (whole.rate or 1)
    line, gaps = settings.memo(_sketch, whole, channel)
    unused = [
        Shade(0, settings.start, "not used", colour="ink"),
        Shade(settings.stop or end, end, "not used", colour="ink"),
    ]
    return Plot(
        f"All of {channel}, as read" + (", with gaps in red" if gaps else ""),
        _whole_axis(end) if whole.rate else Axis("sample", 0, end),
        Axis.around(whole.units[whole.channels.index(channel)] if whole.units else "", np.asarray(line.y)),
        [line, *gaps, *unused],
    )


LAB = Lab("recording", "Your recording", "", [Preview], plots=2, make_settings=RecordingSettings)
