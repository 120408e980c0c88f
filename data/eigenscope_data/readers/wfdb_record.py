"""WFDB records: a header and the signal files that it names, all in one folder."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from eigenscope_data.readers.request import Refusal, Request
from eigenscope_data.readers.signals import Signals, main_rate_group

LARGEST_HEADER = 1_000_000
_ABSENT = "~"  # in place of a file or a segment


def named_files(header: Path) -> list[str]:
    """The first word of each line after the record line: signal files, or the segments' names."""
    with header.open(encoding="utf-8-sig", errors="replace") as file:
        words = [line.split() for line in file.read(LARGEST_HEADER).splitlines()]
    names = [line[0] for line in words if line and not line[0].startswith("#")][1:]
    return [name for name in dict.fromkeys(names) if name != _ABSENT]


def read_wfdb(request: Request) -> Signals:
    import wfdb

    header = _checked_header(request.path)
    headers = [header]
    if isinstance(header, wfdb.MultiSegmentHeader):
        segments = [_partner(request.path, f"{name}.hea") for name in named_files(request.path)]
        headers = list(map(_checked_header, segments))
        if any(isinstance(segment, wfdb.MultiSegmentHeader) for segment in headers):
            raise Refusal("one of its segments has segments of its own, which WFDB does not allow.")
    listed = [signal for each in headers for signal in each.signals]
    if not listed:
        raise Refusal("it lists no signals. Open the header of the record that holds them.")
    files = {_partner(request.path, signal.file_name) for signal in listed if signal.file_name != _ABSENT}
    size = sum(file.stat().st_size for file in files)
    request.limits.check_bytes(size)
    per_frame = max(sum(signal.samples_per_frame or 1 for signal in each.signals) for each in headers)
    frames = header.n_frames or size / 2 / per_frame
    if isinstance(header, wfdb.MultiSegmentHeader):
        frames = max(frames, sum(segment.n_frames for segment in header.segments))
    request.limits.check_shape(0, header.n_signals)
    request.limits.check_samples((frames + max(signal.skew or 0 for signal in listed)) * per_frame)

    # The uniform layout would average the channels that have several samples in a frame.
    record = wfdb.read_record(request.path, layout="expanded")
    channels = record.metadata.signals
    names = [channel.name or "" for channel in channels]
    rates = [float(header.fs * count) for count in record.signals.samples_per_frame]
    group = main_rate_group(names, rates, request)
    return Signals(
        np.column_stack([record.signals.values[channel] for channel in group]),
        [names[channel] for channel in group],
        [channels[channel].units or "" for channel in group],
        rates[group[0]],
    )


def _checked_header(path: Path) -> Any:
    import wfdb

    if path.stat().st_size > LARGEST_HEADER:
        raise Refusal("it is too large to be a WFDB header. Check that the right file has that name.")
    for name in named_files(path):
        if re.search(r"[/\\:]|^\.\.", name):
            raise Refusal(f"{path.name} names a file outside its own folder. Name the signal files alone.")
    return wfdb.read_header(path)


def _partner(header: Path, name: str) -> Path:
    partner = header.parent / name
    if not partner.is_file():
        raise Refusal(f"this WFDB record also needs {name}. Give all its files together, in one folder.")
    if partner.resolve().parent not in (header.parent.resolve(), header.resolve().parent):
        raise Refusal(f"{name} is a link to a file outside its folder. Put the file itself there.")
    return partner
