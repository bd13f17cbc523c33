"""Opting out, pausing, and how far back members may look."""

import threading
import time
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

import wechat_oracle
from asking import group_fixture  # noqa: F401
from conversation import BOT, CLERK, LIN, ZHOU, chat_fixture  # noqa: F401
from harness import ARCHIVE, GROUP, eventually, stored
from standins.model import call, held
from standins.weflow import ACCOUNT
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.chat.message import Audience


def test_opting_out_hides_a_member_at_once_and_opting_in_undoes_just_that(chat, model, cli):
    bot = chat.start()
    secret = chat.say("我家住在梧桐路七号", ZHOU)
    withdrawn = chat.say("梧桐路的门禁是芝麻", ZHOU)
    chat.outcome(withdrawn)
    chat.recall(withdrawn)
    chat.weflow.quote(GROUP, LIN, "记下了", secret)
    echo = chat.say(chat.ask("/recent"), ACCOUNT)
    model.script(call("stay_silent"))
    chat.outcome(chat.weflow.quote(GROUP, LIN, "列得真全", echo))

    assert "/optin" in chat.ask("/optout", ZHOU)
    chat.weflow.quote(GROUP, LIN, "再看一眼", chat.say("梧桐路很安静", ZHOU))
    assert chat.outcome(chat.say(f"@{BOT} 我住梧桐路吗", ZHOU)) == "opted_out"
    model.requests.clear()
    model.script(call("search_group_messages", query="住在 安静 记下"), "不知道")
    chat.say(f"@{BOT} 他住哪")
    bot.prints("不知道")

    seen = "\n".join([chat.ask("/recent 50"), *(request.text for request in model.requests)])
    assert "梧桐" not in seen
    assert all(text in seen for text in ("记下了", "再看一眼", "列得真全"))
    assert all(hit["hidden"] for hit in cli("search", "梧桐路", "--from", "周野", "--exact", "--json").json)

    assert "又能读到" in chat.ask(f"@{BOT} ／OptIn", ZHOU)
    listing = chat.ask("/recent 50")
    assert "梧桐路七号" in listing
    assert "梧桐路很安静" in listing
    assert "芝麻" not in listing


def test_an_answer_under_way_is_not_sent_once_its_source_opts_out(chat, model):
    chat.say("我家住在梧桐路七号", ZHOU)
    bot = chat.start()
    (source,) = eventually(stored)
    thinking = threading.Event()
    model.script(held(thinking, f"梧桐路[{source.msg_id}]"))
    chat.say(f"@{BOT} 周野住哪")
    eventually(lambda: model.requests)

    chat.ask("/optout", ZHOU)
    thinking.set()

    bot.logs("A reply was dropped")
    assert chat.heard() == ""


def test_opting_out_counts_even_where_and_when_the_bot_may_not_answer(chat, cli):
    cli("groups", "set", GROUP, "--mode", "record")
    said = chat.say("我的话", ZHOU, t=time.time() - 4000)
    late = chat.say("/optout", ZHOU, t=time.time() - 3600)
    chat.start()

    assert chat.outcome(late) == "too_old"
    assert chat.outcome(chat.say("/optout")) == "record_only"
    assert [message.hidden for message in stored() if message.wx_msg_id == said["serverId"]] == [True]
    assert chat.bot.out == ""


def test_an_opt_out_survives_export_and_import(group, cli, configure):
    group.tell_bot("我的话")
    group.tell_bot("/optout")
    cli("export", GROUP, "--output", "all.jsonl")
    configure(data_dir="elsewhere")
    cli("ingest", "backfill", "all.jsonl")

    assert [hit["hidden"] for hit in cli("search", "我的话", "--exact", "--json").json] == [True]


@given(
    steps=st.lists(st.tuples(st.sampled_from(["say", "quote", "recall", "out", "in"]), st.integers(0, 99)), max_size=14)
)
def test_what_is_hidden_depends_on_who_is_out_now_and_not_on_the_order(tmp_path_factory, steps):
    with Archive(tmp_path_factory.mktemp("a") / "a.db", ZoneInfo("UTC"), create=True) as archive:
        posts, out, recalled = [], set(), set()

        def store(post):
            archive.writer().store(Batch(Chat(GROUP), [post]))

        for number, (step, pick) in enumerate([("say", 0), ("say", 1), ("say", 2), *steps]):
            member, target = f"m{pick % 3}", posts[pick % len(posts)] if posts else None
            post = Post(t=number + 1, wx_msg_id=str(number), sender=member, body=f"w{number}x")
            if step in ("out", "in"):
                archive.opt(1, member, out=step == "out")
                out = out | {member} if step == "out" else out - {member}
            elif step == "recall":
                store(Post(t=post.t, wx_msg_id=post.wx_msg_id, kind="revoke", reply_to=target.wx_msg_id))
                recalled.add(target.wx_msg_id)
            else:
                if step == "quote":
                    post.kind, post.reply_to, post.quote_text = "quote", target.wx_msg_id, target.body
                posts.append(post)
                store(post)

        shown = {post.wx_msg_id for post in posts if post.sender not in out} - recalled
        expected = {p.wx_msg_id: p.quote_text * (p.reply_to in shown) for p in posts if p.wx_msg_id in shown}
        listed = [hit.message for hit in archive.index.find([1], "", Filters(), Audience.GROUP, 99)]
        for messages in (listed, archive.messages.recent(1, 99, Audience.GROUP)):
            assert {message.wx_msg_id: message.quote_text for message in messages} == expected
        assert len(archive.index.admitted(1, Filters(), Audience.GROUP)) == len(expected)


def test_only_the_owner_and_admins_pause_and_resume(chat, configure, cli):
    configure(admins=f"{ZHOU}, wxid_other")
    bot = chat.start()
    assert "只有管理员" in chat.ask("/pause", LIN)

    assert chat.outcome(chat.say("/pause", ZHOU)) == "acknowledged"
    bot.prints("已暂停")
    assert [chat.outcome(chat.say(text)) for text in ("/help", f"@{BOT} 在吗", "/resume")] == ["paused"] * 3
    assert cli("groups", "list", "--json").json[0]["paused"]

    chat.say("/resume", ACCOUNT)
    bot.prints("我回来了")
    assert chat.outcome(chat.say("/help", CLERK)) == "replied"


def test_members_look_back_only_as_far_as_the_owner_allows(group, model, cli):
    old = group.say("老住户才知道的暗号是芝麻", "老周")
    cli("groups", "set", GROUP, "--search-days", "30")
    model.script(
        call("search_group_messages", query="暗号"),
        call("get_message_context", msg_id=old),
        f"没查到[{old}]",
        "主人能看",
    )

    said = [group.tell_bot(text) for text in (f"@{BOT} 暗号是什么", "/recent", "/find from:老周")]

    assert "芝麻" not in "".join([*said, *(request.text for request in model.requests)])
    assert "老周" not in said[0]
    group.ask()
    assert "芝麻" in model.requests[-1].text
    with wechat_oracle.open_archive(ARCHIVE) as archive:
        assert archive.search("暗号")
