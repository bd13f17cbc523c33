"""What old builds, raw XML and odd rows read as."""

from xml.sax.saxutils import escape

import pytest

from harness import MAY_15, row, stored, write_export


@pytest.fixture
def read(cli):
    def one(content, local_type, **fields):
        assert cli("ingest", "backfill", write_export([row(content, localType=local_type, **fields)])).code == 0
        (message,) = stored()
        return message

    return one


def card(subtype, inner):
    return f"<msg><appmsg>{inner}<type>{subtype}</type></appmsg></msg>"


@pytest.mark.parametrize(
    ("content", "local_type", "fields", "kind", "text"),
    [
        ("新功能", 777, {}, "unknown", "新功能"),
        ("笔记标题", 24 << 32 | 49, {}, "unknown", "笔记标题"),
        ("<msg><fresh><words>新卡片</words></fresh></msg>", 778, {}, "unknown", "新卡片"),
        ("<msg>不是 XML</msg>", 1, {}, "text", "<msg>不是 XML</msg>"),
        ("[图片]", 1, {}, "text", "[图片]"),
        ("9@openim:\n企业微信", 1, {"senderUsername": "9@openim"}, "text", "企业微信"),
        ("[聊天记录] 旧的转发", 19 << 32 | 49, {}, "forward", "旧的转发"),
        ("[动画表情]", 47, {}, "sticker", ""),
        ("[表情包：笑死]", 47, {}, "sticker", "笑死"),
        (None, 3, {}, "image", ""),
        ("周六或/周日都行", 34, {}, "voice", "周六或/周日都行"),
        ("[语音消息 - 转文字失败]", 34, {}, "voice", ""),
        ("[文件] a/b 方案.pdf", 6 << 32 | 49, {}, "file", "a/b 方案.pdf"),
        ("[链接] 标题", 49, {}, "link", "标题"),
        (card(5, "<title>笑&#xd83d;&#xde00;&#0;</title>"), 49, {}, "link", "笑😀"),
        ("恭喜发财", 49, {"type": "红包卡片", "isSend": None}, "red_packet", "恭喜发财"),
        (
            card(5, "<title>A & B\x01</title><url>http://a.example/?x=1&y=2</url>"),
            49,
            {},
            "link",
            "A & B\nhttp://a.example/?x=1&y=2",
        ),
        ("a:\n" + card(6, "<title><![CDATA[Q&A.doc]]></title>"), 49, {"senderUsername": "a"}, "file", "Q&A.doc"),
        ("<msg><appmsg><title>断了</title><des>一半", 5 << 32 | 49, {}, "link", "断了\n一半"),
        (
            card(57, "<title>同意</title><refermsg><type>1</type><content>周六</content></refermsg>"),
            57 << 32 | 49,
            {},
            "quote",
            "同意\n> 周六",
        ),
        (
            "看[1][引用 小林：见[引用 甲：乙]]",
            57 << 32 | 49,
            {"quotedSender": "小林", "quotedContent": "见[引用 甲：乙]"},
            "quote",
            "看[1]\n> 见[引用 甲：乙]",
        ),
        (
            '<img src="x"/> 你领取了<_wc_custom_link_ href="y">红包</_wc_custom_link_>',
            10000,
            {},
            "notice",
            "你领取了红包",
        ),
        ('"<小林>"加入了群聊', 10000, {}, "notice", '"<小林>"加入了群聊'),
        ("You recalled a message0", 10000, {}, "revoke", "You recalled a message"),
    ],
)
def test_a_row_reads_as(read, content, local_type, fields, kind, text):
    message = read(content, local_type, **fields)

    assert (message.kind, message.text) == (kind, text)


def test_an_entity_is_never_fetched_or_expanded(read, home):
    (home / "secret.txt").write_text("password")
    doctype = f'<?xml version="1.0"?><!DOCTYPE msg [<!ENTITY x SYSTEM "{(home / "secret.txt").as_uri()}">]>'

    assert "password" not in read(doctype + card(5, "<title>&x;</title>"), 49).text


@pytest.mark.parametrize("wrap", [str, escape], ids=["elements", "escaped"])
def test_a_forward_is_read_to_any_depth(read, cli, wrap):
    def record(item):
        return f"<recordinfo><datalist>{item}</datalist></recordinfo>"

    nested = record(
        '<dataitem datatype="1"><datadesc>最里面</datadesc><sourcetime>2026-5-1 9:05</sourcetime></dataitem>'
    )
    for _ in range(120):
        nested = record(f'<dataitem datatype="17"><recordxml>{wrap(nested)}</recordxml></dataitem>')

    message = read(card(19, f"<title>转发</title><recorditem>{escape(nested)}</recorditem>"), 49)

    assert [(child.depth, child.t) for child in message.children[:3]] == [(0, MAY_15), (1, MAY_15), (2, MAY_15)]
    assert cli("search", "最里面", "--json").json[0]["msg_id"] == message.msg_id
