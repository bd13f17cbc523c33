"""What has just happened, for a screen that keeps asking."""

from collections import Counter
from typing import NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import MsgId


class Traffic(NamedTuple):
    """Parts in the outbox."""

    waiting: int = 0
    sent: int = 0
    unconfirmed: int = 0
    failed: int = 0


class Activity:
    def __init__(self, db: Database) -> None:
        self._db = db

    def newest(self, after: MsgId, most: int) -> list[MsgId]:
        """The messages that were stored last, in that order."""
        sql = "SELECT msg_id FROM messages WHERE msg_id > ? ORDER BY msg_id DESC LIMIT ?"
        return self._db.column(sql, after, most)[::-1]

    def traffic(self, since: float) -> Traffic:
        """All that waits, and how the rest has ended since then."""
        states: Counter[str] = Counter()
        for state, ended in self._db.stream(
            "SELECT state, coalesce(sent_at, expires_at) FROM outbox ORDER BY part_id DESC LIMIT 10000"
        ):
            if ended < since - 86_400:
                break
            states[state] += ended >= since or state in ("queued", "sending")
        return Traffic(states["queued"] + states["sending"], states["sent"], states["unconfirmed"], states["failed"])
