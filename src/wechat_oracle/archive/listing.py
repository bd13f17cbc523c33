"""A group's messages in chat order, for its owner to take away: hidden ones too, and all that is stored of each."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.members import Members
from wechat_oracle.archive.messages import Messages
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import MemberId
from wechat_oracle.chat.incoming import NameKind
from wechat_oracle.chat.message import Audience, Group, Message
from wechat_oracle.chat.spelling import fold

_PAGE = 200


class Entry(NamedTuple):
    message: Message
    verbatim: bool
    quote_sender: MemberId | None
    quote_name: str  # as the source gave it, where the message has the current one


class NameSpan(NamedTuple):
    kind: NameKind
    text: str
    first_seen: int
    last_seen: int


class Listing:
    """Read it inside one `Database.read`."""

    def __init__(self, db: Database, group: Group, filters: Filters, query: str = "", *, exact: bool = False) -> None:
        """A message must hold every word of the query or, if `exact`, the query as written."""
        self.group = group
        self._db, self._filters = db, filters
        self._wanted = [*filter(None, [fold(query)] if exact else fold(query).split())]
        self._senders = Members(db).find([group.key], filters.sender, Audience.OWNER) if filters.sender else []

    @property
    def is_whole(self) -> bool:
        return not (self._wanted or self._filters.narrows)

    def __iter__(self) -> Iterator[Entry]:
        filters = self._filters
        rows = self._db.stream(
            """SELECT msg_id, verbatim, member_id, quote_name
               FROM messages m INDEXED BY messages_in_order LEFT JOIN members ON members.member_key = quote_member
               WHERE m.group_key = ? AND t >= ? AND t < ?
                 AND (? OR m.member_key IN (SELECT value FROM json_each(?)))
                 AND (? OR kind IN (SELECT value FROM json_each(?)))
               ORDER BY t, seq, msg_id""",
            *(self.group.key, filters.start, filters.end),
            *(not filters.sender, as_json(self._senders), not filters.kinds, as_json(filters.kinds)),
        )
        while page := {row[0]: row for row in islice(rows, _PAGE)}:
            for message in Messages(self._db).load(list(page), Audience.OWNER):
                if not self._wanted or all(map(fold(message.text).__contains__, self._wanted)):
                    _, verbatim, quote_sender, quote_name = page[message.msg_id]
                    yield Entry(message, bool(verbatim), quote_sender, quote_name)

    def owner(self) -> MemberId | None:
        member_id: MemberId | None = self._db.value(
            "SELECT member_id FROM messages m JOIN members USING (member_key) WHERE m.group_key = ? AND author LIMIT 1",
            self.group.key,
        )
        return member_id

    def names(self) -> dict[MemberId, list[NameSpan]]:
        """Every name that each member has had, the latest last."""
        found = defaultdict(list)
        for member_id, *span in self._db.rows(
            """SELECT member_id, kind, name, first_seen, last_seen FROM members JOIN member_names USING (member_key)
               WHERE group_key = ? ORDER BY member_id, last_seen, kind, name""",
            self.group.key,
        ):
            found[member_id].append(NameSpan(*span))
        return dict(found)
