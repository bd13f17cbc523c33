"""`desktop check`, `desktop dump`, and the labels."""

import json

import pytest

from desktops import CLUB, FRIEND, arrange, desktop_fixture, only  # noqa: F401
from standins.desktop.machine import OTHER_APP
from standins.desktop.words import WORDS
from wechat_oracle.desktop import drivers
from wechat_oracle.desktop.errors import DesktopError, NotReadyError
from wechat_oracle.desktop.folder import state_folder
from wechat_oracle.desktop.wechat import WeChat

UNUSABLE = {
    "not_running": {"running": False},
    "locked": {"locked": True},
    "logged_out": {"logged_in": False},
    "no_window": {"in_tray": True},
    "tree_hidden": {"tree_hidden": True},
    "several": {"second_account": True},
    "frozen": {"frozen_until": 1e9},
}
USABLE = {"ready": {}, "no_chat_open": {"current": None}, "other_tab": {"tab": "contacts"}}


@pytest.mark.parametrize("state", UNUSABLE)
def test_an_unusable_wechat_is_named_as_such_and_gets_no_input(desktop, state):
    arrange(desktop, **UNUSABLE[state])

    with pytest.raises(NotReadyError) as refusal:
        WeChat().send(CLUB, "你好")

    assert refusal.value.state is WeChat().check()
    assert refusal.value.state.name.lower() == state
    assert (desktop.inputs, desktop.touched, desktop.front) == ([], [], OTHER_APP)


@pytest.mark.parametrize("state", USABLE)
def test_a_usable_wechat_is_checked_without_input_and_takes_a_message(desktop, state):
    arrange(desktop, **USABLE[state])

    assert WeChat().check().name.lower() == state
    assert (desktop.inputs, desktop.front) == ([], OTHER_APP)
    assert WeChat().send(CLUB, "你好").outcome == "sent"


@only("zh")
def test_check_says_what_to_do_and_fails_unless_wechat_can_be_used(desktop, cli):
    assert cli("desktop", "check")[:2] == (0, "WeChat is ready.\n")
    desktop.locked = True

    result = cli("desktop", "check", "--json")

    assert (result.code, result.json[0]["state"], result.json[0]["usable"]) == (1, "locked", False)
    assert "Unlock" in result.json[0]["fix"]


@only("macos", "en")
def test_only_check_asks_for_a_missing_permission(desktop, cli):
    desktop.trusted = False
    with pytest.raises(NotReadyError, match="Accessibility"):
        WeChat().send(CLUB, "你好")
    assert desktop.prompts == []

    assert cli("desktop", "check", "--json").json[0]["state"] == "not_trusted"
    assert desktop.prompts == ["accessibility", "screen recording"]


def test_another_system_is_told_how_to_see_replies(cli, monkeypatch):
    monkeypatch.setattr(drivers, "system", lambda: "Linux")

    for result in (cli("desktop", "check"), cli("desktop", "dump")):
        assert result.code == 1
        assert "WO_REPLY_BACKEND=stdout" in result.out + result.err


def test_a_dump_has_the_structure_and_nobodys_words(desktop, cli, home):
    desktop.open(desktop.add_chat("J.SECRET item_SECRET", ["SECRET"]).say("SECRET", "SECRET").say("SECRET", "Cancel"))
    desktop.current.draft, desktop.detached = "SECRET", desktop.friend
    desktop.raise_window("detached")
    arrange(desktop, query="SECRET", shown_query="SECRET", searching=True)

    assert cli("desktop", "dump", "-o", "tree.json").code == 0

    tree = (home / "tree.json").read_text(encoding="utf-8")
    assert json.loads(tree) == json.loads(cli("desktop", "dump").out)
    assert [word for word in ("SECRET", "Cancel", CLUB, "Mira", "家人") if word in tree] == []
    assert all(part in tree for part in ("chat_input_field", "session_item_<4>", "chat_bubble_item_view"))
    assert WORDS["search"][desktop.language == "zh"] in tree
    assert desktop.inputs == []


def test_a_hidden_tree_can_be_dumped(desktop):
    desktop.tree_hidden = True

    [window] = WeChat().dump()

    assert window["children"]


def test_the_user_can_add_labels(desktop, monkeypatch):
    monkeypatch.setitem(WORDS, "search", ("搜尋", "搜尋"))
    desktop.sidebar.remove(desktop.friend)
    desktop.changed()
    with pytest.raises(DesktopError, match=r"labels\.toml"):
        WeChat().open_chat(FRIEND)

    (state_folder() / "labels.toml").write_text('search_box = ["搜尋"]', encoding="utf-8-sig")

    assert WeChat().open_chat(FRIEND) == (FRIEND, "contact")


@only("windows", "zh")
@pytest.mark.parametrize("text", [b'serach_box = ["x"]', b'search_box = "x"', 'search_box = ["搜尋"]'.encode("gbk")])
def test_a_faulty_labels_file_is_named(desktop, cli, text):
    (state_folder() / "labels.toml").write_bytes(text)

    result = cli("desktop", "check")

    assert result.code == 1
    assert "labels.toml" in result.err
