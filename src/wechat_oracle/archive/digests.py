"""The digests that have been made, and how far each group's schedule has got."""

import time
from typing import NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import GroupKey, TurnId
from wechat_oracle.chat.message import Audience, Visibility
from wechat_oracle.chat.periods import Period

_POSTED = "EXISTS (SELECT 1 FROM outbox WHERE turn_id = digests.turn_id AND state IN ('sent', 'unconfirmed'))"
_HIDDEN = f"""EXISTS (SELECT 1 FROM turn_sources JOIN messages USING (msg_id)
                      WHERE turn_id = digests.turn_id AND visibility >= {Visibility.WITHHELD:d})"""


class Digest(NamedTuple):
    turn: TurnId
    start: int
    end: int
    messages: int
    text: str
    posted: bool
    hidden: bool  # it drew on a message that has since been hidden, so only the owner is given it


class Digests:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(
        self, group: GroupKey, audience: Audience, limit: int = 30, start: int = 0, end: int = 2**32
    ) -> list[Digest]:
        """Those that overlap the period, the newest first."""
        rows = self._db.rows(
            f"""SELECT turn_id, start_t, end_t, messages, text, {_POSTED}, {_HIDDEN} AS hidden
                FROM digests WHERE group_key = ? AND end_t > ? AND start_t < ? AND (? OR NOT hidden)
                ORDER BY end_t DESC LIMIT ?""",
            *(group, start, end, audience is Audience.OWNER, limit),
        )
        return [Digest(*row[:5], *map(bool, row[5:])) for row in rows]

    def add(self, turn: TurnId, group: GroupKey, period: Period, messages: int, text: str) -> None:
        self._db.run(
            "INSERT INTO digests VALUES (?, ?, ?, ?, ?, ?, ?)", turn, group, *period, messages, text, time.time()
        )

    def scheduled(self) -> dict[GroupKey, int | None]:
        """The groups that have a schedule, each with the end of the last period that was dealt with."""
        return dict(
            self._db.rows(
                """SELECT group_key, end_t FROM groups LEFT JOIN digest_cursors USING (group_key)
                   WHERE json_extract(policy, '$.digest') IS NOT NULL"""
            )
        )

    def advance(self, group: GroupKey, end: int) -> bool:
        """False if the period had been dealt with already, or the group is gone."""
        with self._db.write():
            return bool(
                self._db.value(
                    """INSERT INTO digest_cursors SELECT group_key, ? FROM groups WHERE group_key = ?
                       ON CONFLICT DO UPDATE SET end_t = excluded.end_t WHERE end_t < excluded.end_t RETURNING 1""",
                    *(end, group),
                )
            )
