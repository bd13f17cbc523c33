"""When the bot holds back: catching up, restarts, limits, and being told to stop."""

import os
import signal
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from conversation import BOT, CLERK, LIN, OTHER_GROUP, ZHOU, chat_fixture  # noqa: F401
from harness import GROUP, eventually, row, stored, write_export
from standins.model import held, stall


def test_separate_processes_answer_what_is_live_and_fresh_but_never_an_import(chat, start, cli):
    now = int(time.time())
    chat.say("/help find", t=now - 700)
    chat.say("/help recent", ZHOU, t=now - 300)
    recorder = start("ingest", "live")
    eventually(lambda: len(stored()) == 2)

    chat.start("dispatcher")
    reply = chat.heard()
    assert reply.startswith("@周野\u2005用法：/recent")
    assert "/find" not in reply

    imported = cli("ingest", "backfill", write_export([row("/help", t=now), row(f"@{BOT} 在吗", t=now)]), "--json")
    assert imported.json[0]["added"] == 2
    assert chat.heard() == ""

    second = start("dispatcher").wait()
    assert (second.code, second.out, len(second.err.splitlines())) == (1, "", 1)
    assert "Another `run` or `dispatcher`" in second.err
    assert "在吗" in chat.ask("/recent")
    assert recorder.out == ""


def test_each_question_is_answered_once_across_a_kill(chat, model):
    model.script("第一答", held(threading.Event(), "没说出口"), "第二答", "第三答", "第四答")
    first = chat.start()
    chat.say(f"@{BOT} 第一问")
    first.prints("第一答")
    chat.say(f"@{BOT} 第二问")
    chat.say(f"@{BOT} 第三问")
    eventually(lambda: len(model.requests) == 2 and len(stored()) == 3)
    first.kill()
    chat.say(f"@{BOT} 第四问")

    second = chat.start()
    second.prints("第四答")

    assert first.out == "@林岚\u2005第一答\n"
    assert chat.heard().splitlines() == [f"@林岚\u2005第{number}答" for number in "二三四"]
    assert [request.text.strip()[-3:] for request in model.requests] == [f"第{number}问" for number in "一二二三四"]


def test_a_turn_that_is_cut_short_three_times_is_given_up(chat, model):
    model.default = stall(60)
    chat.say(f"@{BOT} 在吗")
    for attempt in (1, 2, 3):
        chat.start()
        eventually(lambda attempt=attempt: len(model.requests) == attempt)
        chat.bot.kill()

    chat.start().logs("gave_up")

    assert (chat.heard(), len(model.requests)) == ("", 3)


def test_sends_are_limited_per_asker_group_and_account_even_across_a_restart(chat, configure):
    configure(reply_max_per_minute=4)
    third_group = "1003@chatroom"
    chat.weflow.add_group(third_group, "家长群")
    chat.weflow.add_member(third_group, CLERK, "家长")
    bot = chat.start()

    def flood(group, *senders):
        before = bot.err.count("replied")
        for sender in senders:
            chat.say("/help help", sender, group)
        eventually(lambda: bot.err.count("replied") == before + len(senders))

    flood(GROUP, LIN, LIN, LIN, ZHOU, ZHOU, CLERK)
    flood(OTHER_GROUP, LIN, ZHOU, ZHOU)
    flood(third_group, CLERK, CLERK)
    bot.prints("@家长")
    bot.logs("send limit")
    out = bot.kill().out
    askers = Counter(line.partition("\u2005")[0] for line in out.splitlines() if line.startswith("@"))
    assert askers == {"@林岚": 3, "@周野": 4, "@家长": 1}

    again = chat.start()
    again.logs("send limit")
    assert again.kill().out == ""

    configure(reply_max_per_minute=0)
    chat.start().prints("@家长")
    assert [line[:3] for line in chat.bot.out.splitlines() if line.startswith("@")] == ["@林岚", "@书记", "@家长"]


def test_a_reply_that_waits_too_long_is_dropped(chat, configure):
    configure(reply_max_per_minute=2, reply_max_age_seconds=60, reply_mention_policy="never")
    bot = chat.start()
    chat.say("/help help")
    bot.prints("查看用法")
    chat.say("/help find", t=time.time() - 56)

    eventually(lambda: "too old" in bot.err or "too_old" in bot.err)  # the second, on a very slow machine

    assert bot.out == "用法：/help [命令]\n  查看用法\n"


def test_with_replies_off_they_are_only_logged_and_stay_unsent(chat, configure):
    configure(reply=False)
    muted = chat.start()
    chat.say("/help recent")
    muted.logs("用法：/recent")
    chat.say("/help find")
    muted.logs("用法：/find")
    assert muted.kill().out == ""

    configure(reply=True)
    chat.start()
    assert chat.heard() == ""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and permissions")
def test_ctrl_c_ends_a_turn_cleanly_and_leaves_only_private_files(chat, model):
    model.script(stall(60))
    bot = chat.start()
    chat.say(f"@{BOT} 在吗")
    eventually(lambda: model.requests)
    files = [Path("data"), *Path("data").rglob("*")]
    assert {file.name: file.stat().st_mode & 0o077 for file in files} == {file.name: 0 for file in files}

    bot._process.send_signal(signal.SIGINT)

    code, out, err = bot.wait()
    assert (code, out) == (0, "")
    assert all(" INFO " in line for line in err.splitlines())
