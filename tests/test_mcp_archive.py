"""The archive, as an MCP client sees it."""

import base64
import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import MCPError
from PIL import Image

from asking import OTHER_GROUP, group_fixture  # noqa: F401
from harness import GROUP, GROUP_NAME
from mcp_client import FRIEND, add_chat, clients_fixture  # noqa: F401
from media_files import blank, encoded
from wechat_oracle.archive.index.search import Search
from wechat_oracle.chat.content import Forwarded, MediaFile
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing

WRITERS = {"update_group_memory", "update_persona_drift"}


def saved(data):
    folder = Path("data/media")
    folder.mkdir(exist_ok=True)
    file = folder / f"{len(list(folder.iterdir()))}.png"
    file.write_bytes(data)
    return MediaFile(file.name, len(data))


def ids_in(text):
    return [int(found) for found in re.findall(r"^\[(\d+)\]", text, re.MULTILINE)]


def audit():
    return [json.loads(line) for line in Path("data/mcp.log").read_text(encoding="utf-8").splitlines()]


def everything_told_of(session, group_id, msg_id):
    """What every tool says, given this group and this message."""
    known = {"group_id": group_id, "msg_id": msg_id, "parent_msg_id": msg_id, "seq": 0, "period": "2025"}
    results = {
        name: session.call(name, **{key: known.get(key, "林岚") for key in tool.input_schema.get("required", ())})
        for name, tool in session.tools.items()
    }
    return {name: result for name, result in results.items() if name != "list_groups"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_lists_the_groups_searches_one_and_reads_around_a_hit(group, clients, mode):
    hit, after = group.say("王医生看牙不错"), group.say("在哪家诊所", "周野")
    session = clients.archive(mode=mode)

    assert session.text("list_groups") == f"{GROUP} | 邻里群 | 3 messages | 2025-05-15 10:01 to 2025-05-15 10:03"
    result = session.call("search_group_messages", group_id="邻里", query="看牙", limit=1)
    assert result.content[0].text.startswith(f"[{hit}] 2025-05-15 10:02 林岚: 王医生看牙不错")
    assert result.structured_content is None  # or the model would read it twice
    assert f"[{after}]" in session.text("get_message_context", group_id=GROUP, msg_id=hit)


def test_every_tool_is_annotated_and_takes_its_group_first(group, clients):
    tools = clients.archive(write=True).tools

    assert {name for name, tool in tools.items() if not tool.annotations.read_only_hint} == WRITERS
    assert {name for name, tool in tools.items() if tool.annotations.destructive_hint} == WRITERS
    assert tools.keys().isdisjoint({"stay_silent", "schedule_followup", "reply_to_messages_by_chat"})
    for name in tools.keys() - {"list_groups"}:
        assert tools[name].description
        assert (
            next(iter(tools[name].input_schema["properties"])) == tools[name].input_schema["required"][0] == "group_id"
        )


def test_without_write_the_writing_tools_do_not_exist(group, clients):
    session = clients.archive()

    assert all(tool.annotations.read_only_hint for tool in session.tools.values())
    session.text("read_group_memory", group_id=GROUP)
    assert "Unknown tool" in session.refusal("update_group_memory", group_id=GROUP, notes_text="林岚是领队")
    assert "领队" not in session.text("read_group_memory", group_id=GROUP)


def test_with_write_memory_is_read_then_replaced_and_cites_only_what_was_shown(group, clients):
    seen, unseen = group.say("我来当领队"), group.say("我管账", "周野", pause=86_400)
    session, notes = clients.archive(write=True), f"林岚是领队[{seen}]\n周野管账[{unseen}]"

    assert "read_group_memory" in session.refusal("update_group_memory", group_id=GROUP, notes_text=notes)
    session.text("get_message_context", group_id=GROUP, msg_id=seen, before=0, after=0)
    session.text("read_group_memory", group_id=GROUP)
    session.text("update_group_memory", group_id=GROUP, notes_text=notes)

    memory = clients.archive().text("read_group_memory", group_id=GROUP)
    assert re.findall(r"\[(\d+)\]", memory) == [str(seen)]
    assert "周野管账" in memory


def test_a_write_over_another_clients_write_is_refused(group, clients):
    first, second = clients.archive(write=True), clients.archive(write=True)
    for session in (first, second):
        session.text("read_persona_drift", group_id=GROUP)

    first.text("update_persona_drift", group_id=GROUP, drift_text="说话简短")
    second.refusal("update_persona_drift", group_id=GROUP, drift_text="多用表情")

    assert second.text("read_persona_drift", group_id=GROUP) == "说话简短"


def test_no_tool_reaches_a_group_that_is_not_served_nor_its_messages_by_id(group, clients):
    children = (Forwarded("老许", "SECRET", "image", media=saved(blank(50))),)
    elsewhere = [
        group.say("SECRET", group=OTHER_GROUP, kind="image", media=saved(blank(60)), transcript="SECRET"),
        group.say("SECRET", group=OTHER_GROUP, kind="voice", transcript="SECRET"),
        group.say("SECRET", group=OTHER_GROUP, kind="forward", children=children),
    ]
    session = clients.archive(GROUP_NAME, write=True)

    assert OTHER_GROUP not in session.text("list_groups")
    for reference in (OTHER_GROUP, "球友群"):
        assert all(result.is_error for result in everything_told_of(session, reference, elsewhere[0]).values())
    for msg_id in elsewhere:
        for result in everything_told_of(session, GROUP, msg_id).values():
            assert result.content[0].type == "text"
            assert "SECRET" not in result.content[0].text


def test_a_chat_that_is_not_served_cannot_be_told_from_one_that_does_not_exist(group, clients):
    add_chat(OTHER_GROUP, "球友群")
    session = clients.archive(GROUP)

    assert "大家好" in session.text("search_group_messages", group_id="群")  # which both names hold
    hidden, absent = (session.refusal("search_group_messages", group_id=name) for name in ("球友群", "牌友群"))
    assert hidden.replace("球", "牌") == absent


def test_a_private_chat_is_served_only_when_named(group, clients):
    add_chat(FRIEND, "老许", "借我两千")
    by_default, named = clients.archive(), clients.archive("老许", GROUP)

    assert "老许" not in by_default.text("list_groups")
    assert all(result.is_error for result in everything_told_of(by_default, FRIEND, 2).values())
    assert re.search(f"^{FRIEND} .* private chat\n{GROUP}", named.text("list_groups"))
    assert "借我两千" in named.text("search_group_messages", group_id=FRIEND)


def test_a_running_server_sees_new_messages_and_a_name_stays_with_the_group_that_had_it(group, clients):
    everything, named = clients.archive(), clients.archive(GROUP_NAME)
    add_chat(GROUP, "新名字", "改名了")
    add_chat(OTHER_GROUP, GROUP_NAME, "冒名的群")

    assert "改名了" in named.text("search_group_messages", group_id=GROUP)
    named.refusal("search_group_messages", group_id=GROUP_NAME)
    assert "冒名的群" in everything.text("search_group_messages", group_id=GROUP_NAME)


def test_recalled_messages_and_members_who_opted_out_reach_no_tool(group, clients):
    recalled = group.say("SECRET", kind="image", media=saved(blank(50)), transcript="SECRET")
    quote = group.say("收到", kind="quote", reply_to=group.message(recalled).wx_msg_id, quote_text="SECRET")
    private = group.say("SECRET", "周野")
    session = clients.archive()
    assert "SECRET" in session.text("search_group_messages", group_id=GROUP)

    group.recall(recalled)
    with archive_for_writing(load_settings()) as archive:
        archive.opt(archive.groups.find(GROUP).key, group.message(private).member.id, out=True)

    for msg_id in (recalled, quote, private):
        for result in everything_told_of(session, GROUP, msg_id).values():
            assert "SECRET" not in result.content[0].text


def test_pages_are_bounded_and_together_hold_every_message_once(group, clients):
    ids = [1, *group.chatter(90, "第{}句" + "很长的话" * 100)]
    session = clients.archive()

    @settings(max_examples=8)
    @given(st.integers(7, 10**6), st.sampled_from(["compact", "full"]))
    def check(limit, mode):
        found, more = [], [0]
        while more:
            text = session.text("search_group_messages", group_id=GROUP, limit=limit, mode=mode, offset=int(more[0]))
            assert len(text) <= 12_000
            found, more = found + ids_in(text), re.findall(r"offset=(\d+)\W*\Z", text)
        assert found == ids[::-1]

    check()


def test_the_list_of_groups_has_pages_and_a_name_cannot_forge_a_line(group, clients):
    with archive_for_writing(load_settings()) as archive:
        for number in range(70):
            archive.writer().store(Batch(Chat(f"{number}@chatroom", "群\n" * 500), [Post(t=1, body="好")]))
    session = clients.archive()

    *first, more = session.text("list_groups").splitlines()
    rest = session.text("list_groups", offset=int(re.search(r"offset=(\d+)", more)[1])).splitlines()

    assert len({line.split(" | ")[0] for line in first + rest}) == len(first + rest) == 71
    assert max(map(len, first)) < 150


def test_a_picture_comes_as_it_is_or_smaller_if_clients_would_refuse_it(group, clients):
    small, photo = blank(300), encoded(Image.new("RGB", (4000, 3000), "red"), "JPEG")
    ids = [group.say("", kind="image", media=saved(data)) for data in (small, photo, blank(300, 9000))]
    bundle = group.say("记录", kind="forward", children=(Forwarded("老许", "", "image", media=saved(small)),))
    session = clients.archive()

    def loaded(msg_id, **arguments):
        blocks = session.call("load_image", group_id=GROUP, msg_id=msg_id, **arguments).content
        return [(block.mime_type, base64.b64decode(block.data)) for block in blocks]

    assert loaded(ids[0]) == loaded(bundle, seq=0) == [("image/png", small)]
    assert [Image.open(io.BytesIO(data)).size for _, data in loaded(ids[1])] == [(1501, 1125)]
    assert [kind for kind, _ in loaded(ids[2])] == ["image/jpeg"] * 3


def test_a_picture_that_cannot_be_loaded_is_an_error(group, clients):
    broken = [None, MediaFile("gone.png", 1), saved(b"text"), saved(blank(900, 900)[:120])]
    ids = [1, 10**30, *(group.say("", kind="image", media=media) for media in broken)]
    session = clients.archive()

    for msg_id in ids:
        assert "server failed" not in session.refusal("load_image", group_id=GROUP, msg_id=msg_id)
    assert "seq" in session.refusal("load_image", group_id=GROUP, msg_id=ids[2], seq=-1)


def test_bad_arguments_are_explained(group, clients):
    session = clients.archive()

    assert "group_id is missing" in session.refusal("search_group_messages", query="牙医")
    assert "limit" in session.refusal("search_group_messages", group_id=GROUP, limit="many")
    assert "日期" in session.refusal("search_group_messages", group_id=GROUP, start_date="someday")
    assert "keyword" in session.text("search_group_messages", group_id=GROUP, keyword="牙医")
    assert "no argument 'page'" in session.refusal("list_groups", page=2)
    assert len(session.refusal("search_group_messages", group_id="群" * 10_000)) < 1000


def test_a_list_may_come_as_json_text(group, clients):
    link = group.say("攻略", kind="link")

    assert ids_in(clients.archive().text("search_group_messages", group_id=GROUP, types='["link"]')) == [link]


def test_every_call_is_audited_without_what_it_returned(group, clients, monkeypatch):
    group.say("王医生看牙不错")
    session = clients.archive(write=True)
    session.text("search_group_messages", group_id=GROUP, query="看牙\n")
    session.refusal("update_group_memory", group_id=OTHER_GROUP, notes_text="长" * 500)
    session.refusal("drop_everything")
    monkeypatch.setattr(Search, "find", lambda *_: 1 / 0)

    assert "division" not in session.refusal("search_group_messages", group_id=GROUP)
    assert [(line["tool"], line["arguments"], line["ok"]) for line in audit()] == [
        ("search_group_messages", {"group_id": GROUP, "query": "看牙\n"}, True),
        ("update_group_memory", {"group_id": OTHER_GROUP, "notes_text": "(500 characters)"}, False),
        ("drop_everything", {}, False),
        ("search_group_messages", {"group_id": GROUP}, False),
    ]
    assert "王医生" not in str(audit())


@pytest.mark.parametrize(("language", "word"), [("zh", "确认"), ("en", "approve")])
def test_prompts_name_tools_that_exist_and_only_groups_that_are_served(group, clients, configure, language, word):
    add_chat(FRIEND, "老许")
    configure(language=language)
    session = clients.archive()

    assert session.prompts == ["catch_up", "draft_reply"]
    catch_up, draft = (
        session.prompt("catch_up", group="邻里", period="2025-05"),
        session.prompt("draft_reply", group=GROUP),
    )
    assert GROUP in catch_up
    assert word in draft
    assert set(re.findall("[a-z]+_[a-z_]+", catch_up + draft)) <= session.tools.keys()
    for arguments, cause in (({"group": FRIEND}, "No group"), ({"group": GROUP, "period": "someday"}, "not a date")):
        with pytest.raises(MCPError, match=cause):
            session.prompt("catch_up", **arguments)
