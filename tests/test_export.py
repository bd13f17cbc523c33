"""Getting a group's messages back out."""

import csv
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness import ARCHIVE, GROUP, GROUP_NAME, MAY_15, SAMPLE_EXPORT, row, stored, write_export
from old_data import line, write_file, write_lines
from test_samples import assert_reads_right
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.incoming import Batch, Chat, Name, NameKind, Post, member_named
from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.chat.message import Visibility
from wechat_oracle.media.store import MediaStore, describe

SAMPLE_GROUP = "周末徒步小队"
PICTURES = [b"one", b"two"]


def lines_in(path):
    return [json.loads(text) for text in Path(path).read_text(encoding="utf-8").splitlines()]


def everything_in(folder):
    """All that an archive holds of its chat, without the keys that depend on the order of arrival."""
    media = "(SELECT path FROM media WHERE media_key = {}.media_key)"
    member = "(SELECT member_id FROM members WHERE member_key = {})"
    with Archive(Path(folder, "wechat-oracle.db"), ZoneInfo("UTC")) as archive:
        rows = archive.db.rows
        messages = rows(
            f"""SELECT msg_id, t, wx_msg_id, {member.format("m.member_key")}, author, visibility, command, verbatim,
                       kind, body, description, url, transcript, {media.format("m")}, reply_to, quote_text,
                       quote_name, {member.format("quote_member")} FROM messages m ORDER BY t, seq, msg_id"""
        )
        children = f"SELECT sender, body, kind, t, url, depth, {media.format('f')} FROM forwarded f WHERE msg_id = ?"
        return {
            "groups": rows("SELECT group_id, name, messages FROM groups"),
            "messages": [(*message, rows(children, msg_id)) for msg_id, *message in messages],
            "names": sorted(
                rows(f"SELECT {member.format('n.member_key')}, kind, name, first_seen, last_seen FROM member_names n")
            ),
            "media": {path: Path(folder, "media", path).read_bytes() for (path,) in rows("SELECT path FROM media")},
        }


def picture(content):
    with tempfile.TemporaryDirectory() as folder:
        return describe(write_file(Path(folder, "a.png"), content))


texts = st.text(max_size=8) | st.sampled_from(
    ["", "+1", "[图片]", " [链接] a\nhttps://b ", "a\u2028b\x85", "撤回了一条消息"]
)
times = st.integers(MAY_15, MAY_15 + 2)
members = st.sampled_from(["wxid_a", "wxid_b", "wxid_silent", member_named("老王")])
ids = st.none() | st.sampled_from(["1", "2", "3", str(2**64 - 1), f"~{2**63}"])
kinds = st.sampled_from(list(KINDS))
media = st.none() | st.sampled_from([picture(content) for content in PICTURES])
children = st.builds(Forwarded, texts, texts, kinds, st.none() | times, texts, st.integers(0, 3), media)
names = st.builds(Name, members, st.sampled_from(get_args(NameKind)), st.sampled_from(["老王", "岚姐", "A\nB"]), times)


@st.composite
def posts(draw):
    kind, own = draw(kinds | st.sampled_from(["text", "forward", "revoke"])), draw(st.booleans())
    return Post(
        kind=kind,
        own=own,
        bot=own and draw(st.booleans()),
        children=tuple(draw(st.lists(children, max_size=3))) if kind == "forward" else (),
        **{field: draw(texts) for field in ("body", "description", "url", "quote_text", "quote_name")},
        **{field: draw(st.none() | members) for field in ("sender", "quote_sender")},
        **{field: draw(ids) for field in ("wx_msg_id", "reply_to")},
        t=draw(times),
        transcript=draw(st.none() | texts),
        media=draw(media),
        verbatim=draw(st.booleans()),
        visibility=draw(st.sampled_from(Visibility)),
    )


@given(st.lists(posts(), min_size=1, max_size=8), st.lists(names, max_size=6))
def test_a_jsonl_export_imports_again_with_nothing_lost_and_nothing_doubled(cli, configure, said, known):
    first, second, out = (Path(tempfile.mkdtemp(dir=".")) for _ in range(3))
    for content in PICTURES:
        MediaStore(first / "media").keep(picture(content), write_file("a.png", content))
    with Archive(first / "wechat-oracle.db", ZoneInfo("UTC"), create=True) as archive:
        archive.writer().store(Batch(Chat(GROUP, GROUP_NAME), sorted([*said, said[0]], key=lambda post: post.t), known))
    original = everything_in(first)
    configure(data_dir=first)

    assert cli("export", GROUP, "--output", out / "chat.jsonl").code == 0

    assert len(lines_in(out / "chat.jsonl")) == len(original["messages"])
    for folder in (second, second, first):
        configure(data_dir=folder)
        assert cli("ingest", "backfill", out / "chat.jsonl").code == 0
        assert everything_in(folder) == original


def test_the_sample_survives_a_move_to_another_machine(cli, configure):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    original = everything_in("data")

    result = cli("export", SAMPLE_GROUP, "--format", "jsonl", "--output", "out/chat.jsonl")
    shutil.rmtree("data")
    cli("ingest", "backfill", Path("out").rename("moved"))

    assert "41 messages" in result.out
    assert everything_in("data") == original


def test_a_jsonl_export_reads_right_by_the_keys_of_0_1_alone(cli):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    cli("export", SAMPLE_GROUP, "--output", "chat.jsonl")
    before, lines = stored(), lines_in("chat.jsonl")
    shutil.rmtree("data")

    for one in lines:
        for forwarded in one["forwarded_items"]:
            assert [type(forwarded[key]) for key in ("seq", "t", "datatype")] == [int] * 3
            assert {"sender_display", "content", "src_msg_id"} <= forwarded.keys()
    cli("ingest", "backfill", write_lines([one | {"wo": None} for one in lines]))

    assert [(m.wx_msg_id, m.type, m.body, m.url) for m in stored()] == [
        (m.wx_msg_id, m.type, m.body, m.url) for m in before
    ]


@pytest.fixture
def chat(cli):
    rows = [
        row("包车 要多少钱", t=MAY_15 - 86_400 * 30),
        row("说错了", "陈默", platformMessageId="7"),
        row('"陈默" 撤回了一条消息', localType=10000, platformMessageId="7"),
        row("多少钱？Bus 包车八百", "高远", t=MAY_15 + 1),
        row("[文件] 报价.pdf", "高远", t=MAY_15 + 86_400, localType=6 << 32 | 49),
    ]
    cli("ingest", "backfill", write_export(rows))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["包车", "多少钱"], [0, 3]),
        (["bus"], [3]),
        (["包车 要多少", "--exact"], [0]),
        (["--from", "高远"], [3, 4]),
        (["--since", "2026-05", "--until", "2026-05-15"], [1, 2, 3]),
        (["--type", "file", "--type", "system"], [2, 4]),
        (["没人说过"], []),
    ],
)
def test_filters_narrow_the_export_which_stays_in_chat_order(cli, chat, filters, expected):
    assert cli("export", GROUP_NAME, *filters, "--output", "part.jsonl").code == 0

    messages = stored()
    assert [(one["t"], one["wo"]["kind"]) for one in lines_in("part.jsonl")] == [
        (messages[index].t, messages[index].kind) for index in expected
    ]


def test_a_part_names_nobody_else_and_keeps_a_recalled_message_hidden_without_its_notice(cli, chat):
    cli("export", GROUP, "--from", "陈默", "--output", "part.jsonl")
    shutil.rmtree("data")
    cli("ingest", "backfill", "part.jsonl")

    assert "高远" not in Path("part.jsonl").read_text(encoding="utf-8")
    assert [(m.body, m.hidden) for m in stored()] == [("说错了", True)]


@pytest.mark.parametrize("name", ["chat.csv", "chat.md", "chat.json"])
def test_hidden_messages_are_marked(cli, chat, name):
    cli("export", GROUP, "--output", name)

    assert Path(name).read_text(encoding="utf-8").count("recalled") == 1


def test_csv_opens_in_excel_as_text(cli):
    risky = ["=1+1", "+86 138", "-2", "@所有人", "＝A1", "\u200b=A1", "13800138000", "1-2", "08:30", "1e5", "'a"]
    plain = ['他说"好",\n走吧', "3个人", "长" * 40_000]
    lines = [line(text, sender_display="=cmd", wx_msg_id=2**63 + n) for n, text in enumerate(risky + plain)]
    cli("ingest", "backfill", write_lines(lines))

    cli("export", GROUP, "--format", "csv", "--output", "chat.txt")

    with Path("chat.txt").open(encoding="utf-8", newline="") as file:
        assert file.read(1) == "\ufeff"
        header, *rows = csv.reader(file)
    assert ["".join(cells[header.index("text") :]) for cells in rows] == [f"'{text}" for text in risky] + plain
    assert max(len(cell) for cells in rows for cell in cells) < 32_767
    first = dict(zip(header, rows[0], strict=True))
    assert (first["time"], first["sender"], first["wx_msg_id"]) == ("2026-05-15 10:00:00", "'=cmd", f"'{2**63}")


markup = ["# ", "**", "_", "`", "```", "<b>", "&amp;", "[a](b)", "![a](b)", "> ", "- ", "1. ", "2)", "---", "===", "|"]
markup += ["~~", "\\", "    ", "\t", "\n", "\n\n", "\r", "<!--", "[a]: b", "<http://a.b>", "+ ", "字", "a", "*", " "]
marked_up = st.lists(st.sampled_from(markup), min_size=1, max_size=8).map("".join)


@given(st.lists(marked_up, min_size=5, max_size=5))
def test_markdown_keeps_chat_text_as_text(cli, configure, said):
    configure(data_dir=tempfile.mkdtemp(dir="."))
    lines = [line(text, sender_display=said[0], group_name=said[1], wo={"kind": "text"}) for text in said]
    cli("ingest", "backfill", write_lines(lines))

    cli("export", GROUP, "--output", "chat.md")

    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(Path("chat.md").read_text(encoding="utf-8"))
    inline = [token for block in blocks for token in block.children or ()]
    assert {block.tag for block in blocks if block.type != "inline"} <= {"h1", "h2", "p", "blockquote"}
    assert {token.type for token in inline} <= {"text", "hardbreak", "strong_open", "strong_close"}
    assert [block.tag for block in blocks].count("h2") == 2
    assert [token.type for token in inline].count("strong_open") == len(said)
    quoted = [token.content for block in blocks if block.level == 2 for token in block.children or ()]
    assert "".join("".join(quoted).split()) == "".join("".join(said).split())


def test_a_chatlab_export_imports_as_the_same_chat(cli):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    cli("export", SAMPLE_GROUP, "--format", "chatlab", "--output", "chat.json")
    shutil.rmtree("data")

    assert cli("ingest", "backfill", "chat.json").code == 0

    document = json.loads(Path("chat.json").read_text(encoding="utf-8"))
    assert (document["chatlab"]["version"], document["meta"]["name"]) == ("0.0.2", SAMPLE_GROUP)
    assert [message["type"] for message in document["messages"]][:7] == [80, 0, 0, 99, 0, 1, 25]
    assert_reads_right(stored(), lossy_as="export")


@pytest.mark.parametrize("output", ["data/wechat-oracle.db", "data/../data/wechat-oracle.db-wal", "link.db", "data"])
def test_the_archive_is_never_written_over(cli, chat, output):
    os.link(ARCHIVE, "link.db")

    result = cli("export", GROUP, "--output", output)

    assert (result.code, len(result.err.splitlines()), len(stored())) == (1, 1, 5)


def test_a_failed_export_leaves_the_earlier_one_and_nothing_else(cli, monkeypatch):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    earlier = write_file("out/chat.jsonl", b"earlier")

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    result = cli("export", SAMPLE_GROUP, "--output", earlier)

    assert (result.code, list(Path("out").iterdir()), earlier.read_bytes()) == (1, [earlier], b"earlier")


def test_media_that_has_gone_from_the_data_folder_is_reported(cli):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    shutil.rmtree("data/media")

    result = cli("export", SAMPLE_GROUP, "--output", "chat.jsonl")

    assert "5 media files" in result.err
    assert {one["media_path"] for one in lines_in("chat.jsonl")} == {None}
