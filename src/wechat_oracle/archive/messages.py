"""Reading messages. Every read passes the audience's visibility filter here."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from wechat_oracle.archive.database import Database, Row, as_json
from wechat_oracle.archive.members import Members, name_column
from wechat_oracle.archive.policies import Policies
from wechat_oracle.chat.content import Forwarded, MediaFile
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.kinds import kinds_named
from wechat_oracle.chat.message import Audience, Author, Member, Message, Visibility

# Notices name people as the owner's WeChat does, private remarks included.
OWNER_ONLY_KINDS = kinds_named("system")

QUOTED = """LEFT JOIN messages quoted
            ON quoted.group_key = m.group_key AND quoted.wx_msg_id = m.reply_to AND quoted.kind != 'revoke'"""


def _visible(audience: Audience, column: str = "visibility") -> str:
    if audience is Audience.OWNER:
        return "1"
    kinds = ", ".join(f"'{kind}'" for kind in sorted(OWNER_ONLY_KINDS) if audience is Audience.GROUP)
    return f"m.{column} < {Visibility.WITHHELD:d} AND m.kind NOT IN ({kinds})"


class Messages:
    def __init__(self, db: Database) -> None:
        self._db = db

    def reach(self, group: GroupKey, audience: Audience) -> range:
        """The times that the audience may read."""
        days = Policies(self._db).decided(group).get("search_days") if audience is Audience.GROUP else None
        start = max(0, int(self._db.now() - days * 86_400)) if days else 0
        return range(start, int(self._db.as_of) + 1 if self._db.as_of else 2**32)

    def load(self, ids: Sequence[MsgId], audience: Audience) -> list[Message]:
        """Those of the messages that the audience may see, in the order given."""
        return self._load(ids, audience, _visible(audience))

    def visible(self, group: GroupKey, ids: Iterable[MsgId], audience: Audience) -> set[MsgId]:
        """Which of the group's messages `load` would give whole."""
        whole = "1" if audience is Audience.OWNER else f"visibility = {Visibility.VISIBLE:d}"
        listed = f"{whole} AND msg_id IN (SELECT value FROM json_each(?))"
        return set(
            self._db.column(f"SELECT msg_id {self._seen(group, audience, 'NOT INDEXED')} AND {listed}", as_json(ids))
        )

    def requests(self, ids: Sequence[MsgId]) -> list[Message]:
        """As the group sees them, but with those of members who opted out, who must be able to opt in again."""
        return self._load(ids, Audience.GROUP, _visible(Audience.GROUP, "concealed"))

    def _load(self, ids: Sequence[MsgId], audience: Audience, visible: str) -> list[Message]:
        with self._db.read():
            rows = self._db.rows(
                f"""SELECT m.msg_id, m.wx_msg_id, group_id, m.t, m.author, m.visibility, m.kind, m.body, m.description,
                           m.url, m.transcript, m.reply_to, quoted.msg_id, m.quote_text,
                           coalesce({name_column("quotee", audience)}, iif(?, m.quote_name, '')),
                           sender.member_key, sender.member_id, {name_column("sender", audience)}, media.path, size,
                           m.group_key
                    FROM json_each(?) CROSS JOIN messages m ON m.msg_id = value
                    JOIN groups USING (group_key)
                    LEFT JOIN members sender ON sender.member_key = m.member_key
                    LEFT JOIN media ON media.media_key = m.media_key
                    {QUOTED}
                    LEFT JOIN members quotee ON quotee.member_key = coalesce(m.quote_member, quoted.member_key)
                    WHERE {visible}""",
                *(audience is not Audience.GROUP, as_json(ids)),
            )
            reach = {group: self.reach(group, audience) for group in {row[-1] for row in rows}}
            messages = [_message(row[:-1], audience) for row in rows if row[3] in reach[row[-1]]]
            children = self.children([message.msg_id for message in messages if message.kind == "forward"])
            forwards = {row[0]: row[-1] for row in rows if row[0] in children and audience is not Audience.OWNER}
            absent = {group: set(Members(self._db).opted_out_names(group)) for group in set(forwards.values())}
        for message in messages:
            message.children = children.get(message.msg_id, ())
            if message.msg_id in forwards:
                message.children = tuple(_not_by(absent[forwards[message.msg_id]], message.children))
        return messages

    def children(self, ids: Sequence[MsgId]) -> dict[MsgId, tuple[Forwarded, ...]]:
        found = defaultdict(list)
        for msg_id, sender, body, kind, t, url, depth, path, size in self._db.rows(
            """SELECT msg_id, sender, body, kind, t, url, depth, path, size
               FROM forwarded LEFT JOIN media USING (media_key)
               WHERE msg_id IN (SELECT value FROM json_each(?)) ORDER BY msg_id, seq""",
            as_json(ids),
        ):
            found[msg_id].append(Forwarded(sender, body, kind, t, url, depth, MediaFile(path, size) if path else None))
        return {msg_id: tuple(lines) for msg_id, lines in found.items()}

    def unused(self, files: Iterable[MediaFile]) -> list[MediaFile]:
        return [file for file in files if not self._db.value("SELECT 1 FROM media WHERE path = ?", file.path)]

    def recent(self, group: GroupKey, count: int, audience: Audience, *, talk_only: bool = False) -> list[Message]:
        """The newest messages, oldest first. `talk_only` leaves out slash commands and the bot's own."""
        ids = self._db.column(
            f"""SELECT msg_id {self._seen(group, audience)}
                AND NOT (? AND (command OR author = {Author.BOT:d})) ORDER BY t DESC, seq DESC, msg_id DESC LIMIT ?""",
            *(talk_only, count),
        )
        return self.load(ids[::-1], audience)

    def around(self, group: GroupKey, msg_id: MsgId, before: int, after: int, audience: Audience) -> list[Message]:
        """A message between its neighbours, or nothing if the audience cannot see it in this group."""
        seen = self._seen(group, audience)
        with self._db.read():
            if not (found := self._db.rows(f"SELECT t, seq, msg_id {seen} AND msg_id = ?", msg_id)):
                return []
            earlier, later = (
                self._db.column(
                    f"""SELECT msg_id {seen} AND (t, seq, msg_id) {side} (?, ?, ?)
                        ORDER BY t {order}, seq {order}, msg_id {order} LIMIT ?""",
                    *(*found[0], count),
                )
                for side, order, count in (("<", "DESC", before), (">", "ASC", after))
            )
            return self.load([*earlier[::-1], msg_id, *later], audience)

    def _seen(self, group: GroupKey, audience: Audience, index: str = "") -> str:
        reach = self.reach(group, audience)
        in_reach = f"t BETWEEN {reach.start} AND {reach.stop - 1}" if len(reach) < 2**32 else "1"
        return f"FROM messages m {index} WHERE group_key = {group:d} AND {in_reach} AND {_visible(audience)}"


def _not_by(names: Container[str], lines: Iterable[Forwarded]) -> Iterator[Forwarded]:
    """A forward knows its senders by name alone. The lines of a nested one go with it."""
    hidden_depth = None
    for line in lines:
        if hidden_depth is None or line.depth <= hidden_depth:
            hidden_depth = line.depth if line.sender.strip() in names else None
            if hidden_depth is None:
                yield line


def _message(row: Row, audience: Audience) -> Message:
    msg_id, wx_msg_id, group_id, t, author, visibility, kind, body, description, url, transcript = row[:11]
    reply_to, quoted_id, quote_text, quote_name, member_key, member_id, name, path, size = row[11:]
    if visibility >= Visibility.QUOTE_HIDDEN and audience is not Audience.OWNER:
        reply_to, quoted_id, quote_text, quote_name = None, None, "", ""
    return Message(
        msg_id=msg_id,
        wx_msg_id=wx_msg_id,
        group_id=group_id,
        t=t,
        member=Member(member_key, member_id, name) if member_key else None,
        author=Author(author),
        visibility=Visibility(visibility),
        kind=kind,
        body=body,
        description=description,
        url=url,
        transcript=transcript,
        media=MediaFile(path, size) if path else None,
        reply_to=reply_to,
        quoted_id=quoted_id,
        quote_text=quote_text,
        quote_name=quote_name,
    )
