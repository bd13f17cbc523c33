"""One invented chat, as each source tells it, against its right reading."""

import json
import random

import pytest

from harness import SAMPLE_EXPORT, SAMPLES, stored

EXPECTED = json.loads((SAMPLES / "weflow" / "expected.json").read_text(encoding="utf-8"))["messages"]


def assert_reads_right(messages, lossy_as=None):
    assert [(m.wx_msg_id, m.t, m.type, m.kind) for m in messages] == [
        (e["id"], e["time"], e["type"], e["kind"]) for e in EXPECTED
    ]
    for message, expected in zip(messages, EXPECTED, strict=True):
        assert (message.member and message.member.id) == expected["sender"]
        assert (message.author.name == "OWNER") == expected["is_self"]
        assert not message.hidden
        assert message.reply_to == expected.get("quote", {}).get("target_id") or message.kind == "revoke"
        if lossy_as in expected.get("lossy", {}):
            continue
        if message.kind in ("text", "quote", "revoke") or not expected["text"]:
            assert message.body == expected["text"]
        assert expected["text"] in message.body
        assert message.url == expected.get("url", message.url)
        assert message.quote_text.split() == expected.get("quote", {}).get("text", "").split()


def test_the_export_imports_as_its_41_messages_and_a_second_import_adds_none(cli):
    first, second = (cli("ingest", "backfill", SAMPLE_EXPORT, "--json") for _ in range(2))

    assert first.json == [{"path": str(SAMPLE_EXPORT), "read": 41, "added": 41, "duplicates": 0, "skipped": 0}]
    assert second.json == [{"path": str(SAMPLE_EXPORT), "read": 41, "added": 0, "duplicates": 41, "skipped": 0}]
    assert_reads_right(stored(), lossy_as="export")


def test_the_exports_media_is_copied_in(cli, home):
    cli("ingest", "backfill", SAMPLE_EXPORT)

    for message, expected in zip(stored(), EXPECTED, strict=True):
        if expected.get("media", {}).get("state") == "present":
            original = SAMPLE_EXPORT.parent / expected["media"]["export_path"]
            assert (home / "data" / "media" / message.media.path).read_bytes() == original.read_bytes()
        else:
            assert message.media is None


SOURCES = [
    SAMPLE_EXPORT,
    SAMPLES / "weflow" / "export-arkme",
    *sorted((SAMPLES / "weflow" / "api").glob("messages.*")),
    SAMPLES / "chatlab" / "group.json",
    SAMPLES / "chatlab" / "group.jsonl",
    *sorted((SAMPLES / "chatlab" / "pull").glob("page*")),
]


def flattened(children, depth=0):
    for child in children:
        yield child["sender_name"], child["time"], child["text"], child.get("url", ""), depth
        yield from flattened(child.get("children", ()), depth + 1)


@pytest.mark.parametrize("seed", range(8))
def test_every_source_in_any_order_leaves_the_same_41_messages_at_their_richest(cli, seed):
    assert cli("ingest", "backfill", *random.Random(seed).sample(SOURCES, len(SOURCES))).code == 0

    messages = stored()
    assert_reads_right(messages)
    for message, expected in zip(messages, EXPECTED, strict=True):
        lines = [(child.sender, child.t, child.body, child.url, child.depth) for child in message.children]
        assert lines == list(flattened(expected.get("children", ())))
        assert bool(message.media) == (expected.get("media", {}).get("state") == "present")
        assert message.sender == (expected["sender_name"] or {}).get("group", "")
    assert cli("search", "--exact", "带一位家属", "--json").json[0]["wx_msg_id"] == EXPECTED[21]["id"]
    assert cli("status", "--json").json[0]["groups"][0]["name"] == "周末徒步小队"


@pytest.mark.parametrize("name", ["group.json", "group.jsonl"])
def test_a_chatlab_file_alone_gives_each_message_its_kind(cli, name):
    cli("ingest", "backfill", SAMPLES / "chatlab" / name)

    assert [(m.wx_msg_id, m.kind) for m in stored()] == [(e["id"], e["kind"]) for e in EXPECTED]


def test_the_api_gives_every_message_in_full(cli, weflow):
    page = json.loads((SAMPLES / "weflow" / "api" / "messages.nomedia.json").read_text(encoding="utf-8"))
    weflow.add_group(page["talker"], "周末徒步小队")
    weflow.load(page["talker"], page["messages"])

    assert cli("ingest", "history").out == "周末徒步小队: 41 added\n"
    assert_reads_right(stored())
