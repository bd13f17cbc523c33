"""Deciding when to read which chat. The push stream is a doorbell; a poll catches what it leaves out."""

import asyncio
import time
from collections.abc import Sequence

from loguru import logger

from wechat_oracle.chat.ids import GroupId
from wechat_oracle.sources.live.feed import DAY, SWEEP_DAYS, Feed, Intake
from wechat_oracle.sources.live.trouble import Trouble
from wechat_oracle.sources.live.watchlist import Watchlist
from wechat_oracle.sources.server import Event, Listing, SourceError
from wechat_oracle.waiting import doze

POLL_SECONDS = 3  # the account's own messages are never pushed
RECENT_CHATS = 100  # a poll looks at this many, and once in SURVEY_SECONDS at all
SURVEY_SECONDS = 60
RECONNECT_SECONDS = 2
RECALL_SECONDS = 3 * 3600  # how old a recalled message can be
PARALLEL_READS = 4


class Recorder:
    def __init__(self, intake: Intake, groups: Sequence[str], trouble: Trouble) -> None:
        self._intake, self._server, self._trouble = intake, intake.server, trouble
        self._watchlist = Watchlist(groups, intake.server, intake.archive.groups)
        self._feeds: dict[GroupId, Feed] = {}
        self._wanted: dict[GroupId, int] = {}  # the time from which each chat is waiting to be read
        self._reading: set[GroupId] = set()
        self._stamps: dict[GroupId, int | None] = {}  # the time of each chat's last message, at the last poll
        self._heard_of: set[GroupId] = set()
        self._slots = asyncio.Semaphore(PARALLEL_READS)
        self._survey_now = asyncio.Event()

    async def connect(self, *, patient: bool) -> None:
        """Make first contact. A `patient` caller waits for the server to come up, but not for a wrong token."""
        while True:
            try:
                await self._server.chats(1)
                return
            except SourceError as error:
                if not patient or error.status == 401:
                    raise
                self._trouble.report("poll", error)
            await asyncio.sleep(RECONNECT_SECONDS)

    async def run(self) -> None:
        self._reading.clear()
        async with asyncio.TaskGroup() as self._tasks:
            self._tasks.create_task(self._listen())
            self._tasks.create_task(self._poll())
            self._tasks.create_task(self._reread())

    async def _listen(self) -> None:
        while True:
            with self._trouble.reported("push"):
                async for event in self._server.events():
                    self._hear(event)
            await asyncio.sleep(RECONNECT_SECONDS)

    def _hear(self, event: Event) -> None:
        chat, now = event.session_id, time.time()
        if chat is None:  # newly connected: whatever came while we were away was not pushed
            self._trouble.clear("push")
            self._stamps.clear()
            self._survey_now.set()
        elif chat in self._feeds:
            # A revoke event may name an innocent message, so only the rows themselves are believed.
            reach = RECALL_SECONDS if event.event == "message.revoke" else 2
            said_at = max(event.timestamp or now, now - SWEEP_DAYS * DAY)
            self._want(chat, int(min(said_at, self._feeds[chat].newest)) - reach)
        elif chat not in self._heard_of:
            self._heard_of.add(chat)
            self._survey_now.set()

    async def _poll(self) -> None:
        surveyed = polled = 0.0
        while True:
            with self._trouble.reported("poll"):
                now = time.time()
                if self._survey_now.is_set() or abs(now - surveyed) >= SURVEY_SECONDS:
                    self._survey_now.clear()
                    surveyed = 0  # until it succeeds
                    chats, surveyed = await self._survey(), now
                else:
                    chats = await self._server.chats(RECENT_CHATS)
                for chat in chats:
                    self._check(chat, polled)
                polled = now
                if surveyed == now and (idle := self._feeds.keys() - self._wanted.keys() - self._reading):
                    await asyncio.to_thread(self._intake.archive.progress.note_up_to_date, idle, int(now))
                for waiting, since in list(self._wanted.items()):  # reads that failed
                    self._want(waiting, since)
            await doze(self._survey_now, POLL_SECONDS)

    def _check(self, chat: Listing, polled: float) -> None:
        if feed := self._feeds.get(chat.id):
            # A second message in the same second leaves the stamp as it was.
            if chat.last_t is None or chat.last_t != self._stamps.get(chat.id) or chat.last_t >= int(polled):
                self._want(chat.id, feed.overlap_start)
            self._stamps[chat.id] = chat.last_t
            if chat.names and chat.names[0] != feed.chat.name:
                self._survey_now.set()
        elif chat in self._watchlist:
            self._survey_now.set()

    async def _survey(self) -> list[Listing]:
        """Keep a feed, under its current name, for each chat that is watched."""
        watched, before = await self._watchlist.survey(set(self._heard_of)), len(self._feeds)
        for chat in watched:
            if (feed := self._feeds.get(chat.id)) is None:
                self._feeds[chat.id] = await asyncio.to_thread(Feed, self._intake, chat)
            elif chat.name and chat.name != feed.chat.name:
                feed.chat = chat
                await asyncio.to_thread(feed.save)
        if len(self._feeds) != before:
            logger.info("Recording {} chat(s) from {}", len(self._feeds), self._server.url)
        return list(watched.values())

    def _want(self, chat: GroupId, since: int) -> None:
        self._wanted[chat] = min(since, self._wanted.get(chat, since))
        self._feeds[chat].rereads.plan(since, time.time())
        if chat not in self._reading:
            self._reading.add(chat)
            self._tasks.create_task(self._read(chat))

    async def _read(self, chat: GroupId) -> None:
        with self._trouble.reported(chat):
            while chat in self._wanted:
                async with self._slots:
                    since = self._wanted.pop(chat)
                    try:
                        await self._feeds[chat].read(since)
                    except BaseException:
                        self._wanted[chat] = min(since, self._wanted.get(chat, since))
                        raise
        self._reading.discard(chat)

    async def _reread(self) -> None:
        """One chat at a time, and apart from the reads that someone is waiting for."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for chat, feed in list(self._feeds.items()):
                with self._trouble.reported(f"reread {chat}"):
                    await feed.reread()
