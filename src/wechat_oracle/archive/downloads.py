"""Messages whose picture or voice note is still to be fetched."""

from collections.abc import Collection

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.chat.ids import GroupId, GroupKey
from wechat_oracle.chat.kinds import Kind

# WeChat may take a while to download a file, or wait until someone opens it.
RETRY_PAUSES = (3, 5, 10, 20, 60, 300, 1800, 3600, 6 * 3600, 86_400, 3 * 86_400)

_IN_SECONDS = """FROM messages WHERE group_key = (SELECT group_key FROM groups WHERE group_id = ?)
                 AND t BETWEEN ? AND ?"""


class Downloads:
    def __init__(self, db: Database) -> None:
        self._db = db

    def want(self, group: GroupId, start: int, end: int, kinds: Collection[Kind], *, afresh: bool) -> None:
        """Queue the period's messages that lack their file. `afresh` includes those that were given up."""
        with self._db.write():
            self._db.run(
                f"""INSERT OR {"REPLACE" if afresh else "IGNORE"} INTO downloads (msg_id, group_key, t)
                    SELECT msg_id, group_key, t {_IN_SECONDS}
                    AND media_key IS NULL AND kind IN (SELECT value FROM json_each(?))""",
                *(group, start, end, as_json(kinds)),
            )

    def due(self, now: float) -> tuple[GroupId, int] | None:
        """The group and second to ask for next: first tries before retries, and the newest first."""
        rows = self._db.rows(
            "SELECT group_id, t FROM downloads JOIN groups USING (group_key) WHERE due_at <= ? "
            "ORDER BY due_at, t DESC LIMIT 1",
            now,
        )
        return rows[0] if rows else None

    def tried(self, group: GroupId, t: int, now: float) -> None:
        """Take that second's messages off the queue if they have their file now, and put the others off."""
        with self._db.write():
            asked = f"msg_id IN (SELECT msg_id {_IN_SECONDS}"
            self._db.run(f"DELETE FROM downloads WHERE {asked} AND media_key IS NOT NULL)", group, t, t)
            self._db.run(
                f"UPDATE downloads SET due_at = ? + (? ->> attempts), attempts = attempts + 1 WHERE {asked})",
                *(now, as_json(RETRY_PAUSES), group, t, t),
            )

    def bring_forward(self, now: float) -> None:
        """Undo the work of a clock that was ahead: no retry is further off than its pause."""
        with self._db.write():
            self._db.run(
                "UPDATE downloads SET due_at = ? WHERE due_at > ? + (? ->> max(attempts - 1, 0))",
                *(now, now, as_json(RETRY_PAUSES)),
            )

    def waiting(self) -> dict[GroupKey, int]:
        return dict(self._db.rows("SELECT group_key, count(*) FROM downloads WHERE due_at IS NOT NULL GROUP BY 1"))
