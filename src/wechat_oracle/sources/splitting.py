"""Cutting a JSON document into its rows without parsing them, so that one bad row can be left out.

A streaming parser cannot go on after a bad row, and builds an oversized one before it can be refused.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_ROW_BYTES = 16 * 2**20
MAX_ROW_DEPTH = 100
TOO_LARGE = "it is over 16 MiB"
TOO_DEEP = f"it is nested over {MAX_ROW_DEPTH} deep"

_ROW_LEVEL = 2  # a row lies in a list, which lies in the document
_ESCAPED = re.compile(rb'\\[\\"]')
_IS_MARK = bytes(byte in b'"[]{},' for byte in range(256))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


class Piece(NamedTuple):
    """The text up to a comma or bracket of the document or of one of its top-level values."""

    text: bytes
    level: int
    mark: bytes  # empty at the end of the file
    refusal: str | None


class _Nesting:
    """Follows a text block by block."""

    def __init__(self) -> None:
        self.level = 0
        self._in_string = self._escaping = False

    def marks(self, block: bytes) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64]]:
        """Where the commas and brackets outside strings are, and the level before and after each."""
        unescaped = _ESCAPED.sub(b"__", b"_" + block[1:] if self._escaping else block)
        self._escaping = unescaped.endswith(b"\\")
        places = np.flatnonzero(np.frombuffer(unescaped.translate(_IS_MARK), np.bool_))
        marks = np.frombuffer(unescaped, np.uint8)[places]
        quotes = marks == ord('"')
        outside = ~quotes & (np.logical_xor.accumulate(quotes) == self._in_string)
        self._in_string ^= bool(np.count_nonzero(quotes) % 2)
        steps = _STEP[marks[outside]]
        after = self.level + np.cumsum(steps, dtype=np.int64)
        self.level = int(after[-1]) if len(after) else self.level
        return places[outside], after - steps, after


def refusal_of(row: bytes) -> str | None:
    """Why a row that stands alone is beyond the limits, if it is."""
    if len(row) > MAX_ROW_BYTES:
        return TOO_LARGE
    could_be_deep = row.count(b"[") + row.count(b"{") > MAX_ROW_DEPTH
    return TOO_DEEP if could_be_deep and _Nesting().marks(row)[2].max(initial=0) > MAX_ROW_DEPTH else None


def pieces_of(blocks: Iterable[bytes]) -> Iterator[Piece]:
    nesting, refusal = _Nesting(), None
    begun = bytearray()  # the piece that the last block left unfinished
    for block in blocks:
        places, before, after = nesting.marks(block)
        cuts = np.flatnonzero(np.maximum(before, after) <= _ROW_LEVEL)
        too_deep = set(np.unique(cuts.searchsorted(np.flatnonzero(after > _ROW_LEVEL + MAX_ROW_DEPTH))).tolist())
        start = 0
        for index, (end, level) in enumerate(zip(places[cuts].tolist(), before[cuts].tolist(), strict=True)):
            text = block[start:end] if index else bytes(begun) + block[:end]
            refusal = TOO_LARGE if len(text) > MAX_ROW_BYTES else TOO_DEEP if index in too_deep else refusal
            yield Piece(text, level, block[end : end + 1], refusal)
            start, refusal = end + 1, None
        if start:
            begun.clear()
        if len(begun) <= MAX_ROW_BYTES:  # beyond that, the rest of it is not needed
            begun += block[start:]
        refusal = TOO_DEEP if len(cuts) in too_deep else refusal
    yield Piece(bytes(begun), nesting.level, b"", TOO_LARGE if len(begun) > MAX_ROW_BYTES else refusal)
