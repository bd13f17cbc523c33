"""Outgoing replies: each part is `queued`, then `sending`, then `sent`, `failed` or `unconfirmed`."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import GroupKey, MemberKey, MsgId, TurnId
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.message import Author, Visibility

Delivery = Literal["sent", "failed", "unconfirmed"]

ECHO_SECONDS = 600  # how far WeChat's time for a message may be from ours
_DREW_ON_HIDDEN = f"""EXISTS (SELECT 1 FROM turn_sources JOIN messages USING (msg_id)
                              WHERE turn_id = outbox.turn_id AND visibility >= {Visibility.WITHHELD:d})"""


class Part(NamedTuple):
    id: int
    group: GroupKey
    asker: MemberKey | None
    mention: str
    body: str
    expires_at: float
    drew_on_hidden: bool

    @property
    def text(self) -> str:
        return f"@{self.mention}\u2005{self.body}" if self.mention else self.body


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self,
        turn: TurnId,
        group: GroupKey,
        asker: MemberKey | None,
        mention: str,
        bodies: Sequence[str],
        expires_at: float,
    ) -> None:
        """Queue a reply. Only its first part mentions anyone."""
        self._db.run_each(
            "INSERT INTO outbox (turn_id, group_key, asker, mention, body, expires_at) VALUES (?, ?, ?, ?, ?, ?)",
            ((turn, group, asker, "" if index else mention, body, expires_at) for index, body in enumerate(bodies)),
        )

    def queued(self) -> list[Part]:
        rows = self._db.rows(
            f"""SELECT part_id, group_key, asker, mention, body, expires_at, {_DREW_ON_HIDDEN} FROM outbox
                WHERE state IN ('queued', 'sending') AND state = 'queued' ORDER BY part_id"""
        )
        return [Part(*row) for row in rows]

    def sent_between(self, start: float, end: float) -> list[tuple[GroupKey, MemberKey | None]]:
        return self._db.rows("SELECT group_key, asker FROM outbox WHERE sent_at BETWEEN ? AND ?", start, end)

    def begin(self, part: Part, now: float) -> None:
        with self._db.write(durable=True):
            self._db.run("UPDATE outbox SET state = 'sending', sent_at = ? WHERE part_id = ?", now, part.id)

    def finish(self, part: Part, delivery: Delivery, reason: str | None = None) -> None:
        with self._db.write():
            self._db.run(
                "UPDATE outbox SET state = ?, reason = ? WHERE part_id = ? AND echo IS NULL", delivery, reason, part.id
            )

    def abandon_interrupted(self) -> None:
        """A part that was on its way when we died may have gone out, so it is never sent again."""
        with self._db.write():
            self._db.run(
                "UPDATE outbox SET state = 'unconfirmed' WHERE state IN ('queued', 'sending') AND state = 'sending'"
            )

    def confirm_echoes(self, group: GroupKey, own: Mapping[MsgId, Post]) -> None:
        """Among the account's new messages, mark as the bot's those that repeat a part it sent."""
        if not own:
            return
        times = [post.t for post in own.values()]
        waiting = self._db.rows(
            f"""SELECT part_id, sent_at, mention, body, {_DREW_ON_HIDDEN} FROM outbox
                WHERE sent_at BETWEEN ? AND ? AND group_key = ? AND echo IS NULL ORDER BY part_id""",
            *(min(times) - ECHO_SECONDS, max(times) + ECHO_SECONDS, group),
        )
        unclaimed = dict(own)
        for part_id, sent_at, mention, body, drew_on_hidden in waiting:
            for msg_id, post in unclaimed.items():
                if abs(post.t - sent_at) <= ECHO_SECONDS and _repeats(post.body, mention, body):
                    self._db.run("UPDATE outbox SET state = 'sent', echo = ? WHERE part_id = ?", msg_id, part_id)
                    self._db.run(
                        f"UPDATE messages SET author = {Author.BOT:d}, concealed = ? WHERE msg_id = ?",
                        *(int(Visibility.WITHHELD if drew_on_hidden else Visibility.VISIBLE), msg_id),
                    )
                    del unclaimed[msg_id]
                    break


def _repeats(echo: str, mention: str, body: str) -> bool:
    """WeChat may change the spacing, and shows a mention under whatever name it likes."""
    after_name = re.sub(r"\A@[^\u2005\n]*\u2005|\A@\S*", "", echo) if mention else echo
    return _unspaced(after_name) == _unspaced(body) or _unspaced(echo) == _unspaced(f"@{mention}{body}")


def _unspaced(text: str) -> str:
    return "".join(text.split())
