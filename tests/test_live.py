"""Recording from a live source, through its gaps and quirks."""

import asyncio
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import wechat_oracle
from harness import ARCHIVE, GROUP, GROUP_NAME, eventually, row, stored, write_export
from standins.chatlab import ChatLab
from standins.weflow import ACCOUNT
from wechat_oracle.sources.live import downloader, recorder
from wechat_oracle.sources.live.rereads import Rereads
from wechat_oracle.sources.weflow import client

LIN, HOUR, DAY = "wxid_lin", 3600, 86_400


@pytest.fixture(autouse=True)
def group(weflow):
    weflow.add_group(GROUP, GROUP_NAME)
    weflow.add_member(GROUP, LIN, "林岚")


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on."""
    real, skipped = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(skipped))
    return skipped.append


@pytest.fixture
def recording(monkeypatch, weflow):
    """`with recording():` runs `ingest live` in this process, with its waits cut short."""
    from wechat_oracle.cli.serve import live

    monkeypatch.setattr(recorder, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(recorder, "RECONNECT_SECONDS", 0.05)
    monkeypatch.setattr(downloader, "IDLE_SECONDS", 0.05)
    stop, run = threading.Event(), asyncio.run

    async def until_stopped(service):
        task = asyncio.ensure_future(service)
        while not (stop.is_set() or task.done()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    @contextmanager
    def record():
        stop.clear()
        with monkeypatch.context() as patch:
            patch.setattr(asyncio, "run", lambda service: run(until_stopped(service)))
            (thread := threading.Thread(target=live)).start()
            try:
                yield
            finally:
                stop.set()
                thread.join()

    return record


def holds(*texts, **filters):
    def bodies():
        return [message.body for message in stored(**filters)]

    eventually(lambda: bodies() == list(texts), lambda: f"{texts}, not {bodies()}")


def has_synced():
    with suppress(wechat_oracle.UserError), wechat_oracle.open_archive(ARCHIVE) as archive:
        return any(group.synced_at for group in archive.groups.all())


def groups(cli):
    return {group["name"]: group for status in cli("status", "--json").json for group in status["groups"]}


def test_text_is_taken_from_the_api_and_own_messages_come_without_a_push(weflow, recording):
    weflow.say(GROUP, LIN, "前天的", t=time.time() - 2 * DAY, push=False)
    weflow.say(GROUP, LIN, "今早的", t=time.time() - HOUR, push=False)
    with recording():
        holds("今早的")
        weflow.say(GROUP, LIN, "08:30 集合")
        weflow.say(GROUP, LIN, "他撤回了一条消息")
        holds("今早的", "08:30 集合", "他撤回了一条消息")
        weflow.say(GROUP, ACCOUNT, "PS: 带伞")
        holds("今早的", "08:30 集合", "他撤回了一条消息", "PS: 带伞")

    assert [(m.sender, m.author.name, m.hidden) for m in stored()[-2:]] == [
        ("林岚", "MEMBER", False),
        (ACCOUNT, "OWNER", False),
    ]


def test_every_gap_is_filled_without_a_new_push(weflow, recording, later):
    weflow.say(GROUP, LIN, "一")
    with recording():
        holds("一")
        weflow.stop()
        weflow.say(GROUP, LIN, "二", push=False)
        weflow.start()
        holds("一", "二")
    later(DAY)
    weflow.say(GROUP, LIN, "三", push=False)
    later(30 * DAY)
    with recording():
        holds("一", "二", "三")


def test_with_no_cursor_recording_starts_at_the_newest_import_that_is_not_in_the_future(weflow, recording, cli):
    now = int(time.time())
    cli("ingest", "backfill", write_export([row("导入的", t=now - 40 * DAY), row("未来的", t=now + 400 * DAY)]))
    weflow.say(GROUP, LIN, "之后的", t=now - 39 * DAY, push=False)

    with recording():
        holds("导入的", "之后的", "未来的")


def test_a_row_dated_in_the_future_does_not_move_the_cursor(weflow, recording):
    weflow.say(GROUP, LIN, "未来", t=time.time() + 400 * DAY)
    with recording():
        holds("未来")
    weflow.say(GROUP, LIN, "现在", push=False)
    with recording():
        holds("现在", "未来")


def test_a_page_cut_short_is_read_again_after_a_restart_too(weflow, recording, later):
    with recording():
        eventually(has_synced)
    for n in range(5):
        later(2 * DAY)
        weflow.say(GROUP, LIN, str(n), t=time.time() - 10, push=False)
    weflow.push_enabled = False
    weflow.cut_next_page(2)
    with recording():
        eventually(stored)
    with recording():
        holds("0", "1", "2", "3", "4")


@pytest.mark.parametrize(("age", "wait"), [(5 * HOUR, 61), (5 * DAY, DAY)], ids=["within a day", "within a week"])
def test_a_row_that_arrives_late_with_an_old_time_is_found(weflow, recording, later, age, wait):
    weflow.say(GROUP, LIN, "准时", t=time.time() - 10)
    with recording():
        holds("准时")
        weflow.say(GROUP, LIN, "迟到", t=time.time() - age, push=False)
        later(wait)
        holds("迟到", "准时")


def test_pages_lose_and_double_nothing_even_within_one_second(weflow, recording, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 4)
    now = int(time.time())
    texts = [weflow.say(GROUP, LIN, str(n % 2), t=now - 9 + n // 10, serverId="0", push=False) for n in range(23)]
    with recording():
        holds(*(str(n % 2) for n in range(len(texts))))
    with recording():
        weflow.say(GROUP, LIN, "完")
        holds(*(str(n % 2) for n in range(len(texts))), "完")


def test_only_the_row_that_was_rewritten_is_recalled(weflow, recording):
    innocent, regretted = (weflow.say(GROUP, LIN, text, t=time.time() - 100) for text in ("无辜", "后悔"))
    with recording():
        holds("无辜", "后悔")
        weflow.recall(GROUP, regretted, blame=innocent)
        eventually(lambda: len(stored()) == 3)

    assert [message.body for message in stored() if message.hidden] == ["后悔"]


def test_new_and_renamed_groups_and_members_are_followed(weflow, recording, cli):
    with recording():
        eventually(lambda: GROUP_NAME in groups(cli))
        weflow.add_private_chat(LIN, "林岚")
        weflow.say(LIN, LIN, "私聊")
        weflow.add_group("2@chatroom", "新群")
        weflow.uncached_names.add("2@chatroom")
        weflow.say("2@chatroom", LIN, "一")
        weflow.rename_group(GROUP, "改名了")
        weflow.add_member(GROUP, "wxid_new", "高远", group_nickname="小高", remark="欠钱的")
        eventually(lambda: set(groups(cli)) == {"改名了", "新群"})
        weflow.say(GROUP, "wxid_new", "二", t=time.time() + 1)
        holds("一", "二")

    assert stored()[-1].sender == "小高"


def test_more_than_a_hundred_groups_are_recorded(weflow, recording):
    for n in range(130):
        weflow.add_group(f"{n}@chatroom", f"群{n}")
        weflow.say(f"{n}@chatroom", LIN, "在", t=time.time() - 60, push=False)
    with recording():
        holds(*["在"] * 130)


def test_groups_are_picked_by_id_name_or_remark_and_a_rename_changes_nothing(weflow, recording, configure):
    configure(groups=f"{GROUP_NAME}，2@chatroom, 备注名")
    for number, remark in ((2, ""), (3, "备注名"), (4, "")):
        weflow.add_group(f"{number}@chatroom", f"群{number}", remark)
        weflow.say(f"{number}@chatroom", LIN, str(number), t=time.time() - 9 + number)
    with recording():
        holds("2", "3")
    weflow.rename_group(GROUP, "改名了")
    weflow.rename_group("4@chatroom", GROUP_NAME)
    weflow.say(GROUP, LIN, "1")
    with recording():
        holds("2", "3", "1")


def files():
    return [message.media and Path("data/media", message.media.path).read_bytes() for message in stored()]


def test_media_follows_its_text_even_late_and_video_is_left_out(weflow, recording, later, cli):
    with recording():
        weflow.picture(GROUP, LIN, b"video", kind="video")
        weflow.picture(GROUP, LIN, b"voice", kind="voice")
        slow = weflow.picture(GROUP, LIN, b"photo", ready=False)
        eventually(lambda: files() == [None, b"voice", None] and groups(cli)[GROUP_NAME]["media_waiting"] == 1)
        weflow.finish_download(slow)
        later(400)
        eventually(lambda: files() == [None, b"voice", b"photo"] and not groups(cli)[GROUP_NAME]["media_waiting"])

    assert {params["video"] for _, params in weflow.requests if "media" in params} == {"0"}


def test_on_a_full_disk_media_waits_and_text_goes_on(weflow, recording, configure):
    configure(media_spare_mb=10**9)
    weflow.picture(GROUP, LIN, b"photo")
    with recording():
        eventually(
            lambda: (
                Path("data/live.process.log").exists() and b"nearly full" in Path("data/live.process.log").read_bytes()
            )
        )
        weflow.say(GROUP, LIN, "文字")
        holds("", "文字")
    assert files() == [None, None]

    configure(media_spare_mb=0)
    with recording():
        eventually(lambda: files() == [b"photo", None])


def test_history_is_pulled_past_a_short_page_with_its_media_and_wakes_nobody(weflow, cli, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 10)
    weflow.say(GROUP, LIN, "太早", t=1_600_000_000)
    weflow.picture(GROUP, LIN, b"photo", t=1_700_000_000)
    for n in range(1, 35):
        weflow.say(GROUP, LIN, str(n), t=1_700_000_000 + n // 3)
    weflow.cut_next_page(4)

    assert cli("ingest", "history", GROUP_NAME, "--since", "2023").out == f"{GROUP_NAME}: 35 added\n"
    assert [message.body for message in stored()] == ["", *map(str, range(1, 35))]
    assert (files()[0], stored()[0].sender) == (b"photo", "林岚")
    assert cli("ingest", "history", "没有这个群").code == 1


def test_an_interrupted_pull_carries_on_where_it_stopped(weflow, cli, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 10)
    for n in range(50):
        weflow.say(GROUP, LIN, str(n), t=1_700_000_000 + n)

    class FailingLater(list):
        def append(self, request):
            weflow.database_ready = len(self) < 4
            super().append(request)

    weflow.requests = FailingLater()
    assert cli("ingest", "history").code == 1
    weflow.database_ready, kept = True, len(stored())
    weflow.requests = []

    assert cli("ingest", "history").code == 0
    assert 0 < kept < len(stored()) == 50
    assert all(int(params["end"]) < 1_700_000_040 for path, params in weflow.requests if path.endswith("/messages"))


@pytest.mark.parametrize("as_lines", [False, True])
def test_a_chatlab_server_works_as_the_source(recording, configure, cli, as_lines):
    with ChatLab() as server:
        configure(source="chatlab", chatlab_url=server.url, chatlab_token=server.token)
        server.as_lines, now = as_lines, int(time.time())
        server.say("a", "甲", "很久以前", t=1_700_000_000)
        twins = [str(n // 2) for n in range(21)]
        for text, seconds_ago in zip(twins, [9, 9, 9, 8, 8, 8, 8, 7, *[6] * 12, 5], strict=True):
            server.say("a", "甲", text, t=now - seconds_ago)
        server.say("b", "乙", "别的群")
        with recording():
            holds(*twins, "别的群")
            server.say("b", "乙", "新的")
            holds(*twins, "别的群", "新的")

        assert cli("ingest", "history", "群a").out == "群a: 1 added\n"


def test_chats_are_listed_and_found_by_any_name(weflow, cli):
    weflow.add_group("2@chatroom", "徒步", remark="周末")
    weflow.uncached_names.add("2@chatroom")
    weflow.add_private_chat(LIN, "林岚")

    assert LIN in cli("weflow", "sessions").out
    assert {chat["group_id"] for chat in cli("weflow", "sessions", "--groups-only", "--json").json} == {
        GROUP,
        "2@chatroom",
    }
    assert cli("weflow", "find", "徒").out.split() == ["2@chatroom", "周末", "/", "徒步"]


def test_a_reread_is_not_due_in_the_second_that_it_was_planned():
    rereads = Rereads()
    rereads.plan(since=0, now=1000.9)

    assert [len(rereads.due(now)) for now in (1000, 1060, 1061, 0)] == [0, 0, 1, 1]
