"""Pulling a chat's past from the live source, with no export file."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from wechat_oracle.archive.writing.writer import Tally, Writer
from wechat_oracle.chat.incoming import Batch, Chat
from wechat_oracle.sources.live.feed import Intake
from wechat_oracle.sources.server import Page, SourceError, Window

CONFIRMATIONS = 2  # a failed read looks like the end, so the end is believed only when it holds this often


async def pull_history(intake: Intake, chat: Chat, since: int, on_progress: Callable[[int], None]) -> int:
    """Store everything from `since` on, carrying on where an interrupted pull stopped. Returns how many were new."""
    archive = intake.archive
    rest = Window(*await asyncio.to_thread(archive.progress.unfinished_pull, chat.id, since) or (since,))
    tallies: list[Tally] = []

    def store(writer: Writer, page: Page) -> None:
        intake.store(writer, Batch(chat, page.posts, page.names), retry_media=True)
        archive.progress.save_pull(chat, since, page.rest)

    with suppress(SourceError):  # a group that the account has left has no roster
        names = await intake.server.roster(chat.id, fresh=False)
        await asyncio.to_thread(archive.writer().store, Batch(chat, [], names))
    confirmed = 0
    while confirmed < CONFIRMATIONS:
        writer, before = archive.writer(), rest
        tallies.append(writer.tally)
        async for page in intake.server.pages(chat.id, rest):
            await asyncio.to_thread(store, writer, page)
            rest = page.rest
            on_progress(sum(tally.added for tally in tallies))
        confirmed = confirmed + 1 if rest == before else 0
    await asyncio.to_thread(archive.progress.save_pull, chat, None, rest)
    return sum(tally.added for tally in tallies)
