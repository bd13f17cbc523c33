"""Deciding when to read which chat. The push stream is a doorbell; a poll catches what it leaves out."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Chat
from wechat_oracle.errors import UserError
from wechat_oracle.sources.live.feed import Feed
from wechat_oracle.sources.live.watchlist import Watchlist
from wechat_oracle.sources.weflow.api import Event, Session
from wechat_oracle.sources.weflow.client import TokenRefusedError, WeFlow, WeFlowError

DAY = 86_400
POLL_SECONDS = 3  # the account's own messages are never pushed
RECENT_CHATS = 100  # a poll looks at this many, and once in SURVEY_SECONDS at all
SURVEY_SECONDS = 60
RECONNECT_SECONDS = 2
OVERLAP_SECONDS = 600  # how far before the newest row a poll's read starts
RECALL_SECONDS = 3 * 3600  # how old a recalled message can be
PARALLEL_READS = 4


class Recorder:
    def __init__(
        self, weflow: WeFlow, archive: Archive, groups: Sequence[str], on_stored: Callable[[], None] = lambda: None
    ) -> None:
        self._weflow, self._archive, self._on_stored = weflow, archive, on_stored
        self._watchlist = Watchlist(groups, archive.groups)
        self._feeds: dict[GroupId, Feed] = {}
        self._wanted: dict[GroupId, int] = {}  # the time from which each chat is waiting to be read
        self._reading: set[GroupId] = set()
        self._stamps: dict[GroupId, int | None] = {}  # each chat's `lastTimestamp` at the last poll
        self._unlisted: dict[GroupId, Session] = {}  # chats heard of by push, which `sessions` may not show yet
        self._slots = asyncio.Semaphore(PARALLEL_READS)
        self._survey_now = asyncio.Event()
        self._trouble: dict[str, str] = {}

    async def connect(self, *, patient: bool) -> None:
        """Make first contact. A `patient` caller waits for WeFlow to come up, but not for a wrong token."""
        while True:
            try:
                await self._weflow.sessions(1)
                return
            except WeFlowError as error:
                if not patient or isinstance(error, TokenRefusedError):
                    raise
                self._report("poll", error)
            await asyncio.sleep(RECONNECT_SECONDS)

    async def run(self) -> None:
        self._reading.clear()
        async with asyncio.TaskGroup() as self._tasks:
            self._tasks.create_task(self._listen())
            self._tasks.create_task(self._poll())
            self._tasks.create_task(self._reread())

    async def _listen(self) -> None:
        while True:
            with self._reported("push"):
                async for event in self._weflow.events():
                    self._trouble.pop("push", None)
                    self._hear(event)
            await asyncio.sleep(RECONNECT_SECONDS)

    def _hear(self, event: Event) -> None:
        chat, now = event.session_id, time.time()
        if event.event == "ready":  # whatever came while we were away was not pushed
            self._stamps.clear()
            self._survey_now.set()
        elif chat in self._feeds:
            # A revoke event may name an innocent message, so only the rows themselves are believed.
            reach = RECALL_SECONDS if event.event == "message.revoke" else 2
            said_at = max(event.timestamp or now, now - 7 * DAY)
            self._want(chat, int(min(said_at, self._feeds[chat].progress.newest)) - reach)
        elif chat and chat not in self._unlisted:
            self._unlisted[chat] = Session(chat)
            self._survey_now.set()

    async def _poll(self) -> None:
        surveyed = polled = 0.0
        while True:
            with self._reported("poll"):
                now = time.time()
                if self._survey_now.is_set() or abs(now - surveyed) >= SURVEY_SECONDS:
                    self._survey_now.clear()
                    surveyed = 0  # until it succeeds
                    sessions, surveyed = await self._survey(), now
                else:
                    sessions = await self._weflow.sessions(RECENT_CHATS)
                for session in sessions:
                    self._check(session, polled)
                polled = now
                for chat in list(self._wanted):  # reads that failed
                    self._want(chat, self._wanted[chat])
            with suppress(TimeoutError):
                await asyncio.wait_for(self._survey_now.wait(), POLL_SECONDS)

    def _check(self, session: Session, polled: float) -> None:
        chat, stamp = session.username, session.last_timestamp or 0
        if chat in self._feeds:
            # A second message in the same second leaves the stamp as it was.
            if stamp != self._stamps.get(chat) or stamp >= int(polled):
                self._want(chat, self._feeds[chat].progress.newest - OVERLAP_SECONDS)
            self._stamps[chat] = stamp
        elif chat in self._watchlist:
            self._survey_now.set()

    async def _survey(self) -> list[Session]:
        """List every chat, and keep a feed with the current name for each one that is watched."""
        sessions = await self._weflow.sessions()
        known = [*sessions, *self._unlisted.values()]
        if self._watchlist.unresolved or any(chat.username in self._watchlist and not chat.names for chat in known):
            with suppress(WeFlowError):
                known += await self._weflow.group_contacts()
        if self._watchlist.unresolved:
            await asyncio.to_thread(self._watchlist.resolve, known)
        names = {chat.username: chat.names[0] for chat in reversed(known) if chat.names}
        active = {chat.username: chat for chat in [*self._unlisted.values(), *sessions]}
        before = len(self._feeds)
        for chat_id in filter(self._watchlist.__contains__, active):
            await self._follow(Chat(chat_id, names.get(chat_id, ""), int(time.time())))
        if len(self._feeds) != before:
            logger.info("Recording {} chat(s) from {}", len(self._feeds), self._weflow.url)
        return list(active.values())

    async def _follow(self, chat: Chat) -> None:
        feed = self._feeds.get(chat.id)
        if feed is None:
            now = int(time.time())
            cursor = await asyncio.to_thread(self._archive.groups.cursor, chat.id)
            feed = Feed(chat, min(cursor or now - DAY, now), self._weflow, self._archive, self._on_stored)
            await feed.save()  # pages come newest first, so the start must be on record before any is stored
            self._feeds[chat.id] = feed
        elif chat.name and chat.name != feed.chat.name:
            feed.chat = chat
            await feed.save()

    def _want(self, chat: GroupId, since: int) -> None:
        self._wanted[chat] = min(since, self._wanted.get(chat, since))
        self._feeds[chat].progress.unsettle(since, time.time())
        if chat not in self._reading:
            self._reading.add(chat)
            self._tasks.create_task(self._read(chat))

    async def _read(self, chat: GroupId) -> None:
        with self._reported(chat):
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
        """Go over unsettled stretches again, one chat at a time and apart from the reads that someone waits for."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for chat, feed in list(self._feeds.items()):
                if due := feed.progress.due(time.time()):
                    with self._reported(chat):
                        await feed.read(min(reread.since for reread in due))
                        feed.progress.complete(due, time.time())
                        await feed.save()

    @contextmanager
    def _reported(self, activity: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._report(activity, error)
        else:
            if self._trouble.pop(activity, None) and activity == "poll":
                logger.info("WeFlow is answering again")

    def _report(self, activity: str, error: UserError) -> None:
        """Say what is wrong once, however many activities meet it and however often they retry."""
        if str(error) not in self._trouble.values():
            logger.warning("{} Retrying.", error)
        self._trouble[activity] = str(error)
