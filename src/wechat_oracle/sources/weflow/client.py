"""WeFlow's HTTP API."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from pathlib import Path
from urllib.parse import quote
from zoneinfo import ZoneInfo

from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Name, Post
from wechat_oracle.chat.kinds import Kind
from wechat_oracle.sources.server import ALL_CHATS, Listing, Page, Server, Window, usable_rows
from wechat_oracle.sources.weflow.api import Messages, Roster, Row, Sessions

PAGE_SIZE = 1000
_MEDIA_SWITCHES: dict[Kind, str] = {"image": "image", "voice": "voice", "video": "video", "sticker": "emoji"}


class WeFlow(Server):
    name, url_setting, token_setting = "WeFlow", "WO_WEFLOW_BASE_URL", "WO_WEFLOW_TOKEN"

    def __init__(self, url: str, token: str, zone: ZoneInfo) -> None:
        super().__init__(url, token)
        self._http.base_url = f"{url.rstrip('/').removesuffix('/api/v1')}/api/v1/"
        self._zone = zone

    async def chats(self, limit: int = ALL_CHATS) -> list[Listing]:
        return [chat.listing for chat in (await self._get(Sessions, "sessions", limit=limit)).sessions]

    async def address_book(self) -> list[Listing]:
        contacts = (await self._get(Sessions, "contacts", keyword="@chatroom", limit=ALL_CHATS)).contacts
        return [chat.listing for chat in contacts]

    async def roster(self, group: GroupId, *, fresh: bool) -> list[Name]:
        roster = await self._get(Roster, "group-members", chatroomId=group, forceRefresh=int(fresh))
        return [name for member in roster.members for name in member.names(int(time.time()))]

    async def pages(self, chat: GroupId, window: Window) -> AsyncIterator[Page]:
        """The newest page comes first. Each is made of whole seconds, so that order within one is kept."""
        held: list[Row] = []  # the oldest second so far, which may go on in the next reply
        offset = 0
        while True:
            reply = await self._messages(chat, window, offset=offset)
            more = reply.has_more and bool(reply.messages)
            page, held = await asyncio.to_thread(self._page, reply, held, window, more=more)
            yield page
            if not more:
                return
            # Moving the end back keeps each read cheap, and rows that arrive meanwhile cannot shift it.
            window, offset = page.rest, offset + len(reply.messages) if page.rest == window else 0

    async def media_at(self, chat: GroupId, t: int, kinds: Collection[Kind]) -> list[tuple[Post, str | None]]:
        """Have WeFlow export the media of one second. Gives each post of these kinds, and where its file is."""
        switches = {switch: int(kind in kinds) for kind, switch in _MEDIA_SWITCHES.items()}
        reply = await self._messages(chat, Window(t, t), media=1, **switches)
        rows = sorted(usable_rows(reply.messages, Row), key=lambda row: row.order)
        return [(post, row.media_route) for row in rows if (post := row.post(self._zone)).kind in kinds]

    async def download(self, route: str, target: Path) -> None:
        with self._explained():
            async with self._http.stream("GET", quote(route, safe="/@")) as response:
                await self._check(response)
                with target.open("wb") as file:
                    async for block in response.aiter_bytes(2**20):
                        await asyncio.to_thread(file.write, block)

    async def _messages(self, chat: GroupId, window: Window, **more: int) -> Messages:
        bounds = {name: bound for name, bound in window._asdict().items() if bound}
        return await self._get(Messages, "messages", talker=chat, limit=PAGE_SIZE, **bounds, **more)

    def _page(self, reply: Messages, held: list[Row], window: Window, *, more: bool) -> tuple[Page, list[Row]]:
        distinct = dict.fromkeys([*usable_rows(reply.messages[::-1], Row), *held])  # twins differ in `local_id`
        rows = sorted(distinct, key=lambda row: row.order)
        rest = Window(window.start, rows[0].create_time) if rows else window
        held = [row for row in rows if more and row.create_time == rest.end]
        return Page([row.post(self._zone) for row in rows[len(held) :]], [], rest), held
