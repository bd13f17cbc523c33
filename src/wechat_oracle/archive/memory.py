"""What the agent remembers of each group: two documents, with every version of them."""

import math
import time
from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing.tombstones import stored_rules
from wechat_oracle.chat.ids import GroupId, GroupKey, MsgId, TurnId
from wechat_oracle.chat.message import Member
from wechat_oracle.errors import RequestError
from wechat_oracle.journal import event

Document = Literal["group_memory", "persona_drift"]
Cause = Literal["agent", "edit", "revert", "wipe", "import"]

DOCUMENTS: tuple[Document, ...] = get_args(Document)

_VERSIONS = """SELECT version_id, document, written_at, iif(cause = 'agent', coalesce(trigger_kind, cause), cause),
                      turn_id, text
               FROM memory_versions v LEFT JOIN turns USING (turn_id) WHERE v.group_key = ?"""
_NEWEST_FIRST = "ORDER BY written_at DESC, version_id DESC"


class Version(NamedTuple):
    id: int
    document: Document
    written_at: float
    cause: str  # a Cause, or the kind of the turn that wrote it
    turn: TurnId | None
    text: str


class StaleWriteError(RequestError):
    def __init__(self) -> None:
        super().__init__(
            "The text was changed by someone else in the meantime. Open it again and repeat your change.",
            "你读过之后内容又被改过，这次没有保存。请重新读一遍，合并后再写",
        )


class Memory:
    def __init__(self, db: Database) -> None:
        self._db = db

    def current(self, group: GroupKey, document: Document) -> str:
        """The whole text, hidden facts included. In a rehearsal it is the one in force at that time."""
        rows = self._db.rows(
            f"{_VERSIONS} AND document = ? AND written_at <= ? {_NEWEST_FIRST} LIMIT 1",
            *(group, document, self._db.as_of or math.inf),
        )
        return Version(*rows[0]).text if rows else ""

    def history(self, group: GroupKey, document: Document | None = None, limit: int = -1) -> list[Version]:
        """Newest first."""
        rows = self._db.rows(
            f"{_VERSIONS} AND coalesce(document = ?, 1) {_NEWEST_FIRST} LIMIT ?", group, document, limit
        )
        return [Version(*row) for row in rows]

    def version(self, group: GroupKey, version_id: int) -> Version | None:
        rows = self._db.rows(f"{_VERSIONS} AND version_id = ?", group, version_id)
        return Version(*rows[0]) if rows else None

    def text_before(self, group: GroupKey, version: Version) -> str:
        rows = self._db.rows(
            f"{_VERSIONS} AND document = ? AND (written_at, version_id) < (?, ?) {_NEWEST_FIRST} LIMIT 1",
            *(group, version.document, version.written_at, version.id),
        )
        return Version(*rows[0]).text if rows else ""

    def replace(
        self, group: GroupKey, document: Document, text: str, *, was: str, cause: Cause, turn: TurnId | None = None
    ) -> int | None:
        """Store a version if the text is still what it `was`, and return its id. None: nothing differs."""
        with self._db.write():
            # `forget` takes the turns under way with it, and what they have read must not come back.
            erased = not self._db.value("SELECT 1 FROM groups WHERE group_key = ?", group) or (
                turn and not self._db.value("SELECT 1 FROM turns WHERE turn_id = ?", turn)
            )
            if erased or self.current(group, document) != was:
                raise StaleWriteError
            if text == was:
                return None
            version_id: int = self._db.value(  # it comes last even if the clock was put back
                """INSERT INTO memory_versions (group_key, document, written_at, cause, turn_id, text)
                   SELECT ?1, ?2, max(?3, coalesce(max(written_at), 0)), ?4, ?5, ?6
                   FROM memory_versions WHERE group_key = ?1 AND document = ?2 RETURNING version_id""",
                *(group, document, time.time(), cause, turn, text),
            )
        event(
            "memory_write", group=group, document=document, version=version_id, cause=cause, turn=turn, size=len(text)
        )
        return version_id

    def add(self, group: GroupKey, document: Document, text: str, written_at: float) -> None:
        """Put an imported version in its place in the history, unless it is there. One written later stays in force."""
        version = (group, document, text, written_at)
        with self._db.write():
            self._db.run(
                """INSERT INTO memory_versions (group_key, document, text, written_at, cause)
                   SELECT ?1, ?2, ?3, ?4, 'import' WHERE NOT EXISTS (SELECT 1 FROM memory_versions
                       WHERE (group_key, document, text, written_at) = (?1, ?2, ?3, ?4))""",
                *version,
            )

    def has_erasures(self, group_id: GroupId) -> bool:
        """Whether part of the group was erased on purpose. Memory from elsewhere could bring it back."""
        return bool(stored_rules(self._db, group_id))

    def private_names(self, ids: Collection[MsgId]) -> list[tuple[MsgId, str, Member]]:
        """What only the owner may call the senders of these messages, with each sender as the group knows them."""
        rows = self._db.rows(
            """SELECT msg_id, name, member_key, member_id, public_name
               FROM json_each(?) CROSS JOIN messages ON msg_id = value
               CROSS JOIN members USING (member_key) CROSS JOIN member_names n USING (member_key)
               WHERE n.kind IN ('display', 'remark') AND NOT EXISTS (
                   SELECT 1 FROM member_names WHERE member_key = n.member_key
                   AND kind IN ('group_nickname', 'nickname') AND instr(name, n.name))""",
            as_json(ids),
        )
        return [(msg_id, name, Member(*member)) for msg_id, name, *member in rows]
