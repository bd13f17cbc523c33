"""Working out what a request takes from a group, without changing anything."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing.request import Request
from wechat_oracle.archive.erasing.tombstones import TITLED_BY_WECHAT, Ids, Rule, Tombstones
from wechat_oracle.archive.messages import QUOTED
from wechat_oracle.archive.writing.rows import Rows, Stored
from wechat_oracle.chat.facts import Names, labels_of
from wechat_oracle.chat.ids import MemberId, MemberKey, MsgId, TurnId
from wechat_oracle.chat.incoming import member_named
from wechat_oracle.chat.kinds import kinds_named
from wechat_oracle.chat.message import Author, Group

LISTED = "(SELECT value FROM json_each(?))"


class Trim(NamedTuple):
    before: Stored
    after: Stored


class Plan:
    """What was asked for, then whatever repeats it, and whatever repeats that."""

    def __init__(self, db: Database, request: Request, group: Group) -> None:
        self._db, self.request, self.group = db, request, group
        self.names = self._names() if request.member else set()
        self.member_ids = [request.member, *self._stand_ins()] if request.member else []
        self.member_keys: list[MemberKey] = db.column(
            f"SELECT member_key FROM members WHERE group_key = ? AND member_id IN {LISTED}",
            *(group.key, as_json(self.member_ids)),
        )
        self.asked: list[MsgId] = db.column(
            f"SELECT msg_id FROM messages WHERE group_key = ? AND t < ? AND (? OR member_key IN {LISTED})",
            *(group.key, request.before, request.member is None, as_json(self.member_keys)),
        )
        self.gone = set(self.asked)  # with the notices and the bot's replies that go too
        self.trims: dict[MsgId, Trim] = {}
        self.orphaned_replies: set[MsgId] = set()  # they stay, and what they answer goes
        self.turns: set[TurnId] = set()
        self.called = Names([*self.names, *(label for key in self.member_keys for label in labels_of(key))])
        self.tombstones = Tombstones(self.rules(request.before))
        self._follow()

    def rules(self, before: int) -> list[Rule]:
        if self.request.member is None:
            return [Rule.on("everyone", "", before)]
        members = [Rule.on("member", member, before) for member in self.member_ids]
        return members + [Rule.on("name", name, before) for name in self.names]

    def _names(self) -> set[str]:
        """What the member has been called here, and what they go by elsewhere unless someone here does too."""
        db, group, member = self._db, self.group.key, self.request.member
        key = db.value("SELECT member_key FROM members WHERE group_key = ? AND member_id = ?", group, member)
        here = db.column(
            f"""SELECT name FROM member_names WHERE member_key = ?2
                UNION SELECT trim(m.quote_name) FROM messages m {QUOTED}
                WHERE m.group_key = ?1 AND m.quote_name != '' AND coalesce(m.quote_member, quoted.member_key) = ?2""",
            *(group, key),
        )
        elsewhere = db.column(
            """SELECT name FROM members JOIN member_names USING (member_key)
               WHERE member_id = ? AND kind != 'group_nickname'
               EXCEPT SELECT name FROM members JOIN member_names USING (member_key) WHERE group_key = ?""",
            *(member, group),
        )
        return set(filter(None, [member, *here, *elsewhere]))

    def _stand_ins(self) -> list[MemberId]:
        """The ids that the member has in sources that give only a name, unless the name is someone else's too."""
        stand_ins = {name: member_named(name) for name in self.names}
        shared = self._db.column(
            f"""SELECT name FROM members JOIN member_names USING (member_key)
                WHERE group_key = ? AND member_id NOT IN {LISTED}""",
            *(self.group.key, as_json([self.request.member, *stand_ins.values()])),
        )
        return [stand_ins[name] for name in stand_ins.keys() - shared]

    def _follow(self) -> None:
        suspects = self._suspects()
        quoting: defaultdict[str | None, list[Stored]] = defaultdict(list)
        for row in suspects:
            quoting[row.post.reply_to].append(row)
        targets: dict[MsgId, str] = dict(
            self._db.rows(
                """SELECT msg_id, wx_msg_id FROM json_each(?) CROSS JOIN messages
                   ON group_key = ? AND wx_msg_id = value WHERE kind != 'revoke'""",
                *(as_json(quoting), self.group.key),
            )
        )
        ids = Ids(living=set(targets.values()))
        fresh = self.gone | self._replies(self._turns_in_question()) | self._bot_messages_naming_them()
        unheld: set[str] = set()  # never stored, but a recall notice or another quote says whose they were
        while fresh or suspects or unheld:
            self.gone |= fresh
            lost = unheld | {targets[msg_id] for msg_id in fresh & targets.keys()}
            ids.whole |= lost
            ids.living -= lost
            rows = [*suspects, *(row for target in lost for row in quoting[target])]
            covered, trimmed = self._judge(rows, ids)
            unheld = {
                row.post.reply_to
                for row in rows
                if row.post.reply_to
                and (row.msg_id in trimmed or (row.msg_id in covered and row.post.kind == "revoke"))
            }
            unheld = unheld - ids.living - ids.whole
            fresh, suspects = (covered | self._replies(self._turns_drawing_on(fresh, trimmed))) - self.gone, []
        self.trims = {msg_id: trim for msg_id, trim in self.trims.items() if msg_id not in self.gone}
        self.orphaned_replies = {row.msg_id for target in ids.whole for row in quoting[target]} - self.gone

    def _suspects(self) -> list[Stored]:
        """The other messages that could hold something of what is erased."""
        kinds = [*kinds_named("system"), *TITLED_BY_WECHAT] if self.request.member else []
        found = self._db.rows(
            f"""SELECT msg_id, t FROM messages WHERE group_key = ? AND t >= ?
                AND (reply_to IS NOT NULL OR quote_name != '' OR quote_member IS NOT NULL OR kind IN {LISTED})""",
            *(self.group.key, self.tombstones.everyone_before, as_json(kinds)),
        )
        times = {msg_id: t for msg_id, t in found if msg_id not in self.gone}
        rows = Rows(self._db, self.group.key, []).in_seconds(sorted(set(times.values())))
        return [row for row in rows if row.msg_id in times]

    def _judge(self, rows: Iterable[Stored], ids: Ids) -> tuple[set[MsgId], set[MsgId]]:
        covered, trimmed = set(), set()
        for row in rows:
            if self.tombstones.covers(row.post, ids):
                covered.add(row.msg_id)
            elif (post := self.tombstones.trimmed(row.post, ids)) != row.post:
                self.trims[row.msg_id] = Trim(row, replace(row, post=post))
                trimmed.add(row.msg_id)
        return covered, trimmed

    def _turns_in_question(self) -> list[TurnId]:
        """Turns whose sources do not tell all: those that name the member or sum up the period, or are under way."""
        db, group = self._db, self.group.key
        if self.request.whole_group:
            return db.column("SELECT turn_id FROM turns WHERE group_key = ?", group)
        replies = db.rows(
            """SELECT turn_id, created_at, mention || ' ' || body FROM outbox JOIN turns USING (turn_id)
               WHERE outbox.group_key = ?1
               UNION ALL SELECT turn_id, start_t, text FROM digests WHERE group_key = ?1""",
            group,
        )
        running = db.column(
            "SELECT turn_id FROM turns WHERE state != 'done' AND (attempts OR msg_id IS NULL) AND group_key = ?", group
        )
        naming = [turn for turn, t, text in replies if t < self.request.before and self.called.appear_in(text)]
        summing_up = db.column(
            "SELECT turn_id FROM digests WHERE group_key = ? AND start_t < ? AND ?",
            *(group, self.request.before, self.request.member is None),
        )
        return naming + summing_up + running * bool(self.asked)

    def _bot_messages_naming_them(self) -> set[MsgId]:
        if not self.names:
            return set()
        said = self._db.rows(
            f"SELECT msg_id, t, body FROM messages WHERE group_key = ? AND author = {Author.BOT:d}", self.group.key
        )
        return {msg_id for msg_id, t, body in said if t < self.request.before and self.called.appear_in(body)}

    def _turns_drawing_on(self, gone: set[MsgId], trimmed: set[MsgId]) -> list[TurnId]:
        return self._db.column(
            f"""WITH gone AS (SELECT value FROM json_each(?))
                SELECT turn_id FROM turn_sources WHERE msg_id IN gone OR msg_id IN {LISTED}
                UNION SELECT turn_id FROM turns WHERE msg_id IN gone
                UNION SELECT turn_id FROM outbox WHERE echo IN gone""",
            *(as_json(gone), as_json(trimmed)),
        )

    def _replies(self, turns: Collection[TurnId]) -> set[MsgId]:
        """Count these turns in, and return what the bot said in them."""
        self.turns.update(turns)
        return set(self._db.column(f"SELECT echo FROM outbox WHERE echo AND turn_id IN {LISTED}", as_json(turns)))
