"""Where an export goes. It is put together in a folder of its own, and moved into place only when it is whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from wechat_oracle.chat.content import MediaFile
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import MediaStore

_SQLITE_HEADER = b"SQLite format 3\0"


class Destination:
    def __init__(self, file: TextIO, media: MediaStore, staged: MediaStore, output: Path) -> None:
        self.file = file
        self.missing_media = 0
        self._media, self._staged, self._output = media, staged, output

    def attach(self, media: MediaFile | None) -> str | None:
        """Copy a media file along, and return its path from the export's folder."""
        if media is None:
            return None
        source, reference = self._media.root / media.path, f"{media_folder(self._output)}/{media.path}"
        if not source.is_file():
            self.missing_media += 1
            return None
        earlier = self._output.parent / reference
        if not (earlier.is_file() and earlier.stat().st_size == media.size):
            self._staged.keep(media, source)
        return reference


def media_folder(output: Path) -> str:
    # An import looks for no export in a folder with this ending, where a member's file could pose as one.
    return f"{output.stem}-media"


def refuse_unsafe(output: Path, archive: Path) -> None:
    """Call this before the archive is opened: closing a second handle on it would drop SQLite's locks."""
    output, archive = output.resolve(), archive.resolve()
    if output.exists() and not output.is_file():
        raise UserError(f"{output} is not a file. Give --output a file name.")
    name = str(output).casefold()
    is_database = name.removesuffix("-wal").removesuffix("-shm").removesuffix("-journal") == str(archive).casefold()
    if not is_database and output.exists():
        with output.open("rb") as file:
            is_database = file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    if is_database:
        raise UserError(f"{output} is the archive or another database. Give --output another name.")


@contextmanager
def open_destination(output: Path, media: MediaStore) -> Iterator[Destination]:
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=output.parent) as folder:
        text, staged = Path(folder, "text"), Path(folder, "media")
        with text.open("w", encoding="utf-8", newline="") as file:
            yield Destination(file, media, MediaStore(staged), output)
            file.flush()
            os.fsync(file.fileno())
        for copy in staged.glob("*/*"):
            target = output.parent / media_folder(output) / copy.relative_to(staged)
            target.parent.mkdir(parents=True, exist_ok=True)
            copy.replace(target)
        text.replace(output)
