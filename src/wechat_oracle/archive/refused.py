"""The messages that the provider's moderation does not let into a prompt."""

from collections.abc import Iterable

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.chat.ids import GroupKey, MsgId


class Refused:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, group: GroupKey) -> frozenset[MsgId]:
        return frozenset(self._db.column("SELECT msg_id FROM refused WHERE group_key = ?", group))

    def add(self, ids: Iterable[MsgId]) -> None:
        with self._db.write():
            self._db.run(
                """INSERT OR IGNORE INTO refused
                   SELECT msg_id, group_key FROM json_each(?) CROSS JOIN messages ON msg_id = value""",
                as_json(ids),
            )
