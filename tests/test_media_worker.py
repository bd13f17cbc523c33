"""What `worker mm` reads and when, and how it takes trouble. The OCR engine here is a stand-in."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import GROUP, MAY_15, eventually, stored
from media_files import blank, bring_in, picture_row, sticker_row, transcripts, voice_row
from standins.engines import rapidocr as standin
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.transcripts import Transcripts
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.media import engine, transcriber
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing
from wechat_oracle.service.transcribing import build_transcriber, media_backlog


@pytest.fixture(autouse=True)
def _standin_engine(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(standin.__file__).parent), prepend=os.pathsep)


def readings(fact="width"):
    log = Path("engine.log")
    return [json.loads(line)[fact] for line in log.read_text(encoding="utf-8").splitlines()] if log.exists() else []


def backlog():
    with archive_for_writing(settings := load_settings()) as archive:
        return media_backlog(settings, archive)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_transcript_is_unset_then_words_or_empty(cli):
    bring_in(cli, picture_row(blank(300)), sticker_row(blank(standin.BLANK)))
    assert (transcripts(), backlog().pictures) == ([None, None], 2)

    result = cli("worker", "mm", "--once")

    assert (result.code, result.out) == (0, "Processed 2 message(s)\n")
    assert "2 to go" in result.err
    assert (transcripts(), backlog().pictures, backlog().problems) == (["宽度 w300", ""], 0, [])
    assert readings("niceness") == [None if os.name == "nt" else 19] * 2


def test_each_file_is_read_once_whichever_group_it_comes_to_and_whenever(cli, monkeypatch):
    bring_in(cli, *(sticker_row(blank(300)) for _ in range(250)))
    bring_in(cli, picture_row(blank(300)), group="2002@chatroom")
    cli("worker", "mm", "--once")
    bring_in(cli, picture_row(blank(300)), picture_row(blank(301)))
    monkeypatch.setitem(sys.modules, "rapidocr", None)

    cli("worker", "mm", "--once")

    assert readings() == [300]
    assert len(cli("search", "w300", "--exact", "--limit", 999, "--json").json) == 252
    assert transcripts()[-1] is None


def test_a_new_picture_goes_before_the_backlog(cli, start):
    bring_in(cli, picture_row(blank(300)), picture_row(blank(301)), picture_row(blank(standin.WAITS_FOR_GO)))
    worker = start("worker", "mm", "--once")
    eventually(readings)

    bring_in(cli, picture_row(blank(302)))
    Path("go").touch()

    assert worker.wait().code == 0
    assert readings() == [standin.WAITS_FOR_GO, 302, 301, 300]


def test_a_sources_transcript_is_kept_and_so_is_ours_when_the_export_comes_again(cli):
    told, untold = picture_row(blank(300)), picture_row(blank(300))
    bring_in(cli, told, untold)
    with archive_for_writing(load_settings()) as archive:
        post = Post(t=told["createTime"], wx_msg_id=told["platformMessageId"], kind="image", transcript="原话")
        archive.writer().store(Batch(Chat(GROUP), [post]))

    cli("worker", "mm", "--once")
    bring_in(cli, told, untold)

    assert transcripts() == ["原话", "宽度 w300"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"not a picture", "cannot identify"),
        (blank(300)[:-30], "truncated"),
        (blank(10_000, 8_500), "too large"),
        (blank(1, 100_000), "too large"),
        (blank(standin.CRASHES), "crashes"),
        (blank(standin.HANGS), "too long"),
    ],
    ids=["junk", "cut short", "enormous", "endless", "crashing", "hanging"],
)
def test_a_bad_file_fails_alone_and_is_then_left_alone(cli, monkeypatch, data, cause):
    if cause == "too long":
        monkeypatch.setattr(engine, "PATIENCE_SECONDS", 1)
    bring_in(cli, picture_row(blank(300)), picture_row(data), picture_row(blank(301)))

    first = cli("worker", "mm", "--once")
    tried = readings()
    bring_in(cli, picture_row(data))
    second = cli("worker", "mm", "--once")

    assert (first.code, second.code) == (1, 0)
    assert cause in first.err
    assert transcripts() == ["宽度 w300", "", "宽度 w301", ""]
    assert readings() == tried
    assert backlog().failed == 1
    assert all(map(has_ended, readings("pid")))


def test_a_file_that_was_missing_can_be_tried_again(cli):
    rows = picture_row(blank(300)), picture_row(blank(301))
    bring_in(cli, *rows)
    Path("data/media", stored()[0].media.path).unlink()
    cli("worker", "mm", "--once")
    assert transcripts() == ["", "宽度 w301"]
    assert "--retry" in backlog().problems[0]

    bring_in(cli, *rows)

    assert cli("worker", "mm", "--once", "--retry").code == 0
    assert (transcripts(), backlog().problems) == (["宽度 w300", "宽度 w301"], [])


def test_a_missing_extra_is_named_and_holds_up_only_its_own_files(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    bring_in(cli, picture_row(blank(300)))
    assert backlog().problems == []
    bring_in(cli, voice_row(b"RIFF"))

    result = cli("worker", "mm", "--once")

    assert (result.code, transcripts()) == (1, ["宽度 w300", None])
    assert backlog().voice_notes == 1
    (problem,) = backlog().problems
    assert "`speech` extra is not installed" in problem
    assert problem in result.err


def test_an_engine_that_does_not_start_marks_nothing_and_is_named_until_it_does(cli):
    bring_in(cli, picture_row(blank(300)))
    Path("engine.broken").touch()

    assert (cli("worker", "mm", "--once").code, transcripts()) == (1, [None])
    assert "DLL load failed" in backlog().problems[0]

    Path("engine.broken").unlink()
    assert cli("worker", "mm", "--once").code == 0
    bring_in(cli, picture_row(blank(301)))
    assert (transcripts(), backlog().problems) == (["宽度 w300", None], [])


def test_a_media_folder_that_is_not_there_marks_nothing(cli):
    bring_in(cli, picture_row(blank(300)))
    shutil.rmtree("data/media")

    assert (cli("worker", "mm", "--once").code, transcripts()) == (1, [None])
    assert "WO_MEDIA_DIR" in backlog().problems[0]


def test_the_engine_comes_with_work_and_leaves_without(cli, start):
    worker = start("worker", "mm")
    worker.logs("until Ctrl+C")

    bring_in(cli, picture_row(blank(300)))

    eventually(lambda: transcripts() == ["宽度 w300"])
    eventually(lambda: has_ended(readings("pid")[0]))
    assert worker.running


def test_the_engine_dies_with_a_killed_worker_and_its_file_still_waits(cli, start):
    bring_in(cli, picture_row(blank(standin.HANGS)))
    worker = start("worker", "mm")
    (pid,) = eventually(lambda: readings("pid"))

    worker.kill()

    eventually(lambda: has_ended(pid))
    assert transcripts() == [None]


def test_two_workers_read_nothing_twice(cli, start):
    bring_in(cli, picture_row(blank(300)), picture_row(blank(standin.WAITS_FOR_GO)))
    workers = [start("worker", "mm", "--once") for _ in range(2)]
    for worker in workers:
        worker.logs("2 to go")

    Path("go").touch()

    assert [worker.wait().code for worker in workers] == [0, 0]
    assert readings() == [standin.WAITS_FOR_GO, 300]


def test_a_file_erased_while_it_is_read_leaves_no_text_behind(cli, start):
    bring_in(cli, picture_row(blank(standin.WAITS_FOR_GO)))
    worker = start("worker", "mm", "--once")
    eventually(readings)
    with archive_for_writing(load_settings()) as archive:
        archive.db.run("UPDATE messages SET media_key = NULL")
        archive.db.run("DELETE FROM media")
    bring_in(cli, picture_row(blank(300)))  # takes over the erased file's key

    Path("go").touch()

    assert worker.wait().code == 0
    assert transcripts() == [None, "宽度 w300"]


def test_waking_the_job_makes_it_look_at_once(cli, monkeypatch):
    monkeypatch.setattr(transcriber, "POLL_SECONDS", 3600)

    async def scenario(archive):
        job = build_transcriber(settings, archive)
        running = asyncio.create_task(job.run())
        await asyncio.sleep(0.1)
        bring_in(cli, picture_row(blank(300)))
        job.wake()
        await asyncio.to_thread(eventually, lambda: all(transcripts()))
        running.cancel()

    with archive_for_writing(settings := load_settings()) as archive:
        asyncio.run(scenario(archive))

    assert transcripts() == ["宽度 w300"]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.booleans()), min_size=1, max_size=12))
def test_text_reaches_exactly_the_messages_with_that_file_even_without_ids(messages):
    posts = [
        Post(
            t=MAY_15 + second,
            sender="wxid_a",
            kind="image",
            media=MediaFile(f"file{file}", 1),
            transcript="told" if told else None,
        )
        for second, file, told in sorted(messages, key=lambda message: message[0])
    ]
    with TemporaryDirectory() as folder, Archive(Path(folder, "a.db"), load_settings().zone, create=True) as archive:
        archive.writer().store(Batch(Chat(GROUP), posts))
        queue = Transcripts(archive.db)
        while file := queue.newest("picture"):
            queue.record(file.path, file.path)
            queue.hand_out(file.path)

        expected = [post.transcript or post.media.path for post in posts]
        assert [message.transcript for message in stored(archive.path)] == expected
        for text in expected:
            assert len(archive.search(text, exact=True)) == expected.count(text)
