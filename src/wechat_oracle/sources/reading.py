"""What every file format's reader is given, and what it yields."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import ijson
import msgspec
from msgspec import Struct

from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.incoming import Chat, Name, Post
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import describe
from wechat_oracle.sources.decoding import MAX_ROW_BYTES, TOO_LARGE, beyond_limits, decode, without_half_emoji

T = TypeVar("T")

_BLOCK = 2**16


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

    def json_value(self, key: str, shape: type[T]) -> T | None:
        """One top-level value of a JSON document, wherever in the file it stands."""
        for value in self._json_values(key):
            try:
                return msgspec.convert(value, shape, strict=False)
            except msgspec.ValidationError as error:
                raise UserError(f"its `{key}` cannot be read: {error}. Export it again.") from error
        return None

    def json_rows(self, key: str, shape: type[T]) -> Iterator[T | Problem]:
        """The rows of a top-level list, one at a time."""
        number = 0
        for number, value in enumerate(self._json_values(f"{key}.item"), 1):
            yield as_row(f"message {number}", value, shape)
        if not number and self.json_value(key, list[Any]) is None:
            raise UserError(f"it has no `{key}` list. Export it again.")

    def json_lines(self) -> Iterator[tuple[int, Any] | Problem]:
        """Each line's number and value. Blank lines and `#` comments are passed over."""
        with open_text(self.path) as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_BYTES + 2), ""), 1):
                self.position += len(line)
                if len(line) == MAX_ROW_BYTES + 2:
                    while line and not line.endswith("\n"):
                        line = text.readline(_BLOCK)
                    yield Problem(f"line {number}", TOO_LARGE)
                elif line.strip() and not line.lstrip().startswith("#"):
                    yield _line(number, line)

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
        except (OSError, ValueError, RuntimeError):  # not a usable path, or a loop of links
            return None
        self.media_sources[media.path] = str(source)
        return media

    def _json_values(self, prefix: str) -> Iterator[Any]:
        values = ijson.sendable_list()
        parser, size = ijson.items_coro(values, prefix), _BLOCK
        try:
            with open_text(self.path) as text:
                while block := _whole_escapes(text, size):
                    self.position = os.lseek(text.fileno(), 0, os.SEEK_CUR)
                    parser.send(without_half_emoji(block).encode(errors="surrogateescape"))
                    # The parser goes over an unfinished string again with each block, so they must grow with it.
                    size = _BLOCK if values else min(2 * size, MAX_ROW_BYTES // 2)
                    yield from values
                    values.clear()
            parser.close()
        except (ijson.JSONError, UnicodeError) as error:
            yield from values
            cause = re.split(r"\\n|\n", str(error))[0].removeprefix("b'").rstrip(".")
            raise UserError(f"it is cut off, damaged or not UTF-8 ({cause}). Export it again.") from error


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """Bad bytes are passed on, so that they spoil only the row that holds them."""
    with path.open("rb") as file:
        yield io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "surrogateescape", newline="\n")


def as_row(where: str, value: Any, shape: type[T]) -> T | Problem:
    if cause := beyond_limits(value):
        return Problem(where, cause)
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        return Problem(where, str(error))


def _line(number: int, line: str) -> tuple[int, Any] | Problem:
    try:
        value: Any = decode(line, object)
    except UnicodeError:
        return Problem(f"line {number}", "it is not UTF-8 text")
    except ValueError as error:
        return Problem(f"line {number}", str(error))
    return Problem(f"line {number}", cause) if (cause := beyond_limits(value)) else (number, value)


def _whole_escapes(text: io.TextIOWrapper, size: int) -> str:
    """A block that does not end between the two escapes of one emoji."""
    pieces = [text.read(size)]
    while "\\" in pieces[-1][-12:]:
        pieces.append(text.read(12))
    return "".join(pieces)
