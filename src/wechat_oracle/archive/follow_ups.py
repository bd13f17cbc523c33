"""What the agent means to come back to: an intent, never a reply made ahead of time."""

from typing import Literal, NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.turns import Turn, Turns
from wechat_oracle.chat.ids import GroupKey, MsgId, TurnId
from wechat_oracle.chat.message import Author, Visibility


class Promise(NamedTuple):
    turn: Turn  # its own, with the message that began it all
    after: TurnId
    kind: Literal["committed", "thread"]
    intent: str
    delay: float
    further: int  # how many more may follow this one
    made_at: float
    sent_at: float | None  # when the reply that it follows went out


class FollowUps:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, after: Turn, kind: str, intent: str, delay: float, further: int) -> None:
        own = Turns(self._db).start(after.group, "proactive_followup")
        self._db.run(
            "INSERT INTO follow_ups VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(after.id, own, after.group, after.msg_id, kind, intent, delay, further),
        )

    def waiting(self) -> list[Promise]:
        rows = self._db.rows(
            """SELECT own_turn, f.group_key, f.msg_id, f.turn_id, kind, intent, delay, further, created_at,
                      (SELECT max(sent_at) FROM outbox WHERE turn_id = f.turn_id AND state IN ('sent', 'unconfirmed'))
               FROM follow_ups f CROSS JOIN turns ON turns.turn_id = own_turn"""
        )
        return [Promise(Turn(*row[:3]), *row[3:]) for row in rows]

    def sources(self, promise: Promise) -> list[MsgId]:
        """What the reply that it follows drew on."""
        return self._db.column("SELECT msg_id FROM turn_sources WHERE turn_id = ?", promise.after)

    def talk_since(self, group: GroupKey, since: float) -> bool:
        return bool(
            self._db.value(
                f"""SELECT 1 FROM turns JOIN messages m USING (msg_id) WHERE turns.group_key = ? AND created_at > ?
                    AND author != {Author.BOT:d} AND NOT command AND visibility < {Visibility.WITHHELD:d} LIMIT 1""",
                *(group, since),
            )
        )
