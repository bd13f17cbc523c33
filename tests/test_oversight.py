"""What the owner uses to steer and watch the bot: groups, usage, why, verify and rehearse."""

import json
from pathlib import Path

import pytest

from asking import BOT, OTHER_GROUP, group_fixture, usage  # noqa: F401
from conversation import chat_fixture  # noqa: F401
from harness import GROUP, GROUP_NAME
from standins.model import call, error
from standins.weflow import ACCOUNT


@pytest.mark.parametrize(
    ("option", "typed", "read"),
    [
        ("quiet-hours", "22:00-08:00", "22:00-08:00"),
        ("quiet-hours", "２３：３０～７", "23:30-07:00"),
        ("quiet-hours", "22点到24点", "22:00-00:00"),
        ("quiet-hours", "off", None),
        ("digest", "9:05", "daily 09:05"),
        ("digest", "Weekly Sunday 20:00", "sun 20:00"),
        ("digest", "每周一 8点", "mon 08:00"),
        ("nickname", "＠群 管家", "群 管家"),
    ],
)
def test_a_groups_settings_are_read_as_people_write_them(group, cli, option, typed, read):
    assert cli("groups", "set", "邻里", f"--{option}", typed).code == 0
    assert cli("groups", "list", "--json").json[0][option.replace("-", "_")] == read
    assert (read or "answer") in cli("groups", "list").out


@pytest.mark.parametrize(
    "options",
    [[], ["--quiet-hours", "25-3"], ["--quiet-hours", "8-8"], ["--digest", "soon"], ["--probability", "nan"]],
)
def test_a_bad_setting_for_a_group_changes_nothing(group, cli, options):
    before = cli("groups", "list").out
    assert cli("groups", "set", GROUP, *options, *["--mode", "record"] * bool(options)).code == 2
    assert cli("groups", "list").out == before


def test_a_group_has_a_budget_of_its_own_and_is_told_once_when_it_is_spent(group, model, cli):
    model.default = "在"
    cli("groups", "set", GROUP, "--budget", "100")

    assert "额度" in group.tell_bot(f"@{BOT} 在吗")
    assert group.tell_bot(f"@{BOT} 在吗") == ""
    assert "大家好" in group.tell_bot("/recent")
    assert group.tell_bot(f"@{BOT} 在吗", group=OTHER_GROUP) == "在"


def test_usage_adds_up_the_calls_and_prices_them(group, model, cli, configure):
    model.default = "在"
    for where in (GROUP, GROUP, OTHER_GROUP):
        group.tell_bot(f"@{BOT} 在吗", group=where)
    ours = usage()[:2]
    prompt, cached, output = (sum(row[f"{name}_tokens"] for row in ours) for name in ("prompt", "cached", "output"))

    (line,) = cli("usage", "--group", GROUP_NAME, "--json").json
    assert (line["purpose"], line["calls"], line["prompt_tokens"]) == ("mention", 2, prompt)
    assert line["cost"] == pytest.approx((cached * 0.04 + (prompt - cached) * 2 + output * 8) / 1e6, abs=1e-6)
    assert cli("usage").out.splitlines()[-1].split()[:2] == ["Total", "3"]
    configure(llm_prices="0，0，1000000")
    assert cli("usage", "--group", GROUP, "--json").json[0]["cost"] == output
    assert cli("usage", "--since", "2020", "--until", "2021", "--json").out == ""


def test_why_tells_the_decision_the_cause_and_the_time(group, model, cli):
    model.script("在的", error(401))
    for text in ("随便聊聊", f"@{BOT} 在吗", f"@{BOT} 还在吗"):
        group.tell_bot(text)

    idle, answered, failed = cli("why", "--json").json
    assert (idle["outcome"], idle["trigger_kind"]) == ("no_trigger", None)
    assert list(answered["seconds"]) == ["arriving", "waiting", "working", "sending"]
    assert [(part["state"], part["body"]) for part in answered["parts"]] == [("sent", "在的")]
    assert "WO_LLM_API_KEY" in cli("why", failed["msg_id"]).out
    assert cli("why", "随便", "--json").json == [idle]
    assert cli("why", GROUP_NAME, "--woken", "-n", 1, "--json").json == [failed]
    assert "recorded live" in cli("why", "大家好").err


def test_the_round_trip_is_verified_by_an_echo_and_the_journal_holds_no_chat(chat, cli):
    chat.start()
    reply = chat.ask("/help recent")
    assert cli("verify", "roundtrip").code == 1

    assert chat.outcome(chat.say(reply, ACCOUNT)) == "own_reply"

    verified = cli("verify", "roundtrip")
    assert (verified.code, ACCOUNT in verified.out) == (0, True)
    events = Path("data/events.jsonl").read_text(encoding="utf-8")
    assert {"ingest", "trigger", "turn"} <= {json.loads(line)["event"] for line in events.splitlines()}
    assert "recent" not in events
    assert "/help recent" in Path("data/dispatcher.log").read_text(encoding="utf-8")


def test_a_rehearsal_counts_wake_ups_with_the_settings_it_is_given(group, cli):
    group.chatter(50)  # a second apart: one burst
    for _ in range(20):
        group.say("聊一句", pause=100)
    for text in (f"@{BOT} 在吗", "/recent", "/optout"):
        group.say(text, pause=100)

    def wake_ups(*options):
        return cli("rehearse", GROUP, "--since", "2025", "--json", *options).json[0]["wake_ups"]

    assert wake_ups() == {"mention": 1, "command": 2}
    assert wake_ups("--probability", 1)["probability"] == 22
    assert wake_ups("--probability", 1, "--cooldown", 150)["probability"] == 12
    assert wake_ups("--mode", "join") == wake_ups("--mode", "join")
    assert "probability" not in wake_ups("--probability", 1, "--proactive-mode", "off")
    assert "tokens, costing" in cli("rehearse", GROUP, "--since", "2025").out
    assert not any(hit["hidden"] for hit in cli("search", "--from", "林岚", "--json").json)


def test_a_rehearsal_with_the_model_sees_only_the_past_and_sends_nothing(group, model, cli):
    group.say("先定在东门集合")
    group.say(f"@{BOT} 在哪集合", "周野")
    later = group.say("改到西门集合")
    model.script(call("search_group_messages", query="集合"), call("get_message_context", msg_id=later), "东门")

    turn, _ = cli("rehearse", GROUP, "--since", "2025", "--with-model", "--json").json

    assert (turn["trigger_kind"], turn["reply"]) == ("mention", "东门")
    assert "东门集合" in model.requests[-1].text
    assert "2025-05-15" in model.requests[0].text.rpartition("现在")[2]
    assert not any("西门" in request.text for request in model.requests)
    assert group.tell_bot("没事") == ""
