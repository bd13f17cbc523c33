"""How far the agent's learning has got in each group: lurking through messages, reflection through its replies."""

from collections.abc import Iterable
from typing import NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import GroupKey, MsgId, TurnId, WxMsgId

_LATEST_PARTS = 500  # far more than can be sent between two reflections, and few enough to look at often


class Cursor(NamedTuple):
    msg_id: MsgId
    moved_at: float


class Exchange(NamedTuple):
    """A reply of the agent's that has gone out."""

    turn: TurnId
    msg_id: MsgId | None  # what it answered
    text: str
    last_part: int


class Learning:
    def __init__(self, db: Database) -> None:
        self._db = db

    def lurk_cursor(self, group: GroupKey) -> Cursor | None:
        rows = self._db.rows("SELECT msg_id, moved_at FROM lurk_cursors WHERE group_key = ?", group)
        return Cursor(*rows[0]) if rows else None

    def lurked(self, group: GroupKey, msg_id: MsgId, moved_at: float) -> None:
        """The cursor never goes back."""
        with self._db.write():
            self._db.run(
                """INSERT INTO lurk_cursors SELECT group_key, ?, ? FROM groups WHERE group_key = ?
                   ON CONFLICT DO UPDATE SET msg_id = excluded.msg_id, moved_at = excluded.moved_at
                   WHERE excluded.msg_id > msg_id""",
                *(msg_id, moved_at, group),
            )

    def adopt_lurking(self, group: GroupKey, read: Iterable[tuple[int, WxMsgId | None]], moved_at: float) -> None:
        """Move the cursor over the messages that another archive's lurking read, given there in order of arrival.

        It stops at the first one of ours that is not among them, so that nothing unread is skipped.
        """
        if (ours := self.lurk_cursor(group)) and ours.moved_at > moved_at:
            return
        remaining, last = iter(read), None
        for msg_id, t, wx_msg_id in self._db.stream(
            "SELECT msg_id, t, wx_msg_id FROM messages WHERE group_key = ? ORDER BY msg_id", group
        ):
            if (t, wx_msg_id) not in remaining:  # the test also moves on through them
                break
            last = msg_id
        if last:
            self.lurked(group, last, moved_at)

    def unreflected(
        self, now: float, pause: float, oldest: float, *, unsent_too: bool
    ) -> dict[GroupKey, list[Exchange]]:
        """The replies to reflect on, in the groups that have had their `pause` since the last time."""
        found: dict[GroupKey, dict[TurnId, Exchange]] = {}
        held_up = set()
        for group, turn, msg_id, part, body, state in self._db.rows(
            """SELECT o.group_key, turn_id, msg_id, o.part_id, body, o.state
               FROM outbox o LEFT JOIN reflection_cursors c USING (group_key) CROSS JOIN turns USING (turn_id)
               WHERE o.part_id > (SELECT max(part_id) FROM outbox) - ? AND o.part_id > coalesce(c.part_id, 0)
                 AND abs(? - coalesce(moved_at, 0)) >= ? AND finished_at >= ? AND outcome = 'replied'
                 AND trigger_kind IN ('mention', 'reply', 'probability', 'proactive_followup')
               ORDER BY o.part_id""",
            *(_LATEST_PARTS, now, pause, oldest),
        ):
            if state in ("queued", "sending"):
                held_up.add(group)
            elif group not in held_up and (state != "failed" or unsent_too):
                exchanges = found.setdefault(group, {})
                text = f"{exchanges[turn].text} {body}" if turn in exchanges else body
                exchanges[turn] = Exchange(turn, msg_id, text, part)
        return {group: list(exchanges.values()) for group, exchanges in found.items()}

    def sources(self, turn: TurnId) -> list[MsgId]:
        return self._db.column("SELECT msg_id FROM turn_sources WHERE turn_id = ?", turn)

    def reflected(self, group: GroupKey, last_part: int, now: float) -> None:
        """With 0 for the part, only the time is noted."""
        with self._db.write():
            self._db.run(
                """INSERT INTO reflection_cursors SELECT group_key, ?, ? FROM groups WHERE group_key = ?
                   ON CONFLICT DO UPDATE SET part_id = max(part_id, excluded.part_id), moved_at = excluded.moved_at""",
                *(last_part, now, group),
            )
