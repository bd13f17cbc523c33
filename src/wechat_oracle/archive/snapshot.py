"""A checked copy of the archive as it was at one moment, made while others write to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import NamedTuple

from wechat_oracle.archive.database import ArchiveError
from wechat_oracle.chat.content import MediaFile

_STEPS_BETWEEN_LOOKS = 1_000_000


class Snapshot(NamedTuple):
    messages: int
    media: list[MediaFile]


def take_snapshot(source: Path, target: Path, stop: Event | None = None) -> Snapshot:
    """Write a new file at `target`, with no free pages and no -wal file beside it. Setting `stop` abandons it."""

    def connected(path: Path) -> closing[sqlite3.Connection]:
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=60, isolation_level=None)
        connection.set_progress_handler(stop.is_set if stop else None, _STEPS_BETWEEN_LOOKS)
        return closing(connection)

    target.touch(mode=0o600, exist_ok=False)
    try:
        with connected(source) as original:
            original.execute("VACUUM INTO ?", [str(target.absolute())])
        with connected(target) as copy:
            if (verdict := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            snapshot = Snapshot(
                copy.execute("SELECT count(*) FROM messages").fetchone()[0],
                [MediaFile(*row) for row in copy.execute("SELECT path, size FROM media")],
            )
            copy.execute("PRAGMA journal_mode = WAL")  # the copy does not inherit it, and may be restored as it is
    except sqlite3.DatabaseError as error:
        raise ArchiveError(
            f"Cannot copy {source} to {target.parent}: {error}. Check the disk; older backups are untouched."
        ) from error
    flush(target)
    return snapshot


def flush(file: Path) -> None:
    """Have the file on the disk itself before an older copy is given up for it."""
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
