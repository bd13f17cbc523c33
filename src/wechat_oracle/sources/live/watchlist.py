"""Which chats to record: every group, or those that WO_GROUPS names."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from loguru import logger

from wechat_oracle.archive.groups import Groups
from wechat_oracle.chat.ids import GroupId, is_group
from wechat_oracle.chat.incoming import Chat
from wechat_oracle.sources.server import Listing, Server, SourceError


class Watchlist:
    def __init__(self, entries: Sequence[str], server: Server, groups: Groups) -> None:
        self.unresolved = list(entries)
        self._everything = not entries
        self._server, self._groups = server, groups
        self._ids: set[GroupId] = set()
        self._reported: set[str] = set()

    def __contains__(self, chat: Listing) -> bool:
        return chat.is_group if self._everything else chat.id in self._ids

    async def survey(self, heard_of: Iterable[GroupId] = ()) -> dict[Chat, Listing]:
        """The watched chats under their current names. `heard_of` adds chats that the server may not list yet."""
        listed = {chat.id: chat for chat in await self._server.chats()}
        listed |= {chat: Listing(chat, is_group(chat)) for chat in heard_of if chat not in listed}
        known = list(listed.values())
        if self.unresolved or any(chat in self and not chat.names for chat in known):
            with suppress(SourceError):
                known += await self._server.address_book()
        if self.unresolved:
            await asyncio.to_thread(self._resolve, known)
        names, now = {chat.id: chat.names[0] for chat in reversed(known) if chat.names}, int(time.time())
        return {Chat(chat.id, names.get(chat.id, ""), now): chat for chat in listed.values() if chat in self}

    def _resolve(self, known: Sequence[Listing]) -> None:
        """Turn names into ids, once and for good, so that a rename changes nothing."""
        for entry in self.unresolved[:]:
            found = self._ids_for(entry, known)
            if len(found) == 1:
                self._groups.pin(entry, *found)
                self._ids |= found
                self.unresolved.remove(entry)
            elif entry not in self._reported:
                self._reported.add(entry)
                fix = f"Give one id: {', '.join(sorted(found))}" if found else "`weflow sessions` lists the names"
                logger.warning("'{}' fits {} groups, so it is not recorded. {}.", entry, len(found), fix)

    def _ids_for(self, entry: str, known: Sequence[Listing]) -> set[GroupId]:
        if pinned := self._groups.pinned(entry):
            return {pinned}
        if is_group(entry) or any(chat.id == entry for chat in known):
            return {GroupId(entry)}
        return {chat.id for chat in known if chat.is_group and entry in chat.names}
