"""Backups, and getting them back as the manual says."""

import asyncio
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from loguru import logger

from conversation import chat_fixture  # noqa: F401
from harness import ARCHIVE, SAMPLE_EXPORT, eventually, row, stored, write_export
from wechat_oracle.service import backups
from wechat_oracle.service.settings import load_settings

MANUAL = (Path(__file__).parents[1] / "docs" / "backup.md").read_text(encoding="utf-8")
DAILY = Path("data/backups")


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def restore(backup=None, daily=None):
    """Run the manual's own commands."""
    language = "powershell" if sys.platform == "win32" else "sh"
    script = re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]
    script = re.sub(r"(BACKUP ?= ?).*", lambda line: f"{line[1]}'{backup}'", script, count=1)
    if daily:
        line = re.search(r"cp data/backups/daily-.*", MANUAL)[0]
        script = re.sub(r"(?m)^(cp -R|Copy-Item).*", re.sub(r"daily-\S+", daily.name, line), script)
    program = f"{'& ' * (language != 'sh')}'{sys.executable}' -m wechat_oracle"
    script = script.replace("wechat-oracle init-db", f"{program} init-db")
    shell = ["sh", "-ec"] if language == "sh" else ["powershell", "-NoProfile", "-Command"]
    subprocess.run([*shell, script], check=True, capture_output=True)


@pytest.fixture
def sample(cli):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    Path("data/personas").mkdir(exist_ok=True)
    Path("data/personas/group.yaml").write_text("voice: 简短", encoding="utf-8")
    return stored()


@pytest.fixture
def full_disk(monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=50 << 20))


def test_a_lost_data_folder_comes_back_whole(cli, sample):
    media, personas = files_in("data/media"), files_in("data/personas")
    result = cli("backup", "usb/我的 备份")
    assert (result.code, "41 messages and 5 media" in result.out) == (0, True)

    shutil.rmtree("data")
    restore("usb/我的 备份")

    assert (stored(), files_in("data/media"), files_in("data/personas")) == (sample, media, personas)
    assert cli("search", "护膝", "--json").json
    with closing(sqlite3.connect(ARCHIVE)) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_running_archive_is_copied_and_a_crashs_leftovers_do_not_spoil_the_restore(cli, chat):
    chat.say("备份之前说的")
    bot = chat.start()
    before = eventually(stored)
    assert cli("backup", "usb").code == 0
    for number in range(30):
        chat.say(f"备份之后说的 {number}")
    eventually(lambda: len(stored()) == 31)
    bot.kill()
    assert Path(f"{ARCHIVE}-wal").stat().st_size

    restore("usb")

    assert stored() == before
    assert len(stored(next(DAILY.glob("before-restore-*/wechat-oracle.db")))) == 31


@pytest.mark.skipif(sys.platform == "win32", reason="permissions are inherited there")
def test_by_default_it_goes_into_the_data_folder_for_the_owner_alone(cli, sample):
    Path("data/personas").chmod(0o755)
    assert cli("backup").code == 0

    [folder] = DAILY.iterdir()
    assert stored(folder / "wechat-oracle.db") == sample
    assert [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_an_empty_folder_is_filled_and_an_earlier_backup_replaced(cli, sample):
    Path("usb").mkdir()
    assert cli("backup", "usb").code == 0
    cli("ingest", "backfill", write_export([row("后来的")]))

    assert cli("backup", "usb").code == 0
    assert len(stored("usb/wechat-oracle.db")) == 42
    assert sorted(path.name for path in Path().iterdir()) == ["data", "export.json", "usb"]


def test_nothing_else_is_overwritten(cli, sample, configure):
    Path("papers").mkdir()
    Path("papers/thesis.txt").write_text("mine")
    for name in ("annotated", "in-use"):
        cli("backup", name)
    Path("annotated/notes.txt").write_text("mine")
    configure(data_dir="in-use")
    cli("ingest", "backfill", write_export([row("只在这里")]))
    configure(data_dir="data")
    before = files_in(".")

    for place in ("papers", "papers/thesis.txt", "annotated", "in-use", "data", ".", ARCHIVE, "data/personas/copy"):
        result = cli("backup", place)
        assert (result.code, result.err.count("\n")) == (1, 1), place
    assert files_in(".") == before


def test_a_backup_that_fails_leaves_the_last_one_as_it_was(cli, sample):
    cli("backup", "usb/copy")
    before = files_in("usb")
    with closing(sqlite3.connect(ARCHIVE)) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'messages_in_order'")
    with ARCHIVE.open("rb+") as file:
        file.seek(page * 8192 - 6)
        file.write(b"\x7f" * 6)

    assert cli("backup", "usb/copy").code == 1
    assert files_in("usb") == before


def test_damaged_media_is_taken_from_the_last_backup_or_else_reported(cli, sample):
    cli("backup", "usb")
    good = files_in("usb/media")
    first, second, *_ = good
    Path("data/media", first).write_bytes(bytes(len(good[first])))
    Path("data/media", second).unlink()

    assert cli("backup", "usb").code == 0
    assert files_in("usb/media") == good
    result = cli("backup", "elsewhere")
    assert (result.code, "2 media file(s)" in result.err) == (1, True)
    assert stored("elsewhere/wechat-oracle.db") == sample


def test_with_no_archive_or_no_room_nothing_is_written(cli, request):
    assert "There is no archive" in cli("backup").err
    assert not Path("data").exists()
    cli("init-db")
    request.getfixturevalue("full_disk")
    assert "Free some space" in cli("backup", "usb").err
    assert not Path("usb").exists()


def run_daily_job_until(text, monkeypatch):
    monkeypatch.setattr(backups, "FIRST_LOOK_SECONDS", 0)
    lines = []
    sink = logger.add(lines.append)

    async def run():
        job = asyncio.create_task(backups.back_up_daily(load_settings()))
        await asyncio.to_thread(eventually, lambda: text in "".join(lines))
        assert not job.done()

    try:
        asyncio.run(run())
    finally:
        logger.remove(sink)


def test_the_daily_copy_is_made_once_keeps_three_and_restores(cli, sample, monkeypatch):
    DAILY.mkdir()
    for name in ("daily-2020-01-01.db", "daily-2020-01-02.db", "daily-2020-01-03.db", "daily-2999-01-01.db", "mine.db"):
        (DAILY / name).write_bytes(b"old")
    today = DAILY / f"daily-{datetime.now(load_settings().zone):%Y-%m-%d}.db"

    run_daily_job_until("Backed up the database", monkeypatch)
    cli("ingest", "backfill", write_export([row("后来的")]))
    backups.back_up_today(load_settings())  # as after a restart

    assert sorted(files_in(DAILY)) == ["daily-2020-01-02.db", "daily-2020-01-03.db", today.name, "mine.db"]
    restore(daily=today)
    assert stored() == sample


def test_on_a_nearly_full_disk_the_daily_copy_is_skipped_and_the_old_ones_stay(sample, full_disk, monkeypatch):
    DAILY.mkdir()
    for day in (1, 2, 3):
        (DAILY / f"daily-2020-01-0{day}.db").write_bytes(b"old")
    before = files_in(DAILY)

    run_daily_job_until("Skipped the daily backup", monkeypatch)

    assert files_in(DAILY) == before
