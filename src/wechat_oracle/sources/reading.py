"""What every file format's reader is given, and what it yields."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO, TextIO
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.incoming import Chat, Name, Post
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import describe
from wechat_oracle.sources.decoding import decode
from wechat_oracle.sources.splitting import MAX_ROW_BYTES, Piece, pieces_of, refusal_of

_BLOCK = 2**18


class Problem(Struct):
    """A row that could not be read. The rest of the file still is."""

    where: str
    cause: str


# A Chat comes first, and holds for the names and posts that follow it.
Item = Chat | Name | Post | Problem


class SourceFile:
    """An export being read, with the folder that its media may come from."""

    def __init__(self, path: Path, zone: ZoneInfo) -> None:
        self.path, self.zone = path, zone
        self.media_sources: dict[str, str] = {}  # where each file found so far is to be copied from
        self.position = 0  # bytes read, for a progress bar
        self._folder = path.resolve().parent
        self._root = self._folder.parent if self._folder.name == "texts" else self._folder

    def json_value[T](self, key: str, shape: type[T]) -> T | None:
        """One top-level value of a JSON document, wherever in the file it stands."""
        pieces = list(self._pieces_of(key))
        try:
            if refusal := next((piece.refusal for piece in pieces if piece.refusal), None):
                raise ValueError(refusal)
            return decode(b"".join(piece.text + piece.mark for piece in pieces), shape) if pieces else None
        except ValueError as error:
            raise UserError(f"its `{key}` cannot be read: {error}. Export it again.") from error

    def json_rows[T](self, key: str, shape: type[T]) -> Iterator[T | Problem]:
        """The rows of a top-level list, one at a time."""
        pieces = self._pieces_of(key)
        if (opening := next(pieces, None)) is None or opening.mark != b"[":
            raise UserError(f"it has no `{key}` list. Export it again.")
        for number, piece in enumerate(pieces, 1):
            if piece.text and not piece.text.isspace():
                row = _row(piece.text, piece.refusal, shape, "message", number)
                if piece.mark or not isinstance(row, Problem):  # half a row at the cut is no news
                    yield row

    def json_lines(self) -> Iterator[tuple[int, Any] | Problem]:
        """Each line's number and value. Blank lines and `#` comments are passed over."""
        with open_utf8(self.path) as file:
            for number, content in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES + 2), b""), 1):
                self.position += len(rest := content)
                while rest and not rest.endswith(b"\n"):  # one that is too long
                    rest = file.readline(_BLOCK)
                if content.lstrip()[:1] not in (b"", b"#"):
                    value = _row(content, refusal_of(content.removesuffix(b"\n")), object, "line", number)
                    yield value if isinstance(value, Problem) else (number, value)

    def media(self, reference: str) -> MediaFile | None:
        """The file that a row points to, if it is there and inside the export's own folder tree."""
        relative = PureWindowsPath(reference)  # reads both kinds of slash
        if relative.anchor:
            return None
        try:
            source = self._folder.joinpath(*relative.parts).resolve()
            if not (source.is_relative_to(self._root) and source.is_file()):
                return None
            media = describe(source)
        except OSError, ValueError, RuntimeError:  # not a usable path, or a loop of links
            return None
        self.media_sources[media.path] = str(source)
        return media

    def _pieces_of(self, key: str) -> Iterator[Piece]:
        """A top-level value: its opening bracket and then each of its members, or the one piece that it is."""
        named, found = re.compile(rb'\s*"%b"\s*:' % key.encode()), False
        for piece in pieces_of(self._blocks()):
            if found:
                yield piece
                if piece.mark in (b"]", b"}"):
                    return
            elif piece.level == 1 and (name := named.match(piece.text)):
                found = piece.mark in (b"[", b"{")
                yield piece._replace(text=piece.text[name.end() :], mark=piece.mark if found else b"")
                if not found:
                    return
            if not piece.mark and piece.level:
                raise UserError("it is cut off or damaged. Export it again; what was imported is not doubled.")

    def _blocks(self) -> Iterator[bytes]:
        self.position = 0
        with open_utf8(self.path) as file:
            while block := file.read(_BLOCK):
                self.position += len(block)
                yield block


@contextmanager
def open_utf8(path: Path) -> Iterator[BinaryIO]:
    """The file as UTF-8 without a BOM, however it was saved. Bad bytes are passed on, to spoil only their own row."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.peek(4))
        if encoding.startswith("utf-8"):
            file.read(len(codecs.BOM_UTF8) * (encoding == "utf-8-sig"))
            yield file
        else:
            yield io.BufferedReader(_Recoded(io.TextIOWrapper(file, encoding, "replace", newline="\n")))


class _Recoded(io.RawIOBase):
    def __init__(self, text: TextIO) -> None:
        self._text = text

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode()
        buffer[: len(data)] = data
        return len(data)


def as_row[T](where: str, value: Any, shape: type[T]) -> T | Problem:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        return Problem(where, str(error))


def _row[T](text: bytes, refusal: str | None, shape: type[T], unit: str, number: int) -> T | Problem:
    try:
        return Problem(f"{unit} {number}", refusal) if refusal else decode(text, shape)
    except ValueError as error:
        return Problem(f"{unit} {number}", str(error))
