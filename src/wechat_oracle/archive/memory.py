"""What the agent remembers of each group, and how far its lurking has read."""

from collections.abc import Iterable
from typing import Literal

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.erasing.tombstones import stored_rules
from wechat_oracle.chat.ids import GroupId, GroupKey, MsgId, WxMsgId

Document = Literal["group_memory", "persona_drift"]


class Memory:
    def __init__(self, db: Database) -> None:
        self._db = db

    def current(self, group: GroupKey, document: Document) -> str:
        text: str | None = self._db.value(
            """SELECT text FROM memory_versions WHERE group_key = ? AND document = ?
               ORDER BY written_at DESC, version_id DESC LIMIT 1""",
            *(group, document),
        )
        return text or ""

    def add(self, group: GroupKey, document: Document, text: str, written_at: float) -> None:
        """Put a version in its place in the history, unless it is there. One written later stays in force."""
        version = (group, document, text, written_at)
        with self._db.write():
            self._db.run(
                """INSERT INTO memory_versions (group_key, document, text, written_at) SELECT ?, ?, ?, ?
                   WHERE NOT EXISTS (SELECT 1 FROM memory_versions
                                     WHERE (group_key, document, text, written_at) = (?, ?, ?, ?))""",
                *(*version, *version),
            )

    def has_erasures(self, group_id: GroupId) -> bool:
        """Whether part of the group was erased on purpose. Memory from elsewhere could bring it back."""
        return bool(stored_rules(self._db, group_id))

    def lurk_cursor(self, group: GroupKey) -> MsgId | None:
        msg_id: MsgId | None = self._db.value("SELECT msg_id FROM lurk_cursors WHERE group_key = ?", group)
        return msg_id

    def adopt_lurking(self, group: GroupKey, read: Iterable[tuple[int, WxMsgId | None]], moved_at: float) -> None:
        """Move the cursor over the messages that another archive's lurking read, given there in order of arrival.

        It stops at the first one of ours that is not among them, so that nothing unread is skipped.
        """
        remaining, last = iter(read), None
        for msg_id, t, wx_msg_id in self._db.stream(
            "SELECT msg_id, t, wx_msg_id FROM messages WHERE group_key = ? ORDER BY msg_id", group
        ):
            if (t, wx_msg_id) not in remaining:  # the test also moves on through them
                break
            last = msg_id
        if last:
            with self._db.write():
                self._db.run(
                    """INSERT INTO lurk_cursors VALUES (?, ?, ?) ON CONFLICT DO UPDATE
                       SET msg_id = excluded.msg_id, moved_at = excluded.moved_at
                       WHERE excluded.msg_id > msg_id AND excluded.moved_at >= moved_at""",
                    *(group, last, moved_at),
                )
