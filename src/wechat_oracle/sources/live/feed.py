"""Reading one chat from WeFlow into the archive."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.writing.writer import Writer
from wechat_oracle.chat.ids import MemberId, is_group
from wechat_oracle.chat.incoming import Batch, Chat, Name
from wechat_oracle.sources.live.progress import Progress
from wechat_oracle.sources.weflow.api import Row
from wechat_oracle.sources.weflow.client import WeFlow, WeFlowError

WAKE_SECONDS = 86_400  # the bot hears of newer messages, and decides for itself which are too old to answer
ROSTER_SECONDS = 600
ROSTER_PATIENCE_SECONDS = 5


class Feed:
    def __init__(
        self, chat: Chat, cursor: int, weflow: WeFlow, archive: Archive, on_stored: Callable[[], None]
    ) -> None:
        self.chat = chat
        self.progress = Progress(cursor)
        self._weflow, self._archive, self._on_stored = weflow, archive, on_stored
        self._met: set[MemberId | None] = {None}
        self._roster_at = 0.0

    async def read(self, since: int) -> None:
        """Store every row from `since` on, then move the cursor."""
        began = int(time.time())
        writer = self._archive.writer(wake_since=began - WAKE_SECONDS)
        newest, senders = 0, set()
        async for rows in self._weflow.pages(self.chat.id, since):
            if rows:
                senders = {row.sender_username for row in rows}
                # A newcomer's name is needed before the bot answers them. Other changes of name can wait.
                names = await self._names() if senders - self._met else []
                self._met |= senders
                added = writer.tally.added
                await asyncio.to_thread(self._store, writer, rows, names)
                if writer.tally.added > added:
                    self._on_stored()
                newest = max([newest, *(row.create_time for row in rows if row.create_time <= time.time())])
        self.progress.newest = max(self.progress.newest, newest)
        await self.save(synced_at=began)
        if writer.tally.added and began - self._roster_at > ROSTER_SECONDS:
            await asyncio.to_thread(self._store, writer, [], await self._names())

    async def save(self, synced_at: int | None = None) -> None:
        await asyncio.to_thread(self._archive.groups.move_cursor, self.chat, self.progress.cursor, synced_at)

    async def _names(self) -> list[Name]:
        """The roster, or nothing if it fails: names never hold up messages."""
        first_time, self._roster_at = not self._roster_at, time.time()
        if is_group(self.chat.id):
            with suppress(WeFlowError, TimeoutError):
                async with asyncio.timeout(ROSTER_PATIENCE_SECONDS):
                    roster = await self._weflow.roster(self.chat.id, fresh=not first_time)
                self._met.update(entry.wxid for entry in roster)
                return [name for entry in roster for name in entry.names(int(self._roster_at))]
            self._roster_at -= ROSTER_SECONDS  # so the next message tries again
        return []

    def _store(self, writer: Writer, rows: Sequence[Row], names: list[Name]) -> None:
        writer.store(Batch(self.chat, [row.post(self._archive.zone) for row in rows], names))
