"""The chats that one server serves. For its clients no other chat exists, not even in an error."""

from collections.abc import Sequence

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.groups import Groups
from wechat_oracle.chat.ids import is_group
from wechat_oracle.chat.message import Group


class Served(Groups):
    def __init__(self, archive: Archive, named: Sequence[str]) -> None:
        """The named chats, or else every group. A name is resolved once, so a rename changes nothing."""
        super().__init__(archive.db)
        self.named = [archive.groups.find(reference).id for reference in named]

    def all(self) -> list[Group]:
        return [chat for chat in super().all() if (chat.id in self.named if self.named else is_group(chat.id))]
