"""Importing the `jsonl` format as WeChat Oracle 0.1 and people's own converters write it."""

import json

import pytest

import wechat_oracle
from harness import ARCHIVE, GROUP, MAY_15, SAMPLE_EXPORT, stored
from old_data import child, line, lines_of_export, write_file, write_lines
from test_samples import assert_reads_right
from wechat_oracle.chat.message import Audience


@pytest.fixture
def imported(cli):
    def run(*lines, path="chat.jsonl"):
        result = cli("ingest", "backfill", write_lines(lines, path))
        assert result.code == 0, result.err
        return stored()

    return run


def test_numeric_ids_are_read_exactly_and_zero_is_no_id(imported):
    messages = imported(
        line("a", wx_msg_id=2**64 - 1, group_id=77, sender_wxid=12345, t=str(MAY_15)),
        line("b", wx_msg_id="0", group_id="77", type="quote", reply_to_wx_msg_id=2**64 - 1),
        line("c", wx_msg_id="0", group_id="77"),
    )

    assert [(m.group_id, m.wx_msg_id, m.body) for m in messages] == [
        ("77", str(2**64 - 1), "a"),
        ("77", None, "b"),
        ("77", None, "c"),
    ]
    assert (messages[0].member.id, messages[1].quoted_id) == ("12345", messages[0].msg_id)


def test_twins_without_ids_stay_two_however_often_they_are_imported(imported):
    twins = [line("+1"), line("+1", group_id="other"), line("+1")]

    assert len(imported(*twins)) == len(imported(*twins)) == 3


def test_a_sender_with_only_a_name_is_one_member_whom_the_group_never_hears_named(imported):
    imported(line("a", sender_wxid=None, sender_display="欠钱的老王"), line("b", sender_wxid=None))
    imported(line("c", sender_wxid=None, sender_display="欠钱的老王", t=MAY_15 + 1), path="later.jsonl")

    found = stored(sender="老王")
    assert [(m.body, m.sender) for m in found] == [("a", "欠钱的老王"), ("c", "欠钱的老王")]
    with wechat_oracle.open_archive(ARCHIVE) as archive:
        assert "老王" not in repr(archive.messages.load([found[0].msg_id], Audience.GROUP))


def test_a_sender_known_only_by_name_gives_way_to_their_real_id(imported):
    imported(line("早", wx_msg_id="1", sender_wxid=None))

    assert [m.member.id for m in imported(line("早", wx_msg_id="1"))] == ["wxid_lan"]


def test_the_newest_names_win_whatever_the_order_of_lines(imported, cli):
    messages = imported(
        line("a"),
        line("c", t=MAY_15 + 20),
        line("b", t=MAY_15 + 10, sender_display="旧名", group_name="旧群名"),
        line("d", t=MAY_15 + 30, sender_display="wxid_lan", group_name=None),
    )

    assert {m.sender for m in messages} == {"林岚"}
    assert len(stored(sender="旧名")) == 4
    assert [group["name"] for group in cli("status", "--json").json[0]["groups"]] == ["邻里群"]


def test_a_live_line_wakes_nothing(imported):
    imported(line("@小助手 在吗", source="live", t=2**31))

    with wechat_oracle.open_archive(ARCHIVE) as archive:
        assert archive.db.value("SELECT count(*) FROM turns") == 0


@pytest.mark.parametrize(
    ("type_name", "content", "kind", "text"),
    [
        ("text", "[图片]", "text", "[图片]"),
        ("text", "\n早", "text", "早"),
        ("text", "[位置] 东门", "location", "东门"),
        ("image", "[图片缺失]", "image", ""),
        ("voice", "[语音缺失]", "voice", ""),
        ("voice", "[语音消息 - 转文字失败]", "voice", ""),
        ("voice", "八点半见", "voice", "八点半见"),
        ("video", "[视频缺失]", "video", ""),
        ("sticker", "[表情缺失]", "sticker", ""),
        ("sticker", "[表情包：加油]", "sticker", "加油"),
        ("link", "[链接] 清单\nhttps://example.com/a", "link", "清单\nhttps://example.com/a"),
        ("link", "[卡片] 订票\nhttps://example.com/b", "link", "订票\nhttps://example.com/b"),
        ("link", "[置顶] 须知", "link", "[置顶] 须知"),
        ("link", "[文件] 行程.txt", "file", "行程.txt"),
        ("link", "[转账 ￥90.00] 活动费", "transfer", "￥90.00 活动费"),
        ("link", "[红包: 恭喜发财]", "red_packet", "恭喜发财"),
        ("link", "[卡片] #接龙\n1. 林岚", "solitaire", "#接龙\n1. 林岚"),
        ("link", "[卡片]", "unknown", ""),
        ("link", "[微信新格式]", "channels", ""),
        ("link", '[视频号] "子言" 拍了拍 "高远"', "pat", '"子言" 拍了拍 "高远"'),
        ("link", "<msg><appmsg><title>合同.pdf</title><type>6</type></appmsg></msg>", "file", "合同.pdf"),
        ("forward", "[聊天记录]", "forward", ""),
        ("quote", "见[引用 格式]", "quote", "见\n> 格式"),
        ("system", "[语音通话] 03:12", "call", "03:12"),
        ("system", '"陈默" 撤回了一条消息0', "revoke", '"陈默" 撤回了一条消息'),
    ],
)
def test_labels_and_placeholders_are_not_text(imported, type_name, content, kind, text):
    (message,) = imported(line(content, type=type_name))

    assert (message.kind, message.text) == (kind, text)


def test_transcripts_keep_their_three_states(imported):
    messages = imported(*(line(type="image", t=MAY_15 + n, transcript=t) for n, t in enumerate([None, "", "通知"])))

    assert [m.transcript for m in messages] == [None, "", "通知"]


def test_forwarded_children_are_kept_in_order_with_their_media(imported, home):
    write_file("pictures/a.png")
    children = [child(1, "[图片]", 2, media_path="pictures/a.png"), child(0, "走南坡"), child(2, "[抱拳]")]

    (message,) = imported(line("[聊天记录]", type="forward", forwarded_items=children))

    assert [(c.kind, c.body) for c in message.children] == [("text", "走南坡"), ("image", ""), ("text", "[抱拳]")]
    assert (home / "data" / "media" / message.children[1].media.path).read_bytes() == b"picture"


def test_media_comes_only_from_the_files_own_folder_and_a_later_import_fills_a_gap(imported):
    outside = write_file("private.png").absolute()
    paths = ["../private.png", str(outside), r"C:\wo\data\media\g\images\a.png"]
    lines = [line(type="image", t=MAY_15 + n, media_path=path) for n, path in enumerate(paths)]
    assert [m.media for m in imported(*lines, path="in/chat.jsonl")] == [None] * 3

    write_file("in/media/g/images/a.png")

    assert [bool(m.media) for m in imported(*lines, path="in/chat.jsonl")] == [False, False, True]


def test_keys_of_other_programs_are_dropped(imported):
    (message,) = imported(line("早", author="林岚", kind="chat", url=None, names=3))

    assert (message.kind, message.body, message.author.name) == ("text", "早", "MEMBER")


def test_bad_lines_are_reported_by_number_and_the_rest_is_imported(cli):
    rows = [line("a"), line("b", t=1.5), line("c", type="poem"), {"t": 1, "type": "text"}, [], line("d", t=MAY_15 + 1)]
    text = "\ufeff" + "\r\n".join([*map(json.dumps, rows), "", '{"group_id": "cut'])

    result = cli("ingest", "backfill", write_file("chat.jsonl", text.encode()), "--json")

    assert (result.code, result.json[0]["added"], result.json[0]["skipped"]) == (1, 2, 5)
    assert [number for number in range(1, 9) if f"line {number}:" in result.err] == [2, 3, 4, 5, 8]


def test_a_recall_notice_hides_the_message_whose_id_it_carries(imported):
    messages = imported(line("说错了", wx_msg_id="5"), line('"林岚" 撤回了一条消息', wx_msg_id="5", type="system"))

    assert [(m.group_id, m.kind, m.hidden) for m in messages] == [(GROUP, "text", True), (GROUP, "revoke", False)]


@pytest.mark.parametrize("old_first", [True, False])
@pytest.mark.parametrize("with_ids", [True, False])
def test_rows_of_0_1_merge_with_the_same_messages_from_weflow(cli, old_first, with_ids):
    lines = [one if with_ids else one | {"wx_msg_id": None} for one in lines_of_export(SAMPLE_EXPORT)]
    sources = [write_lines(lines), SAMPLE_EXPORT]

    for source in sources if old_first else sources[::-1]:
        assert cli("ingest", "backfill", source).code == 0

    assert_reads_right(stored(), lossy_as="export")
