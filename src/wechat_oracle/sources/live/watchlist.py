"""Which chats to record: every group, or those that WO_GROUPS names."""

from collections.abc import Sequence

from loguru import logger

from wechat_oracle.archive.groups import Groups
from wechat_oracle.chat.ids import GroupId, is_group
from wechat_oracle.sources.weflow.api import Session


class Watchlist:
    def __init__(self, entries: Sequence[str], groups: Groups) -> None:
        self._entries, self._groups = entries, groups
        self._ids: set[GroupId] = set()
        self._reported: set[str] = set()
        self.unresolved = list(entries)

    def __contains__(self, chat: GroupId) -> bool:
        return chat in self._ids if self._entries else is_group(chat)

    def resolve(self, known: Sequence[Session]) -> None:
        """Turn names into ids, once and for good, so that a rename changes nothing."""
        for entry in self.unresolved[:]:
            found = self._ids_for(entry, known)
            if len(found) == 1:
                self._groups.pin(entry, *found)
                self._ids |= found
                self.unresolved.remove(entry)
            elif entry not in self._reported:
                self._reported.add(entry)
                fix = f"Give one id: {', '.join(sorted(found))}" if found else "Check its spelling in WeChat"
                logger.warning("WO_GROUPS: '{}' fits {} groups, so it is not recorded. {}.", entry, len(found), fix)

    def _ids_for(self, entry: str, known: Sequence[Session]) -> set[GroupId]:
        if pinned := self._groups.pinned(entry):
            return {pinned}
        if is_group(entry) or any(chat.username == entry for chat in known):
            return {GroupId(entry)}
        return {chat.username for chat in known if is_group(chat.username) and entry in chat.names}
