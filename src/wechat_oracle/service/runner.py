"""The long-running process: the recorder, the bot, or both, each restarted if it fails."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial

from filelock import FileLock, Timeout

from wechat_oracle.archive.archive import Archive
from wechat_oracle.errors import UserError
from wechat_oracle.service.backups import back_up_daily
from wechat_oracle.service.jobs import Job, keep_running
from wechat_oracle.service.logs import start_logging
from wechat_oracle.service.recording import downloader_from, server_from
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_writing
from wechat_oracle.service.transcribing import build_transcriber
from wechat_oracle.service.wiring import run_bot
from wechat_oracle.sources.live.feed import Intake
from wechat_oracle.sources.live.recorder import Recorder
from wechat_oracle.sources.live.trouble import Trouble
from wechat_oracle.sources.server import Server

DOORBELL_SECONDS = 0.1


def serve(settings: Settings, name: str, *, record: bool, answer: bool) -> None:
    """Run until interrupted."""
    server = server_from(settings) if record and not (answer and settings.source == "none") else None
    if answer and not settings.bot_name:
        raise UserError("WO_BOT_NAME is not set. Put the name that should wake the bot in .env.")
    start_logging(settings.log_level, settings.data_dir, name)
    with archive_for_writing(settings) as archive, suppress(KeyboardInterrupt):
        asyncio.run(_serve(settings, archive, server, record=record, answer=answer))


async def _serve(settings: Settings, archive: Archive, server: Server | None, *, record: bool, answer: bool) -> None:
    jobs: list[Job] = []
    listeners: list[Callable[[], None]] = []

    def on_stored() -> None:
        for wake in listeners:
            wake()

    async with AsyncExitStack() as stack:
        if answer:
            stack.enter_context(_only_dispatcher(archive))
            jobs.append(partial(run_bot, settings, archive, listeners))
        if server:
            await stack.enter_async_context(server)
            trouble, downloader = Trouble(), downloader_from(settings, server, archive)
            intake = Intake(server, archive, settings.media_kinds if downloader else (), on_stored)
            recorder = Recorder(intake, settings.groups, trouble)
            await recorder.connect(patient=answer)
            jobs.append(recorder.run)
            if downloader:
                jobs.append(partial(downloader.run, trouble, on_stored))
                listeners.append(downloader.wake)
        else:
            jobs.append(partial(_ring_on_commits, archive, on_stored))
        if record:
            transcriber = build_transcriber(settings, archive)
            jobs += [transcriber.run, partial(back_up_daily, settings)]
            listeners.append(transcriber.wake)
        async with asyncio.TaskGroup() as tasks:
            for job in jobs:
                tasks.create_task(keep_running(job))


async def _ring_on_commits(archive: Archive, ring: Callable[[], None]) -> None:
    """Notice what another process stores."""
    seen = None
    with ThreadPoolExecutor(1) as one_connection:
        while True:
            commits = await asyncio.get_running_loop().run_in_executor(one_connection, archive.db.outside_commits)
            if commits != seen:
                seen = commits
                ring()
            await asyncio.sleep(DOORBELL_SECONDS)


@contextmanager
def _only_dispatcher(archive: Archive) -> Iterator[None]:
    lock = FileLock(f"{archive.path.resolve()}.dispatcher.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise UserError(f"Another `run` or `dispatcher` is answering from {archive.path}. Stop it first.") from error
    try:
        yield
    finally:
        lock.release()
