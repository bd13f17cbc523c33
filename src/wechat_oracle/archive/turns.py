"""The bot's to-do list: each live message is `new`, then `queued` if it calls for a turn, then `done`."""

import time
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.chat.ids import GroupKey, MsgId, TurnId

TriggerKind = Literal[
    "command", "mention", "reply", "probability", "proactive_followup", "digest", "lurk", "local_ask", "local_task"
]
Outcome = Literal["no_trigger", "too_old", "hidden", "replied", "silent", "failed", "over_budget", "gave_up"]


class Turn(NamedTuple):
    id: TurnId
    group: GroupKey
    msg_id: MsgId


class Turns:
    def __init__(self, db: Database) -> None:
        self._db = db

    def open(self, group: GroupKey, ids: Iterable[MsgId]) -> None:
        now = time.time()
        self._db.run_each(
            "INSERT INTO turns (group_key, msg_id, created_at) VALUES (?, ?, ?)",
            ((group, msg_id, now) for msg_id in ids),
        )

    def start(self, group: GroupKey, kind: TriggerKind) -> TurnId:
        """A turn that no new message set off. Whoever starts it runs it; the dispatcher does not."""
        with self._db.write():
            turn: TurnId = self._db.value(
                """INSERT INTO turns (group_key, state, trigger_kind, created_at) VALUES (?, 'queued', ?, ?)
                   RETURNING turn_id""",
                *(group, kind, time.time()),
            )
            return turn

    def new(self, limit: int) -> list[Turn]:
        rows = self._db.rows(
            "SELECT turn_id, group_key, msg_id FROM turns WHERE state != 'done' AND state = 'new' ORDER BY 1 LIMIT ?",
            limit,
        )
        return [Turn(*row) for row in rows]

    def triage(self, queued: Mapping[TurnId, TriggerKind], closed: Mapping[TurnId, Outcome]) -> None:
        with self._db.write():
            self._db.run_each(
                "UPDATE turns SET state = 'queued', trigger_kind = ? WHERE turn_id = ? AND state = 'new'",
                ((kind, turn) for turn, kind in queued.items()),
            )
            self._close(closed)

    def requeue_unfinished(self) -> None:
        with self._db.write():
            self._db.run("UPDATE turns SET state = 'new' WHERE state != 'done' AND state = 'queued' AND msg_id")

    def begin(self, turn: TurnId) -> int:
        """Count an attempt before it is made, so that a turn that kills the process is not tried for ever."""
        with self._db.write():
            return int(
                self._db.value("UPDATE turns SET attempts = attempts + 1 WHERE turn_id = ? RETURNING attempts", turn)
            )

    def finish(self, turn: TurnId, outcome: Outcome, sources: Iterable[MsgId] = ()) -> bool:
        """False if it was already finished. To draw on an earlier reply is to draw on that reply's sources too."""
        with self._db.write():
            if self._db.value("SELECT state = 'done' FROM turns WHERE turn_id = ?", turn):
                return False
            self._close({turn: outcome})
            self._db.run(
                """WITH direct AS (SELECT value AS msg_id FROM json_each(?)),
                   inherited AS (SELECT earlier.msg_id FROM direct CROSS JOIN outbox ON echo = direct.msg_id
                                 CROSS JOIN turn_sources earlier USING (turn_id))
                   INSERT INTO turn_sources
                   SELECT ?, msg_id FROM (SELECT * FROM direct UNION SELECT * FROM inherited)""",
                *(as_json(sources), turn),
            )
            return True

    def requests(self, group: GroupKey) -> frozenset[MsgId]:
        """The messages that asked the bot for something."""
        return frozenset(
            self._db.column(
                "SELECT msg_id FROM turns WHERE group_key = ? AND trigger_kind IN ('command', 'mention', 'reply')",
                group,
            )
        )

    def ended_since(self, group: GroupKey, outcome: Outcome, since: float) -> bool:
        return bool(
            self._db.value(
                """SELECT 1 FROM turns WHERE group_key = ? AND trigger_kind IS NOT NULL
                   AND outcome = ? AND finished_at >= ? LIMIT 1""",
                *(group, outcome, since),
            )
        )

    def prune(self, before: float) -> None:
        """Drop the record of old messages that called for nothing."""
        with self._db.write():
            self._db.run("DELETE FROM turns WHERE state = 'done' AND trigger_kind IS NULL AND created_at < ?", before)

    def _close(self, outcomes: Mapping[TurnId, Outcome]) -> None:
        now = time.time()
        self._db.run_each(
            "UPDATE turns SET state = 'done', outcome = ?, finished_at = ? WHERE turn_id = ?",
            ((outcome, now, turn) for turn, outcome in outcomes.items()),
        )
