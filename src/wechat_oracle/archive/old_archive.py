"""The database of WeChat Oracle 0.1, or of a fork of it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.memory import Document
from wechat_oracle.archive.migrations import is_from_0_1
from wechat_oracle.chat.ids import GroupId
from wechat_oracle.errors import UserError

Record = dict[str, Any]

_TEXT_COLUMN: dict[Document, str] = {"group_memory": "notes_text", "persona_drift": "drift_text"}


class OldArchive:
    """Columns differ between files of one version number, so rows come by name, with whatever they have."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._tables = {row["name"] for row in self._records("SELECT name FROM sqlite_schema")}
        self._group = "group_id"
        if "group_aliases" in self._tables:  # a fork's, for groups that it first knew only by their window
            self._group = "coalesce((SELECT canonical_group_id FROM group_aliases WHERE alias_id = group_id), group_id)"

    def counts(self) -> tuple[int, int]:
        """How many messages there are, and how many of them name a media file."""
        query = "SELECT count(*), count(nullif(media_path, '')) FROM messages"
        messages, with_media = self._connection.execute(query).fetchone()
        return messages, with_media

    def messages(self) -> Iterator[Record]:
        """Group by group in order of arrival, with the keys of 0.1's `jsonl` format."""
        children = "forwarded_records" in self._tables
        for row in self._records(f"SELECT *, {self._group} AS chat FROM messages ORDER BY chat, msg_id"):
            row["group_id"] = row["chat"]
            if children and row["type"] == "forward":
                query = "SELECT * FROM forwarded_records WHERE parent_msg_id = ?"
                row["forwarded_items"] = list(self._records(query, row["msg_id"]))
            yield row

    def documents(self) -> Iterator[tuple[GroupId, Document, str, float]]:
        for table, column in _TEXT_COLUMN.items():
            if table in self._tables:
                for row in self._records(f"SELECT *, {self._group} AS chat FROM {table} WHERE {column} != ''"):
                    yield row["chat"], table, row[column], row["updated_at"] or 0

    def lurk_cursors(self) -> Iterator[tuple[GroupId, int, float]]:
        if "agent_lurk_state" in self._tables:
            # Of a group's several aliases, the one that is furthest behind counts.
            yield from self._connection.execute(
                f"""SELECT {self._group} AS chat, min(last_msg_id), coalesce(updated_at, 0) FROM agent_lurk_state
                    GROUP BY chat"""
            )

    def arrivals(self, group_id: GroupId, last_msg_id: int) -> Iterator[tuple[int, str | None]]:
        """The time and WeChat id of each message of the group, up to this one."""
        yield from self._connection.execute(
            f"SELECT t, wx_msg_id FROM messages WHERE {self._group} = ? AND msg_id <= ? ORDER BY msg_id",
            (group_id, last_msg_id),
        )

    def _records(self, sql: str, *parameters: object) -> Iterator[Record]:
        cursor = self._connection.execute(sql, parameters)
        columns = [column[0] for column in cursor.description]
        return (dict(zip(columns, row, strict=True)) for row in cursor)


@contextmanager
def open_old_archive(path: Path) -> Iterator[OldArchive]:
    """See one state of the file, without changing it."""
    path = path.resolve()
    # Recent rows may be in the log. With none, even a read-only connection would leave a new one beside the file.
    access = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    # An empty authority keeps a Windows network share in the path, where SQLite expects it.
    address = path.as_uri().replace("file://", "file:////", path.drive.startswith("\\\\"))
    try:
        with closing(sqlite3.connect(f"{address}?{access}", uri=True)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            connection.execute("BEGIN")
            connection.execute("SELECT dedupe_key FROM messages LIMIT 1").close()
            yield OldArchive(connection)
    except sqlite3.DatabaseError as error:
        raise UserError(f"it cannot be read as a database of WeChat Oracle 0.1 ({error}). Check the file.") from error


def is_old_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with closing(Database(path)) as db:
        return is_from_0_1(db)


def settle(path: Path) -> None:
    """Fold the write-ahead log into the file, which can then be copied or replaced. Refuses if it is open elsewhere.

    A log on disk proves nothing, since a crash leaves one. But every open connection holds a lock.
    """
    try:
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as connection:
            connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT; PRAGMA wal_checkpoint(TRUNCATE)"
            )
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise UserError(
                f"WeChat Oracle 0.1 is still running, or another program has {path} open. Stop it, then try again."
            ) from error
        raise UserError(f"Cannot use {path}: {error}. Check its permissions and the disk.") from error
