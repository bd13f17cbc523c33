"""The bot's replies, from the outbox into the window."""

import asyncio
import os
import sys
import time
from unittest.mock import patch

import pytest

from conversation import BOT, ZHOU, chat_fixture  # noqa: F401
from desktops import CLUB, MEMBERS, SETUPS, arrange, desktop_fixture, only  # noqa: F401
from harness import GROUP, GROUP_NAME, MAY_15, eventually, stored
from standins.desktop import Desktop, wx4py_api
from standins.desktop.trials import FAULTS, run_trials
from standins.weflow import ACCOUNT
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.chat.message import Author
from wechat_oracle.service.sending import build_courier
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing


class Replies:
    """The courier that the settings describe, and a group to write to."""

    def __init__(self, archive, cli):
        self._archive, self._cli = archive, cli
        self._key, self._courier = self.add_group(GROUP, CLUB), build_courier(load_settings(), archive)

    def add_group(self, group_id, name):
        self._archive.writer().store(Batch(Chat(group_id, name), [Post(t=MAY_15, body="你好")]))
        return self._archive.groups.find(group_id).key

    def send(self, *bodies, mention=""):
        turn = self._archive.turns.start(self._key, "mention")
        self._archive.outbox.add(turn, self._key, None, mention, bodies, time.time() + 600)
        asyncio.run(self._courier.deliver())

    def after(self, seconds):
        wall, steady = time.time, time.monotonic
        with patch.multiple(time, time=lambda: wall() + seconds, monotonic=lambda: steady() + seconds):
            asyncio.run(self._courier.deliver())

    def undelivered(self):
        return [(each["state"], each["reason"]) for each in self._cli("status", "--json").json[0]["replies"]]


@pytest.fixture
def replies(desktop, configure, cli):
    configure(reply_backend="desktop")
    with archive_for_writing(load_settings()) as archive:
        yield Replies(archive, cli)


@pytest.fixture
def wx4py(desktop, configure, monkeypatch, cli):
    """With the library's calls as `calls`."""
    configure(reply_backend="wx4py")
    calls = []
    for name, module in wx4py_api.modules(desktop, calls).items():
        monkeypatch.setitem(sys.modules, name, module)
    with patch.dict(os.environ), archive_for_writing(load_settings()) as archive:
        replies = Replies(archive, cli)
        replies.calls = calls
        yield replies


@pytest.mark.parametrize(("system", "language"), [("windows", "zh"), ("macos", "en")])
def test_a_mention_is_answered_in_the_window_and_confirmed_by_its_echo(
    chat, model, cli, configure, monkeypatch, home, system, language
):
    desktop = Desktop(system, language)
    desktop.add_chat(f"{GROUP_NAME}二群", ["林岚"])
    desktop.add_chat(GROUP_NAME, ["林岚", "周野"], in_sidebar=False)
    desktop.freezes_after_sending = True  # so that only the echo can confirm it
    for name, value in desktop.for_subprocess(home).items():
        monkeypatch.setenv(name, value)
    configure(reply_backend="desktop")
    model.script("周六八点半，东门。")
    bot = chat.start()

    chat.say(f"@{BOT}\u2005几点集合？", ZHOU)
    bot.logs("A reply is unconfirmed")

    text = "@周野\u2005周六八点半，东门。"
    assert desktop.reload().sent == [(GROUP_NAME, text, ("周野",) if system == "windows" else ())]
    assert [each["state"] for each in cli("status", "--json").json[0]["replies"]] == ["unconfirmed"]
    chat.say(text, ACCOUNT, push=False)
    eventually(lambda: [message for message in stored() if message.author == Author.BOT])
    assert cli("status", "--json").json[0]["replies"] == []
    assert len(desktop.reload().sent) == 1


@only("zh")
@pytest.mark.parametrize(
    ("obstacle", "reason"),
    [({"locked": True}, "is locked"), ({"logged_in": False}, "login window"), ({"tree_hidden": True}, "hides its")],
)
def test_a_reply_waits_with_its_reason_until_it_is_too_old(desktop, replies, cli, obstacle, reason):
    arrange(desktop, **obstacle)

    replies.send("八点")
    assert [state for state, _ in replies.undelivered()] == ["waiting"]
    assert reason in cli("status").out
    replies.after(601)

    [(state, why)] = replies.undelivered()
    assert (state, "too old" in why, reason in why, desktop.inputs) == ("failed", True, True, [])


def test_replies_go_in_order_once_wechat_has_started(desktop, replies):
    desktop.running = False
    replies.send("一", "二")
    desktop.running = True

    replies.after(2)

    assert ([each.text for each in desktop.sent], replies.undelivered()) == (["一", "二"], [])


def test_a_reply_that_the_owner_interrupted_is_cleared_from_the_box_and_sent_once(desktop, replies, home):
    desktop.before("write", desktop.owner_moves_the_mouse)
    replies.send("八点")
    assert (desktop.club.draft, desktop.sent) == ("八点", [])
    for note in (home / "state").glob("typed-*"):  # the outbox alone is enough to know it by
        note.unlink()

    desktop.sleep(6)
    replies.after(6)

    assert desktop.sent == [(CLUB, "八点", ())]


@only("windows", "zh")
def test_a_group_whose_namesake_is_in_the_archive_gets_no_reply(desktop, replies):
    replies.add_group("1002@chatroom", CLUB)

    replies.send("八点")

    assert replies.undelivered() == [("failed", f"Several groups are named '{CLUB}'. Rename one, or give it a remark.")]
    assert desktop.inputs == []


@pytest.mark.parametrize("lag", [0.001, 1.2])
def test_the_flows_go_at_wechats_pace(desktop, replies, lag):
    desktop.lag, began = lag, desktop.now

    replies.send("八点")

    assert (len(desktop.sent), replies.undelivered()) == (1, [])
    assert desktop.now - began - desktop.calls * 0.0005 < 2 * lag + 0.5  # by the simulator's clock


@only("windows", "zh")
def test_wx4py_sends_only_once_the_exact_chat_shows(desktop, wx4py):
    desktop.add_chat(f"{CLUB}老友会", MEMBERS)
    clipboard = desktop.clipboard

    wx4py.send("八点", "带水", mention="林小满")
    wx4py.send("带水")

    assert [each.text for each in desktop.sent] == ["@林小满\u2005八点", "带水", "带水"]
    assert {each.chat for each in desktop.sent} == {CLUB}
    assert wx4py.calls == [("open_chat", CLUB), *[("send_message", "带水")] * 2]
    assert (desktop.clipboard, wx4py.undelivered()) == (clipboard, [])


@only("windows", "zh")
@pytest.mark.parametrize("chat_with_draft", ["club", "elsewhere"])
def test_wx4py_is_kept_from_drafts(desktop, wx4py, chat_with_draft):
    chat = getattr(desktop, chat_with_draft)
    chat.draft, desktop.ignores_focus = "还没写完", True

    wx4py.send("八点")

    assert (chat.draft, len(desktop.sent)) == ("还没写完", chat is not desktop.club)


@only("windows", "zh")
def test_wx4py_is_not_given_a_name_that_it_would_type_as_commands(desktop, wx4py):
    desktop.club.name = "{Enter}群"
    desktop.changed()
    wx4py.add_group(GROUP, desktop.club.name)

    wx4py.send("八点")

    assert (wx4py.calls, desktop.sent) == ([("send_message", "八点")], [("{Enter}群", "八点", ())])


@pytest.mark.parametrize(("system", "language"), SETUPS)
def test_sends_with_random_interference_do_no_harm(system, language, home):
    tally = run_trials(f"{system} {language}", system, language, 25, home)

    assert {fault: tally[fault] for fault in FAULTS if tally[fault]} == {}
    assert 0 < tally["with undisturbed"] < tally["ended sent"]
