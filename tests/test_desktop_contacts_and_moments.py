"""Friend requests and Moments."""

import time

import pytest

from desktops import CLUB, arrange, desktop_fixture, only  # noqa: F401
from wechat_oracle.desktop.errors import DesktopError, OverLimitError
from wechat_oracle.desktop.results import FriendRequest
from wechat_oracle.desktop.wechat import WeChat

REQUEST = FriendRequest("wxid_new", "我是邻居😀", "小新", hide_my_posts=True)


@pytest.fixture(autouse=True)
def strangers(desktop):
    desktop.strangers |= {"wxid_new", "wxid_other"}


def failure(action, *arguments):
    with pytest.raises(DesktopError) as caught:
        action(*arguments)
    return caught.value


def test_each_request_goes_to_its_own_person_with_its_own_settings(desktop):
    WeChat().add_contact(REQUEST)
    WeChat().add_contact(FriendRequest(" wxid_other ", chats_only=True))

    first, second = desktop.friend_requests
    assert list(first.values()) == ["wxid_new", "我是邻居😀", "小新", False, True, False]
    assert list(second.values())[:4] == ["wxid_other", "我是阿远", "", True]
    assert WeChat().send(CLUB, "加上了").outcome == "sent"


@pytest.mark.parametrize("setting", ["message", "remark", "chats_only", "hide_my_posts", "hide_their_posts"])
def test_a_setting_that_does_not_take_cancels_the_request(desktop, setting):
    desktop.stuck.add(setting)

    error = failure(WeChat().add_contact, REQUEST._replace(chats_only=setting == "chats_only"))

    desktop.sleep(1)
    assert (error.stage, desktop.friend_requests) == ("confirm_request", [])
    assert "request" not in desktop.windows


def test_an_unknown_id_is_reported_even_after_a_known_one(desktop):
    WeChat().add_contact(REQUEST)

    error = failure(WeChat().add_contact, FriendRequest("wxid_nobody"))

    # No source gives WeChat's Chinese words for it.
    assert error.stage == {"en": "account_not_found", "zh": "click_add_to_contacts_button"}[desktop.language]
    assert len(desktop.friend_requests) == 1


def test_the_same_id_can_be_tried_again_after_a_failure(desktop):
    desktop.stuck.add("remark")
    failure(WeChat().add_contact, REQUEST)
    desktop.stuck.clear()
    desktop.sleep(1)

    WeChat().add_contact(REQUEST)

    assert [request["id"] for request in desktop.friend_requests] == ["wxid_new"]


@only("windows", "zh")
def test_ten_requests_go_in_a_day(desktop, monkeypatch):
    desktop.strangers |= {f"wxid_{number}" for number in range(10)}
    for number in range(10):
        WeChat().add_contact(FriendRequest(f"wxid_{number}"))
    assert isinstance(failure(WeChat().add_contact, REQUEST), OverLimitError)

    tomorrow = time.time() + 86_401
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    WeChat().add_contact(REQUEST)

    assert len(desktop.friend_requests) == 11


@pytest.mark.parametrize("entry", ["button", "discover", "menu"])
def test_a_moment_is_published_wherever_the_entry_is(desktop, entry):
    desktop.moments_entry = entry

    for content in ("山顶的云😀", "第二条\n两行"):
        WeChat().publish_moment(content)

    assert desktop.published == ["山顶的云😀", "第二条\n两行"]
    assert (desktop.picker_open, desktop.tab) == (False, "chats")


def test_a_moment_that_was_only_filled_in_is_a_draft_to_any_other(desktop):
    WeChat().publish_moment("先看看", publish=False)

    assert failure(WeChat().publish_moment, "别的").stage == "text_area"
    assert (desktop.composer, desktop.published) == ("先看看", [])
    WeChat().publish_moment("先看看")
    assert desktop.published == ["先看看"]


def test_a_composer_that_takes_no_text_is_not_posted(desktop):
    desktop.stuck.add("composer")

    assert failure(WeChat().publish_moment, "山顶的云").stage == "set_text"
    assert desktop.published == []


def test_one_persons_moments_are_read_across_screens(desktop):
    picture, ago = ("包含3张图片", "2小时前") if desktop.language == "zh" else ("Contain 3 image(s)", "2 hour(s) ago")
    for number in range(8):
        desktop.feed += [f"Anna 别人的{number} {ago}", f"Ann 第{number}天 {picture} {ago}", f"Ann : 评论{number}"]
    arrange(desktop, feed_scrolled=900)

    moments = WeChat().read_moments("Ann", 6)

    assert [moment[:4] for moment in moments] == [("Ann", f"第{number}天", picture, ago) for number in range(6)]
    assert WeChat().read_moments("Nobody") == []
