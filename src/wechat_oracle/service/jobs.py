"""Work that goes on for as long as the process does."""

import asyncio
from collections.abc import Awaitable, Callable

from loguru import logger

from wechat_oracle.errors import UserError

Job = Callable[[], Awaitable[object]]

RESTART_SECONDS = 5


async def keep_running(job: Job) -> None:
    while True:
        try:
            await job()
        except* (UserError, OSError) as errors:
            logger.error("{} Retrying.", errors.exceptions[0])
        except* Exception:
            logger.exception("A part failed and will be restarted")
        await asyncio.sleep(RESTART_SECONDS)


async def after(seconds: float, job: Job) -> None:
    await asyncio.sleep(seconds)
    await job()
