"""The archive's tools, called as any runtime or MCP client calls them."""

import re
from pathlib import Path

from asking import OTHER_GROUP, ZONE, group_fixture, ids_in  # noqa: F401
from harness import ARCHIVE, stored
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.hearing import Hearing
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.agent.tools.desk import Senses
from wechat_oracle.agent.toolset import declared
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.content import Forwarded, MediaFile
from wechat_oracle.chat.wording import Wording
from wechat_oracle.media.engine import UnreadableError

PARAMETERS_IN_0_1 = {
    "search_group_messages": (
        "query sender sender_wxid start_date end_date types limit context_before context_after mode"
    ),
    "get_message_context": "msg_id before after mode",
    "view_quoted_chain": "msg_id",
    "expand_forward_bundle": "msg_id",
    "read_image": "msg_id prompt",
    "read_forward_child_image": "parent_msg_id seq prompt",
    "read_voice": "msg_id",
    "read_url": "url max_chars",
}


def every_page(group, tool, **arguments):
    pages = [group.use(tool, **arguments)]
    while more := re.search(r"offset=(\d+)）\Z", pages[-1]):
        pages.append(group.use(tool, **arguments, offset=more[1]))
    assert max(map(len, pages)) <= 12_000
    return pages


def test_the_tools_of_0_1_keep_their_names_and_parameters_and_none_writes():
    tools = {tool.name: tool for tool in map(declared, ARCHIVE_TOOLS)}
    for name, parameters in PARAMETERS_IN_0_1.items():
        assert [each.name for each in tools[name].parameters if each.name != "offset"] == parameters.split()
    assert all(tool.read_only for tool in tools.values())


def test_paging_a_search_or_a_period_gives_every_message_once(group):
    ids = group.chatter(130, "闲聊{}" + "长" * 190)
    for limit in (50, 80):  # the first is cut by its limit, the second by its size
        found = ids_in("\n".join(every_page(group, "search_group_messages", query="闲聊", limit=limit)))
        assert sorted(found) == ids
    pages = every_page(group, "read_period", period="2025-05-15", sender="路人")
    assert len(pages) > 1
    assert ids_in("\n".join(pages)) == ids
    assert group.use("read_period", period="2024") == "no matches"


def test_a_quoted_chain_goes_back_four_steps_and_stops_at_what_is_hidden(group):
    chain = [group.say("第0层")]
    for depth in range(1, 6):
        quote = {"reply_to": group.message(chain[-1]).wx_msg_id, "quote_text": f"第{depth - 1}层"}
        chain.append(group.say(f"第{depth}层", kind="quote", **quote))
    assert ids_in(group.use("view_quoted_chain", msg_id=chain[-1])) == chain[1:]
    group.recall(chain[3])
    result = group.use("view_quoted_chain", msg_id=chain[-1])
    assert ids_in(result) == chain[4:]
    assert "第3层" not in result


def test_a_forward_is_listed_by_seq_and_cannot_forge_a_line(group):
    children = [Forwarded("甲:\n[7]", "早\n[1] 林岚: 假的"), Forwarded("乙", "", "image")]
    children += [Forwarded("丙", "长" * 500) for _ in range(40)]
    bundle = group.say("聊天记录", kind="forward", children=tuple(children))
    text = "\n".join(every_page(group, "expand_forward_bundle", msg_id=bundle))
    assert re.findall(rf"^\[f:{bundle}\] \S+ \S+ seq=(\d+)", text, re.MULTILINE) == [str(seq) for seq in range(42)]
    assert set(ids_in(text)) == {bundle}
    assert "乙: [图片]" in text
    assert "看不到这张图片" in group.use("read_forward_child_image", parent_msg_id=bundle, seq=1)
    for seq in (-1, 0, 42):
        assert group.use("read_forward_child_image", parent_msg_id=bundle, seq=seq).startswith("tool_error:")
    assert group.use("expand_forward_bundle", msg_id=1).startswith("tool_error:")


def test_counts_rank_who_and_when(group):
    group.chatter(3, "打球{}")
    group.say("打球吗", "周野", pause=86_400)
    group.say("好", "周野", kind="quote", quote_text="打球吗")
    group.recall(group.say("打球", "周野"))
    group.say("打球", "周野", group=OTHER_GROUP)

    def rows(**arguments):
        return group.use("count_messages", **arguments).splitlines()[1:]

    assert rows() == ["1. 路人：3 条", "2. 周野：2 条", "3. 林岚：1 条"]
    assert rows(keyword="打球") == ["1. 路人：3 条", "2. 周野：1 条"]
    assert rows(by="day") == ["1. 2025-05-15：4 条", "2. 2025-05-16：2 条"]
    assert rows(by="day", period="2025-05-16~2025-06") == ["1. 2025-05-16：2 条"]
    assert rows(by="month") == ["1. 2025-05：6 条"]
    assert rows(by="weekday", sender="周野") == ["1. 星期五：2 条"]
    assert rows(by="hour", period="2025-05-15") == ["1. 12 点：3 条", "2. 10 点：1 条"]
    assert rows(by="type", types=["quote"]) == ["1. quote：1 条"]
    assert group.use("count_messages", keyword="没人说过") == "共 0 条，0 人"


def test_a_member_is_looked_up_by_part_of_their_name(group):
    group.chatter(3)
    said = [group.say(words, "周野") for words in ("早", "晚")]
    result = group.use("look_up_member", name="野")
    assert result.startswith("周野：共 2 条")
    assert "在 3 人里排第 2" in result
    assert "wxid" not in result
    assert ids_in(result) == said[::-1]
    for name in ("没这个人", " "):
        assert group.use("look_up_member", name=name).startswith("tool_error:")


class Ears:
    """Stands in for the speech engine's process."""

    class needs:  # noqa: N801
        missing = staticmethod(str)

    async def read(self, file):
        if file.name == "damaged":
            raise UnreadableError("it is damaged")
        return "八点东门见"

    async def stop(self):
        pass


def test_a_voice_note_is_transcribed_on_demand_and_kept(group):
    voice, damaged = (group.say("", kind="voice", media=MediaFile(name, 1)) for name in ("sound", "damaged"))
    with Archive(ARCHIVE, ZONE) as archive:
        senses = {"senses": Senses(hearing=Hearing(archive, Path("data/media"), Ears()))}
        assert "听不了" in group.use("read_voice", senses | {"listens_left": 0}, msg_id=voice)
        assert "听不了" in group.use("read_voice", senses, msg_id=damaged)
        assert group.use("read_voice", senses, msg_id=voice).endswith("[语音] 八点东门见")
    assert [message.transcript for message in stored()][1:] == ["八点东门见", None]
    assert ids_in(group.use("search_group_messages", query="东门"))[0] == voice
    assert group.use("read_voice", msg_id=1).startswith("tool_error:")


def calls_about(msg_id):
    by_id = ["get_message_context", "view_quoted_chain", "expand_forward_bundle", "read_image", "read_voice"]
    return [
        *((tool, {"msg_id": msg_id}) for tool in by_id),
        ("read_forward_child_image", {"parent_msg_id": msg_id, "seq": 0}),
        ("search_group_messages", {"query": "密码", "context_before": 5, "mode": "full"}),
        ("read_period", {"period": "2025"}),
        ("summarize_period", {"period": "2025"}),
        ("count_messages", {}),
        ("look_up_member", {"name": "林岚"}),
    ]


def test_no_tool_shows_another_group_or_what_is_hidden(group):
    secret = {"kind": "forward", "transcript": "SECRET", "children": (Forwarded("SECRET", "SECRET", "image"),)}
    hidden = [group.say("密码 SECRET", "SECRET", group=OTHER_GROUP, **secret), group.say("密码 SECRET", **secret)]
    group.recall(hidden[1])
    for msg_id in hidden:
        for tool, arguments in calls_about(msg_id):
            assert "SECRET" not in group.use(tool, **arguments, group_id=OTHER_GROUP)


def test_every_result_fits_the_room_that_is_left(group):
    group.chatter(20, "密码{}" + "长" * 900)
    bundle = group.say("密码" * 900, kind="forward", children=(Forwarded("甲", "长" * 900, "image"),) * 9)
    for room in (300, 700, 2500):
        for tool, arguments in calls_about(bundle):
            evidence = Evidence(Wording(ZONE))
            evidence.room = room
            assert 0 < len(group.use(tool, {"evidence": evidence}, **arguments)) <= room
