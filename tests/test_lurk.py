"""Learning without speaking: lurking through new messages, and reflecting on replies."""

import re
import threading
import time

import pytest

from asking import BOT, LAST_MAY, OTHER_GROUP, group_fixture, usage  # noqa: F401
from conversation import chat_fixture  # noqa: F401
from harness import GROUP, eventually
from remembering import READ, once, opened, opt, remembered, update, write
from standins.model import call, error, held
from wechat_oracle.service import learning


def numbers(*requests):
    return [int(n) for request in requests for n in re.findall(r"闲聊第(\d+)句", request.messages[1]["content"])]


def decide(**policy):
    with opened() as (_, archive, key):
        archive.policies.change(key, **policy)


def is_learning(request):
    return "update_group_memory" in request.tools


@pytest.fixture
def lurk(cli, group, model):
    model.default = "无"
    return lambda *flags: cli("agent", "lurk", GROUP, *flags)


def test_it_may_look_things_up_and_writes_what_it_learned(lurk, group, model, configure):
    configure(agent_lurk_recent_msgs=3)
    old = group.say("老地方就是东门的面馆")
    group.chatter(5)
    new = group.say("以后每周六老地方见")
    model.script(call("search_group_messages", query="老地方"), READ, update(f"每周六东门面馆见[{old}][{new}]"))
    result = lurk()
    assert remembered() == f"每周六东门面馆见 (2025-05-15) [{old}][{new}]"
    assert f"+ {remembered()}" in result.out
    assert "search_group_messages" in result.err
    assert {call["purpose"] for call in usage()} == {"lurk"}
    assert model.requests[0].body["max_tokens"] == 10_000


def test_the_first_run_reads_the_latest_and_later_ones_skip_nothing(lurk, group, model, configure):
    configure(agent_lurk_recent_msgs=10)
    group.chatter(25)
    lurk()
    assert "no new messages" in lurk().out
    assert numbers(*model.requests) == [*range(15, 25)]
    group.chatter(25)
    group.say("后来才导入的旧消息", pause=-999_999)
    assert "16 more wait" in lurk().out
    lurk("--all")
    assert numbers(*model.requests[1:]) == [*range(25)]
    assert "后来才导入" in model.requests[-1].text


def test_what_a_small_model_cannot_take_waits_for_the_next_batch(lurk, group, model, configure):
    configure(llm_context_tokens=4000)
    lurk()
    group.chatter(100)
    assert lurk("--all").code == 0
    assert len(model.requests) > 2
    assert numbers(*model.requests) == [*range(100)]


def test_a_failed_or_overtaken_run_is_made_again(lurk, group, model):
    lurk()
    group.chatter(3)
    model.script(error(402, "Insufficient Balance"))
    assert lurk().code == 1
    model.script(READ, lambda _: write("主人改的") and update("模型写的"))
    assert "changed by someone else" in lurk().err
    lurk()
    assert (numbers(model.requests[-1]), remembered()) == ([0, 1, 2], "主人改的")


def test_a_model_that_never_stops_is_stopped(lurk, model, configure):
    configure(agent_lurk_max_steps=2)
    model.default = READ
    assert lurk().code == 0
    assert "no new messages" in lurk().out
    assert len(model.requests) == 2


def test_a_line_that_moderation_refuses_is_skipped_and_told_of(lurk, group, model):
    group.chatter(6), group.say("违禁的话"), group.chatter(6)
    model.banned = {"违禁"}
    assert "skipped 1 that the provider's moderation refuses" in lurk().out
    assert numbers(model.requests[-1]) == [*range(6), *range(6)]


def test_it_reads_nothing_hidden_and_no_other_group(lurk, group, model):
    group.recall(group.say("撤回的话"))
    group.say("退出者的话", "周野"), group.say("别群的话", group=OTHER_GROUP)
    opt("周野", out=True)
    lurk()
    assert "大家好" in model.requests[0].text
    assert not re.search("撤回的话|退出者|别群", model.requests[0].text)


def test_what_is_forgotten_during_a_run_is_not_written_afterwards(lurk, group, model, start):
    group.say("我养了 zebra", "周野")
    model.script(lambda _: start("forget", "--member", "周野", "-y").wait() and READ, update("有人养了 zebra"))
    lurk()
    assert remembered() == ""


def test_without_a_model_it_says_what_is_missing(group, cli):
    result = cli("agent", "lurk", GROUP)
    assert result.code == 1
    assert "WO_LLM_API_KEY" in result.err


def test_auto_lurk_waits_for_enough_messages(lurk, group, model):
    group.chatter(18)
    once(learning.lurk_where_due)
    assert model.requests == []
    group.chatter(1)
    once(learning.lurk_where_due), once(learning.lurk_where_due)
    assert len(model.requests) == 1


def test_auto_lurk_keeps_up_with_a_busy_group_and_takes_an_import_slowly(lurk, group, model, configure):
    configure(agent_lurk_recent_msgs=10, agent_lurk_min_new_messages=1)
    lurk()
    group.chatter(100)
    once(learning.lurk_where_due)
    assert numbers(*model.requests) == [*range(10)]
    group.say("现在", pause=int(time.time()) - LAST_MAY - 8000)
    group.chatter(35)
    once(learning.lurk_where_due)
    assert numbers(*model.requests) == [*range(50)]


@pytest.mark.parametrize("policy", [{"mode": "record"}, {"paused": True}])
def test_nothing_is_learned_unasked_where_the_bot_may_not_speak(lurk, group, model, policy):
    group.chatter(30), group.tell_bot(f"@{BOT} 在吗")
    decide(**policy)
    once(learning.lurk_where_due), once(learning.reflect_where_due)
    assert not any(map(is_learning, model.requests))
    assert lurk().code == 0
    assert is_learning(model.requests[-1])


def test_learning_unasked_stops_at_half_the_budget(lurk, group, model):
    group.chatter(30), group.tell_bot(f"@{BOT} 在吗")
    with opened() as (_, archive, key), archive.db.write():
        archive.usage.reserve(archive.db.now(), key, "mention", "model", 1_000_000)
    once(learning.lurk_where_due), once(learning.reflect_where_due)
    assert not any(map(is_learning, model.requests))


def test_reflection_sees_the_exchange_and_batches_those_that_follow(group, model, monkeypatch):
    model.script(
        "记住了", READ, lambda request: update("周野吃素" + re.search(r"(\[\d+\]) .*我吃素", request.text)[1]), "好"
    )
    group.tell_bot(f"@{BOT} 我吃素")
    once(learning.reflect_where_due)
    assert "记住了" in model.requests[1].text
    assert re.fullmatch(r"周野吃素 \(.*\) \[\d+\]", remembered())

    model.script("答一", "答二", "无")
    group.tell_bot(f"@{BOT} 问一"), group.tell_bot(f"@{BOT} 问二")
    once(learning.reflect_where_due)
    assert len(model.requests) == 6
    monkeypatch.setattr(learning, "REFLECTION_PAUSE_SECONDS", 0)
    once(learning.reflect_where_due), once(learning.reflect_where_due)
    assert re.findall(
        "记住了|答.", model.requests[6].messages[1]["content"].partition("\n")[2].replace("回答", "")
    ) == ["答一", "答二"]
    assert len(model.requests) == 7


def test_no_reflection_follows_silence_a_failure_a_command_or_a_recalled_source(group, model):
    secret = group.say("门禁是 8848")
    model.script(call("stay_silent", reason="-"), error(402), f"是 8848[{secret}]")
    for words in ("随便说说", "在吗", "/help", "门禁多少"):
        group.tell_bot(f"@{BOT} {words}")
    group.recall(secret)
    once(learning.reflect_where_due)
    assert len(model.requests) == 3


@pytest.mark.parametrize("reply", [True, False])
def test_a_running_bot_answers_while_it_learns(chat, model, configure, reply):
    configure(reply=reply, agent_reflection_enabled=True, agent_lurk_enabled=True)
    configure(agent_lurk_interval_seconds=0.2, agent_lurk_min_new_messages=1)
    never = threading.Event()
    model.default = lambda request: held(never, "无") if is_learning(request) else f"第{len(model.requests)}次"
    bot = chat.start()
    chat.say(f"@{BOT} 在吗")
    eventually(lambda: sum(map(is_learning, model.requests)) == 2)
    chat.say(f"@{BOT} 还在吗")
    (bot.prints if reply else bot.logs)("第4次")
