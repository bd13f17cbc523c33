import sqlite3
from contextlib import closing

from harness import ARCHIVE, MAY_15, SAMPLE_EXPORT, write_export
from searching import DAY, ranking, talk
from wechat_oracle import open_archive

QUERIES = ["东门", "周六早上几点集合", "费用 午饭", "地暖"]


def test_reindex_changes_no_result(cli):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    cli("ingest", "backfill", write_export(talk("地暖不热吗", "排一下气")))
    cli("ingest", "backfill", write_export(talk("地暖开了", t=MAY_15 - DAY)))
    with open_archive(ARCHIVE) as running:
        before = [ranking(running, query) for query in QUERIES]
        assert all(before)
        assert cli("reindex").code == 0
        with open_archive(ARCHIVE) as fresh:
            assert [ranking(fresh, query) for query in QUERIES] == before
        assert [ranking(running, query) for query in QUERIES] == before


def test_an_index_from_another_version_is_refused_until_rebuilt(cli):
    cli("ingest", "backfill", write_export(talk("地暖不热")))
    with closing(sqlite3.connect(ARCHIVE)) as db, db:
        db.execute("UPDATE facts SET value = 0 WHERE name = 'index_version'")
    refused = cli("search", "地暖")
    assert (refused.code, refused.out) == (1, "")
    assert "wechat-oracle reindex" in refused.err
    assert cli("reindex").code == 0
    assert "地暖不热" in cli("search", "地暖").out
