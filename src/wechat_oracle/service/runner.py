"""The long-running process: the recorder, the bot, or both, each restarted if it fails."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager, suppress

from filelock import FileLock, Timeout
from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.courier import print_reply
from wechat_oracle.errors import UserError
from wechat_oracle.service.logs import start_logging
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_writing
from wechat_oracle.service.wiring import HOW_TO_ADD_A_KEY, build_bot, open_agent
from wechat_oracle.sources.live.recorder import Recorder
from wechat_oracle.sources.weflow.client import WeFlow

Job = Callable[[], Awaitable[object]]

RESTART_SECONDS = 5
DOORBELL_SECONDS = 0.1


def serve(settings: Settings, name: str, *, record: bool, answer: bool) -> None:
    """Run until interrupted."""
    if record and not settings.weflow_token:
        raise UserError(
            "WO_WEFLOW_TOKEN is not set. Copy it from WeFlow's API settings into .env, or try `demo` without it."
        )
    if answer and not settings.bot_name:
        raise UserError("WO_BOT_NAME is not set. Put the name that should wake the bot in .env.")
    start_logging(settings.log_level, settings.data_dir / f"{name}.process.log")
    with archive_for_writing(settings) as archive, suppress(KeyboardInterrupt):
        asyncio.run(_serve(settings, archive, record=record, answer=answer))


async def _serve(settings: Settings, archive: Archive, *, record: bool, answer: bool) -> None:
    jobs: list[Job] = []
    async with AsyncExitStack() as stack:
        if answer:
            stack.enter_context(_only_dispatcher(archive))
            agent = await stack.enter_async_context(open_agent(settings, archive))
            dispatcher, courier = build_bot(settings, archive, agent, print_reply)
            jobs += [dispatcher.run, courier.run]
        if record:
            weflow = WeFlow(settings.weflow_base_url, settings.weflow_token.get_secret_value())
            stack.push_async_callback(weflow.close)
            recorder = Recorder(weflow, archive, settings.groups, dispatcher.wake if answer else lambda: None)
            await recorder.connect(patient=answer)
            jobs.append(recorder.run)
        else:
            jobs.append(lambda: _ring_on_commits(archive, dispatcher.wake))
        async with asyncio.TaskGroup() as tasks:
            for job in jobs:
                tasks.create_task(_keep_running(job))
            if answer:
                logger.info("Answering to @{}; replies go to {}", settings.bot_name, settings.reply_backend)
                if agent:
                    await agent.model.load()  # now, rather than while the first asker waits
                else:
                    logger.info("With no model, a mention gets the best-matching messages. {}", HOW_TO_ADD_A_KEY)


async def _keep_running(job: Job) -> None:
    while True:
        try:
            await job()
        except* (UserError, OSError) as errors:
            logger.error("{} Retrying.", errors.exceptions[0])
        except* Exception:
            logger.exception("A part failed and will be restarted")
        await asyncio.sleep(RESTART_SECONDS)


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
