"""`forget` and all that the bot has made of a member's words: memory, summaries, digests, traces and follow-ups."""

import re

import pytest

from asking import BOT, group_fixture  # noqa: F401
from harness import GROUP, GROUP_NAME, stored
from remembering import READ, opened, opt, remembered, update, write
from standins.model import call
from test_forget import assert_sound, found_on_disk, id_of, query
from wechat_oracle.archive.digests import Digests
from wechat_oracle.chat.periods import Period

FILLED = ("memory_versions", "runs", "refused", "follow_ups", "summary_parts", "digests", "outbox", "turn_sources")


def keep_digest(text, *sources):
    with opened() as (_, archive, key), archive.db.write():
        turn = archive.turns.start(key, "digest")
        archive.turns.finish(turn, "silent", sources)
        Digests(archive.db).add(turn, key, Period(0, 1), 1, text)


@pytest.mark.parametrize(
    "what", [("--member", "高远"), ("--group", GROUP), ("--before", "2099")], ids=["member", "group", "date"]
)
def test_no_byte_is_left_of_what_was_made_from_the_erased(group, model, cli, what):
    said = group.say("我养了一只 zebra", "高远")
    group.say("违禁的 zebra", "高远")
    group.chatter(8)
    model.banned, model.default = {"违禁"}, "无"
    cli("agent", "lurk", GROUP)
    model.script(call("search_group_messages", query="zebra"), READ, update(f"有人养 zebra[{said}]\n高远住 okapi 街"))
    cli("agent", "ask", GROUP_NAME, "记下 zebra 的事", "--write")
    write(remembered() + "\n周六徒步")
    model.script(call("schedule_followup", kind="committed", intent="问 zebra", reason="-"), f"是 zebra[{said}]")
    group.tell_bot(f"@{BOT} 有人养宠物吗")
    model.default = f"聊了 zebra[{said}]"
    cli("summary", GROUP)
    keep_digest("聊了 zebra", said), keep_digest("高远搬到 okapi 街")
    assert [table for table in FILLED if not query(f"SELECT 1 FROM {table}")] == []
    assert found_on_disk("zebra", "okapi", "高远") == ["zebra", "okapi", "高远"]

    assert cli("forget", *what, "-y").code == 0

    assert found_on_disk("zebra", "okapi", "高远", id_of("高远")) == []
    assert found_on_disk("周六徒步") == ["周六徒步"] * (what[0] == "--member")
    assert_sound()


def test_no_version_brings_back_a_forgotten_fact(group, cli):
    said = group.say("我对花生过敏", "高远")
    first = write(f"有人对花生过敏 (2025-05-15) [{said}]\n## 高远\n- 养猫\n## 林岚\n- 领队\n群友2有车\n群友23有船")
    write("")
    cli("forget", "--member", "高远", "-y")
    cli("agent", "revert", GROUP, first, "--restore")
    assert remembered() == "## 林岚\n- 领队\n群友23有船"
    assert not re.search("花生|猫|车", cli("agent", "history", GROUP).out)


def test_a_date_takes_the_facts_from_before_it_out_of_later_versions(group, cli):
    old, new = group.say("去年的事"), group.say("今年的事", pause=300 * 86_400)
    with opened() as (mind, _, key):
        mind.documents.versions.add(key, "group_memory", "早就记下的", 1000)
    write(f"早就记下的\n去年的事 (2025-05-15) [{old}]\n今年的事 (2026-03-11) [{new}]")
    cli("forget", "--before", "2026", "-y")
    assert remembered() == f"今年的事 (2026-03-11) [{new}]"


@pytest.mark.parametrize("what", [("--member", "高远"), ("--group", GROUP)], ids=["member", "group"])
def test_an_opt_out_and_a_groups_mode_outlive_being_forgotten(group, cli, what):
    group.say("别读我的", "高远")
    opt("高远", out=True)
    with opened() as (_, archive, key):
        archive.policies.change(key, mode="record")
    cli("forget", *what, "-y")
    assert found_on_disk(id_of("高远")) == []

    group.say("我又来了", "高远", pause=10**9), group.say("我也是", "林岚")

    assert [message.hidden for message in stored()[-2:]] == [True, False]
    with opened() as (_, archive, key):
        assert archive.policies.decided(key) == {"mode": "record"}
