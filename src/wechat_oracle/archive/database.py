"""Connections and transactions. Any thread may use a Database; each gets a connection of its own."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from wechat_oracle.errors import UserError

Row = tuple[Any, ...]

LOCK_PATIENCE_SECONDS = 60
_ROWS_PER_INSERT = 50
_ROWS_PER_FETCH = 500
_FIXES = {
    sqlite3.SQLITE_BUSY: "Close the other program that is writing to it.",
    sqlite3.SQLITE_FULL: "Free some disk space; what was stored is safe.",
    sqlite3.SQLITE_NOTADB: "Point WO_DB_PATH at an archive.",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup.",
    sqlite3.SQLITE_CANTOPEN: "Check the path and its permissions.",
    sqlite3.SQLITE_READONLY: "Check its permissions.",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space.",
}


class ArchiveError(UserError):
    """The file cannot be read or written just now."""


def as_json(values: Iterable[object]) -> str:
    """A list as one parameter, for `json_each`."""
    return msgspec.json.encode(list(values)).decode()


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.as_of: float | None = None  # a rehearsal sets this, to read the archive as it was then
        self._local = threading.local()
        self._connections: list[tuple[sqlite3.Connection, threading.RLock]] = []
        self._writing = threading.RLock()

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            made = sqlite3.connect(self.path, timeout=10, isolation_level=None, check_same_thread=False)
            self._local.in_use = threading.RLock()
            self._connections.append((made, self._local.in_use))
            made.executescript("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 67108864")
            self._local.connection = made
        connection: sqlite3.Connection = self._local.connection
        return connection

    def close(self) -> None:
        with self._writing:
            while self._connections:
                connection, in_use = self._connections.pop()
                with in_use:  # closing it under another thread's statement would crash the process
                    connection.close()

    def now(self) -> float:
        return self.as_of or time.time()

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        with self._using() as connection:
            return connection.execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: object) -> Iterator[Row]:
        with self._using() as connection:
            cursor = connection.execute(sql, parameters)
        while True:
            with self._using():
                rows = cursor.fetchmany(_ROWS_PER_FETCH)
            if not rows:
                return
            yield from rows

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    def run_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained():
            self._connection.executemany(sql, rows)

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        """Many rows to a statement, which takes half the time of one each."""
        one = f"({', '.join('?' * len(columns))})"
        whole = len(rows) - len(rows) % _ROWS_PER_INSERT
        # OR FAIL spares SQLite a journal for each statement. A failure rolls the transaction back anyway.
        sql = f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES {one}"
        self.run_each(
            sql + f", {one}" * (_ROWS_PER_INSERT - 1),
            ([*chain(*rows[start : start + _ROWS_PER_INSERT])] for start in range(0, whole, _ROWS_PER_INSERT)),
        )
        self.run_each(sql, rows[whole:])

    @contextmanager
    def read(self) -> Iterator[None]:
        """See one state of the archive throughout."""
        with self._using() as connection:
            nested = connection.in_transaction
        if nested:
            yield
            return
        self.run("BEGIN")
        try:
            yield
        except BaseException:
            with self._using():
                connection.rollback()
            raise
        self.run("COMMIT")

    @contextmanager
    def write(self, *, durable: bool = False) -> Iterator[None]:
        """Commit everything or nothing. A `durable` commit also survives a power cut."""
        with self._explained(), self._writing:
            if self._connection.in_transaction:
                yield
                return
            self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with self._connection:
                self._when_unlocked("BEGIN IMMEDIATE")
                yield

    def use_write_ahead_log(self) -> None:
        with self._explained():
            self.run("PRAGMA page_size = 8192")
            self._when_unlocked("PRAGMA journal_mode = WAL")

    def expect_bulk_writes(self) -> None:
        self.run("PRAGMA cache_size = -65536")
        self.run("PRAGMA wal_autocheckpoint = 32768")

    def size(self) -> int:
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def outside_commits(self) -> int:
        """A number that changes whenever a connection other than this thread's commits."""
        return int(self.value("PRAGMA data_version"))

    def _when_unlocked(self, sql: str) -> None:
        # SQLite's own wait sleeps up to 100 ms at a time, which misses the gaps between an import's commits.
        deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
        self.run("PRAGMA busy_timeout = 0")
        try:
            while True:
                try:
                    self._connection.execute(sql).fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.001)
        finally:
            self.run("PRAGMA busy_timeout = 10000")

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            connection = self._connection
            with self._local.in_use:
                yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if fix := _FIXES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise ArchiveError(f"Cannot use {self.path}: {error}. {fix}") from error
            raise
