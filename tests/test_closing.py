"""Quitting while other threads still read."""

import sqlite3
import threading
from contextlib import suppress

import wechat_oracle
from harness import ARCHIVE, SAMPLE_EXPORT


def test_an_archive_can_be_closed_under_a_search(cli):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    found = []

    def search(archive, begun):
        with suppress(sqlite3.ProgrammingError):  # "closed", which ends it
            while True:
                found.append(len(archive.search(limit=100)))
                begun.set()

    for _ in range(100):
        with wechat_oracle.open_archive(ARCHIVE) as archive:
            (searcher := threading.Thread(target=search, args=(archive, begun := threading.Event()))).start()
            assert begun.wait(30)
        searcher.join()

    assert set(found) == {41}
