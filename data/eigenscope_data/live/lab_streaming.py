"""A stream from Lab Streaming Layer, through pylsl."""

import atexit
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenscope_data.live.stamps import GapFinder
from eigenscope_data.live.stream import FedStream, Stream
from eigenscope_data.readers.channels import auxiliary_kinds, unique_names
from eigenscope_data.readers.vocabulary import MARKER
from eigenscope_data.recording import Recording

SEARCH_SECONDS = 0.6
CONNECT_SECONDS = 1.0
PULL_SECONDS = 0.05
REST_SECONDS = 0.004  # between pulls, or a sender of single samples would wake Python for each
BUFFER_SECONDS = 30
SAME_CLOCK_SECONDS = 1.0


def lsl(name: str, channels: Sequence[str] | None = None) -> Stream:
    """The LSL stream of this name, or these of its channels. It returns at once, and looks until it is closed."""
    if not name.strip() or not name.isprintable():
        raise ValueError(f"{name!r} cannot name an LSL stream: give the name that its sender shows.")
    try:
        import pylsl
    except (ImportError, OSError, RuntimeError) as error:
        raise ValueError(
            "Lab Streaming Layer's library could not be loaded. Install pylsl, and if its wheel carries no "
            "liblsl for this machine, install that too and point PYLSL_LIB at it."
        ) from error
    return _Receiver(name, channels, pylsl)


class _Receiver(FedStream):
    def __init__(self, name: str, wanted: Sequence[str] | None, pylsl: Any) -> None:
        super().__init__(name)
        self._pylsl, self._wanted = pylsl, wanted
        self._sent: list[str] = []  # all the channels of the first outlet
        self._columns: list[int] = []
        self._source_id = ""
        self._refused: set[str] = set()
        self._last: tuple[float, float] | None = None  # stamp and arrival of the last outlet's last sample
        atexit.register(self.close)  # liblsl must not be at work while the process unloads it
        self._start(self._receive)

    def close(self) -> None:
        super().close()
        atexit.unregister(self.close)

    def _receive(self) -> None:
        while not self._closed.is_set():
            found = self._search(len(self._refused) + 1)
            self._refused &= {outlet.uid() for outlet in found}
            if fresh := [outlet for outlet in found if outlet.uid() not in self._refused]:
                try:
                    self._follow(max(fresh, key=lambda outlet: outlet.source_id() == self._source_id))
                except (self._pylsl.util.LostError, self._pylsl.util.TimeoutError):
                    self._closed.wait(PULL_SECONDS)

    def _search(self, enough: int) -> list[Any]:
        # XPath has no escapes, so a name with an apostrophe is joined from its parts.
        literal = "concat('" + self.name.replace("'", "',\"'\",'") + "','')"
        return self._pylsl.resolve_bypred(f"name={literal}", enough, SEARCH_SECONDS)

    def _follow(self, outlet: Any) -> None:
        # liblsl's own recovery needs a source id, and would not tell of other channels.
        inlet = self._pylsl.StreamInlet(outlet, max_buflen=BUFFER_SECONDS, recover=False, as_numpy=True)
        try:
            self._accept(inlet.info(CONNECT_SECONDS))
        except ValueError as refusal:
            self._refused.add(outlet.uid())
            with self._changed:
                if not self._closed.is_set():
                    self._verdict = "failed", str(refusal)
            return
        self._source_id = outlet.source_id()
        inlet.open_stream(CONNECT_SECONDS)
        finder = GapFinder(self.rate, len(self.channels))
        try:
            self._pull(inlet, outlet.uid(), finder)
        finally:
            for missing, run in finder.flush():
                self._append(run, missing)
            if not np.isnan(finder.last_arrival):
                self._last = finder.last_stamp, finder.last_arrival

    def _pull(self, inlet: Any, uid: str, finder: GapFinder) -> None:
        """Until the stream is closed, or its outlet is lost or replaced."""
        is_first, most = True, max(1024, round(self.rate / 4))
        while not self._closed.wait(REST_SECONDS):
            samples, stamps = inlet.pull_chunk(PULL_SECONDS, most, min_samples=1)
            now, between = time.monotonic(), 0
            if len(stamps):
                if is_first:
                    between, is_first = self._between_outlets(stamps, now), False
                if not self._is_silent():
                    self._heard = now  # samples that are held back are no stall
            elif self._is_silent():
                # A sender that lost power or its network closes no connection.
                others = {outlet.uid() for outlet in self._search(len(self._refused) + 2)} - self._refused
                if inlet.samples_available():
                    continue
                if others and uid not in others:
                    return
            for missing, run in finder.push(
                samples[:, self._columns] if len(stamps) else samples, stamps, now
            ):
                self._append(run, missing + between)
                between = 0

    def _between_outlets(self, stamps: Any, now: float) -> int:
        """The samples lost since the last outlet: by the stamps, if both used one clock."""
        if self._last is None:
            return 0
        stamp, arrival = self._last
        by_stamps = (stamps[0] - stamp) * self.rate - 1
        by_arrival = (now - arrival) * self.rate - len(stamps)
        agree = abs(by_stamps - by_arrival) < SAME_CLOCK_SECONDS * self.rate
        return max(1, round(by_stamps if agree else by_arrival))

    def _accept(self, info: Any) -> None:
        rate, width = info.nominal_srate(), info.channel_count()
        if info.channel_format() in (self._pylsl.cf_string, self._pylsl.cf_undefined) or not width:
            raise ValueError(f"{self.name} sends text or markers: name the stream that holds the signals.")
        if not rate > 0:
            raise ValueError(f"{self.name} has no regular sampling rate: name a stream that has one.")
        labels, units = _described(info)
        names = unique_names(labels)
        if not self.is_ready:
            markers = {name: "markers" for name in names if MARKER.fullmatch(name)}
            kinds = zip(names, auxiliary_kinds(names, None, markers), strict=True)
            auxiliary = {name: kind for name, kind in kinds if kind}
            known = units if any(units) else None
            form = Recording(np.empty((0, width)), rate, names, self.name, known, auxiliary=auxiliary)
            form = form.select(self._wanted)
            self._sent, self._columns = names, [names.index(name) for name in form.channels]
            self._describe(form)
        elif (rate, names) != (self.rate, self._sent):
            change = f"{width} channels at {rate:g} Hz, where it had {len(self._sent)} at {self.rate:g} Hz"
            if (rate, width) == (self.rate, len(self._sent)):
                new, old = next(pair for pair in zip(names, self._sent, strict=True) if pair[0] != pair[1])
                change = f"the channel {new}, where it had {old}"
            raise ValueError(f"{self.name} came back with {change}. Set it as it was, or restart Eigenscope.")
        with self._changed:
            if not self._closed.is_set():
                self._verdict = None


def _described(info: Any) -> tuple[list[str], list[str]]:
    """Labels and units. A description of another number of channels is not believed."""
    labels, units = [], []
    channel = info.desc().child("channels").child("channel")
    while not channel.empty():
        labels.append(channel.child_value("label"))
        units.append(channel.child_value("unit"))
        channel = channel.next_sibling("channel")
    blank = [""] * info.channel_count()
    return (labels, units) if len(labels) == len(blank) else (blank, blank)
