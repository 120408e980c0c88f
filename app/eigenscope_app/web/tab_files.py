"""A visitor's recording, which stays with their browser tab as they move from lab to lab."""

import re
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eigenscope_app.core.reading import NONE, OWN, RecordingSettings
from eigenscope_app.core.stored import corrected
from eigenscope_app.web import batches
from eigenscope_app.web.budget import MOST_BYTES_A_TAB, TOO_LARGE, UPLOAD_LIMITS, Allowance
from eigenscope_app.web.upload_store import UploadStore
from eigenscope_data import MissingParts, Recording
from eigenscope_data.live.stream import HELD_SECONDS, Stream
from eigenscope_data.writers.formats import write_draft

MOST_FILES = 16
READING_GROWTH = 16  # bytes of memory for a byte of a file: 8-bit samples as float64, and a copy


@dataclass
class Batch:
    """Files dropped together."""

    name: str
    folder: Path
    sizes: list[int] = field(default_factory=list)


class TabFiles:
    def __init__(self, first: RecordingSettings, store: UploadStore, memory: Allowance) -> None:
        self.token = secrets.token_urlsafe(24)
        self._first, self._store, self._memory = first, store, memory
        self.settings = first.replace(memo=first.memo.copy())
        self.in_use = True  # the labs run on the recording, not on their simulations
        self.lost: dict[str, Any] | None = None  # describes a file that the server no longer has
        self.pages = 0
        self.left = self.seen = time.monotonic()  # by its last lab, and on any page
        self._arriving: Batch | None = None
        self._opening: Path | None = None
        self._waiting: Path | None = None  # parts that make no recording yet

    # What it holds

    @property
    def upload(self) -> Path | None:
        own = self.settings.own
        return own.path.parent if own and own is not self._first.own else None

    @property
    def folders(self) -> set[Path | None]:
        """In the order that a folder passes through, so that none is missed while another thread moves it."""
        return {self._arriving.folder if self._arriving else None, self._opening, self._waiting, self.upload}

    @property
    def is_missing(self) -> bool:
        return self.lost is not None and self.settings.source == OWN

    def described(self) -> dict[str, Any] | None:
        if self.settings.source == NONE:
            return None
        return self.lost if self.is_missing else self.settings.described()

    def recording(self) -> Recording | None:
        if not self.in_use or self.settings.source == NONE or self.is_missing:
            return None
        recording = self.settings.prepared()
        recording.require_several_channels()
        return recording

    def state(self) -> dict[str, Any]:
        """For the browser, which hands `remembered` back should the server have forgotten the tab."""
        settings, file = self.settings, self.settings.file
        own = settings.throughout(source=OWN).described() if settings.own else self.lost
        lost = self.lost and str(self.lost["file"])
        return {
            "token": self.token, "inUse": self.in_use, "lost": lost,
            "title": lost if self.is_missing else file and file.name,
            "upload": settings.own.name if settings.own and self.upload else None,
            "remembered": {"own": own, "current": self.described(), "inUse": self.in_use},
            "mostBytes": UPLOAD_LIMITS.bytes, "tooLarge": TOO_LARGE,
        }  # fmt: skip

    def recall(self, remembered: dict[str, Any]) -> None:
        own, current = remembered.get("own"), remembered.get("current")
        if isinstance(own, dict) and "file" in own:
            if not (self.settings.own and self.settings.own.matches(own)):
                self.lost, self.settings = own, RecordingSettings()
            self.settings = corrected(self.settings, own)[0]
        if own or current:
            self.settings = corrected(self.settings, current if isinstance(current, dict) else {})[0]
            self.in_use = bool(remembered.get("inUse"))

    def copy(self) -> "TabFiles":
        """For a tab opened from this one. They share the files until one of them moves on."""
        other = TabFiles(self._first, self._store, self._memory)
        other.settings = self.settings.replace(memo=self.settings.memo.copy())
        other.in_use, other.lost = self.in_use, self.lost
        return other

    # Memory

    @property
    def runs_on_upload(self) -> bool:
        return bool(self.upload) and self.settings.source == OWN

    def read_bytes(self) -> int:
        whole = self.settings.readable() if self.runs_on_upload else None
        return whole.samples.nbytes if whole else 0

    def claim_memory(self, working: float) -> None:
        try:
            self._memory.claim(self, self.read_bytes() + working)
        except ValueError:
            self.unload()
            raise

    def unload(self) -> None:
        """The samples are read again when they are next needed."""
        self.settings = self.settings.replace(memo=self._first.memo.copy())
        self._memory.release(self)

    # Uploads

    def place_for(self, batch: str, name: str, size: int) -> Path:
        """Where an arriving file goes."""
        if not re.fullmatch(r'[^/\\:*?"<>|\x00-\x1f]{1,120}', name) or not name.strip(". "):
            raise ValueError("That file name cannot be used. Rename the file.")
        if self._arriving is None or self._arriving.name != batch:
            self.discard_arriving()
            self._arriving = Batch(batch, self._store.new_folder())
        sizes = self._arriving.sizes = [*self._arriving.sizes, size]
        try:
            if len(sizes) > MOST_FILES:
                raise ValueError(f"At most {MOST_FILES} files can be given together.")
            self._claim_disk(self._arriving.folder, sum(sizes))
        except ValueError:
            self.discard_arriving()
            raise
        return self._arriving.folder / name

    def _claim_disk(self, folder: Path, size: int) -> None:
        if size > UPLOAD_LIMITS.bytes:
            raise ValueError(TOO_LARGE)
        self._store.disk.claim(folder, size)

    def discard_arriving(self, batch: str | None = None) -> None:
        if self._arriving and batch in (None, self._arriving.name):
            self._store.remove(self._arriving.folder)
            self._arriving = None

    def open_upload(self, batch: str) -> None:
        """Make the batch the recording. If it cannot be used, the one before it stays."""
        if self._arriving is None or self._arriving.name != batch:
            raise ValueError("The upload did not arrive. Drop the file again.")
        folder = self._opening = self._arriving.folder
        size, self._arriving = sum(self._arriving.sizes), None
        try:
            self._memory.claim(folder, min(READING_GROWTH * size, MOST_BYTES_A_TAB))
            try:
                settings = batches.opened(self.settings, folder, self._waiting, self.upload)
            finally:  # earlier parts may have joined it
                self._claim_disk(folder, sum(file.stat().st_size for file in folder.iterdir()))
            if self.lost and settings.own and settings.own.matches(self.lost):
                settings = corrected(settings, self.lost)[0]
            self.settings, self.in_use, self.lost, self._waiting = settings, True, None, None
        except MissingParts:
            self._waiting = folder
            raise
        finally:
            self._opening = None
            self._memory.release(folder)

    def keep(self, stream: Stream) -> None:
        """Its last ten minutes become the tab's file, or as much of them as an upload may hold."""
        values = min(UPLOAD_LIMITS.samples, 0.99 * UPLOAD_LIMITS.bytes / 8)
        kept = stream.kept(min(HELD_SECONDS, values / (stream.rate * (len(stream.channels) + 1))))
        stem = re.sub(r"[^\w -]+", " ", stream.name).strip()[:60] or "stream"
        name = f"{stem} {time.strftime('%Y-%m-%d %H.%M.%S')}.mat"
        write_draft(kept, self.place_for(name, name, kept.samples.nbytes))
        self.open_upload(name)

    def remove_upload(self) -> None:
        """Or forget the one that was lost."""
        if self.upload or self.lost:
            self.settings = (
                self.settings.throughout(source=NONE) if self.settings.source == OWN else self.settings
            )
            self.unload()
            self.settings.own = self._first.own
        self.lost = self._waiting = None
