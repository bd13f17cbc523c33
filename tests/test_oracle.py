"""Importing a data folder of WeChat Oracle 0.1, and converting one in place."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import wechat_oracle
from harness import ARCHIVE, GROUP, MAY_15, row, stored, write_export
from old_data import child, insert, line, write_database, write_file
from wechat_oracle.archive.erasing.tombstones import Rule, store_rules
from wechat_oracle.archive.learning import Learning
from wechat_oracle.archive.memory import Memory

KEPT = Path("data") / "wechat-oracle-0.1.db"
LINES = [
    line("实时的", wx_msg_id="3", t=MAY_15 + 50, source="live"),
    line("别的群", group_id="2002@chatroom", group_name="同学群", t=MAY_15 + 60),
    line(type="image", wx_msg_id="4", t=MAY_15 + 70, media_path=f"media/{GROUP}/images/a.png", transcript="停水通知"),
    line("后补的", wx_msg_id="1"),
    line("[聊天记录]", type="forward", t=MAY_15 + 80, forwarded_items=[child(0, "走南坡")]),
]
TEXTS = ["后补的", "实时的", "别的群", "停水通知", "老许: 走南坡"]
LEARNED = f"""
    INSERT INTO group_memory VALUES ('{GROUP}', '林岚是领队', 5, {MAY_15}.5, 1);
    INSERT INTO persona_drift VALUES ('{GROUP}', '少说话', {MAY_15}, 1);
    INSERT INTO agent_lurk_state VALUES ('{GROUP}', 3, 1, {MAY_15});
"""


def write_folder(folder, lines=LINES, then=LEARNED):
    write_file(f"{folder}/media/{GROUP}/images/a.png")
    write_file(f"{folder}/personas/{GROUP}.yaml", b"voice: dry")
    return write_database(lines, f"{folder}/wechat-oracle.db", then)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def remembered(path=ARCHIVE):
    """The two documents, and the messages that lurking has yet to read."""
    with wechat_oracle.open_archive(path) as archive:
        memory, key = Memory(archive.db), archive.groups.find(GROUP).key
        cursor = Learning(archive.db).lurk_cursor(key)
        unread = [m.text for m in stored(path, group=GROUP) if m.msg_id > (cursor.msg_id if cursor else 0)]
        return memory.current(key, "group_memory"), memory.current(key, "persona_drift"), unread


def assert_all_arrived(path=ARCHIVE):
    messages = stored(path)
    assert [m.text for m in messages] == TEXTS
    assert Path("data/media", messages[3].media.path).read_bytes() == b"picture"
    assert remembered(path) == ("林岚是领队", "少说话", ["后补的", "老许: 走南坡"])
    assert Path(f"data/personas/{GROUP}.yaml").read_bytes() == b"voice: dry"


def crash_with_a_row_in_the_log(database):
    """Leave the files as they are when a program dies with the database open."""
    with closing(sqlite3.connect(database, isolation_level=None)) as running:
        insert(running, "messages", **line("最后一句", t=MAY_15 + 999))
        shutil.copytree(database.parent, "snapshot")
    shutil.rmtree(database.parent)
    Path("snapshot").rename(database.parent)
    assert Path(f"{database}-wal").stat().st_size


@pytest.mark.parametrize("given", ["旧 #1%", "旧 #1%/wechat-oracle.db"])
def test_a_folder_or_its_database_imports_whole_and_stays_untouched(cli, given):
    write_folder("旧 #1%")
    before = contents("旧 #1%")

    first, second = (cli("ingest", "backfill", given, "--json") for _ in range(2))

    assert [(r.code, r.json[0]["added"], r.json[0]["duplicates"]) for r in (first, second)] == [(0, 5, 0), (0, 0, 5)]
    assert_all_arrived()
    assert contents("旧 #1%") == before
    with wechat_oracle.open_archive(ARCHIVE) as archive:
        assert archive.db.rows("SELECT count(*), (SELECT count(*) FROM turns) FROM memory_versions") == [(2, 0)]


def test_rows_that_are_only_in_the_log_are_imported(cli):
    database = write_folder("old")
    crash_with_a_row_in_the_log(database)
    before = database.read_bytes()

    cli("ingest", "backfill", "old")

    assert (stored()[-1].text, database.read_bytes()) == ("最后一句", before)


def test_newer_memory_and_an_edited_persona_are_not_overwritten(cli):
    cli("ingest", "backfill", write_export([row("早", t=MAY_15 - 1)]))
    with wechat_oracle.open_archive(ARCHIVE) as archive:
        Memory(archive.db).add(archive.groups.find(GROUP).key, "group_memory", "新的记忆", MAY_15 + 1)
    persona = write_file(f"data/personas/{GROUP}.yaml", b"voice: warm")

    result = cli("ingest", "backfill", write_folder("old"))

    memory, drift, unread = remembered()
    assert (memory, drift, persona.read_bytes()) == ("新的记忆", "少说话", b"voice: warm")
    assert "早" in unread
    assert "left out" in result.err


def test_memory_does_not_bring_back_what_was_erased(cli):
    cli("init-db")
    with wechat_oracle.open_archive(ARCHIVE) as archive:
        store_rules(archive.db, None, [Rule.on("member", "wxid_lan", 2**32)])

    result = cli("ingest", "backfill", write_folder("old"))

    assert remembered() == ("", "", [])
    assert "left out" in result.err


def test_an_older_file_with_fewer_columns_and_odd_rows_imports(cli):
    older = """ALTER TABLE forwarded_records DROP COLUMN media_path; ALTER TABLE messages DROP COLUMN transcript;
               DROP TABLE group_memory; DROP TABLE agent_lurk_state;
               UPDATE messages SET content_text = CAST(x'61ff' AS TEXT) WHERE msg_id = 1"""
    lines = [line("x"), line("投票", type="poll", t=MAY_15 + 1), LINES[-1]]

    assert cli("ingest", "backfill", write_folder("old", lines, older)).code == 0

    assert [(m.kind, m.text) for m in stored()] == [("text", "a\ufffd"), ("unknown", "投票"), ("forward", TEXTS[-1])]


def test_a_forks_stand_in_ids_give_way_to_the_real_ones(cli):
    aliases = f"""CREATE TABLE group_aliases (alias_id PRIMARY KEY, canonical_group_id, group_name, updated_at);
                  INSERT INTO group_aliases VALUES ('ui:00ff', '{GROUP}', '', 0);
                  INSERT INTO group_memory VALUES ('ui:00ff', '记忆', 2, 1, 1)"""
    cli("ingest", "backfill", write_folder("old", [line("早", group_id="ui:00ff", wx_msg_id="ui-live:1")], aliases))
    cli("ingest", "backfill", write_export([row("早", senderUsername="wxid_lan", platformMessageId="42")]))

    assert [(m.group_id, m.wx_msg_id) for m in stored()] == [(GROUP, "42")]
    assert remembered()[0] == "记忆"


def test_another_file_is_refused_in_one_line(cli):
    result = cli("ingest", "backfill", write_file("x.db", b"no database" * 20), "--format", "oracle")

    assert (result.code, len(result.err.splitlines())) == (1, 1)
    assert "0.1" in result.err


def test_init_db_converts_in_place_keeps_the_old_file_and_says_so(cli):
    before = write_folder("data").read_bytes()

    first, second = cli("init-db"), cli("init-db")

    assert (first.code, second.code, second.err) == (0, 0, "")
    assert "Converted 5 messages" in first.out + first.err
    assert KEPT.name in first.out + first.err
    assert KEPT.read_bytes() == before
    assert_all_arrived()


def test_a_conversion_tells_of_media_that_it_did_not_find(cli):
    write_database(LINES, ARCHIVE)

    result = cli("init-db")

    assert "1 media file(s) were not found" in result.out + result.err


def test_a_database_outside_the_data_folder_finds_its_media(cli, configure):
    Path("elsewhere").mkdir()
    configure(db_path=(moved := write_folder("data").rename("elsewhere/chat.db")))

    assert cli("init-db").code == 0

    assert_all_arrived(moved)


@pytest.mark.parametrize("command", [["status"], ["search", "停水"], ["export", GROUP, "--output", "x.jsonl"]])
def test_reading_commands_never_convert_and_say_what_to_run(cli, command):
    write_folder("data")
    before = contents("data")

    result = cli(*command)

    assert (result.code, contents("data")) == (1, before)
    assert "0.1" in result.err
    assert "init-db" in result.err


def test_it_refuses_while_0_1_has_the_database_open(start):
    database = write_folder("data")
    with closing(sqlite3.connect(database)) as running:
        running.execute("SELECT count(*) FROM messages").fetchall()

        result = start("init-db").wait()

        assert (result.code, KEPT.exists()) == (1, False)
        assert "still running" in result.err


def test_the_log_of_a_crashed_0_1_is_converted_too(cli):
    crash_with_a_row_in_the_log(write_folder("data"))

    assert cli("init-db").code == 0

    assert [m.text for m in stored()] == [*TEXTS, "最后一句"]
    with closing(sqlite3.connect(KEPT)) as kept:
        assert kept.execute("SELECT count(*) FROM messages").fetchone() == (6,)


def test_a_row_that_cannot_be_read_stops_the_swap_and_the_advice_works(cli):
    before = write_folder("data", [*LINES, line("毫秒", t=MAY_15 * 1000)]).read_bytes()

    result = cli("init-db")

    assert (result.code, ARCHIVE.read_bytes()) == (1, before)
    assert "message 6" in result.err
    ARCHIVE.rename("aside.db")
    cli("ingest", "backfill", KEPT)
    assert_all_arrived()


@pytest.mark.parametrize("renames_before_the_stop", [0, 1, 2])
def test_an_interrupted_conversion_loses_nothing_and_can_be_run_again(cli, monkeypatch, renames_before_the_stop):
    before = write_folder("data").read_bytes()
    allowed, replace = iter(range(renames_before_the_stop)), os.replace

    def replace_or_die(source, target):
        if next(allowed, None) is None:
            shutil.copytree("data", "as a kill leaves it")
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_or_die)
        cli("init-db")
    shutil.rmtree("data")
    Path("as a kill leaves it").rename("data")
    assert ARCHIVE.read_bytes() == before

    assert cli("init-db").code == 0

    assert_all_arrived()
    assert sorted(Path("data").glob("*.db")) == [KEPT, ARCHIVE]


def test_a_message_that_0_1_stores_during_the_conversion_is_not_lost(cli, monkeypatch):
    database, replace = write_folder("data").absolute(), os.replace

    def replace_while_0_1_runs(source, target):
        with closing(sqlite3.connect(database)) as running, running:
            insert(running, "messages", **line("赶上了", wx_msg_id="9", t=MAY_15 + 999))
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_while_0_1_runs)
        assert "changed while" in cli("init-db").err

    assert cli("init-db").code == 0
    assert [m.text for m in stored()] == [*TEXTS, "赶上了"]


def test_two_commands_started_together_convert_once(start):
    write_folder("data")

    results = [process.wait() for process in [start("init-db"), start("init-db")]]

    assert [result.code for result in results] == [0, 0]
    assert sum("Converted" in result.out + result.err for result in results) == 1
    assert_all_arrived()


def test_personas_go_to_the_folder_that_the_settings_name_and_are_backed_up_from_it(cli, configure):
    configure(agent_personas_dir="mine")
    cli("ingest", "backfill", write_folder("old"))
    cli("backup", "copy")
    assert Path(f"mine/{GROUP}.yaml").read_bytes() == Path(f"copy/personas/{GROUP}.yaml").read_bytes() == b"voice: dry"
