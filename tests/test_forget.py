"""`forget`: what goes, what stays, and that what went is nowhere and never returns."""

import io
import json
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wechat_oracle
from conversation import BOT, LIN, OTHER_GROUP, ZHOU, chat_fixture  # noqa: F401
from harness import ARCHIVE, GROUP, GROUP_NAME, MAY_15, SAMPLE_EXPORT, SAMPLES, eventually, row, stored, write_export
from standins.model import held
from standins.weflow import ACCOUNT, NOTICE, QUOTE
from wechat_oracle.archive.erasing import eraser, traces
from wechat_oracle.archive.memory import Memory

DAY = 86_400
SAMPLE_GROUP, SAMPLE_LIN = "48213907562@chatroom", "wxid_demo1linlan21"


def id_of(name):
    return row("", name)["senderUsername"]


def quote(text, sender, target, name=None, **fields):
    """A reply as an export tells it: with the target's id and a name, but not whose message that was."""
    name = target["senderDisplayName"] if name is None else name
    quoted = {"replyToMessageId": target["platformMessageId"], "quotedContent": target["content"], "quotedSender": name}
    return row(text, sender, localType=QUOTE, **quoted | fields)


def notice(text, **fields):
    return row(text, localType=NOTICE, **fields)


def found_on_disk(*texts, data=Path("data")):
    files = [file for file in data.rglob("*") if file.is_file() and "backups" not in file.parts]
    content = b"".join(file.read_bytes() for file in files if not file.name.endswith(".lock"))
    return [text for text in texts if text.encode() in content]


def query(sql, path=ARCHIVE):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def assert_sound(path=ARCHIVE):
    """Nothing points at what is gone, and the counts and the index are what the messages would give."""
    assert query("PRAGMA foreign_key_check", path) == []
    assert query("SELECT group_key, messages, first_t, last_t FROM groups", path) == query(
        "SELECT group_key, count(t), min(t), max(t) FROM groups LEFT JOIN messages USING (group_key) GROUP BY 1", path
    )
    listed, entries = stored(path), query("SELECT term, doc FROM index_entries", path)
    assert [(len(listed),)] == query("SELECT count(*) FROM messages", path)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.db"
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM INTO ?", [str(copy)])
        with wechat_oracle.open_archive(copy, timezone="UTC") as archive:
            archive.reindex()
        assert (stored(copy), query("SELECT term, doc FROM index_entries", copy)) == (listed, entries)


def test_forget_has_been_told_about_every_table(cli):
    cli("init-db")
    tables = {name for _, name, kind, *_ in query("PRAGMA table_list") if kind == "table" and "sqlite_" not in name}
    tables |= {name for (name,) in query("SELECT name FROM sqlite_schema WHERE sql LIKE '%USING fts5 (%'")}

    lists = (eraser.BY_MESSAGE, eraser.BY_TURN, eraser.BY_MEMBER, eraser.BY_GROUP, eraser.BY_HAND)
    assert tables == set(eraser.NOTHING_TO_ERASE).union(*lists), "Teach archive/erasing/eraser.py about this table"


@pytest.mark.parametrize("first", ["weflow/export", "weflow/api/messages.page1.json", "chatlab/group.json"])
def test_a_member_of_the_sample_chat_is_gone_whichever_source_tells_of_her_again(cli, first):
    cli("ingest", "backfill", SAMPLES / first, SAMPLE_EXPORT)
    hers = ["青岚山环线", "保险各自购买", "新手徒步装备清单", "行程安排", "最好戴护膝", "林岚", SAMPLE_LIN]
    assert found_on_disk(*hers) == hers
    others = [m.msg_id for m in stored() if m.member and m.member.id != SAMPLE_LIN]

    assert cli("forget", "--group", "周末徒步小队", "--member", SAMPLE_LIN, "-y").code == 0
    assert found_on_disk(*hers) == []
    assert [m.msg_id for m in stored() if m.member] == others
    assert [m.kind for m in stored() if not m.member] == ["pat", "revoke"]
    assert not list(Path("data/media").rglob("*.txt"))

    sources = (
        "weflow/export",
        "weflow/export-arkme",
        "weflow/api/messages.page*",
        "chatlab/group.*",
        "chatlab/pull/p*",
    )
    again = cli("ingest", "backfill", *(path for source in sources for path in SAMPLES.glob(source)), "--json")
    assert {report["added"] for report in again.json} == {0}
    assert found_on_disk(*hers) == []
    assert not list(Path("data/media").rglob("*.txt"))
    assert_sound()


def test_quotes_go_whatever_says_whose_words_they_were(cli):
    said, unstored, late, recalled = (row(f"zebra{number}") for number in range(4))
    bystander = row("keepsake", "周野")
    rows = [
        said,
        bystander,
        quote("by id alone", "周野", said, name=""),
        quote("under another name", "周野", said, name="岚岚"),
        quote("by name alone", "周野", unstored),
        quote("by another's word for it", "高远", unstored, name=""),
        quote("by a recall notice", "高远", recalled, name=""),
        notice('"林岚" 撤回了一条消息', platformMessageId=recalled["platformMessageId"]),
        quote("by that other name", "周野", row("zebrafour"), name="岚岚", replyToMessageId=None),
        quote("a namesake's", "高远", bystander, name="林岚"),
    ]
    cli("ingest", "backfill", write_export(rows))
    cli("forget", "--member", id_of("林岚"), "-y")
    assert found_on_disk("zebra", "岚岚") == []

    now = int(time.time()) + 5
    later = [
        quote("new, by id", "周野", said, name="谁", t=now),
        quote("new, renamed", "周野", unstored, name="谁", t=now),
        quote("new, of one met since", "周野", late, name="谁", t=now),
    ]
    cli("ingest", "backfill", write_export([*rows, late]), write_export(later, "later.json"))

    assert {m.body: m.quote_text for m in stored() if m.quote_text} == {"a namesake's": "keepsake"}
    assert len(stored()) == 11
    assert found_on_disk("zebra", "岚岚") == []


def test_notices_go_when_they_name_her_and_not_for_a_longer_name(cli):
    theirs = ['"林岚岚" 撤回了一条消息', '"周野" 拍了拍 "Amy Wu2"', "Amy Wuhan joined the group chat"]
    hers = ['"林岚" 撤回了一条消息', '"周野"邀请"高远、林岚"加入了群聊', "林岚领取了你的红包", "Amy Wu left"]
    rows = [row("早"), row("早", senderDisplayName="Amy Wu"), *map(notice, theirs + hers)]
    rows.append(notice('"林岚"修改群名为“邻里群”', platformMessageId=None))
    cli("ingest", "backfill", write_export(rows))

    cli("forget", "--member", "Amy Wu", "-y")
    cli("ingest", "backfill", write_export([*rows, notice('你将"林岚"移出了群聊')]))

    assert [m.body for m in stored()] == theirs


def test_a_file_stays_while_someone_elses_message_uses_it(cli):
    Path("images").mkdir()
    for name in ("own", "shared"):
        Path(f"images/{name}.png").write_text(f"{name} picture")
    rows = [row(f"images/{name}.png", localType=3) for name in ("own", "shared")]
    cli("ingest", "backfill", write_export(rows))
    cli(
        "ingest", "backfill", write_export([row("images/shared.png", localType=3)], "other.json", OTHER_GROUP, "球友群")
    )
    with wechat_oracle.open_archive(ARCHIVE, timezone="UTC") as archive, archive.db.write():
        archive.db.run("UPDATE media SET reading = 'words in ' || size || ' bytes'")

    result = cli("forget", "--group", GROUP, "--member", "林岚", "-y")

    assert "1 media file(s)" in result.out
    assert found_on_disk("own picture", "words in 11", "shared picture", "in 14") == ["shared picture", "in 14"]
    assert [m.group_id for m in stored()] == [OTHER_GROUP]
    cli("forget", "--group", GROUP, "-y")
    assert query("SELECT media_bytes FROM groups") == [(len("shared picture"),)]


def test_messages_that_a_source_signs_with_only_her_name_go_unless_it_is_someone_elses_too(cli):
    rows = [row("早"), row("早", senderDisplayName="小林"), row("早", "周野", senderDisplayName="小林")]
    signed = [
        {"group_id": GROUP, "t": MAY_15 + 9, "type": "text", "sender_display": name, "content_text": text}
        for name, text in (("林岚", "zebra"), ("小林", "谁说的"))
    ]
    Path("old.jsonl").write_text("\n".join(map(json.dumps, signed)))
    cli("ingest", "backfill", write_export(rows), "old.jsonl")

    cli("forget", "--member", id_of("林岚"), "-y")
    cli("ingest", "backfill", "old.jsonl")

    assert [m.body for m in stored()] == ["早", "谁说的"]
    assert found_on_disk("zebra", "林岚") == []


def test_lines_of_others_forwards_go_by_her_name(cli):
    lines = "[聊天记录] 林岚与周野的聊天记录\n林岚: zebra\n周野: 好的\n林岚: [聊天记录] 旧事\n  高远: okapi\n高远: 收到"
    export = write_export([row("早"), row(lines, "周野", localType=19 << 32 | 49)])
    cli("ingest", "backfill", export)
    assert len(stored()[-1].children) == 5

    cli("forget", "--member", "林岚", "-y")
    cli("ingest", "backfill", export)

    assert [m.text for m in stored()] == ["周野: 好的\n高远: 收到"]
    assert found_on_disk("zebra", "okapi", "林岚") == []
    assert_sound()


def test_memory_goes_by_name_by_date_and_with_its_group(cli):
    cli("ingest", "backfill", write_export([row("早", "Amy"), row("早", "周野")]))
    with wechat_oracle.open_archive(ARCHIVE, timezone="UTC") as archive:
        for day, text in enumerate(["Amy养了 zebra\n早先的 okapi", "问Amy吧\n周野研究 Amygdala\n周六徒步"]):
            Memory(archive.db).add(archive.groups.find(GROUP).key, "group_memory", text, MAY_15 + day * DAY)
    remembered = ["zebra", "问Amy", "okapi", "Amygdala\n周六徒步"]

    assert "best effort" in cli("forget", "--member", "Amy", "-y").out
    assert found_on_disk(*remembered) == remembered[2:]
    cli("forget", "--before", "2026-05-16", "-y")
    assert found_on_disk(*remembered) == remembered[3:]
    cli("forget", "--group", GROUP, "-y")
    assert found_on_disk(*remembered) == []


def test_it_shows_what_it_will_do_and_does_nothing_without_a_yes(cli, monkeypatch):
    cli(
        "ingest",
        "backfill",
        write_export([said := row("你好"), quote("欢迎", "周野", said), notice('"林岚"加入了群聊')]),
    )

    for answer, code, left in (("", 1, 3), ("n\n", 1, 3), ("y\n", 0, 1)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        result = cli("forget", "--member", id_of("林岚"))
        assert (result.code, len(stored())) == (code, left)
        assert all(part in result.out for part in ("林岚", GROUP_NAME, "1 of its 3", "1 notices", "1 quotes"))


def test_a_doubtful_request_erases_nothing(cli):
    assert "There is no archive" in cli("forget", "--before", "2026", "-y").err
    namesake = row("我也叫这个", "周野", senderDisplayName="林岚")
    cli("ingest", "backfill", write_export([row("你好"), namesake]))

    for options in ((), ("--group", GROUP, "--member", ""), ("--group", " "), ("--group", GROUP, "--before", "")):
        assert cli("forget", *options, "-y").code == 2, options
    for options in (
        ("--group", "邻里"),
        ("--group", "无"),
        ("--member", "林"),
        ("--member", "林岚"),
        ("--before", "x"),
    ):
        result = cli("forget", *options, "-y")
        assert (result.code, result.err.count("\n")) == (1, 1), options
    assert len(stored()) == 2


def test_it_lists_the_copies_that_it_cannot_reach_and_leaves_them_alone(cli):
    cli("ingest", "backfill", write_export([row("zebra")]))
    cli("backup", "data/backups/may")
    Path("data/media/1001").mkdir(parents=True)
    others = ("wechat-oracle-0.1.db", "media/1001/old.jpg", "my.log")
    for name in others:
        Path("data", name).write_text("kept")
    for name in ("run.process.log", "run.process.2026-05-15_10-00-00_000000.log", "llm_debug.log.1", "events.jsonl"):
        Path("data", name).write_text("zebra")

    out = cli("forget", "--group", GROUP, "-y").out

    assert all(part in out for part in ("may", "0.1.db", "1 file(s) in", "export files", "WeFlow", "model provider"))
    assert found_on_disk("zebra") == []
    assert [Path("data", name).read_text() for name in others] == ["kept"] * 3


def test_a_forgotten_group_stays_out_until_it_speaks_and_then_reuses_nothing(cli):
    cli("ingest", "backfill", write_export([row("别的", "周野")], "other.json", OTHER_GROUP, "球友群"))
    old = [row("zebra"), row("from a wrong clock", t=4_000_000_000, platformMessageId=None)]
    cli("ingest", "backfill", write_export(old))
    highest = query("SELECT max(msg_id), max(group_key) FROM messages")[0]

    for _ in range(2):
        assert "WO_GROUPS" in cli("forget", "--group", GROUP_NAME, "-y").out
        cli("ingest", "backfill", "export.json")
        assert [group["group_id"] for group in cli("status", "--json").json[0]["groups"]] == [OTHER_GROUP]
        assert found_on_disk("zebra", "wrong clock", GROUP_NAME, "林岚") == []

    cli("ingest", "backfill", write_export([*old, row("回来了", t=int(time.time()) + 5)]))
    assert [(m.sender, m.body) for m in stored(group=GROUP_NAME)] == [("林岚", "回来了")]
    assert query("SELECT max(msg_id), max(group_key) FROM messages") == [(highest[0] + 1, highest[1] + 1)]


def test_a_date_in_the_future_does_not_stop_the_recording(cli):
    cli("ingest", "backfill", write_export([row("旧的")]))
    cli("forget", "--before", "2999", "-y")
    cli("ingest", "backfill", write_export([row("旧的"), row("新的", t=int(time.time()) + 5)]))
    cli("ingest", "backfill", write_export([row("旧的")], group=OTHER_GROUP))

    assert [m.body for m in stored()] == ["新的"]


@pytest.mark.parametrize("target", [("--group", "周末徒步小队"), ("--member", "林岚"), ("--before", "2027")])
@pytest.mark.parametrize("step", ["eraser._erase_members", "traces.drop_unused_media", "traces.rewrite_file"])
def test_an_interrupted_forget_is_finished_by_the_same_command(cli, monkeypatch, step, target):
    def interrupt(*_):
        raise KeyboardInterrupt

    cli("ingest", "backfill", SAMPLE_EXPORT)
    with monkeypatch.context() as patch:
        module, name = step.split(".")
        patch.setattr({"eraser": eraser, "traces": traces}[module], name, interrupt)
        assert cli("forget", *target, "-y").code != 0
    assert_sound()

    assert cli("forget", *target, "-y").code == 0
    assert found_on_disk("青岚山环线", "环线", "林岚") == []
    assert not list(Path("data/media").rglob("*.txt"))


def test_words_that_an_earlier_update_left_in_free_pages_go_too(cli):
    cli("ingest", "backfill", write_export([row("zebra " * 20_000)]))
    with closing(sqlite3.connect(ARCHIVE, isolation_level=None)) as db:  # as most builds of SQLite behave
        db.executescript("PRAGMA secure_delete = 0; CREATE TABLE x AS SELECT body FROM messages; DROP TABLE x")

    cli("forget", "--member", "林岚", "-y")

    assert found_on_disk("zebra") == []


def test_a_running_bot_forgets_too_and_goes_on_working(start, chat):
    said = chat.say("门禁密码是 zebra")
    chat.say("门禁坏了找物业", ZHOU)
    chat.weflow.quote(GROUP, ZHOU, "记下了", said)
    bot = chat.start()
    answer = chat.ask("/find 门禁", ZHOU)
    assert "zebra" in answer
    chat.weflow.quote(GROUP, ZHOU, "谢谢", chat.say(answer, ACCOUNT))
    unechoed = chat.ask("/find 密码", ZHOU)
    eventually(lambda: any(m.author.name == "BOT" for m in stored()))

    result = start("forget", "--group", GROUP, "--member", LIN, "-y").wait()
    assert (result.code, "recorded again" in result.out) == (0, True)
    assert found_on_disk("zebra", "林岚", LIN) == []

    chat.say(unechoed, ACCOUNT)
    chat.weflow.quote(GROUP, ZHOU, "再问一下", said, t=time.time() + 1)
    answer = chat.ask("/find 门禁", ZHOU)
    assert ("找物业" in answer, "zebra" in answer) == (True, False)
    assert "Traceback" not in bot.kill().err
    chat.start()  # which reads the rows and the roster again
    chat.heard()
    assert {"记下了", "谢谢", "再问一下"} <= {m.body for m in stored()}
    assert found_on_disk("zebra", "林岚", LIN) == []

    chat.say("我回来了")
    eventually(lambda: [m for m in stored() if m.body == "我回来了"])
    assert_sound()


def test_an_answer_that_was_under_way_is_dropped(start, chat, model):
    release = threading.Event()
    model.script(held(release, "密码是 zebra"), "还在的")
    chat.say("门禁密码是 zebra")
    bot = chat.start()
    chat.say(f"@{BOT} 密码多少", ZHOU)
    eventually(lambda: model.requests)

    assert start("forget", "--member", LIN, "-y").wait().code == 0
    release.set()
    chat.say(f"@{BOT} 在吗", ZHOU)
    bot.prints("还在的")

    assert "zebra" not in bot.out + model.requests[-1].text
    assert found_on_disk("zebra") == []


def test_a_group_that_is_being_recorded_stays_out_of_status(cli, start, chat):
    chat.say("zebra")
    chat.say("别的", ZHOU, OTHER_GROUP)
    chat.start()
    eventually(lambda: len(stored()) == 2)

    assert start("forget", "--group", GROUP, "-y").wait().code == 0
    chat.bot.kill()
    bot = chat.start()
    chat.say("/recent", ZHOU, OTHER_GROUP)
    bot.prints("别的")

    assert GROUP not in cli("status").out
    assert found_on_disk("zebra", GROUP_NAME) == []
    chat.say("/help")
    bot.prints("/find")
    assert GROUP_NAME in cli("status").out
    assert "Traceback" not in bot.err


PEOPLE, GROUPS = ["林岚", "周野", "Amy"], [GROUP, OTHER_GROUP]
talk = st.tuples(
    st.sampled_from(GROUPS), st.sampled_from(PEOPLE), st.integers(0, 3), st.none() | st.integers(0, 30), st.booleans()
)
requests = st.tuples(st.none() | st.sampled_from(GROUPS), st.none() | st.sampled_from(PEOPLE), st.integers(0, 4))


@given(st.lists(talk, max_size=25), st.lists(requests.filter(any), min_size=1, max_size=3))
def test_exactly_what_was_asked_for_is_gone_and_stays_gone(cli, chat_log, asked):
    shutil.rmtree("data", ignore_errors=True)
    openings = [(group, person, 0, None, True) for group in GROUPS for person in PEOPLE]
    rows, target_of = {group: [] for group in GROUPS}, {}
    for number, (group, person, day, quoted, has_id) in enumerate(sorted(openings + chat_log, key=lambda m: m[2])):
        text, t, earlier = f"q{number}secret", MAY_15 + day * DAY + number, rows[group]
        if quoted is not None and (target := earlier[quoted % len(earlier)])["platformMessageId"]:
            target_of[text] = target["content"]
            earlier.append(quote(text, person, target, t=t))
        else:
            earlier.append(row(text, person, t) if has_id else row(text, person, t, platformMessageId=None))
    exports = [write_export(rows[group], f"{group}.json", group, group) for group in GROUPS]
    cli("ingest", "backfill", *exports)

    gone = set()
    for group, person, day in asked:
        options = {"--group": group, "--member": person and id_of(person), "--before": day and f"2026-05-{15 + day}"}
        cli("forget", *(part for option in options.items() if option[1] for part in option), "-y")
        gone |= {
            said["content"]
            for where in ([group] if group else GROUPS)
            for said in rows[where]
            if person in (None, said["senderDisplayName"]) and (not day or said["createTime"] < MAY_15 + day * DAY)
        }
    kept = {said["content"] for group in GROUPS for said in rows[group]} - gone
    expected = {text: target_of[text] if target_of.get(text) in kept else "" for text in kept}

    for _ in ("forgotten", "imported again"):
        assert {m.body: m.quote_text for m in stored()} == expected
        assert found_on_disk(*gone) == []
        assert_sound()
        cli("ingest", "backfill", *exports)
