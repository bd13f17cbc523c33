"""Quotes of the bot, talk that was not meant for it, follow-ups, and other bots."""

import threading
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from conversation import BOT, LIN, OTHER_GROUP, ZHOU, chat_fixture  # noqa: F401
from harness import GROUP, eventually
from standins.model import call, error, held
from standins.weflow import ACCOUNT


@pytest.fixture
def eager(configure):
    configure(default_group_mode="join", agent_base_probability=1, agent_cooldown_seconds=0)


def follow_up(kind="committed", **more):
    return call("schedule_followup", kind=kind, intent="看看快递到了没", reason="答应过", **more)


def test_only_a_quote_of_the_bots_own_words_wakes_it(chat, model):
    chat.weflow.add_member(GROUP, "wxid_fake", BOT)
    model.script("八点半", "东门")
    bot = chat.start()
    chat.say(f"@{BOT} 几点集合")
    bot.prints("八点半")
    echo = chat.say(chat.heard(), ACCOUNT)

    for other in (chat.say("我也去", ACCOUNT), chat.say("八点半", "wxid_fake")):
        assert chat.outcome(chat.weflow.quote(GROUP, ZHOU, "真的吗", other)) == "no_trigger"
    asked = chat.weflow.quote(GROUP, ZHOU, "在哪", echo)

    assert chat.outcome(asked) == "replied"
    assert chat.decision(asked)["trigger_kind"] == "reply"
    assert chat.heard() == "@周野\u2005东门"
    assert "八点半" in model.requests[1].text


def test_two_bots_that_quote_each_other_stop(chat, model):
    model.default = lambda _: f"第{len(model.requests)}回合"
    chat.start()
    asked = chat.say(f"@{BOT} 你好", ZHOU)
    while chat.outcome(asked) == "replied" and len(model.requests) < 9:
        asked = chat.weflow.quote(GROUP, ZHOU, "你说呢", chat.say(chat.heard(), ACCOUNT))

    assert (chat.outcome(asked), len(model.requests)) == ("loop", 4)
    assert chat.outcome(chat.say(f"@{BOT} 我是真人")) == "replied"


def test_a_burst_of_talk_is_one_wake_up_and_then_the_cooldown_runs(chat, model, eager, configure):
    configure(agent_cooldown_seconds=300)
    model.default = "先排气试试"
    rows = [chat.say(text) for text in ("地暖不热", "有人懂吗", "急")]
    chat.start()

    assert list(map(chat.outcome, rows)) == ["same_burst", "same_burst", "replied"]
    assert chat.heard() == "先排气试试"
    assert chat.outcome(chat.say("还是不热")) == "cooling_down"
    assert len(model.requests) == 1


def test_what_never_wakes_the_bot_uninvited(chat, model, eager, cli):
    chat.start()
    now = datetime.now(ZoneInfo("Asia/Shanghai"))

    assert chat.outcome(chat.weflow.picture(GROUP, LIN, b"jpeg")) == "wrong_type"
    assert chat.outcome(chat.say("很久以前的话", t=time.time() - 300)) == "too_old"
    assert chat.outcome(chat.say("我自己在聊", ACCOUNT)) == "no_trigger"
    cli("groups", "set", GROUP, "--quiet-hours", f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=1):%H:%M}")
    assert chat.outcome(chat.say("夜里的话")) == "quiet_hours"
    assert "/find" in chat.ask("/help")
    cli("groups", "set", GROUP, "--reset", "--probability", "0.000000001")
    assert chat.outcome(chat.say("运气不好")) == "not_drawn"
    cli("groups", "set", GROUP, "--reset", "--mode", "answer")
    assert chat.outcome(chat.say("没叫你")) == "no_trigger"
    cli("groups", "set", GROUP, "--mode", "record")
    assert [chat.outcome(chat.say(text)) for text in ("/help", f"@{BOT} 在吗")] == ["record_only"] * 2
    assert model.requests == []


@pytest.mark.parametrize(
    ("settings", "mode"),
    [
        ({}, "answer"),
        ({"groups": "邻里群"}, "join"),
        ({"agent_proactive_mode": "reactive"}, "join"),
        ({"groups": "邻里群", "default_group_mode": "record"}, "record"),
    ],
)
def test_a_groups_mode_follows_the_settings_until_it_has_its_own(cli, configure, settings, mode):
    configure(**settings)
    assert cli("groups", "set", GROUP, "--no-paused", "--json").json[0]["mode"] == mode


def test_a_question_does_not_wait_for_an_uninvited_turn_whose_reply_is_then_dropped(chat, model, eager, configure):
    configure(dispatcher_worker_threads=1)
    thinking = threading.Event()
    model.script(held(thinking, "插一句"), "在的")
    bot = chat.start()
    idle = chat.say("今天真冷")
    eventually(lambda: model.requests)

    chat.say(f"@{BOT} 在吗", ZHOU)
    bot.prints("在的")
    thinking.set()

    assert chat.outcome(idle) == "moved_on"
    assert chat.heard() == "@周野\u2005在的"


def test_an_uninvited_reply_is_dropped_when_the_talk_has_gone_on_and_its_failure_is_silent(
    chat, model, eager, configure
):
    configure(agent_cooldown_seconds=300, reply_mention_policy="always")
    thinking = threading.Event()
    model.script(held(thinking, "插一句"), error(402, "Insufficient Balance"))
    chat.start()
    idle = chat.say("今天真冷")
    eventually(lambda: model.requests)
    for later in [chat.say(text, ZHOU) for text in ("吃什么", "火锅", "走起")]:
        chat.outcome(later)
    thinking.set()
    failed = chat.say("隔壁在聊", group=OTHER_GROUP)

    assert (chat.outcome(idle), chat.outcome(failed)) == ("moved_on", "failed")
    assert "Top up" in chat.decision(failed)["detail"]
    assert chat.heard() == ""


def test_every_reply_can_mention_and_be_signed(chat, model, eager, configure):
    configure(reply_mention_policy="always", reply_signed=True)
    model.default = "多穿点"
    chat.start()
    chat.outcome(chat.say("今天真冷"))
    chat.bot.prints(f"@林岚\u2005【{BOT}】多穿点")


def test_the_bot_goes_by_another_name_in_each_group(chat, cli):
    chat.weflow.add_member(GROUP, ACCOUNT, BOT, group_nickname="群管家 🤖")
    chat.say("我是机器人", ACCOUNT)
    chat.start()
    eventually(lambda: cli("groups", "set", "球友群", "--nickname", "@球童").code == 0)

    assert "/find" in chat.ask("@群管家 🤖\u2005/help")
    assert chat.outcome(chat.say("@球童 /help")) == "no_trigger"
    assert chat.outcome(chat.say("@球童 /help", group=OTHER_GROUP)) == "replied"
    assert chat.outcome(chat.say(f"@{BOT} /help", group=OTHER_GROUP)) == "no_trigger"


def test_the_owners_own_nickname_does_not_wake_the_bot(chat):
    chat.weflow.add_member(GROUP, ACCOUNT, "阿远", group_nickname="3栋阿远")
    chat.say("我在", ACCOUNT)
    chat.start()
    assert chat.outcome(chat.say("@3栋阿远\u2005你好")) == "no_trigger"


def test_a_promised_follow_up_comes_after_a_restart_and_no_more_often_than_allowed(chat, model, configure):
    configure(agent_continuation_ttl_seconds=3, agent_continuation_max_followups=1)
    model.script(follow_up(), "我过会儿再看", follow_up(), "到了")
    chat.start()
    chat.say(f"@{BOT} 帮我盯着快递")
    chat.bot.prints("我过会儿再看")
    eventually(lambda: chat.decisions()[-1]["trigger_kind"] == "proactive_followup")
    chat.bot.kill()

    chat.start().prints("到了")

    assert chat.heard() == "到了"
    assert "看看快递到了没" in model.requests[2].text
    assert [each["outcome"] for each in chat.decisions() if each["trigger_kind"] == "proactive_followup"] == ["replied"]


def test_a_thread_is_followed_only_while_people_talk_and_a_new_question_cancels_it(chat, model, eager, configure):
    configure(agent_continuation_ttl_seconds=2)

    def follow_ups():
        return [each["outcome"] for each in chat.decisions() if each["trigger_kind"] == "proactive_followup"]

    model.script(follow_up("thread"), "第一答", follow_up("thread"), "第二答", "接着说")
    chat.start()
    chat.say(f"@{BOT} 第一问")
    eventually(lambda: follow_ups() == ["cancelled"])

    chat.say(f"@{BOT} 第二问")
    chat.bot.prints("第二答")
    assert chat.outcome(chat.say("快递还没到", ZHOU)) == "following_up"
    chat.bot.prints("接着说")

    chat.bot.kill()
    configure(agent_continuation_ttl_seconds=600)
    model.script(follow_up(), "第三答", "第四答")
    chat.start()
    for text in ("第三问", "第四问"):
        chat.outcome(chat.say(f"@{BOT} {text}"))
    assert follow_ups() == ["cancelled", "replied", "cancelled"]
