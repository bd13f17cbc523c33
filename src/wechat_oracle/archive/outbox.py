"""Outgoing replies: each part is `queued`, then `sending`, then `sent`, `failed` or `unconfirmed`."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.turns import TriggerKind
from wechat_oracle.chat.ids import GroupKey, MemberKey, MsgId, TurnId
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.mentions import with_mention
from wechat_oracle.chat.message import Author, Visibility
from wechat_oracle.chat.outcomes import Outcome

Delivery = Literal["sent", "failed", "unconfirmed"]

ECHO_SECONDS = 600  # how far WeChat's time for a message may be from ours
_LATEST = "part_id > (SELECT max(part_id) FROM outbox) - 2000"
_LISTED = "part_id IN (SELECT value FROM json_each(?))"
_DREW_ON_HIDDEN = f"""EXISTS (SELECT 1 FROM turn_sources JOIN messages USING (msg_id)
                              WHERE turn_id = outbox.turn_id AND visibility >= {Visibility.WITHHELD:d})"""


class Part(NamedTuple):
    id: int
    turn: TurnId
    group: GroupKey
    asker: MemberKey | None
    mention: str
    body: str
    expires_at: float
    reason: str | None  # why it waits
    trigger_kind: TriggerKind
    outcome: Outcome
    drew_on_hidden: bool
    started_at: float  # of its turn

    @property
    def text(self) -> str:
        return with_mention(self.mention, self.body)

    @property
    def uninvited(self) -> bool:
        return self.trigger_kind in ("probability", "proactive_followup")


class Holdup(NamedTuple):
    state: Literal["queued", "failed", "unconfirmed"]
    reason: str
    parts: int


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
            f"""SELECT part_id, turn_id, outbox.group_key, asker, mention, body, expires_at, reason, trigger_kind,
                       outcome, {_DREW_ON_HIDDEN}, coalesce(started_at, created_at)
                FROM outbox CROSS JOIN turns USING (turn_id)
                WHERE outbox.state IN ('queued', 'sending') AND outbox.state = 'queued' ORDER BY part_id"""
        )
        return [Part(*row) for row in rows]

    def unfinished(self, group: GroupKey) -> list[str]:
        """The texts that may have been left in the group's input box."""
        rows = self._db.rows(
            f"""SELECT mention, body FROM outbox
                WHERE {_LATEST} AND group_key = ? AND state IN ('queued', 'sending', 'unconfirmed')""",
            group,
        )
        return [with_mention(*row) for row in rows]

    def holdups(self, since: float) -> list[Holdup]:
        """Parts that wait, and recent ones that did not surely go, counted by reason."""
        rows = self._db.rows(
            f"""SELECT state, coalesce(reason, ''), count(*) FROM outbox
                WHERE {_LATEST} AND (state = 'queued' OR state IN ('failed', 'unconfirmed') AND expires_at >= ?)
                GROUP BY 1, 2 ORDER BY max(part_id) DESC""",
            since,
        )
        return [Holdup(*row) for row in rows]

    def sent_within(self, seconds: float) -> list[tuple[GroupKey, MemberKey | None]]:
        now = time.time()
        return self._db.rows(
            f"SELECT group_key, asker FROM outbox WHERE sent_at BETWEEN ? AND ? OR sent_at AND {_LISTED}",
            *(now - seconds, now + seconds, as_json(self._just_begun(seconds))),
        )

    def begin(self, part: Part, now: float) -> None:
        with self._db.write(durable=True):
            self._db.run("UPDATE outbox SET state = 'sending', sent_at = ? WHERE part_id = ?", now, part.id)
            uptimes = self._just_begun(ECHO_SECONDS) | {part.id: time.monotonic()}
            self._db.run("INSERT OR REPLACE INTO facts VALUES ('begun_at_uptime', ?)", msgspec.json.encode(uptimes))

    def hold(self, part: Part, reason: str) -> None:
        """Only for a part that has surely not gone, even if it was begun."""
        with self._db.write():
            self._db.run(
                "UPDATE outbox SET state = 'queued', sent_at = NULL, reason = ? WHERE part_id = ? AND echo IS NULL",
                *(reason, part.id),
            )

    def finish(self, part: Part, delivery: Delivery, reason: str | None = None) -> None:
        """The rest of a reply makes no sense without a part that failed, so it fails too."""
        with self._db.write():
            self._db.run(
                """UPDATE outbox SET state = ?, reason = ? WHERE turn_id = ? AND echo IS NULL
                   AND (part_id = ? OR ? AND part_id > ? AND state = 'queued')""",
                *(delivery, reason, part.turn, part.id, delivery == "failed", part.id),
            )

    def abandon_interrupted(self) -> None:
        """A part that was on its way when we died may have gone out, so it is never sent again."""
        with self._db.write():
            self._db.run(
                """UPDATE outbox SET state = 'unconfirmed', reason = 'The program stopped as it was being sent.'
                   WHERE state IN ('queued', 'sending') AND state = 'sending'"""
            )

    def confirm_echoes(self, group: GroupKey, own: Mapping[MsgId, Post]) -> None:
        """Among the account's new messages, mark as the bot's those that repeat a part it sent."""
        if not own:
            return
        times = [post.t for post in own.values()]
        just_begun = self._just_begun(ECHO_SECONDS)
        waiting = self._db.rows(
            f"""SELECT part_id, sent_at, mention, body, {_DREW_ON_HIDDEN} FROM outbox
                WHERE (sent_at BETWEEN ? AND ? OR sent_at AND {_LISTED}) AND group_key = ? AND echo IS NULL""",
            *(min(times) - ECHO_SECONDS, max(times) + ECHO_SECONDS, as_json(just_begun), group),
        )
        # The same words may have gone several times, or failed to. The closest pairs are made first.
        pairs = sorted(
            (_unspaced(mention) not in _unspaced(post.body), abs(post.t - sent_at), part_id, msg_id, drew_on_hidden)
            for part_id, sent_at, mention, body, drew_on_hidden in waiting
            for msg_id, post in own.items()
            if (part_id in just_begun or abs(post.t - sent_at) <= ECHO_SECONDS) and _repeats(post.body, mention, body)
        )
        echoes: dict[int, MsgId] = {}
        for *_, part_id, msg_id, drew_on_hidden in pairs:
            if part_id not in echoes and msg_id not in echoes.values():
                echoes[part_id] = msg_id
                self._db.run(
                    "UPDATE outbox SET state = 'sent', reason = NULL, echo = ? WHERE part_id = ?", msg_id, part_id
                )
                self._db.run(
                    f"UPDATE messages SET author = {Author.BOT:d}, concealed = ? WHERE msg_id = ?",
                    *(int(Visibility.WITHHELD if drew_on_hidden else Visibility.VISIBLE), msg_id),
                )

    def _just_begun(self, seconds: float) -> dict[int, float]:
        """Parts by the machine's uptime, which outlives a process and is right when the clock is wrong or jumps."""
        kept = self._db.value("SELECT value FROM facts WHERE name = 'begun_at_uptime'")
        uptimes, now = msgspec.json.decode(kept or b"{}", type=dict[int, float]), time.monotonic()
        return {part: uptime for part, uptime in uptimes.items() if 0 <= now - uptime <= seconds}


def _repeats(echo: str, mention: str, body: str) -> bool:
    """WeChat may change the spacing, and shows a mention under whatever name it likes."""
    if mention and not echo.lstrip().startswith("@"):
        return False
    after_name = re.sub(r"\A@[^\u2005\n]*\u2005|\A@\S*", "", echo) if mention else echo
    return _unspaced(after_name) == _unspaced(body) or _unspaced(echo) == _unspaced(f"@{mention}{body}")


def _unspaced(text: str) -> str:
    return "".join(text.split())
