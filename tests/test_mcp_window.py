"""Desktop WeChat through MCP: `wechat-mcp`, and `mcp serve --desktop`. The real drivers work a simulated window."""

import json
import sys
from pathlib import Path

import pytest

from asking import OTHER_GROUP, group_fixture  # noqa: F401
from harness import GROUP, GROUP_NAME
from mcp_client import FRIEND, add_chat, clients_fixture  # noqa: F401
from standins.desktop import ME, NOTICE, Desktop
from wechat_oracle.cli.wechat_mcp import main
from wechat_oracle.desktop.errors import OverLimitError
from wechat_oracle.desktop.wechat import WeChat
from wechat_oracle.service import sending
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing

FETCH, REPLY, MOMENTS = "fetch_messages_by_chat", "reply_to_messages_by_chat", "fetch_moments_by_name"
ADD, PUBLISH = "add_contact_by_wechat_id", "publish_moment_without_media"
BOTH_SYSTEMS = pytest.mark.parametrize("desktop", [("windows", "zh"), ("macos", "en")], indirect=True, ids=str)


def furnished(system="macos", language="en"):
    desktop = Desktop(system, language)
    desktop.add_chat(GROUP_NAME, members=["林岚", "周野"]).say("林岚", "大家好")
    desktop.add_chat("球友群", members=["老许"]).say("老许", "周六打球")
    desktop.add_chat("老许").say(NOTICE, "17:01").say("老许", "借我两千").say(ME, "没有")
    desktop.strangers |= {"wxid_new", "wxid_other"}
    return desktop


@pytest.fixture
def desktop(request, monkeypatch):
    monkeypatch.setattr(sending, "name_reader", lambda: None)  # OCR takes seconds to load
    with furnished(*getattr(request, "param", ())).installed() as desktop:
        yield desktop


def test_the_command_serves_from_any_folder_and_keeps_its_log_out_of_it(clients, home):
    (folder := home / "another project").mkdir()
    (folder / ".env").write_bytes("名字=别人的".encode("gbk"))
    desktop, command = furnished(), ["-c", "from wechat_oracle.cli.wechat_mcp import main; main()", "--mcp-debug"]
    env = desktop.for_subprocess(home) | {"WO_STATE_DIR": str(home / "state")}
    session = clients.spawn(sys.executable, command, env, folder, mode="legacy")

    assert session.client.server_info.name == "WeChat Helper MCP Server"
    assert session.data(REPLY, chat_name="老许", reply_message="明天见🙂")["sent"]
    assert desktop.reload().sent == [("老许", "明天见🙂", ())]
    assert f'"tool": "{REPLY}"' in (home / "state" / "wechat_mcp.log").read_text(encoding="utf-8")
    assert [path.name for path in folder.iterdir()] == [".env"]


def test_the_log_goes_where_the_setting_says(monkeypatch):
    monkeypatch.setenv("WECHAT_MCP_LOG_DIR", "my/logs")
    monkeypatch.setenv("WECHAT_MCP_TOKEN", "not a token")  # so that it stops there
    monkeypatch.setattr(sys, "argv", ["wechat-mcp", "--transport", "streamable-http", "--port", "0"])
    with pytest.raises(SystemExit, match="1"):
        main()

    assert "no archive" in Path("my/logs/wechat_mcp.log").read_text(encoding="utf-8")


def test_the_tools_have_the_parameters_that_existing_clients_know(clients):
    def signature(tool):
        return [(name, about.get("default", ...)) for name, about in tool.input_schema["properties"].items()]

    optional = [("friending_msg", None), ("remark", None), ("tags", None), ("privacy", None)]
    assert {name: signature(tool) for name, tool in clients.window().tools.items()} == {
        FETCH: [("chat_name", ...), ("last_n", 50)],
        REPLY: [("chat_name", ...), ("reply_message", None)],
        ADD: [("wechat_id", ...), *optional, ("hide_my_posts", False), ("hide_their_posts", False)],
        PUBLISH: [("content", ...), ("publish", True)],
        MOMENTS: [("name", ...), ("last_n", 10)],
    }


@BOTH_SYSTEMS
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_chat_is_read_and_answered(desktop, clients, mode):
    session = clients.window(mode=mode)

    result = session.call(FETCH, chat_name="老许")
    messages = result.structured_content["result"]
    assert [json.loads(block.text) for block in result.content] == messages
    assert [(each["sender"], each["text"]) for each in messages] == [("OTHER", "借我两千"), ("ME", "没有")]
    assert session.data(REPLY, chat_name="老许", reply_message="[1]") == {
        "chat_name": "老许",
        "reply_message": "[1]",
        "sent": True,
    }
    assert desktop.sent == [("老许", "[1]", ())]


@pytest.mark.parametrize("text", [None, " \n"])
def test_a_reply_with_no_text_only_opens_the_chat(desktop, clients, text):
    result = clients.window().data(REPLY, chat_name="球友群", reply_message=text)

    assert result == {"chat_name": "球友群", "reply_message": text, "sent": False}
    assert (desktop.current.name, desktop.sent) == ("球友群", [])


def test_a_name_that_is_not_exact_gets_candidates_and_no_message(desktop, clients):
    desktop.add_chat("球友老王")
    session, candidates = clients.window(), {"contacts": ["球友老王"], "group_chats": ["球友群"]}

    [fetched], replied = (
        session.data(FETCH, chat_name="球友"),
        session.data(REPLY, chat_name="球友", reply_message="好"),
    )

    assert fetched == {"error": fetched["error"], "chat_name": "球友", "candidates": candidates, "tool": FETCH}
    assert replied == fetched | {"tool": REPLY, "reply_message": "好", "sent": False}
    assert desktop.sent == []


def test_a_failure_is_an_ordinary_result_that_names_the_cause(desktop, clients):
    session = clients.window()
    assert "last_n" in session.data(FETCH, chat_name="老许", last_n=0)[0]["error"]
    desktop.chats[2].draft = "还没写完"
    assert "draft" in session.data(REPLY, chat_name="老许", reply_message="好")["error"]
    desktop.running = False

    [result] = session.data(FETCH, chat_name="老许")
    assert result.keys() == {"error", "chat_name"}
    assert "not running" in result["error"]
    assert (desktop.chats[2].draft, desktop.sent) == ("还没写完", [])


def test_a_send_that_may_have_gone_out_says_not_to_repeat_it(desktop, clients, monkeypatch):
    def failing_after_enter(*_, before_enter):
        before_enter()
        raise OSError

    session = clients.window()
    desktop.before("enter", lambda: desktop.switch_unannounced(desktop.chats[1]))
    results = [session.data(REPLY, chat_name="老许", reply_message="好")]
    monkeypatch.setattr(WeChat, "send", failing_after_enter)
    results.append(session.data(REPLY, chat_name="老许", reply_message="好"))

    for result in results:
        assert (result["sent"], result["unconfirmed"]) == (False, True)
        assert "Do not send it again" in result["error"]


def test_the_limit_on_sending_is_the_accounts_and_nothing_goes_out_later(desktop, clients, configure):
    configure(reply_max_per_minute=1)
    session, bot = clients.window(), WeChat(per_minute=1)
    bot.send(GROUP_NAME, "一")

    assert session.data(REPLY, chat_name="老许", reply_message="二")["sent"]
    assert "limit" in session.data(REPLY, chat_name="老许", reply_message="三")["error"]
    with pytest.raises(OverLimitError):
        bot.send(GROUP_NAME, "四")
    desktop.sleep(120)
    assert [each.text for each in desktop.sent] == ["一", "二"]


@BOTH_SYSTEMS
def test_a_friend_request_goes_out_as_the_result_says(desktop, clients):
    session, asked = clients.window(), {"wechat_id": "wxid_new", "friending_msg": "我是邻居", "remark": "小新"}
    other = {"wechat_id": "wxid_other", "friending_msg": None, "remark": None}

    open_to_all = session.data(ADD, **asked, hide_my_posts=True)
    restricted = session.data(ADD, **other, privacy=" Chats Only ", tags="邻居", hide_my_posts=True)

    assert open_to_all == asked | {"tags": None, "privacy": "all", "hide_my_posts": True, "hide_their_posts": False}
    assert restricted == other | {"tags": "邻居", "privacy": "chats_only", "tags_applied": False}
    first, second = desktop.friend_requests
    assert list(first.values()) == ["wxid_new", "我是邻居", "小新", False, True, False]
    assert second["chats_only"]


def test_a_slip_in_a_friend_request_never_widens_access(desktop, clients):
    session = clients.window()

    assert session.data(ADD, wechat_id="wxid_new", privacy="chat_only")["stage"] == "validate_input"
    assert "privacy_mode" in session.refusal(ADD, wechat_id="wxid_new", privacy_mode="chats_only")
    assert session.data(ADD, wechat_id="wxid_nobody").keys() == {"error", "wechat_id", "stage"}
    assert desktop.friend_requests == []


def test_moments_are_published_up_to_the_days_cap_or_only_filled_in(desktop, clients):
    session = clients.window()

    assert session.data(PUBLISH, content=" ")["stage"] == "validate_input"
    results = [session.data(PUBLISH, content=f"第{number}条") for number in range(6)]
    assert results[0] == {"content": "第0条", "posted": True}
    assert results[5].keys() == {"error", "content", "stage"}
    assert session.data(PUBLISH, content="草稿", publish=False) == {"content": "草稿", "posted": False}
    assert (len(desktop.published), desktop.composer) == (5, "草稿")


def test_moments_are_read_by_name(desktop, clients):
    desktop.feed = ["Bob lunch 2 minute(s) ago", "Ann at the lake 5 minute(s) ago"]

    [moment] = clients.window().data(MOMENTS, name="Ann")

    assert (moment["text"], moment["raw"]) == ("at the lake", desktop.feed[1])


@pytest.mark.parametrize("server", ["wechat-mcp", "mcp serve"])
def test_an_archive_names_the_senders_and_what_it_hides_is_not_read_off_the_window(desktop, group, clients, server):
    secret = group.say("我住三栋 SECRET", "周野")
    group.say("知道了", kind="quote", reply_to=group.message(secret).wx_msg_id, quote_text="我住三栋 SECRET")
    with archive_for_writing(load_settings()) as archive:
        archive.opt(archive.groups.find(GROUP).key, group.message(secret).member.id, out=True)
    desktop.chats[0].say("周野", "我住三栋 SECRET").say("林岚", "知道了\n引用 周野 的消息 : 我住三栋 SECRET")
    session = clients.window() if server == "wechat-mcp" else clients.archive(desktop=True)

    messages = session.data(FETCH, chat_name=GROUP_NAME)

    assert [message["text"] for message in messages] == ["大家好", "知道了"]
    assert messages[0]["sender_name"] == "林岚"


@pytest.mark.parametrize(
    ("groups", "write", "expected"),
    [
        ([], False, {FETCH, MOMENTS}),
        ([], True, {FETCH, MOMENTS, REPLY, ADD, PUBLISH}),
        ([GROUP], False, {FETCH}),
        ([GROUP], True, {FETCH, REPLY}),
    ],
)
def test_the_archives_server_registers_only_the_window_tools_that_its_limits_allow(
    group, clients, groups, write, expected
):
    with_window, without = (clients.archive(*groups, write=write, desktop=flag).tools for flag in (True, False))

    assert with_window.keys() - without.keys() == expected


@BOTH_SYSTEMS
def test_by_default_it_opens_any_group_and_no_private_chat(desktop, group, clients):
    add_chat(FRIEND, "老许")
    session = clients.archive(write=True, desktop=True)

    assert session.data(REPLY, chat_name="球友群", reply_message="来")["sent"]
    for name in ("老许", "老", FRIEND):
        [fetched], replied = (
            session.data(FETCH, chat_name=name),
            session.data(REPLY, chat_name=name, reply_message="好"),
        )
        assert fetched["candidates"] == replied["candidates"] == {"contacts": [], "group_chats": []}
    assert desktop.sent == [("球友群", "来", ())]


def test_with_named_chats_it_opens_those_and_does_not_touch_the_window_for_others(desktop, group, clients):
    add_chat(FRIEND, "老许")
    add_chat(OTHER_GROUP, "球友群")
    session = clients.archive(GROUP, FRIEND, write=True, desktop=True)

    for name in ("球友群", OTHER_GROUP, "邻里"):
        refused = session.data(REPLY, chat_name=name, reply_message="好")
        assert refused["candidates"] == {"contacts": ["老许"], "group_chats": [GROUP_NAME]}
        assert "error" in session.data(FETCH, chat_name=name)[0]
    assert desktop.inputs == []
    assert session.data(FETCH, chat_name="老许")[0]["text"] == "借我两千"
    assert session.data(REPLY, chat_name=GROUP, reply_message="好")["sent"]
    assert desktop.sent == [(GROUP_NAME, "好", ())]


def test_a_namesake_of_a_served_group_is_neither_read_nor_written_to(desktop, group, clients):
    session = clients.archive(GROUP, write=True, desktop=True)
    desktop.open(desktop.add_chat(GROUP_NAME).say(GROUP_NAME, "SECRET"))
    assert [message["text"] for message in session.data(FETCH, chat_name=GROUP_NAME)] == ["大家好"]

    add_chat(OTHER_GROUP, GROUP_NAME)

    assert "Several chats" in session.data(REPLY, chat_name=GROUP, reply_message="好")["error"]
    assert desktop.sent == []
