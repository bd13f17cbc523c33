"""How far the live source has been read, for each group."""

from collections.abc import Iterable
from typing import NamedTuple

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.groups import Groups
from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Chat


class Bookmark(NamedTuple):
    cursor: int | None  # reading resumes here
    swept_at: int | None  # when the last week was last read again


class Progress:
    def __init__(self, db: Database) -> None:
        self._db = db

    def bookmark(self, group: GroupId) -> Bookmark:
        rows = self._db.rows("SELECT cursor, swept_at FROM groups WHERE group_id = ?", group)
        return Bookmark(*rows[0]) if rows else Bookmark(None, None)

    def save(self, chat: Chat, bookmark: Bookmark, synced_at: int | None) -> None:
        with self._db.write():
            self._db.run(
                "UPDATE groups SET cursor = ?, swept_at = ?, synced_at = coalesce(?, synced_at) WHERE group_key = ?",
                *(*bookmark, synced_at, Groups(self._db).ensure(chat)),
            )

    def note_up_to_date(self, groups: Iterable[GroupId], at: int) -> None:
        with self._db.write():
            self._db.run(
                "UPDATE groups SET synced_at = ? WHERE group_id IN (SELECT value FROM json_each(?))",
                at,
                as_json(groups),
            )

    def time_of_newest(self, group: GroupId, now: float, skip: int = 0) -> int | None:
        """The time of the newest message that is not dated in the future, or of the one `skip` before it."""
        t: int | None = self._db.value(
            """SELECT t FROM messages WHERE group_key = (SELECT group_key FROM groups WHERE group_id = ?) AND t <= ?
               ORDER BY t DESC LIMIT 1 OFFSET ?""",
            *(group, now, skip),
        )
        return t

    def unfinished_pull(self, group: GroupId, since: int) -> tuple[int, int | None] | None:
        """What an interrupted pull of the history from `since` has left to read."""
        rows = self._db.rows(
            "SELECT pull_start, pull_end FROM groups WHERE group_id = ? AND pull_since = ?", group, since
        )
        return rows[0] if rows else None

    def save_pull(self, chat: Chat, since: int | None, rest: tuple[int, int | None]) -> None:
        """A `since` of None marks the pull as finished."""
        with self._db.write():
            self._db.run(
                "UPDATE groups SET pull_since = ?, pull_start = ?, pull_end = ? WHERE group_key = ?",
                *(since, *rest, Groups(self._db).ensure(chat)),
            )
