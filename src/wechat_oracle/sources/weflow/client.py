"""Calls to WeFlow's HTTP API."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import httpx2
import msgspec
from loguru import logger

from wechat_oracle.chat.ids import GroupId
from wechat_oracle.errors import UserError
from wechat_oracle.network import http_client
from wechat_oracle.sources.weflow.api import Event, Page, Roster, RosterEntry, Row, Session, Sessions

T = TypeVar("T")

ALL = 10_000  # the most that WeFlow lists
PAGE_SIZE = 1000
TIMEOUT_SECONDS = 60  # a healthy push stream pings every 25


class WeFlowError(UserError):
    """WeFlow did not give what was asked. It may next time."""


class TokenRefusedError(WeFlowError):
    pass


class WeFlow:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._http = http_client(f"{url.rstrip('/').removesuffix('/api/v1')}/api/v1/", TIMEOUT_SECONDS)
        self._http.headers["Authorization"] = f"Bearer {token}"

    async def close(self) -> None:
        await self._http.aclose()

    async def sessions(self, limit: int = ALL) -> list[Session]:
        return (await self._get(Sessions, "sessions", limit=limit)).sessions

    async def group_contacts(self) -> list[Session]:
        """Groups with their names and remarks, which `sessions` may lack."""
        return (await self._get(Sessions, "contacts", keyword="@chatroom", limit=ALL)).contacts

    async def roster(self, group: GroupId, *, fresh: bool) -> list[RosterEntry]:
        return (await self._get(Roster, "group-members", chatroomId=group, forceRefresh=int(fresh))).members

    async def pages(self, chat: GroupId, start: int) -> AsyncIterator[list[Row]]:
        """The rows from `start` on: the newest page first, each page oldest first and made of whole seconds."""
        held: list[Row] = []  # the oldest second seen so far, which may go on in the next page
        window: dict[str, int] = {}
        while True:
            page = await self._get(Page, "messages", talker=chat, start=start, limit=PAGE_SIZE, **window)
            rows = await asyncio.to_thread(_rows, page, held)
            if not (page.has_more and page.messages):
                yield rows
                return
            oldest = rows[0].create_time if rows else window.get("end", 0)
            held = [row for row in rows if row.create_time == oldest]
            yield rows[len(held) :]
            # Moving `end` back keeps each read cheap, and rows that arrive meanwhile cannot shift it.
            same_second = oldest == window.get("end")
            window = {"end": oldest, "offset": window["offset"] + len(page.messages) if same_second else 0}

    async def events(self) -> AsyncIterator[Event]:
        """The push stream, opening with a `ready` event. WeFlow first replays its last ten minutes."""
        with self._explained():
            async with self._http.stream("GET", "push/messages") as response:
                await self._check(response)
                async for frame in httpx2.EventSource(response):
                    with suppress(ValueError):
                        yield msgspec.structs.replace(_decode(frame.data, Event), event=frame.event)

    async def _get(self, shape: type[T], path: str, **parameters: str | int) -> T:
        with self._explained():
            response = await self._http.get(path, params=parameters)
        await self._check(response)
        try:
            return await asyncio.to_thread(_decode, response.text, shape)
        except ValueError as error:
            raise WeFlowError(f"{self.url} does not answer like WeFlow ({error}). Check WO_WEFLOW_BASE_URL.") from error

    async def _check(self, response: httpx2.Response) -> None:
        match response.status_code:
            case 200:
                return
            case 401:
                raise TokenRefusedError(
                    "WeFlow refused the token. Copy the one in its API settings into WO_WEFLOW_TOKEN."
                )
            case 403:
                raise WeFlowError("WeFlow's message push is off, so replies will be slow. Turn it on in its settings.")
            case 500:
                cause = " ".join((await response.aread()).decode(errors="replace").split())[:120]
                raise WeFlowError(f"WeFlow cannot read WeChat's data: {cause}. Open WeFlow and let it connect.")
            case status:
                raise WeFlowError(f"{self.url} answered {status}, unlike WeFlow. Check WO_WEFLOW_BASE_URL.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPError as error:
            raise WeFlowError(
                f"Cannot reach WeFlow at {self.url}. Start it and turn on its HTTP API, or correct WO_WEFLOW_BASE_URL."
            ) from error


def _decode(text: str, shape: type[T]) -> T:
    # JavaScript writes half an emoji as an escape that `json` takes and msgspec does not.
    whole = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
    return msgspec.json.decode(whole, type=shape, strict=False)


def _rows(page: Page, held: list[Row]) -> list[Row]:
    rows, seen = [], set(held)
    for raw in reversed(page.messages):
        try:
            rows.append(msgspec.json.decode(raw, type=Row, strict=False))
        except msgspec.ValidationError as error:
            logger.warning("Skipped a row from WeFlow: {}", error)
    return sorted([*(row for row in rows if row not in seen), *held], key=lambda row: row.order)
