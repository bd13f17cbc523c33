"""Reading one chat from the live source into the archive."""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from wechat_oracle import journal
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.progress import Bookmark
from wechat_oracle.archive.writing.writer import Writer
from wechat_oracle.chat.ids import MemberId, is_group
from wechat_oracle.chat.incoming import Batch, Chat, Name, Post
from wechat_oracle.chat.kinds import Kind
from wechat_oracle.sources.live.rereads import Rereads
from wechat_oracle.sources.server import Server, SourceError, Window

DAY = 86_400
SWEEP_DAYS = 7
OVERLAP_SECONDS, OVERLAP_MESSAGES = 600, 200  # a poll's read goes back this far, whichever is further, up to a day
ROSTER_SECONDS = 600
ROSTER_PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Intake:
    """Where messages come from and go to."""

    server: Server
    archive: Archive
    media_kinds: Collection[Kind] = ()
    on_stored: Callable[[], None] = lambda: None
    account: str = ""  # for a server that does not say which messages are the account's own

    def store(self, writer: Writer, batch: Batch, *, retry_media: bool = False) -> None:
        for post in batch.posts:
            post.own |= post.sender == self.account
        writer.store(batch)
        if times := [post.t for post in batch.posts if post.kind in self.media_kinds]:
            self.archive.downloads.want(batch.chat.id, min(times), max(times), self.media_kinds, afresh=retry_media)


class Feed:
    def __init__(self, intake: Intake, chat: Chat) -> None:
        """Reads the archive, so it is made off the event loop."""
        now, progress = int(time.time()), intake.archive.progress
        bookmark = progress.bookmark(chat.id)
        self.chat = chat
        cursor = bookmark.cursor if (bookmark.cursor or 0) <= now else None  # else a wrong clock set it
        self.newest = cursor or progress.time_of_newest(chat.id, now) or now - DAY
        self.overlap_start = self.newest - OVERLAP_SECONDS
        self.rereads = Rereads()
        self._intake = intake
        self._swept_at = bookmark.swept_at or now
        self._met: set[MemberId | None] = {None}
        self._roster_at = 0.0
        self.save()  # the newest page may be stored first, so the start must be on record before it

    def save(self, synced_at: int | None = None) -> None:
        """Record where to resume after a restart, so that nothing unsettled is passed over."""
        cursor = min(self.newest, self.rereads.earliest)
        self._intake.archive.progress.save(self.chat, Bookmark(cursor, self._swept_at), synced_at)

    async def read(self, since: int) -> None:
        """Store every message from `since` on, and only then move the cursor."""
        intake, began, newest = self._intake, int(time.time()), 0
        # The bot decides for itself what is too old to answer. An /optout is never too old to obey.
        writer = intake.archive.writer(wake_since=0)
        async for page in intake.server.pages(self.chat.id, Window(since)):
            if page.posts:
                added, senders = writer.tally.added, {post.sender for post in page.posts}
                # A newcomer's name is needed before the bot answers them. Other changes of name can wait.
                roster = await self._roster() if senders - self._met else None
                await self._store(writer, page.posts, page.names, roster)
                if writer.tally.added > added:
                    intake.on_stored()
                    journal.event("ingest", group_id=self.chat.id, added=writer.tally.added - added)
                newest = max([newest, *(post.t for post in page.posts if post.t <= time.time())])
        self.newest = max(self.newest, newest)
        await asyncio.to_thread(self._finish_read, began)
        if writer.tally.added and abs(began - self._roster_at) > ROSTER_SECONDS:
            await self._store(writer, [], [], await self._roster())

    async def reread(self) -> None:
        """Go over the unsettled stretches that are due, and over the last week once a day."""
        now = int(time.time())
        due, sweep = self.rereads.due(now), abs(now - self._swept_at) >= DAY
        if starts := [reread.since for reread in due] + [now - SWEEP_DAYS * DAY] * sweep:
            await self.read(min(starts))
            self.rereads.complete(due, time.time())
            self._swept_at = now if sweep else self._swept_at
            await asyncio.to_thread(self.save)

    def _finish_read(self, began: int) -> None:
        self.save(synced_at=began)
        some_back = self._intake.archive.progress.time_of_newest(self.chat.id, began, OVERLAP_MESSAGES) or 0
        self.overlap_start = min(self.newest - OVERLAP_SECONDS, max(some_back, began - DAY))

    async def _store(self, writer: Writer, posts: list[Post], names: list[Name], roster: list[Name] | None) -> None:
        """Members count as met only once their names are safely stored."""
        await asyncio.to_thread(self._intake.store, writer, Batch(self.chat, posts, names + (roster or [])))
        self._met.update((post.sender for post in posts), (name.member for name in roster or ()))
        if roster is not None:
            self._roster_at = time.time()

    async def _roster(self) -> list[Name] | None:
        """The members' names, or None if they cannot be had: names never hold up messages."""
        if is_group(self.chat.id):
            with suppress(SourceError, TimeoutError):
                async with asyncio.timeout(ROSTER_PATIENCE_SECONDS):
                    return await self._intake.server.roster(self.chat.id, fresh=bool(self._roster_at))
        return None
