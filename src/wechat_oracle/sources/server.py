"""A live source: a server that lists chats, serves their messages and may push news of them."""

import asyncio
import codecs
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, NamedTuple, Self

import httpx2
from loguru import logger
from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Name, Post
from wechat_oracle.errors import UserError
from wechat_oracle.network import http_client
from wechat_oracle.sources.decoding import decode

ALL_CHATS = 10_000
TIMEOUT_SECONDS = 60  # a healthy push stream pings every 25


class SourceError(UserError):
    """The server did not give what was asked. It may next time."""

    def __init__(self, text: str, status: int | None = None) -> None:
        super().__init__(text)
        self.status = status


class Listing(NamedTuple):
    """A chat as the server lists it."""

    id: GroupId
    is_group: bool
    names: tuple[str, ...] = ()  # the one to show comes first
    last_t: int | None = None


class Window(NamedTuple):
    start: int
    end: int | None = None  # both ends are included


class Page(NamedTuple):
    posts: list[Post]  # oldest first
    names: list[Name]
    rest: Window  # what is left to read after this page, overlapping it by a second


class Event(Struct, rename="camel"):
    """A push. It lacks the sender, the type and part of the text, so it only says where and when to look."""

    event: str = ""
    session_id: GroupId | None = None
    timestamp: float | None = None


def usable_rows[T](values: Iterable[Any], shape: type[T]) -> Iterator[T]:
    """A row that cannot be read spoils only itself."""
    for value in values:
        try:
            yield convert(value, shape, strict=False)
        except ValidationError as error:
            logger.warning("Skipped a row from the live source: {}", error)


class Server(ABC):
    name: ClassVar[str]
    url_setting: ClassVar[str]
    token_setting: ClassVar[str]

    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._http = http_client(url, TIMEOUT_SECONDS)
        if token:
            self._http.headers["Authorization"] = f"Bearer {token}"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    @abstractmethod
    async def chats(self, limit: int = ALL_CHATS) -> list[Listing]: ...

    @abstractmethod
    def pages(self, chat: GroupId, window: Window) -> AsyncIterator[Page]:
        """Each message in the window, once."""

    async def address_book(self) -> list[Listing]:
        """Groups under names that `chats` may lack."""
        return []

    async def roster(self, group: GroupId, *, fresh: bool) -> list[Name]:
        """The members' names, if they do not come with the pages."""
        return []

    async def events(self) -> AsyncIterator[Event]:
        """The push stream, opening with a `ready` event. It may first replay the last few minutes."""
        with self._explained():
            async with self._http.stream("GET", "push/messages") as response:
                await self._check(response)
                yield Event("ready")
                async for frame in httpx2.EventSource(response):
                    with suppress(ValueError):
                        if (event := decode(frame.data.encode(), Event)).session_id:
                            yield replace(event, event=frame.event)

    async def _get[T](self, shape: type[T], path: str, **parameters: str | int) -> T:
        text = await self._get_text(path, **parameters)
        with self._understood():
            return await asyncio.to_thread(decode, text, shape)

    async def _get_text(self, path: str, **parameters: str | int) -> bytes:
        with self._explained():
            response = await self._http.get(path, params=parameters)
        await self._check(response)
        return response.content.removeprefix(codecs.BOM_UTF8)

    async def _check(self, response: httpx2.Response) -> None:
        match status := response.status_code:
            case 200:
                return
            case 401:
                problem = f"{self.name} refused the token. Copy the one in its API settings into {self.token_setting}."
            case 403 if response.url.path.endswith("push/messages"):
                problem = f"Message push is off in {self.name}, so replies will be slow. Turn it on in its settings."
            case 500:
                cause = " ".join((await response.aread()).decode(errors="replace").split())[:120]
                problem = f"{self.name} cannot read the chats: {cause}. Open it and let it connect to WeChat."
            case _:
                problem = f"{self.url} answered {status}, unlike {self.name}. Check {self.url_setting}."
        raise SourceError(problem, status)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPError as error:
            fix = f"Start it and turn on its HTTP API, or correct {self.url_setting}."
            raise SourceError(f"Cannot reach {self.name} at {self.url}. {fix}") from error

    @contextmanager
    def _understood(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise SourceError(
                f"{self.url} does not answer like {self.name}: {error}. Check {self.url_setting}."
            ) from error
