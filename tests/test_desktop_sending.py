"""A message goes to the right chat, at most once, and costs the owner nothing."""

import threading
import time
from contextlib import suppress

import pytest
from filelock import FileLock

from desktops import CLUB, FRIEND, arrange, desktop_fixture, only  # noqa: F401
from standins.desktop import Crash
from standins.desktop.machine import OTHER_APP, WECHAT
from wechat_oracle.desktop import wechat as wechat_module
from wechat_oracle.desktop.errors import DesktopError, InUseError, NotNowError, OverLimitError, TakenOverError
from wechat_oracle.desktop.folder import state_folder
from wechat_oracle.desktop.wechat import WeChat

TEXT = "八点😀集合\n{Enter} 带水"


def bot():
    return WeChat(idle_seconds=5)


def test_the_same_text_can_be_sent_twice_and_nothing_else_changes(desktop):
    wechat, clipboard, desktop.elsewhere.draft = bot(), desktop.clipboard, "还没写完"

    assert [wechat.send(CLUB, TEXT).outcome for _ in range(2)] == ["sent", "sent"]

    assert desktop.sent == [(CLUB, TEXT, ())] * 2
    assert (desktop.elsewhere.draft, desktop.clipboard, desktop.front) == ("还没写完", clipboard, OTHER_APP)


def test_the_owner_finds_the_chat_that_they_were_in(desktop):
    desktop.activate()

    bot().send(CLUB, TEXT)

    assert (desktop.current, desktop.front, len(desktop.sent)) == (desktop.elsewhere, WECHAT, 1)


def test_a_draft_stops_the_send_unless_it_is_ours(desktop):
    desktop.club.draft = "上一条回复"
    with pytest.raises(NotNowError, match="draft"):
        WeChat().send(CLUB, TEXT)
    assert (desktop.club.draft, desktop.touched) == ("上一条回复", [])

    WeChat().send(CLUB, TEXT, ours=["上一条回复"])

    assert desktop.sent == [(CLUB, TEXT, ())]


@only("macos")
def test_a_box_that_cannot_be_read_is_not_taken_for_empty(desktop):
    desktop.stuck.add("reading the box")

    with pytest.raises(NotNowError):
        WeChat().send(CLUB, TEXT)

    assert desktop.touched == []


@pytest.mark.parametrize("text", [" \n", "a\0b", "\ud83d", "字" * 2001, "😀" * 1001], ids=range(5))
def test_text_that_wechat_would_mangle_is_refused(desktop, text):
    with pytest.raises(DesktopError):
        WeChat().send(CLUB, text)

    assert desktop.calls == 0


def test_the_longest_message_arrives_whole(desktop):
    WeChat().send(CLUB, "😀" * 1000)

    assert desktop.sent == [(CLUB, "😀" * 1000, ())]


def test_a_box_that_takes_no_text_gets_no_enter(desktop):
    desktop.stuck.add("box")

    with pytest.raises(NotNowError, match="did not take"):
        WeChat().send(CLUB, TEXT, before_enter=pytest.fail)


def test_text_that_stays_in_the_box_is_not_sent_and_is_removed(desktop):
    arrange(desktop, sends_with_ctrl_enter=True, has_send_button=False)

    result = WeChat().send(CLUB, TEXT)

    assert (result.outcome, desktop.sent, desktop.club.draft) == ("not_sent", [], "")
    assert desktop.inputs.count("enter") == 1


@pytest.mark.parametrize("change", ["chat", "app", "text", "popup"])
def test_all_is_checked_again_just_before_enter(desktop, change):
    changes = {
        "chat": lambda: desktop.switch_unannounced(desktop.friend),
        "app": desktop.another_app_comes_up,
        "text": lambda: desktop.write("box", "我自己说"),
        "popup": lambda: desktop.write("search", "找人"),
    }
    desktop.friend.draft = "私房话"

    with pytest.raises(NotNowError):
        WeChat().send(CLUB, TEXT, before_enter=changes[change])

    desktop.sleep(5)
    assert (desktop.sent, desktop.friend.draft) == ([], "私房话")
    assert change != "text" or desktop.club.draft == "我自己说"


@pytest.mark.parametrize("mishap", ["switch", "freeze"])
def test_a_mishap_at_enter_is_unconfirmed_and_enter_is_not_pressed_again(desktop, mishap):
    desktop.before("enter", desktop.freeze if mishap == "freeze" else lambda: desktop.open(desktop.friend))

    assert WeChat().send(CLUB, TEXT).outcome == "unconfirmed"

    desktop.sleep(60)
    assert [moment for _, moment in desktop.reached].count("enter") == 1
    assert len(desktop.sent) == (mishap == "freeze")


@only("windows", "zh")
@pytest.mark.parametrize("moment", ["write", "enter"])
def test_a_call_that_hangs_is_given_up_and_cannot_send_later(desktop, monkeypatch, moment):
    monkeypatch.setattr(wechat_module, "GRACE_SECONDS", 0.01 - wechat_module.FLOW_SECONDS)
    reached, released = threading.Event(), threading.Event()
    submit = wechat_module._window_thread.submit

    def start_and_hang(work):
        future = submit(work)
        assert reached.wait(30)
        return future

    monkeypatch.setattr(wechat_module._window_thread, "submit", start_and_hang)
    desktop.before(moment, lambda: (reached.set(), released.wait(30), desktop.sleep(200)))
    result = None
    with suppress(NotNowError):
        result = WeChat().send(CLUB, TEXT).outcome
    released.set()
    submit(lambda: desktop.sleep(5)).result()

    assert (result, len(desktop.sent)) == (("unconfirmed", 1) if moment == "enter" else (None, 0))


@pytest.mark.parametrize("mention", ["", "林小满"])
def test_what_a_crash_left_in_the_box_is_cleared_by_the_next_send(desktop, mention):
    with pytest.raises(Crash):
        WeChat().send(CLUB, "第一条", mention=mention, before_enter=desktop.crash)
    assert desktop.club.draft
    desktop.dead = False

    WeChat().send(CLUB, "第二条")

    assert desktop.sent == [(CLUB, "第二条", ())]


def test_the_bot_waits_for_the_owner_to_leave_but_the_owners_own_request_does_not(desktop):
    desktop.owner_types()
    desktop.sleep(4)
    with pytest.raises(InUseError):
        bot().send(CLUB, "一")
    assert (desktop.inputs, desktop.front) == ([], OTHER_APP)

    desktop.sleep(1.1)
    bot().send(CLUB, "二")
    desktop.owner_types()
    WeChat().send(CLUB, "三")

    assert [each.text for each in desktop.sent] == ["二", "三"]


@pytest.mark.parametrize("input_", ["owner_types", "owner_moves_the_mouse"])
def test_the_bot_stops_when_the_owner_comes_back(desktop, input_):
    desktop.before("write", getattr(desktop, input_))

    with pytest.raises(TakenOverError):
        bot().send(CLUB, TEXT)

    assert (desktop.inputs, desktop.sent) == (["click"], [])


@only("zh")
def test_one_program_at_a_time_has_the_window(desktop, monkeypatch):
    monkeypatch.setattr(wechat_module, "LOCK_SECONDS", 0)

    with FileLock(state_folder() / "window.lock"), pytest.raises(NotNowError, match="Another of our programs"):
        WeChat().send(CLUB, TEXT)

    assert desktop.inputs == []


@only("zh")
def test_the_accounts_limit_counts_the_last_minute(desktop, monkeypatch):
    for _ in range(2):
        WeChat(per_minute=1).send(CLUB, TEXT)
    with pytest.raises(OverLimitError):
        WeChat(per_minute=1).send(FRIEND, TEXT)

    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)

    assert WeChat(per_minute=1).send(FRIEND, TEXT).outcome == "sent"


@only("windows")
@pytest.mark.parametrize("member", ["林小满", "Mira Oduya", "周野🌲"])
def test_a_mention_is_real_and_the_clipboard_comes_back(desktop, member):
    clipboard = desktop.clipboard

    assert bot().send(CLUB, TEXT, mention=member) == ("sent", "", "real")

    assert desktop.sent == [(CLUB, f"@{member}\u2005{TEXT}", (member,))]
    assert desktop.clipboard == clipboard


@only("windows")
@pytest.mark.parametrize(
    "doubt",
    ["left the group", "two of that name", "everyone", "no popup", "popup vanishes", "input method", "clipboard busy"],
)
def test_on_any_doubt_the_mention_is_plain(desktop, doubt):
    member, clipboard = {"left the group": "林小", "everyone": "所有人"}.get(doubt, "林小满"), desktop.clipboard
    desktop.club.members = desktop.club.members + [member] * (doubt == "two of that name")
    arrange(desktop, has_mention_popup=doubt != "no popup", input_method_eats_paste=doubt == "input method")
    if doubt == "popup vanishes":
        desktop.before("满", desktop.popups_vanish)
    if doubt == "clipboard busy":
        desktop.stuck.add("clipboard")

    assert bot().send(CLUB, TEXT, mention=member) == ("sent", "", "plain")

    assert desktop.sent == [(CLUB, f"@{member}\u2005{TEXT}", ())]
    assert desktop.clipboard == clipboard


@only("windows", "zh")
def test_a_clipboard_that_could_not_be_put_back_is_not_borrowed(desktop):
    desktop.clipboard = clipboard = {14: b"a metafile"}

    assert bot().send(CLUB, TEXT, mention="林小满").mention == "plain"
    assert desktop.clipboard is clipboard


@only("macos")
def test_a_mac_mentions_in_plain_text(desktop):
    assert bot().send(CLUB, TEXT, mention="林小满") == ("sent", "", "plain")
    assert desktop.sent == [(CLUB, f"@林小满\u2005{TEXT}", ())]
