"""The parts of earlier summaries, kept so that nothing is paid for twice."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.messages import Messages
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience, Message

KEPT_SECONDS = 90 * 86_400


class Span(NamedTuple):
    first: MsgId
    last: MsgId
    messages: int


class SummaryParts:
    def __init__(self, db: Database, group: GroupKey, audience: Audience) -> None:
        self._db, self._group, self._audience = db, group, audience

    def get(self, fingerprint: bytes) -> str | None:
        text: str | None = self._db.value(
            "SELECT text FROM summary_parts WHERE group_key = ? AND fingerprint = ?", self._group, fingerprint
        )
        return text

    def spans(self) -> list[Span]:
        sql = "SELECT first_id, last_id, messages FROM summary_parts WHERE group_key = ? AND messages"
        return [Span(*row) for row in self._db.rows(sql, self._group)]

    def keep(self, fingerprint: bytes, text: str, sources: Sequence[Message], span: Span | None = None) -> None:
        now = time.time()
        with self._db.write():
            self._db.run("DELETE FROM summary_parts WHERE written_at < ?", now - KEPT_SECONDS)
            if unchanged(self._db, sources, self._audience):
                self._db.run(
                    "INSERT OR REPLACE INTO summary_parts VALUES (?, ?, ?, ?, ?, ?, ?)",
                    *(self._group, fingerprint, text, now, *(span or [None] * 3)),
                )


def unchanged(db: Database, sources: Sequence[Message], audience: Audience) -> bool:
    """Whether nothing in these was hidden or erased while a model wrote about them."""
    return Messages(db).load([source.msg_id for source in sources], audience) == list(sources)
