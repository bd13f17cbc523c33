"""The long-running process: the recorder, the bot, or both, each restarted if it fails."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager, nullcontext
from functools import partial

from filelock import FileLock, Timeout

from wechat_oracle.archive.archive import Archive
from wechat_oracle.errors import UserError
from wechat_oracle.service.backups import back_up_daily
from wechat_oracle.service.jobs import Job, after, keep_running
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
BACKUP_AFTER_SECONDS = 300  # the first minutes belong to catching up


class Runner:
    def __init__(
        self, settings: Settings, archive: Archive, server: Server | None, *, record: bool, answer: bool
    ) -> None:
        self.settings, self.archive, self.server = settings, archive, server
        self.trouble = Trouble()
        self.started = False  # the bot waits for first contact with the server
        self.listeners: list[Callable[[], None]] = []  # called when messages have been stored
        self._record, self._answer = record, answer
        self._changed = asyncio.Event()

    def apply(self, settings: Settings) -> None:
        """Restart the bot with these. Recording goes on, and the new bot takes up what the old one left."""
        self.settings = settings
        self._changed.set()

    async def run(self) -> None:
        """Run until cancelled."""
        settings, archive = self.settings, self.archive
        jobs: list[Job] = [self._answer_until_cancelled] if self._answer else []
        async with AsyncExitStack() as stack:
            if self.server:
                jobs += await self._recording_jobs(await stack.enter_async_context(self.server))
            else:
                jobs.append(partial(ring_on_commits, archive, self._ring, DOORBELL_SECONDS))
            if self._record:
                transcriber = build_transcriber(settings, archive)
                jobs += [transcriber.run, partial(after, BACKUP_AFTER_SECONDS, partial(back_up_daily, settings))]
                self.listeners.append(transcriber.wake)
            self.started = True
            async with asyncio.TaskGroup() as tasks:
                for job in jobs:
                    tasks.create_task(keep_running(job))

    async def _recording_jobs(self, server: Server) -> list[Job]:
        settings = self.settings
        downloader = downloader_from(settings, server, self.archive)
        intake = Intake(server, self.archive, settings.media_kinds if downloader else (), self._ring, settings.bot_wxid)
        recorder = Recorder(intake, settings.groups, self.trouble)
        await recorder.connect(patient=self._answer)
        if not downloader:
            return [recorder.run]
        self.listeners.append(downloader.wake)
        return [recorder.run, partial(downloader.run, self.trouble, self._ring)]

    async def _answer_until_cancelled(self) -> None:
        while True:
            self._changed.clear()
            async with asyncio.TaskGroup() as tasks:
                bot = tasks.create_task(keep_running(partial(run_bot, self.settings, self.archive, self.listeners)))
                await self._changed.wait()
                bot.cancel()

    def _ring(self) -> None:
        for wake in self.listeners:
            wake()


@contextmanager
def open_runner(settings: Settings, name: str, *, record: bool, answer: bool) -> Iterator[Runner]:
    """Whatever forbids a start is raised here, before anything runs. `name` is that of the process's log."""
    server = server_from(settings) if record and not (answer and settings.source == "none") else None
    if answer and not settings.bot_name:
        raise UserError("WO_BOT_NAME is not set. Run `wechat-oracle setup`, or put the bot's wake name in .env.")
    start_logging(settings.log_level, settings.data_dir, name)
    with archive_for_writing(settings) as archive, _only_dispatcher(archive) if answer else nullcontext():
        yield Runner(settings, archive, server, record=record, answer=answer)


async def ring_on_commits(archive: Archive, ring: Callable[[], None], seconds: float) -> None:
    """Notice what any thread or process stores, looking this often."""
    seen = None
    with ThreadPoolExecutor(1) as one_connection:
        while True:
            commits = await asyncio.get_running_loop().run_in_executor(one_connection, archive.db.outside_commits)
            if commits != seen:
                seen = commits
                ring()
            await asyncio.sleep(seconds)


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
