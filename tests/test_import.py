"""Export files as people really have them."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import ARCHIVE, MAY_15, SAMPLE_EXPORT, SAMPLES, eventually, row, stored, write_export
from wechat_oracle.sources import chunks


def bodies():
    return [message.body for message in stored()]


def numeric_ids(value):
    return {key: int(item) if key.endswith("MessageId") else item for key, item in value.items()}


RESAVES = {
    "bom and crlf": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "sorted and escaped": lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
    "numeric ids": lambda text: json.dumps(json.loads(text, object_hook=numeric_ids)).encode(),
}


@pytest.mark.parametrize("resave", RESAVES.values(), ids=RESAVES)
@pytest.mark.parametrize("sample", [SAMPLE_EXPORT, SAMPLES / "chatlab" / "group.json"], ids=["weflow", "chatlab"])
def test_a_resaved_file_reads_as_the_clean_one(cli, configure, sample, resave):
    text = sample.read_text(encoding="utf-8")
    Path("clean.json").write_bytes(text.encode())
    Path("resaved.json").write_bytes(resave(text))
    for name in ("clean", "resaved"):
        configure(db_path=f"{name}.db")
        assert cli("ingest", "backfill", f"{name}.json").code == 0

    assert stored("resaved.db") == stored("clean.db") != []


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"content": "no time"}', "createTime"),
        ('{"createTime": 5, "content": oops}', "malformed"),
        ("null", "Expected `object`"),
        ('{"createTime": -5}', "createTime"),
        ('{"createTime": 5, "content": "%s"}' % ("x" * 2**24), "over 16 MiB"),
        ('{"createTime": 5, "extra": %s}' % ("[" * 100 + "]" * 100), "over 100 deep"),
        ('{"createTime": 5, "extra": %s}' % ("[" * 50_000 + "]" * 50_000), "over 100 deep"),
    ],
    ids=["no time", "not json", "null", "negative time", "huge", "deep", "very deep"],
)
def test_a_bad_row_is_reported_and_the_rest_imported(cli, bad, cause):
    path = write_export([row("前"), "BAD", row("后")])
    path.write_text(path.read_text(encoding="utf-8").replace('"BAD"', bad), encoding="utf-8")

    result = cli("ingest", "backfill", path, "--json")

    assert (result.code, result.json[0]["read"], result.json[0]["skipped"]) == (1, 3, 1)
    assert "message 2" in result.err and cause in result.err
    assert bodies() == ["前", "后"]


def test_a_bad_line_is_reported_by_its_number(cli):
    lines = (SAMPLES / "chatlab" / "group.jsonl").read_bytes().rstrip().split(b"\n")
    bad = [b"", b"# note", b"{oops", '{"_type":"message","content":"汉字"}'.encode("gbk"), b"[" * 5000, b"x" * 2**25]
    Path("chat.jsonl").write_bytes(b"\r\n".join(lines[:20] + bad + lines[20:]))

    result = cli("ingest", "backfill", "chat.jsonl")

    assert result.code == 1
    assert [line.split(": ")[1] for line in result.err.splitlines()] == [f"skipped line {n}" for n in (23, 24, 25, 26)]
    assert len(stored()) == 41


@pytest.mark.parametrize("into_the_character", [0, 1])
def test_a_cut_off_file_keeps_what_came_before_the_cut(cli, into_the_character):
    path = write_export([row("一"), row("二"), row("三")])
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index("三".encode()) + into_the_character])

    result = cli("ingest", "backfill", path)

    assert (result.code, bodies()) == (1, ["一", "二"])
    assert "cut off" in result.err and result.err.count("\n") == 1


@pytest.mark.parametrize("content", [b"", b"hello", b"[1, 2]", b'{"session": {"wxid": "1@chatroom"}}', b"\xff\xd8\xff"])
def test_a_file_that_is_no_export_is_named_and_the_others_go_on(cli, content):
    Path("other.json").write_bytes(content)

    result = cli("ingest", "backfill", "other.json", write_export([row("好")]))

    assert (result.code, bodies()) == (1, ["好"])
    assert result.err.startswith("Error: other.json: ") and result.err.count("\n") == 1


def test_half_an_emoji_spoils_nothing(cli):
    path = write_export([row("A"), row("B")])
    halves = path.read_text(encoding="utf-8").replace('"A"', r'"a\ud83d\u4e2d"').replace('"B"', r'"\ude00\\ud83d"')
    path.write_text(halves, encoding="utf-8")

    assert cli("ingest", "backfill", path).code == 0
    assert bodies() == ["a\ufffd中", "\ufffd\\ud83d"]


@pytest.mark.parametrize(
    ("export", "reference", "file"),
    [
        ("out/texts/群聊_a.json", "../images/1.png", "out/images/1.png"),
        ("out/群聊_a.json", "media\\群聊_a\\images\\1.png", "out/media/群聊_a/images/1.png"),
        ("out/群聊_a/群聊_a.json", "media/images/1.png", "out/群聊_a/media/images/1.png"),
    ],
)
def test_a_missing_picture_is_filled_in_by_a_later_import_and_kept_once(cli, export, reference, file):
    write_export([row(reference, localType=3), row(reference, localType=3)], export)
    cli("ingest", "backfill", "out")
    assert [(message.text, message.media) for message in stored()] == [("", None)] * 2

    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_bytes(b"picture")
    cli("ingest", "backfill", "out")

    assert [Path("data/media", message.media.path).read_bytes() for message in stored()] == [b"picture"] * 2
    assert len(list(Path("data/media").rglob("*.*"))) == 1


def test_another_sources_copy_of_a_picture_leaves_no_stray_file(cli):
    picture = row("images/1.png", localType=3)
    for folder in ("first", "second"):
        Path(folder, "images").mkdir(parents=True)
        Path(folder, "images/1.png").write_text(folder)
        cli("ingest", "backfill", write_export([picture], f"{folder}/a.json"))

    assert [path.read_text() for path in Path("data/media").rglob("*.*")] == ["first"]


def test_nothing_outside_the_exports_folder_is_read(cli, home):
    secret = home / "secret.png"
    secret.write_bytes(b"secret")
    references = ["../../secret.png", "..\\..\\secret.png", str(secret), "C:\\secret.png", "../images/link.png", "a/\0"]
    write_export([row(reference, localType=3) for reference in references], "out/texts/a.json")
    if os.name != "nt":
        Path("out/images").mkdir()
        Path("out/images/link.png").symlink_to(secret)

    assert cli("ingest", "backfill", "out").code == 0
    assert [message.media for message in stored()] == [None] * len(references)


def test_a_folder_is_searched_for_exports_but_not_among_files_that_members_sent(cli):
    write_export([row("一")], "out/texts/a.json")
    write_export([row("二")], "out/more/b.json", group="2@chatroom")
    write_export([row("伪造")], "out/file/json/3_sent.json")
    Path("out/notes.json").write_text("{}")

    assert cli("ingest", "backfill", "out").code == 0
    assert sorted(bodies()) == ["一", "二"]


def test_a_large_import_that_is_killed_ends_as_one_clean_import_would(cli, start):
    rows = [row(f"第{n}条{' ' * 400}", t=MAY_15 + n // 3, platformMessageId=str(n % 2 * n)) for n in range(32_000)]
    path = write_export(rows)
    assert path.stat().st_size > 16 * 2**20

    first = start("ingest", "backfill", path)
    eventually(lambda: (status := cli("status", "--json").json) and status[0]["messages"])
    first.kill()

    assert cli("ingest", "backfill", path, "--json").json[0]["read"] == len(rows)
    assert bodies() == [f"第{n}条" for n in range(len(rows))]


def test_an_archive_from_a_newer_release_is_left_alone(cli):
    cli("init-db")
    with closing(sqlite3.connect(ARCHIVE)) as db:
        db.execute("PRAGMA user_version = 999")

    result = cli("ingest", "backfill", SAMPLE_EXPORT)

    assert result.code == 1 and "newer" in result.err


def test_status_counts_each_group_with_its_span_and_files(cli):
    shutil.copytree(SAMPLE_EXPORT.parent.parent, "out")
    cli("ingest", "backfill", "out", write_export([row("早"), row("晚", t=MAY_15 + 60)]))

    (status,) = cli("status", "--json").json

    assert status["messages"] == 43
    hiking, neighbours = status["groups"]
    assert (neighbours["messages"], neighbours["first_t"], neighbours["last_t"]) == (2, MAY_15, MAY_15 + 60)
    files = sum(path.stat().st_size for path in Path("data/media").rglob("*.*"))
    assert status["disk_bytes"] == ARCHIVE.stat().st_size + files
    assert hiking["disk_bytes"] > files
    assert "2 messages from 2026-05-15 10:00 to 2026-05-15 10:01" in cli("status").out


def test_files_that_are_parsed_in_a_second_process_each_get_their_own_report(cli, monkeypatch):
    monkeypatch.setattr(chunks, "PARALLEL_BYTES", 0)
    first = write_export([row("一"), row("二")], "first.json")
    Path("broken.json").write_text("no export")
    last = write_export([row("三")], "last.json", group="1002@chatroom")

    result = cli("ingest", "backfill", first, "broken.json", last, "--json")

    assert [report["added"] for report in result.json] == [2, 0, 1]
    assert result.code == 1 and "broken.json" in result.err
