"""Reading a chat's true last messages off the window, and who wrote them."""

import random

import pytest

from desktops import CLUB, FRIEND, arrange, desktop_fixture, only  # noqa: F401
from standins.desktop import ME, NOTICE
from wechat_oracle.desktop.errors import DesktopError, NotNowError
from wechat_oracle.desktop.wechat import WeChat
from wechat_oracle.service.senders import name_reader


@pytest.fixture(autouse=True)
def small_screenshots(desktop):
    desktop.scale = 1


def fill(chat, count, seed=0):
    """Talk in which much is said twice."""
    chance = random.Random(seed)
    for number in range(count):
        if chance.random() < 0.1:
            chat.say(NOTICE, f"{number // 60}:{number % 60:02}")
        text = chance.choice(["好", "好", "+1", f"第{number}条", f"第{number}条\n" + "长" * chance.randrange(200)])
        chat.say(chance.choice([ME, "林小满"]), text)


def said(chat):
    return [("ME" if each.sender == ME else "OTHER", each.text) for each in chat.messages if each.sender != NOTICE]


def read(name, count):
    return [line[:2] for line in WeChat().fetch_messages(name, count).lines]


def texts(lines):
    return [text for _, text in lines]


def test_the_last_messages_are_read_across_screens_from_wherever_the_list_was(desktop):
    fill(desktop.club, 60, seed=desktop.language)
    desktop.open(desktop.club)
    desktop.scrolled = 700

    history = WeChat().fetch_messages(CLUB, 35)

    assert ([line[:2] for line in history.lines], history.partial) == (said(desktop.club)[-35:], False)


@pytest.mark.parametrize("count", [0, 3, 12])
def test_a_short_history_is_read_to_its_beginning(desktop, count):
    fill(desktop.friend, count)

    assert read(FRIEND, 50) == said(desktop.friend)


@only("zh")
@pytest.mark.parametrize("notch", [25, 200])
def test_how_far_the_wheel_turns_does_not_matter(desktop, notch):
    arrange(desktop, notch=notch, may_capture=False)
    fill(desktop.club, 25)

    assert texts(read(CLUB, 20)) == texts(said(desktop.club)[-20:])


@only("zh")
def test_screens_that_do_not_overlap_give_a_result_marked_partial(desktop):
    desktop.notch = 1500
    for number in range(30):
        desktop.friend.say(FRIEND, str(number))

    history = WeChat().fetch_messages(FRIEND, 30)

    assert history.partial
    assert [line.text for line in history.lines] == [str(number) for number in range(30 - len(history.lines), 30)]


@only("zh")
def test_a_long_run_of_one_text_is_counted_right_or_marked_partial(desktop):
    desktop.friend.say(FRIEND, "报名")
    for _ in range(20):
        desktop.friend.say(FRIEND, "+1")

    history = WeChat().fetch_messages(FRIEND, 50)

    assert [line.text for line in history.lines] == ["报名"] + ["+1"] * 20 or history.partial
    assert not (history.partial and desktop.system == "macos")  # its placeholders count the rows


@only("zh")
def test_a_message_that_arrives_meanwhile_doubles_nothing(desktop):
    fill(desktop.club, 25)
    before = said(desktop.club)
    desktop.later(3, lambda: desktop.message_arrives(desktop.club))

    assert texts(read(CLUB, 20)) in (texts(before[-20:]), texts(said(desktop.club)[-20:]))
    assert len(said(desktop.club)) == 26


def test_another_chats_messages_are_never_returned(desktop):
    fill(desktop.club, 30)
    fill(desktop.friend, 30)
    desktop.before("scroll", lambda: desktop.open(desktop.friend))

    with pytest.raises(NotNowError, match="another chat"):
        read(CLUB, 20)


@only("en")
@pytest.mark.parametrize(("dark", "scale"), [(False, 1.25), (True, 1), (False, 2), (True, 2.5)])
def test_the_side_is_seen_in_either_theme_at_any_scale(desktop, dark, scale):
    arrange(desktop, dark=dark, scale=scale)
    desktop.club.say("林小满", "图片", picture=True).say(ME, "好").say("林小满", "长" * 59).say(ME, "长" * 59)

    assert read(CLUB, 4) == said(desktop.club)


@pytest.mark.parametrize("trouble", ["blank", "unseen"])
def test_without_a_picture_the_side_is_unknown_and_the_text_still_comes(desktop, trouble):
    desktop.friend.say(FRIEND, "在吗").say(ME, "在")
    arrange(desktop, blank_captures=trouble == "blank")
    if trouble == "unseen":
        arrange(desktop, may_capture=False, cover=(900, 100, 1200, 300))

    assert read(FRIEND, 2) == [("UNKNOWN", "在吗"), ("UNKNOWN", "在")]


def test_time_labels_and_notices_are_not_messages(desktop):
    desktop.friend.say(NOTICE, "昨天 17:01").say(FRIEND, "17:30").say(NOTICE, "你撤回了一条消息").say(ME, "好")

    lines = WeChat().fetch_messages(FRIEND, 2).lines

    assert lines == [("OTHER", "17:30", FRIEND, False, "昨天 17:01"), ("ME", "好", "", False, "昨天 17:01")]


@pytest.mark.parametrize("count", [0, -1, 1001])
@only("windows", "zh")
def test_the_count_must_be_in_range(desktop, count):
    with pytest.raises(DesktopError, match="last_n"):
        read(CLUB, count)


def test_names_come_from_the_archive_only_where_it_is_sure(desktop):
    desktop.club.say("甲", "好").say("乙", "还没存下").say("丙", "几点集合").say("丁", "好")
    archived = [("好", "别人"), ("别的话", "别人"), ("几点集合", "丙"), ("好", "丁")]

    lines = WeChat().fetch_messages(CLUB, archived=lambda chat, count: archived).lines

    assert [(line.sender_name, line.name_is_guess) for line in lines] == [(name, False) for name in ("", "", *"丙丁")]


@only("macos", "en")
def test_a_name_that_the_archive_lacks_is_guessed_from_the_picture(desktop):
    if not (read_name := name_reader()):
        pytest.skip("needs the ocr extra")
    desktop.scale = 2
    desktop.club.say("Mira Oduya", "几点集合").say(ME, "八点")

    theirs, mine = WeChat(read_name=read_name).fetch_messages(CLUB).lines

    assert (theirs.sender_name.replace(" ", ""), theirs.name_is_guess, mine.sender_name) == ("MiraOduya", True, "")
