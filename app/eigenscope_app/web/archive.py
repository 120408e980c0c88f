"""Many packets in little room, without loss. static/archive.js gives them back byte for byte.

Arrays are cut into pieces, and each piece is stored once. Where to cut is decided by the values, so the
overlapping windows of a long trace share their pieces as well.
"""

import base64
import itertools
import struct
import zlib
from typing import Any

import numpy as np

from eigenscope_app.web.packet import packet_parts

SCATTER = np.uint32(2654435761)  # spreads any values evenly over 32 bits
PIECE_WORDS = 64  # on average


class Archive:
    def __init__(self) -> None:
        self._places: dict[bytes, int] = {}  # of each piece, in words
        self._words = 0
        self._compressor = zlib.compressobj()
        self._compressed = bytearray()
        self._numbers: dict[bytes, int] = {}

    @property
    def size(self) -> int:
        """In a page, as base 64."""
        return len(self._compressed) * 4 // 3

    def add(self, content: Any) -> int:
        """Returns the packet's number."""
        header, *arrays = packet_parts(content)
        spans: list[int] = []  # starts and ends
        fresh = bytearray()
        for piece in itertools.chain.from_iterable(map(_pieces, arrays)):
            if piece not in self._places:
                self._places[piece] = self._words
                self._words += len(piece) // 4
                fresh += piece
            start = self._places[piece]
            spans[-1:] = [*([] if spans[-1:] == [start] else [*spans[-1:], start]), start + len(piece) // 4]
        recipe = header + np.array(spans, dtype="<u4").tobytes()
        if recipe not in self._numbers:
            self._numbers[recipe] = len(self._numbers)
            self._write(struct.pack("<II", len(spans), len(fresh) // 4) + recipe)
            # Neighbouring values are alike in their high bytes, so differences compress, a byte's place at a time.
            steps = np.diff(np.frombuffer(fresh, dtype="<u4"), prepend=np.uint32(0))
            for plane in steps.view(np.uint8).reshape(-1, 4).T:
                self._write(plane.tobytes())
        return self._numbers[recipe]

    def _write(self, content: bytes) -> None:
        self._compressed += self._compressor.compress(content) + self._compressor.flush(zlib.Z_SYNC_FLUSH)

    def stored(self) -> dict[str, Any]:
        whole = self._compressed + self._compressor.copy().flush()
        return {"words": self._words, "text": base64.b64encode(whole).decode()}


def _pieces(array: bytes) -> list[bytes]:
    words = np.frombuffer(array, dtype="<u4")
    is_cut = (words[1:] * SCATTER < 2**32 // PIECE_WORDS) & (words[1:] != words[:-1])
    cuts = [0, *(4 * (np.flatnonzero(is_cut) + 1)).tolist(), len(array)]
    return [array[start:stop] for start, stop in itertools.pairwise(cuts) if stop > start]
