"""Finding the chat that has exactly this name, and no other."""

from contextlib import suppress

import pytest

from desktops import CLUB, FRIEND, arrange, desktop_fixture, only  # noqa: F401
from standins.desktop.machine import OTHER_APP
from wechat_oracle.desktop.errors import NoSuchChatError, NotNowError
from wechat_oracle.desktop.wechat import WeChat


def add_groups(desktop, *names):
    return [desktop.add_chat(name, ["甲"], in_sidebar=False) for name in names]


def test_the_chat_that_is_open_gets_no_click(desktop):
    assert WeChat().open_chat("家人") == ("家人", "group")
    assert desktop.inputs == []


@pytest.mark.parametrize("in_sidebar", [True, False])
@pytest.mark.parametrize("name", ["J.周远", "{Enter}😀", "山野徒步(2)"])
def test_a_name_is_only_a_name(desktop, name, in_sidebar):
    chat, clipboard = desktop.add_chat(name, in_sidebar=in_sidebar), desktop.clipboard

    assert WeChat().open_chat(name) == (name, "contact")
    assert (desktop.current, desktop.clipboard, desktop.touched) == (chat, clipboard, [])


def test_the_exact_name_is_found_under_longer_ones_that_fold_it_away(desktop):
    *_, wanted = add_groups(desktop, *(f"读书会{number}组" for number in range(12)), "读书会")
    for number in range(5):
        desktop.add_chat(f"读书会的小{number}", in_sidebar=False)

    WeChat().open_chat("读书会")

    assert desktop.current is wanted


def test_with_no_exact_name_there_are_candidates_and_the_search_is_closed(desktop):
    groups = add_groups(desktop, *(f"读书会{number:02}" for number in range(18)))
    desktop.add_chat("读书会老王", in_sidebar=False)
    desktop.add_chat("读书会", in_sidebar=False, section="official")

    with pytest.raises(NoSuchChatError) as refusal:
        WeChat().open_chat("读书会")

    assert refusal.value.contacts == ["读书会老王"]
    assert refusal.value.group_chats == [group.name for group in groups[:15]]
    assert (desktop.current, desktop.searching, desktop.in_tray) == (desktop.elsewhere, False, False)


def test_a_name_in_another_case_is_only_a_candidate(desktop):
    with pytest.raises(NoSuchChatError) as refusal:
        WeChat().open_chat(FRIEND.lower())

    assert refusal.value.contacts == [FRIEND]


def test_a_chat_under_most_used_is_opened_if_it_is_of_the_right_kind(desktop):
    desktop.add_chat("常聊", in_sidebar=False, section="most_used")

    with pytest.raises(NoSuchChatError, match="not a group"):
        WeChat().send("常聊", "你好", "group")
    desktop.open(desktop.elsewhere)

    assert WeChat().open_chat("常聊") == ("常聊", "contact")
    assert desktop.touched == []


@pytest.mark.parametrize("in_sidebar", [True, False])
def test_a_contact_with_a_groups_name_is_told_from_it(desktop, in_sidebar):
    namesake = desktop.add_chat(CLUB, in_sidebar=in_sidebar)

    for kind, chat in (("contact", namesake), ("group", desktop.club), ("contact", namesake)):
        WeChat().open_chat(CLUB, kind)
        assert desktop.current is chat


def test_two_groups_with_one_name_are_refused_even_if_one_is_open(desktop):
    desktop.open(desktop.add_chat(CLUB, ["甲"]))

    with pytest.raises(NoSuchChatError, match="Rename one"):
        WeChat().send(CLUB, "你好", "group")

    assert desktop.touched == []


def test_the_results_of_the_last_search_are_not_taken_for_this_ones(desktop):
    longer, wanted = add_groups(desktop, "读书会老友", "读书会")
    wechat = WeChat()

    for chat in (wanted, longer, wanted):
        wechat.open_chat(chat.name)
        assert desktop.current is chat


def test_a_row_that_moves_under_the_click_does_not_mislead(desktop):
    desktop.before("click", lambda: desktop.message_arrives(desktop.friend))

    assert WeChat().send(CLUB, "你好").outcome == "sent"
    assert set(desktop.touched) == {desktop.club}


def test_rows_that_are_cut_off_or_out_of_view_are_not_clicked(desktop):
    chats = [desktop.add_chat(f"第{number}人") for number in range(5)]

    for chat in chats[2:4]:
        WeChat().open_chat(chat.name)
        assert desktop.current is chat


def test_two_quick_visits_are_no_double_click(desktop):
    wechat = WeChat()
    for _ in range(2):
        desktop.open(desktop.elsewhere)
        wechat.open_chat(CLUB)

    assert desktop.detached is None


def test_nothing_is_typed_into_a_detached_window(desktop):
    desktop.detached = desktop.club
    desktop.raise_window("detached")

    assert WeChat().send(FRIEND, "你好").outcome == "sent"
    with pytest.raises(NotNowError):
        WeChat().send(CLUB, "你好")

    assert desktop.sent == [(FRIEND, "你好", ())]


def test_a_search_that_vanishes_is_not_closed_with_escape(desktop):
    add_groups(desktop, "读书会")
    desktop.later(0.3, desktop.popups_vanish)

    with pytest.raises(NotNowError):
        WeChat().open_chat("读书会")

    assert "escape" not in desktop.inputs


def test_a_covered_row_is_not_clicked(desktop):
    desktop.cover = (100, 100, 400, 600)

    with pytest.raises(NotNowError, match="covers"):
        WeChat().open_chat(CLUB)

    assert desktop.inputs == []


@pytest.mark.parametrize("quirk", ["minimised", "ignores_activation", "ignores_focus"])
def test_a_window_that_is_slow_to_obey_is_still_used_and_the_front_is_given_back(desktop, quirk):
    arrange(desktop, **{quirk: True})

    assert WeChat().send(CLUB, "你好").outcome == "sent"
    assert (desktop.sent, desktop.front) == ([(CLUB, "你好", ())], OTHER_APP)


@only("macos")
@pytest.mark.parametrize(
    "quirk",
    [
        {"readable_only_in_front": True},
        {"in_another_space": True},
        {"has_name_label": False},
        {"has_send_button": False},
    ],
    ids=str,
)
def test_the_macs_builds_differ(desktop, quirk):
    arrange(desktop, **quirk)

    assert WeChat().send(CLUB, "你好", "group").outcome == "sent"
    assert desktop.sent == [(CLUB, "你好", ())]


@pytest.mark.parametrize("mishap", ["popup vanishes", "results change"])
def test_results_that_could_not_be_read_to_the_end_do_not_mean_that_there_is_no_such_chat(desktop, mishap):
    groups = add_groups(desktop, *(f"读书会{number}组" for number in range(9)), "读书会")
    changes = {"popup vanishes": desktop.popups_vanish, "results change": lambda: desktop.message_arrives(groups[2])}
    desktop.before("scroll", changes[mishap])

    with suppress(NotNowError):
        assert WeChat().open_chat("读书会").name == "读书会"

    assert "scroll" in desktop.inputs
