"""Fetching pictures and voice notes in a pass of their own, so that text never waits for a file."""

import asyncio
import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Batch, Chat
from wechat_oracle.chat.kinds import Kind
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import MediaStore, describe, safe_suffix
from wechat_oracle.sources.live.trouble import Trouble
from wechat_oracle.sources.server import SourceError
from wechat_oracle.sources.storing import store_with_media
from wechat_oracle.sources.weflow.client import WeFlow
from wechat_oracle.waiting import doze

IDLE_SECONDS = 3


class Downloader:
    def __init__(
        self, weflow: WeFlow, archive: Archive, store: MediaStore, kinds: Collection[Kind], spare_bytes: int
    ) -> None:
        self._weflow, self._archive, self._store = weflow, archive, store
        self._kinds, self._spare_bytes = kinds, spare_bytes
        self._bell = asyncio.Event()
        self._tried_at = math.inf  # the latest time from which a retry was planned. An earlier run's is unknown

    def wake(self) -> None:
        self._bell.set()

    async def run(self, trouble: Trouble, on_stored: Callable[[], None]) -> None:
        while True:
            self._bell.clear()
            with trouble.reported("media"):
                if (now := time.time()) < self._tried_at:
                    await asyncio.to_thread(self._archive.downloads.bring_forward, now)
                    self._tried_at = now
                while await self.fetch_next(time.time()):
                    on_stored()
            await doze(self._bell, IDLE_SECONDS)

    async def fetch_next(self, due_by: float) -> bool:
        """Fetch the files of one second of one chat. False: nothing is due."""
        if (due := await asyncio.to_thread(self._archive.downloads.due, due_by)) is None:
            return False
        if self._store.free_bytes() < self._spare_bytes:
            raise UserError("The disk is nearly full, so only text is being stored. Free some space.")
        try:
            await self._fetch(*due)
        except SourceError:
            await self._weflow.chats(1)  # if WeFlow itself is down, this try does not count
        self._tried_at = max(self._tried_at, now := time.time())
        await asyncio.to_thread(self._archive.downloads.tried, *due, now)
        return True

    async def _fetch(self, chat: GroupId, t: int) -> None:
        found = await self._weflow.media_at(chat, t, self._kinds)
        sources: dict[str, str] = {}
        with TemporaryDirectory(prefix="wechat-oracle-") as folder:
            for number, (post, route) in enumerate(found):
                if route:
                    file = Path(folder, f"{number}{safe_suffix(PurePosixPath(route))}")
                    with suppress(SourceError):
                        await self._weflow.download(route, file)
                        if (media := await asyncio.to_thread(describe, file)).size:
                            post.media, sources[media.path] = media, str(file)
            if sources:
                batch = Batch(Chat(chat), [post for post, _ in found])
                await asyncio.to_thread(
                    store_with_media, self._archive, self._archive.writer(), batch, self._store, sources
                )
