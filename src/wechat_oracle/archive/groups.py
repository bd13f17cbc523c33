"""Groups, their stored counts and their live cursors."""

from collections.abc import Sequence

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import GroupId, GroupKey
from wechat_oracle.chat.incoming import Chat
from wechat_oracle.chat.message import Group
from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import UserError

_SELECT = "SELECT group_key, group_id, name, messages, first_t, last_t, synced_at, media_bytes FROM groups"


class Groups:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Group]:
        """Every group, the most recently active first."""
        return [Group(*row) for row in self._db.rows(f"{_SELECT} ORDER BY last_t DESC, group_key")]

    def by_key(self, key: GroupKey) -> Group:
        return Group(*self._db.rows(f"{_SELECT} WHERE group_key = ?", key)[0])

    def find(self, reference: str) -> Group:
        """The group with this id or name, or the only one whose name contains it."""
        groups = self.all()
        wanted = reference.strip().casefold()
        found = (
            [group for group in groups if group.id == reference]
            or [group for group in groups if group.name.casefold() == wanted]
            or [group for group in groups if wanted and wanted in group.name.casefold()]
        )
        if not found:
            raise UserError(f"No group is called '{reference}'. `wechat-oracle status` lists them.")
        if len(found) > 1:
            choices = ", ".join(f"{one_line(group.name)} ({group.id})" for group in found[:10])
            raise UserError(f"'{reference}' could mean {choices}. Give the id.")
        return found[0]

    def ensure(self, chat: Chat) -> GroupKey:
        """Add the group if it is new, and keep the newest name that any source gave it.

        A forgotten group is not added, and gets a key that no row has, until a message of it is kept.
        """
        key: GroupKey = self._db.value("SELECT group_key FROM groups WHERE group_id = ?", chat.id) or self._db.value(
            "INSERT INTO groups (group_id, name) VALUES (?, ?) RETURNING group_key", chat.id, chat.id
        )
        if chat.name and chat.name != chat.id:
            self._db.run(
                "UPDATE groups SET name = ?, named_at = ? WHERE group_key = ? AND named_at <= ?",
                *(chat.name, chat.seen_at, key, chat.seen_at),
            )
        return key or GroupKey(0)

    def admit(self, key: GroupKey, times: Sequence[int]) -> int:
        """Count in new messages with these times, and return the `arrival` of the first."""
        arrival: int = self._db.value(
            """UPDATE groups SET messages = messages + ?, arrivals = arrivals + ?,
                   first_t = min(coalesce(first_t, 1 << 32), ?), last_t = max(coalesce(last_t, 0), ?)
               WHERE group_key = ? RETURNING arrivals""",
            *(len(times), len(times), min(times), max(times), key),
        )
        return arrival - len(times)

    def pinned(self, alias: str) -> GroupId | None:
        group_id: GroupId | None = self._db.value("SELECT group_id FROM group_aliases WHERE alias = ?", alias)
        return group_id

    def pin(self, alias: str, group_id: GroupId) -> None:
        with self._db.write():
            self._db.run("INSERT OR IGNORE INTO group_aliases VALUES (?, ?)", alias, group_id)
