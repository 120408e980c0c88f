"""How the readers gave a recording when format 1 was written."""

import re

from eigenscope_app.core.reading import RecordingSettings
from eigenscope_data import Recording

OPENBCI_EXTRA = re.compile(r"(Accel|Digital|Analog) Channel \d.*|Other( \(\d+\))?")


class Renamed(str):
    """A notice that the same channels are used, under other names."""


def read_as_then(settings: RecordingSettings) -> tuple[RecordingSettings, list[str]]:
    """The group of rates and the channels that the readers gave, under the names that they have now."""
    if (whole := settings.readable()) and not settings.part and (groups := whole.rate_groups):
        most = max(groups, key=lambda rate: (len(groups[rate]), float(rate.split()[0])))
        whole = (settings := settings.replace(part=most)).readable()
    if whole is None:
        return settings, []
    offered, stored = _channels_then(whole), settings.channels
    if not stored:
        return settings.replace(
            channels=[name for name in offered if name not in whole.reference_channels]
        ), []
    names = [
        name if name in whole.channels else _by_position(name, place, offered)
        for place, name in enumerate(stored)
    ]
    pairs = [f"{old} is now {new}" for old, new in zip(stored, names, strict=True) if old != new]
    notices: list[str] = [Renamed(f"Channels were matched by position: {', '.join(pairs)}.")] if pairs else []
    return settings.replace(channels=names), notices


def _channels_then(whole: Recording) -> list[str]:
    """Auxiliary channels were signals, except a table's counter and the extras that OpenBCI's GUI names."""
    is_openbci = any(name.startswith("EXG Channel") for name in whole.channels)
    is_table = not whole.name.lower().endswith((".edf", ".bdf", ".hea"))
    return [
        name
        for name in whole.file_order
        if not (is_openbci and OPENBCI_EXTRA.fullmatch(name))
        and not (is_table and whole.auxiliary.get(name) == "counter")
    ]


def _by_position(name: str, place: int, offered: list[str]) -> str:
    """A name such as ch9 holds its position. In others, letters that were not decoded match any."""
    if number := re.fullmatch(r"ch(\d{1,4})", str(name), re.I):
        place = int(number[1]) - 1
    elif alike := [
        each for each in offered if re.fullmatch(re.escape(str(name)).replace("\ufffd", "."), each)
    ]:
        return alike[0]
    return offered[place] if 0 <= place < len(offered) else name
