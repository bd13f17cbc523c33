"""One invented chat, as each source tells it, against its right reading."""

import json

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
