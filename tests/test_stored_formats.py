"""An archive as each format version wrote it must open whole.

Each holds the sample export, and a second group in which the bot has answered, remembered and been told to keep quiet.
"""

import gzip
import sqlite3
from contextlib import closing

import pytest

from harness import ARCHIVE, GROUP, SAMPLES, stored
from remembering import remembered
from test_samples import assert_reads_right
from wechat_oracle.archive.migrations import STEPS


@pytest.mark.parametrize("version", range(1, len(STEPS) + 1))
def test_an_archive_of_each_format_opens_whole(cli, version):
    ARCHIVE.parent.mkdir()
    ARCHIVE.write_bytes(gzip.decompress((SAMPLES / "archives" / f"{version}.db.gz").read_bytes()))
    with closing(sqlite3.connect(ARCHIVE)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (version,)

    assert cli("init-db").code == 0

    assert_reads_right(stored(group="周末徒步小队"), lossy_as="export")
    assert [message.body for message in stored(group=GROUP) if message.hidden] == ["别记我"]
    assert "护膝" in cli("search", "护膝", "--json").json[0]["text"]
    assert remembered().startswith("周六八点集合")
    assert "paused" in cli("groups", "list").out
    assert "mention" in cli("why", "--woken").out
    assert "deepseek" in cli("usage", "--since", "2026", "--json").out
