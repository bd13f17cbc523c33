"""Waiting to be woken."""

import asyncio
from contextlib import suppress


async def doze(bell: asyncio.Event, seconds: float | None) -> None:
    """Until the bell is set, or the time is up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await bell.wait()
