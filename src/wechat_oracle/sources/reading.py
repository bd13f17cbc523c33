"""What every file format's reader yields, and the helpers that they share."""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO
from zoneinfo import ZoneInfo

import ijson
from msgspec import Struct

from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.incoming import Chat, Name, Post
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import describe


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
        self._folder = path.resolve().parent
        self._root = self._folder.parent if self._folder.name == "texts" else self._folder
        self._file: BinaryIO | None = None

    @property
    def position(self) -> int:
        return self._file.tell() if self._file and not self._file.closed else 0

    def json_values(self, prefix: str) -> Iterator[Any]:
        """Stream the values at a path such as `messages.item`."""
        with self.path.open("rb") as file:
            self._file = file
            utf8 = codecs.EncodedFile(file, "utf-8", json.detect_encoding(file.peek(4)))
            try:
                yield from ijson.items(utf8, prefix)
            except UnicodeError as error:
                raise UserError("it is not UTF-8 text. Export it again, or save it as UTF-8.") from error
            except ijson.JSONError as error:
                cause = re.split(r"\\n|\n", str(error))[0].removeprefix("b'")
                raise UserError(f"the JSON is cut off or damaged ({cause}). Export it again.") from error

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
