"""What the bot decided about each live message, and where the time went."""

from typing import NamedTuple

from wechat_oracle.archive.database import Database, Row
from wechat_oracle.archive.messages import Messages
from wechat_oracle.archive.turns import TriggerKind
from wechat_oracle.chat.ids import GroupKey, MsgId, TurnId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.outcomes import REASONS, Outcome


class Sending(NamedTuple):
    state: str
    reason: str | None
    sent_at: float | None
    body: str


class Decision(NamedTuple):
    turn: TurnId
    group: GroupKey
    message: Message | None  # a follow-up or a digest has none
    trigger: TriggerKind | None
    outcome: Outcome | None  # None: not decided yet
    detail: str
    stored_at: float
    started_at: float | None
    finished_at: float | None
    parts: list[Sending]

    @property
    def reason(self) -> tuple[str, str]:
        """In Chinese, then in English."""
        if self.outcome:
            return REASONS[self.outcome]
        return ("正在处理", "under way") if self.started_at else ("排队中", "waiting its turn")

    @property
    def seconds(self) -> dict[str, float]:
        """For reaching the archive, waiting for a turn, the turn itself, and waiting to be sent."""
        sent_at = max((part.sent_at for part in self.parts if part.sent_at), default=None)
        said_at = self.message.t if self.message else None
        moments = [said_at, self.stored_at, self.started_at, self.finished_at, sent_at]
        stages = zip(("arriving", "waiting", "working", "sending"), moments, moments[1:], strict=False)
        return {stage: round(max(0, end - start), 3) for stage, start, end in stages if start and end}


_SELECT = """SELECT turn_id, group_key, msg_id, trigger_kind, outcome, detail, created_at, started_at, finished_at
             FROM turns"""
_IN_THE_GROUP = "(msg_id OR trigger_kind IN ('proactive_followup', 'digest'))"


class Decisions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def latest(self, group: GroupKey | None, limit: int, *, woken_only: bool = False) -> list[Decision]:
        """Of one group or of all, the newest first."""
        where, order = ("1", "turn_id") if group is None else (f"group_key = {group:d}", "created_at DESC, turn_id")
        rows = self._db.rows(
            f"""{_SELECT} WHERE {where} AND {_IN_THE_GROUP} AND (+trigger_kind IS NOT NULL OR NOT ?)
                ORDER BY {order} DESC LIMIT ?""",
            *(woken_only, limit),
        )
        return list(map(self._decision, rows))

    def about(self, msg_id: MsgId) -> Decision | None:
        return next(map(self._decision, self._db.rows(f"{_SELECT} WHERE msg_id = ?", msg_id)), None)

    def _decision(self, row: Row) -> Decision:
        turn, group, msg_id, trigger, outcome, detail, stored_at, started_at, finished_at = row
        message = next(iter(Messages(self._db).load([msg_id], Audience.OWNER)), None)
        rows = self._db.rows("SELECT state, reason, sent_at, body FROM outbox WHERE turn_id = ? ORDER BY part_id", turn)
        parts = [Sending(*each) for each in rows]
        return Decision(turn, group, message, trigger, outcome, detail, stored_at, started_at, finished_at, parts)

    def echoes(self, since: float, until: float) -> tuple[int, int]:
        """How many parts were handed to WeChat in this time, and how many of them came back into the archive."""
        sent, echoed = self._db.rows(
            "SELECT count(*), count(echo) FROM outbox WHERE sent_at BETWEEN ? AND ? AND state != 'failed'", since, until
        )[0]
        return sent, echoed
