"""The bot's to-do list: each live message is `new`, then `queued` if it calls for a turn, then `done`."""

import time
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.chat.ids import GroupKey, MsgId, TurnId
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.outcomes import Outcome

TriggerKind = Literal[
    "command",
    "mention",
    "reply",
    "probability",
    "proactive_followup",
    "digest",
    "reflection",
    "lurk",
    "local_ask",
    "local_task",
    "rehearsal",
]

MOVED_ON_MESSAGES = 3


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

    def triage(self, queued: Mapping[TurnId, tuple[TriggerKind, int]], closed: Mapping[TurnId, Outcome]) -> None:
        """Queue turns, each with its kind and its count of rounds, and close those that woke nothing."""
        with self._db.write():
            self._db.run_each(
                "UPDATE turns SET state = 'queued', trigger_kind = ?, rounds = ? WHERE turn_id = ? AND state = 'new'",
                ((*how, turn) for turn, how in queued.items()),
            )
            now = time.time()
            self._db.run_each(
                """UPDATE turns SET state = 'done', outcome = ?, finished_at = ?,
                       trigger_kind = nullif(trigger_kind, 'probability') WHERE turn_id = ? AND state != 'done'""",
                ((outcome, now, turn) for turn, outcome in closed.items()),
            )

    def requeue_unfinished(self) -> None:
        with self._db.write():
            self._db.run("UPDATE turns SET state = 'new' WHERE state != 'done' AND state = 'queued' AND msg_id")

    def begin(self, turn: TurnId) -> int | None:
        """Count an attempt before it is made, so that a turn that kills the process is not tried for ever.

        None if the turn has been ended or erased meanwhile.
        """
        with self._db.write():
            attempts: int | None = self._db.value(
                """UPDATE turns SET attempts = attempts + 1, started_at = ? WHERE turn_id = ? AND state != 'done'
                   RETURNING attempts""",
                *(time.time(), turn),
            )
            return attempts

    def finish(self, turn: TurnId, outcome: Outcome, sources: Iterable[MsgId] = (), detail: str = "") -> bool:
        """False if it was already finished. To draw on an earlier reply is to draw on that reply's sources too."""
        with self._db.write():
            self._db.run("DELETE FROM follow_ups WHERE own_turn = ?", turn)
            if not self._db.value(
                """UPDATE turns SET state = 'done', outcome = ?, detail = ?, finished_at = ?
                   WHERE turn_id = ? AND state != 'done' RETURNING 1""",
                *(outcome, detail, time.time(), turn),
            ):
                return False
            self._db.run(
                """WITH direct AS (SELECT value AS msg_id FROM json_each(?)),
                   inherited AS (SELECT earlier.msg_id FROM direct CROSS JOIN outbox ON echo = direct.msg_id
                                 CROSS JOIN turn_sources earlier USING (turn_id))
                   INSERT OR IGNORE INTO turn_sources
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

    def commands_after(self, msg_id: MsgId) -> list[MsgId]:
        """The commands that have been heard already, although they were said after this message."""
        return self._db.column(
            """SELECT later.msg_id FROM messages this
               CROSS JOIN turns ON turns.group_key = this.group_key AND trigger_kind = 'command'
               CROSS JOIN messages later ON later.msg_id = turns.msg_id
               WHERE this.msg_id = ? AND (later.t, later.seq, later.msg_id) > (this.t, this.seq, this.msg_id)""",
            msg_id,
        )

    def rounds_before(self, group: GroupKey, message: Message, within: float, *, quoting: bool) -> int:
        """How long the back-and-forth is that this message goes on with, by quoting a reply or following its own."""
        rounds: int | None = self._db.value(
            """SELECT rounds FROM outbox JOIN turns USING (turn_id)
               WHERE sent_at BETWEEN ? AND ? AND outbox.group_key = ? AND echo AND iif(?, echo = ?, asker = ?)
               ORDER BY sent_at DESC LIMIT 1""",
            *(message.t - within, message.t + within, group),
            *(quoting, message.quoted_id, message.member and message.member.key),
        )
        return rounds or 0

    def talk_moved_on(self, turn: TurnId) -> bool:
        """Whether, since the turn began, the group has said a good deal more or has called on the bot."""
        later = self._db.column(
            f"""SELECT later.trigger_kind FROM turns
                JOIN turns later ON later.group_key = turns.group_key AND later.created_at > turns.started_at
                JOIN messages m ON m.msg_id = later.msg_id AND author != {Author.BOT:d}
                WHERE turns.turn_id = ? LIMIT ?""",
            *(turn, MOVED_ON_MESSAGES),
        )
        return len(later) == MOVED_ON_MESSAGES or "mention" in later or "reply" in later

    def ended_since(self, group: GroupKey, outcome: Outcome, since: float) -> bool:
        return bool(
            self._db.value(
                """SELECT 1 FROM turns WHERE group_key = ? AND trigger_kind IN ('command', 'mention', 'reply')
                   AND outcome = ? AND finished_at >= ? LIMIT 1""",
                *(group, outcome, since),
            )
        )

    def prune(self, before: float) -> None:
        """Drop the record of old messages that called for nothing, and end the turns that a crash left open."""
        with self._db.write():
            self._db.run(
                """UPDATE turns SET state = 'done', outcome = 'gave_up'
                   WHERE state != 'done' AND msg_id IS NULL AND created_at < ?""",
                before,
            )
            self._db.run("DELETE FROM turns WHERE state = 'done' AND trigger_kind IS NULL AND created_at < ?", before)
