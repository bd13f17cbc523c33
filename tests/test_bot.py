"""What people say in a group, and what the bot says back."""

import threading
import time

from conversation import BOT, LIN, OTHER_GROUP, ZHOU, chat_fixture  # noqa: F401
from harness import GROUP, eventually, row, stored, write_export
from standins.model import call, error, held
from standins.weflow import ACCOUNT, NOTICE


def texts(reply):
    """A listing's lines, without their times."""
    return [line.partition("] ")[2] for line in reply.splitlines() if line.startswith("[")]


def test_only_a_mention_that_someone_typed_wakes_the_bot(chat):
    chat.weflow.add_member(GROUP, "wxid_fan", f"{BOT}的粉丝")
    chat.say("推荐口腔医院的王牙医", ZHOU)
    chat.start()

    for text in (f"@{BOT}\u2005牙医", f"@{BOT}，牙医", f"@{BOT}牙医", f"牙医 @{BOT}", f"＠{BOT} 牙医"):
        reply = chat.ask(text)
        assert reply.startswith("@林岚\u2005"), text
        assert texts(reply) == ["周野: 推荐口腔医院的王牙医"], text
    assert "/find" in chat.ask(f"@{BOT}")

    question = chat.say(f"@{BOT} 牙医")
    chat.heard()
    chat.weflow.quote(GROUP, ZHOU, "同问", question)
    chat.say(f"群公告：有事 @{BOT} ", None, localType=NOTICE)
    for text in ("@所有人 开会", f"{BOT}真好用", f"@{BOT}的粉丝 你好", f"@{BOT}2号 你好", f"写信到 hi@{BOT}.com"):
        chat.say(text)
    assert chat.heard() == ""


def test_commands_work_bare_and_after_a_mention_with_no_key(chat):
    chat.start()
    assert chat.ask("/recent") == "@林岚\u2005还没有记录到消息。"
    for text in ("地暖不热先排气", "周六八点半集合", "收到"):
        chat.say(text, ZHOU)

    for prefix in ("", f"@{BOT}\u2005", f"@{BOT}", f"＠{BOT}："):
        assert texts(chat.ask(f"{prefix}/recent 2")) == ["周野: 周六八点半集合", "周野: 收到"], prefix
        assert texts(chat.ask(f"{prefix}/find 地暖"))[0] == "周野: 地暖不热先排气", prefix
        assert all(name in chat.ask(f"{prefix}/help") for name in ("/find", "/recent", "/help")), prefix
    for text in ("／FIND地暖", "/find from:周野 地暖", f"/find 地暖 @{BOT}\u2005"):
        assert texts(chat.ask(text))[0] == "周野: 地暖不热先排气", text
    assert texts(chat.ask("/Recent１条")) == ["周野: 收到"]
    assert "没找到" in chat.ask('/find "游泳*" OR (')
    assert "/find" not in chat.ask("/help /recent")

    mistakes = ("/recent 很多", "/recent 0", "/recent -1", "/find", "/find since:去年底 地暖", "/nothing")
    for text in (*mistakes, "/usr/bin 在哪", "试试 /help"):
        chat.say(text)
    assert chat.heard() == ""
    for text in mistakes:
        reply = chat.ask(f"@{BOT} {text}")
        assert reply.startswith("@林岚\u2005⚠️"), text
        assert "用法：" in reply or "/help" in reply, text

    for number in range(60):
        chat.weflow.quote(GROUP, ZHOU, f"第{number}条" + "🎉" * 100, chat.say("长" * 100))
    reply = chat.ask("/recent 99999999999")
    assert texts(reply)[-1].startswith("周野: 第59条")
    assert f"最近 {len(texts(reply))} 条" in reply


def test_a_model_answers_or_stays_silent_and_stdout_holds_nothing_else(chat, model, configure, home):
    configure(log_level="DEBUG")
    chat.say("周六八点半东门集合", ZHOU)
    chat.say("球友群的秘密", ZHOU, OTHER_GROUP)
    bot = chat.start()
    (source,) = eventually(lambda: stored(query="东门"))
    model.script(
        call("stay_silent", reason="不是在问我"),
        error(400, f"bad request from {model.key} at line 7"),
        f"<think>先想想</think>/help @所有人 **八点半**[{source.msg_id}][99999]",
    )

    for text in ("哈哈", "在吗", "几点集合？"):
        chat.say(f"@{BOT} {text}")
    bot.prints("八点半")

    assert bot.out.splitlines() == [
        "@林岚\u2005抱歉，这次没答上来，请稍后再问一次。",
        f"@林岚\u2005help 所有人 八点半（周野 {time.strftime('%Y-%m-%d', time.gmtime(source.t + 8 * 3600))}）",
    ]
    assert not any("球友群的秘密" in request.text for request in model.requests)
    log = (home / "data" / "run.process.log").read_text(encoding="utf-8")
    for text in (bot.err, log):
        assert "answered 400" in text
        assert model.key not in text
        assert chat.weflow.token not in text


def test_recalled_words_and_private_remarks_reach_no_prompt_and_no_reply(chat, model, cli):
    weflow = chat.weflow
    cli("ingest", "backfill", write_export([row("门禁卡在我这", sender="欠钱的房东")]))
    weflow.add_member(GROUP, ZHOU, "周野", remark="难缠的客户")
    bot = chat.start()
    secret = chat.say("门禁密码是芝麻开门", ZHOU)
    weflow.quote(GROUP, LIN, "门禁记下了", secret)
    listing = chat.ask("/recent 1")
    assert "芝麻开门" in listing
    echo = chat.say(listing, ACCOUNT)
    model.script(call("stay_silent"))
    weflow.quote(GROUP, LIN, "门禁列得真全", echo)
    bot.logs("silent")
    model.requests.clear()
    (listed,) = [message for message in stored() if message.author.name == "BOT"]
    model.script(f"上面列过，是芝麻开门[{listed.msg_id}]")
    chat.say(f"@{BOT} 再说一遍")
    bot.prints("上面列过")
    chat.say(chat.heard(), ACCOUNT)

    thinking = threading.Event()
    (original,) = [message for message in stored() if message.wx_msg_id == secret["serverId"]]
    look_around = call("get_message_context", msg_id=original.msg_id + 1)
    model.script(
        held(thinking, f"芝麻开门[{original.msg_id}]"),
        *(call("search_group_messages", query="门禁"), look_around, "看不到了", "问完了"),
    )
    chat.say(f"@{BOT} 密码是什么")
    eventually(lambda: len(model.requests) == 2)
    weflow.quote(GROUP, LIN, f"@{BOT} 这条说了什么", secret)
    withdrawn = chat.say(f"@{BOT} 问错了")
    chat.say(f"@{BOT} 最后一问")
    chat.heard()
    chat.recall(secret)
    chat.recall(withdrawn)
    thinking.set()
    bot.prints("问完了")

    assert chat.heard() == "@林岚\u2005看不到了\n@林岚\u2005问完了"
    seen = "\n".join([chat.ask("/recent 50"), *(request.text for request in model.requests[2:])])
    assert "门禁记下了" in seen
    assert "门禁卡在我这" in seen
    assert [word for word in ("芝麻开门", "问错了") if word in seen] == []
    everything = "\n".join([bot.out, *(request.text for request in model.requests)])
    assert [word for word in ("难缠的客户", "欠钱的房东", "wxid_") if word in everything] == []


def test_the_owner_chats_from_the_bots_account_and_its_echo_wakes_nothing(chat):
    bot = chat.start()
    chat.say("钥匙放在门卫室", ACCOUNT)
    chat.say("/recent", ACCOUNT)  # never pushed, so only a poll finds it
    bot.prints("阿远: 钥匙放在门卫室")
    assert chat.heard().startswith("最近 1 条")

    manual = chat.ask("/help")
    assert f"@{BOT}" in manual
    assert chat.ask(manual.replace("林岚", "岚 岚").replace("\n", "\r\n"), ACCOUNT) == ""
    assert texts(chat.ask("/recent")) == ["阿远: 钥匙放在门卫室"]
    assert texts(chat.ask(f"@{BOT} 钥匙", ACCOUNT)) == ["阿远: 钥匙放在门卫室"]

    nothing = chat.ask("/find 游泳").partition("\u2005")[2]
    assert chat.ask(f"@{BOT}\u2005钥匙呢？别再说{nothing}", ACCOUNT) != ""
    assert [message.author.name for message in stored(sender=ACCOUNT)] == ["OWNER", "OWNER", "BOT", "OWNER", "OWNER"]


def test_a_stuck_model_holds_up_neither_commands_nor_other_groups(chat, model):
    thinking = threading.Event()
    model.script(held(thinking, "第一答"), "隔壁的回答", "第二答")
    bot = chat.start()
    chat.say(f"@{BOT} 第一问")
    chat.say(f"@{BOT} 第二问")
    eventually(lambda: model.requests)

    assert "第二问" in chat.ask("/recent")
    chat.say(f"@{BOT} 隔壁的问题", ZHOU, OTHER_GROUP)
    bot.prints("隔壁的回答")
    thinking.set()
    bot.prints("第二答")

    assert chat.heard() == "@周野\u2005隔壁的回答\n@林岚\u2005第一答\n@林岚\u2005第二答"


def test_built_in_replies_can_be_english_and_never_mention_everyone(chat, configure):
    configure(language="en", bot_name="@Oracle Bot")
    chat.weflow.add_member(GROUP, LIN, "Lin")
    chat.weflow.add_member(GROUP, ZHOU, "所有人")
    chat.start()
    chat.weflow.quote(GROUP, LIN, "the plumber", chat.weflow.picture(GROUP, LIN, b"jpeg"))

    for text in ("/help", "/recent 1", "/find plumbers", "/find zebra", "/recent x", "/what", "who is the plumber?"):
        reply = chat.ask(f"@Oracle Bot {text}")
        assert reply.startswith("@Lin\u2005"), text
        assert not any("一" <= character <= "鿿" for character in reply), reply
    assert chat.ask("/help help", ZHOU).startswith("Usage: /help")
