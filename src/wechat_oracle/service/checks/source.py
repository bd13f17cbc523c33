"""The live source: its token, its database and its push switch."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wechat_oracle.archive.archive import Archive
from wechat_oracle.errors import UserError
from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.recording import server_from
from wechat_oracle.service.settings import Settings
from wechat_oracle.sources.live.watchlist import Watchlist
from wechat_oracle.sources.server import Server, SourceError

PATIENCE_SECONDS = 15


async def check_source(settings: Settings, archive: Archive) -> list[Check]:
    if settings.source == "none":
        fix = "To record as well, start WeFlow and run `wechat-oracle setup`."
        return [Check("source", "warn", "There is no live source, so the archive grows by imports only.", fix)]
    try:
        async with visit(server_from(settings)) as server:
            watchlist = Watchlist(settings.groups, server, archive.groups)
            watched = await watchlist.survey()
    except UserError as error:
        return [Check.of(settings.source, "fail", error)]
    found = [Check(settings.source, "ok", f"{server.url} takes the token and has {len(watched)} chat(s) to record.")]
    for entry in watchlist.unresolved:
        fix = "Give the group's id, which `wechat-oracle weflow sessions` lists."
        found.append(Check("groups", "warn", f"'{entry}' in WO_GROUPS fits no group, or several.", fix))
    return [*found, await check_push(settings)]


async def check_push(settings: Settings) -> Check:
    """Without push everything is still recorded, a few seconds later."""
    try:
        async with visit(server_from(settings)) as server:
            await anext(server.events())
    except SourceError as error:
        return Check.of("push", "warn", error)
    return Check("push", "ok", "Message push is on.")


@asynccontextmanager
async def visit(server: Server) -> AsyncIterator[Server]:
    """Use the server for a moment, and give up sooner than the recorder would."""
    try:
        async with server, asyncio.timeout(PATIENCE_SECONDS):
            yield server
    except TimeoutError as error:
        raise SourceError(f"{server.name} gave no answer in {PATIENCE_SECONDS} s. Restart it.") from error
