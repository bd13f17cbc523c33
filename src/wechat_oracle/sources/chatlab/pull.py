"""A ChatLab Pull server."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from wechat_oracle.chat.ids import GroupId, is_group
from wechat_oracle.chat.incoming import Name, Post
from wechat_oracle.sources.chatlab.document import Id, Meta, Person, Row, RowReader
from wechat_oracle.sources.decoding import decode
from wechat_oracle.sources.server import ALL_CHATS, Event, Listing, Page, Server, SourceError, Window, usable_rows

PAGE_SIZE = 5000


class _Session(Struct, rename="camel"):
    id: Id
    name: str | None = None
    type: str | None = None
    last_message_at: int | None = None

    @property
    def listing(self) -> Listing:
        chat = GroupId(str(self.id))
        names = (self.name,) if self.name and self.name != chat else ()
        return Listing(chat, self.type == "group" or is_group(chat), names, self.last_message_at)


class _More(Struct, rename="camel"):
    has_more: bool = False
    next_cursor: Id | None = None
    next_since: int | None = None


class _Sessions(Struct):
    sessions: list[_Session]
    page: _More | None = None


class _Document(Struct):
    messages: list[Any] = []
    members: list[Person] = []
    meta: Meta | None = None
    sync: _More | None = None


class ChatLab(Server):
    name, url_setting, token_setting = "the ChatLab server", "WO_CHATLAB_URL", "WO_CHATLAB_TOKEN"

    def __init__(self, url: str, token: str, zone: ZoneInfo) -> None:
        super().__init__(url, token)
        self._zone = zone
        self._metas: dict[GroupId, Meta] = {}  # later pulls may leave it out

    async def chats(self, limit: int = ALL_CHATS) -> list[Listing]:
        found: list[Listing] = []
        cursor: dict[str, Id] = {}
        while True:
            reply = await self._get(_Sessions, "sessions", format="chatlab", limit=limit, **cursor)
            found += (session.listing for session in reply.sessions)
            more = reply.page or _More()
            if not (more.has_more and more.next_cursor and reply.sessions) or len(found) >= limit:
                return found
            cursor = {"cursor": more.next_cursor}

    async def events(self) -> AsyncIterator[Event]:
        try:
            async for event in super().events():
                yield event
        except SourceError as error:
            if error.status not in (404, 405, 501):
                raise
            await asyncio.sleep(600)  # push is optional, and this server has none

    async def pages(self, chat: GroupId, window: Window) -> AsyncIterator[Page]:
        """The oldest page comes first."""
        since, offset, previous = window.start, 0, None
        repeats: Counter[bytes] = Counter()  # the last second's rows, with which the next reply opens
        while True:
            position = {"since": since} | ({"offset": offset} if offset else {})
            path = f"sessions/{quote(chat, safe='@')}/messages"
            text = await self._get_text(path, format="chatlab", limit=PAGE_SIZE, **position)
            with self._understood():
                document = await asyncio.to_thread(_document, text)
            if document.messages == previous:
                raise SourceError(f"{self.url} gives the same page again and again. Check {self.url_setting}.")
            rows = sorted(usable_rows(document.messages, Row), key=lambda row: row.timestamp)
            more = document.sync or _More()
            newest = rows[-1].timestamp if rows else since
            fresh = [row for row in rows if not _is_repeat(row, repeats)]
            yield await asyncio.to_thread(self._page, chat, document, fresh, Window(newest))
            if not (more.has_more and document.messages):
                return
            previous = document.messages
            if (next_since := more.next_since or newest) > since:
                since, offset = next_since, 0
                repeats = Counter(msgspec.json.encode(row) for row in rows if row.timestamp >= since)
            else:
                offset += len(document.messages)

    def _page(self, chat: GroupId, document: _Document, rows: list[Row], rest: Window) -> Page:
        self._metas[chat] = document.meta or self._metas.get(chat, Meta())
        reader = RowReader(self._metas[chat], self._zone, lambda _: None)
        items = [item for row in rows for item in reader.read(row)]
        names = [item for item in items if isinstance(item, Name)]
        names += (name for person in document.members for name in person.names(rest.start))
        return Page([item for item in items if isinstance(item, Post)], names, rest)


def _is_repeat(row: Row, repeats: Counter[bytes]) -> bool:
    if not repeats or not repeats[key := msgspec.json.encode(row)]:
        return False
    repeats[key] -= 1
    return True


def _document(text: bytes) -> _Document:
    """The reply, which is one JSON document or JSON Lines."""
    lines = [line for line in text.split(b"\n") if line.strip() and not line.startswith(b"#")]
    if not lines or not re.search(rb'"_type"\s*:', lines[0]):
        return decode(text, _Document)
    values = [decode(line, dict[str, Any]) for line in lines]
    parts: dict[str, Any] = {key: value[key] for value in values for key in ("meta", "sync") if key in value}
    for kind in ("member", "message"):
        parts[f"{kind}s"] = [value for value in values if value.get("_type") == kind]
    return msgspec.convert(parts, _Document, strict=False)
