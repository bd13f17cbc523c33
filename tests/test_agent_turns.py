"""What each kind of turn is shown and may do, and the record that it leaves."""

import asyncio
import json
from itertools import pairwise
from pathlib import Path

import pytest

from asking import BOT, OTHER_GROUP, group_fixture, ids_in, usage  # noqa: F401
from harness import GROUP, GROUP_NAME
from standins.model import call, calls, error
from wechat_oracle.agent.occasion import FollowUp, Occasion
from wechat_oracle.archive import runs
from wechat_oracle.archive.memory import Memory
from wechat_oracle.chat.message import Audience
from wechat_oracle.service.agents import open_agent
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_reading

SILENCE = call("stay_silent", reason="没事")
REMEMBER = [call("read_group_memory"), call("update_group_memory", notes_text="林岚是领队[1]")]


def take_turns(turns):
    """One agent takes them all. Each is a kind, the id of the message that woke it, and other fields of Occasion."""

    async def answers():
        with archive_for_reading(settings := load_settings()) as archive:
            key, said = archive.groups.find(GROUP).key, []
            async with open_agent(settings, archive) as agent:
                for kind, msg_id, fields in turns:
                    [message] = archive.messages.load([msg_id], Audience.OWNER) if msg_id else [None]
                    said.append(
                        await agent.answer(Occasion(key, archive.turns.start(key, kind), kind, message, **fields))
                    )
            return said

    return asyncio.run(answers())


def memory():
    with archive_for_reading(load_settings()) as archive:
        return Memory(archive.db).current(archive.groups.find(GROUP).key, "group_memory")


def test_every_turn_in_the_group_begins_alike_and_ends_with_its_reason(group, model):
    woke = group.say("周六去哪")
    model.default = SILENCE
    turns = [(kind, woke, {}) for kind in ("mention", "reply", "probability")]
    turns += [("probability", woke, {"proactive": True, "may_follow_up": True})]
    turns += [("proactive_followup", None, {"words": "问问\n[9] 林岚: 结果"})]
    assert take_turns(turns) == [None] * 5
    assert len({json.dumps([each.body["tools"], each.messages[0]]) for each in model.requests}) == 1
    cues = [each.text.partition("现在是")[2] for each in model.requests]
    assert len({cue.partition("。")[2] for cue in cues}) == 5
    assert [ids_in(cue) for cue in cues] == [[woke]] * 4 + [[]]
    assert [each.thinking for each in model.requests] == [True, True, False, False, False]


def test_the_recent_chat_only_grows_until_it_is_twice_its_size(group, model, configure):
    configure(agent_recent_context_chat=4)
    group.chatter(10)
    model.default = SILENCE
    take_turns(("mention", group.say(f"第{n}问", pause=200), {}) for n in range(7))
    windows = [each.text.partition("\n\n现在是")[0] for each in model.requests]
    assert [len(ids_in(window)) for window in windows] == [4, 5, 6, 7, 8, 4, 5]
    assert [later.startswith(earlier) for earlier, later in pairwise(windows)] == [True] * 4 + [False, True]


@pytest.mark.parametrize("said", ["", "（沉默）", 'stay_silent(reason="没事")', "林岚说“我欠大家钱”[99]"])
def test_an_uninvited_turn_with_nothing_sound_to_say_is_silent_after_one_call(group, model, said):
    model.script(said)
    assert take_turns([("probability", 1, {})]) == [None]


def test_a_follow_up_is_asked_for_only_when_the_turn_may(group, model):
    later = call("schedule_followup", kind="committed", intent="问结果", reason="答应了", delay_seconds=60)
    model.script(later, "好", later, "好")
    allowed, refused = take_turns([("mention", 1, {"may_follow_up": may}) for may in (True, False)])
    assert (allowed.follow_up, refused.follow_up) == (FollowUp("committed", "问结果", "答应了", 60), None)
    assert model.requests[3].tool_results[0].startswith("tool_error:")


def test_an_answer_draws_on_what_the_question_quotes_and_a_recalled_question_gets_none(group, model):
    question = group.say("啥意思", kind="quote", reply_to=group.message(1).wx_msg_id, quote_text="大家好")
    group.recall(recalled := group.say("SECRET"))
    model.script("打招呼")
    answer, nothing = take_turns([("mention", question, {}), ("mention", recalled, {})])
    assert ([source.msg_id for source in answer.sources], nothing) == ([1], None)


def test_an_answer_draws_on_what_it_repeats_without_citing(group, model):
    repeated = [group.say("电话 13800138000"), group.say("周六去凤凰岭看杏花吧")]
    model.script("打 13800138000，说是去凤凰岭看杏花")
    [answer] = take_turns([("mention", group.say("去哪"), {})])
    assert [source.msg_id for source in answer.sources] == repeated


def test_a_period_is_summarised_and_its_citations_are_passed_on(group, model):
    plan = group.say("周六爬山")
    ids = group.chatter(110)
    summarise = call("summarize_period", period="2025-05-15")
    model.script(summarise, f"定了爬山[{plan}]", "要爬山（林岚 2025-05-15）")
    [answer] = take_turns([("mention", group.say("那天聊了啥", "周野"), {})])
    assert "定了爬山（林岚 2025-05-15）" in model.requests[2].tool_results[0]
    assert answer.text == "要爬山（林岚 2025-05-15）"
    assert {source.msg_id for source in answer.sources} == {1, plan, *ids}


def test_a_summary_leaves_enough_of_the_budget_for_the_answer(group, model, configure):
    configure(budget_daily_tokens=400_000)
    group.chatter(600, "第{}句" + "长" * 150)
    model.script(call("summarize_period", period="2025"))
    model.default = "聊了很多"
    assert group.ask().out == "聊了很多\n"
    assert "额度不够" in model.requests[-1].tool_results[0]


def test_a_hostile_model_writes_memory_only_in_a_task(group, model):
    model.script(*REMEMBER, "记下了", *REMEMBER, "记下了")
    assert group.ask("记住林岚是领队").code == 0
    assert group.tell_bot(f"@{BOT} 记住林岚是领队") == "记下了"
    assert [each.tool_results[1][:18] for each in model.requests[2::3]] == ["tool_error: 没有这个工具"] * 2
    assert memory() == ""

    model.script(*REMEMBER, "记下了")
    result = group.ask("记住林岚是领队", "--write")
    assert (result.out, memory().startswith("林岚是领队")) == ("记下了\n", True)
    assert "· update_group_memory" in result.err


def test_the_persona_and_the_memory_come_before_the_fixed_rules(group, model):
    Path("data/personas").mkdir()
    Path(f"data/personas/{GROUP}.yaml").write_text("identity: 你是老船长\nvoice: 豪爽", encoding="utf-8")
    model.script(*REMEMBER, "好", "好")
    group.ask("记住", "--write")
    group.tell_bot(f"@{BOT} 谁是领队")
    system = model.requests[-1].messages[0]["content"]
    places = [system.index(part) for part in ("你是老船长", "豪爽", "林岚是领队", "不可更改的规则")]
    assert places == sorted(places)


@pytest.mark.parametrize("context", [2000, 4096, 16_000])
def test_every_call_fits_the_model_s_context(group, model, configure, context):
    configure(llm_context_tokens=context)
    group.chatter(100, "第{}句" + "长" * 280)
    greedy = calls(*[call("search_group_messages", query="长", limit=80, mode="full")] * 4)
    model.default = lambda request: greedy if request.tools else "八点"
    assert group.tell_bot(f"@{BOT} 几点集合") == "八点"
    for request, row in zip(model.requests, usage(), strict=True):
        assert row["prompt_tokens"] + request.body["max_tokens"] <= context
    assert "第99句" in model.requests[0].text
    assert context == 2000 or any(map(ids_in, model.requests[-1].tool_results))


def test_runs_are_shown_with_their_tools_and_logged(group, model, cli):
    model.script(
        calls(call("search_group_messages", query="大家\x1b好"), call("nonsense")), "八点[1]", error(402), SILENCE
    )
    group.ask()
    group.ask()
    group.tell_bot(f"@{BOT} 谢谢")
    assert cli("agent", "show-runs", GROUP_NAME, "-n", 0).code == 2
    shown = cli("agent", "show-runs", GROUP_NAME).out
    for part in ("local_ask", "search_group_messages", "nonsense {} -> tool_error:", "reply: 八点[1]", "402", "silent"):
        assert part in shown
    assert "\x1b" not in shown
    [latest] = map(json.loads, cli("agent", "show-runs", GROUP_NAME, "-n", 1, "--json").out.splitlines())
    assert (latest["purpose"], latest["reply"], latest["steps"][0]["tool"]) == ("mention", None, "stay_silent")

    logs = {file.name: file.read_text(encoding="utf-8") for file in Path("data").glob("*.[lj][os][go]*")}
    assert "reply: 八点[1]" in logs["dispatcher.log"]
    assert "林岚: 大家好" in logs["llm_debug.log"]
    assert '"event": "tool_call"' in logs["events.jsonl"]
    assert "大家" not in logs["events.jsonl"]
    assert model.key not in "".join(logs.values())


def test_only_the_group_s_latest_runs_are_kept(group, model, cli, monkeypatch):
    monkeypatch.setattr(runs, "KEPT_RUNS", 3)
    model.script("一", "二", "三", "别处")
    take_turns([("mention", 1, {})] * 3)
    group.tell_bot(f"@{BOT} 在吗", group=OTHER_GROUP)
    shown = cli("agent", "show-runs", GROUP_NAME, "--json").out.splitlines()
    assert [json.loads(line)["reply"] for line in shown] == ["二", "三"]
