"""Posts as rows of `messages`, and back."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from wechat_oracle.archive.database import Database, Row, as_json
from wechat_oracle.archive.members import Members
from wechat_oracle.archive.messages import Messages
from wechat_oracle.chat.address import is_command_line
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.incoming import Post

_PLACE = ("msg_id", "group_key", "arrival", "t", "seq")
_PLAIN = ("wx_msg_id", "member_key", "author", "command", "length", "verbatim", "kind", "body")
# Most messages need none of these, and binding their NULLs would slow an import.
_EXTRA = ("description", "url", "transcript", "media_key", "reply_to", "quote_text", "quote_name", "quote_member")


class Stored(msgspec.Struct, gc=False):
    msg_id: MsgId
    arrival: int
    seq: int
    post: Post


class Rows:
    """The rows of one group."""

    def __init__(self, db: Database, group: GroupKey, posts: Sequence[Post]) -> None:
        self._db, self._group = db, group
        people = {post.sender for post in posts} | {post.quote_sender for post in posts}
        self._member_key = Members(db).ensure(group, [member for member in people if member]).get

    def insert(self, posts: Sequence[Post], seqs: Sequence[int], texts: Sequence[str], arrival: int) -> list[MsgId]:
        """Add new messages, the first with this `arrival`."""
        first = 1 + (self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'messages'") or 0)
        ids = list(map(MsgId, range(first, first + len(posts))))
        plain, with_extras = [], []
        for msg_id, post, seq, text in zip(ids, posts, seqs, texts, strict=True):
            row = (msg_id, self._group, arrival + msg_id - first, post.t, seq, *self._plain(post, text))
            if _has_extras(post):
                with_extras.append(row + self._extras(post))
            else:
                plain.append(row)
        self._db.insert("messages", _PLACE + _PLAIN, plain)
        self._db.insert("messages", _PLACE + _PLAIN + _EXTRA, with_extras)
        self._add_children(zip(ids, posts, strict=True))
        return ids

    def update(self, changed: Sequence[Stored]) -> None:
        values = ("max(author, ?)" if column == "author" else "?" for column in _PLAIN + _EXTRA)
        self._db.run_each(
            f"UPDATE messages SET ({', '.join(_PLAIN + _EXTRA)}) = ({', '.join(values)}) WHERE msg_id = ?",
            [(*self._plain(row.post, row.post.text), *self._extras(row.post), row.msg_id) for row in changed],
        )
        self._db.run_each("DELETE FROM forwarded WHERE msg_id = ?", ((row.msg_id,) for row in changed))
        self._add_children((row.msg_id, row.post) for row in changed)

    def move(self, seqs: Mapping[MsgId, int]) -> None:
        self._db.run_each("UPDATE messages SET seq = ? WHERE msg_id = ?", [pair[::-1] for pair in seqs.items()])

    def with_ids(self, wx_msg_ids: Sequence[str]) -> list[Stored]:
        return self._listed(wx_msg_ids, "messages_by_wx_id", "m.wx_msg_id = value")

    def in_seconds(self, times: Sequence[int], *, unidentified: bool = False) -> list[Stored]:
        """The messages of these seconds, or only those without an exact id."""
        if unidentified:
            return self._listed(times, "messages_unidentified", "m.t = value AND coalesce(wx_msg_id, '~') >= '~'")
        return self._listed(times, "messages_in_order", "m.t = value")

    def between(self, first: int, last: int, most: int) -> list[Stored]:
        return self._read("messages m", "m.t BETWEEN ?3 AND ?4", most, first, last)

    def _listed(self, values: Sequence[str] | Sequence[int], index: str, condition: str) -> list[Stored]:
        source = f"json_each(?3) CROSS JOIN messages m INDEXED BY {index}"
        return self._read(source, condition, -1, as_json(sorted(values)))

    def _read(self, source: str, condition: str, most: int, *parameters: object) -> list[Stored]:
        # As one text, the rows are fetched in half the time.
        rows = self._db.value(
            f"""SELECT CAST('[' || coalesce(group_concat(row), '') || ']' AS BLOB) FROM (
                SELECT json_array(msg_id, arrival, seq, t, wx_msg_id, sender.member_id, author, verbatim, kind, body,
                                  description, url, transcript, reply_to, quote_text, quote_name, quotee.member_id,
                                  media.path, size) AS row
                FROM {source} LEFT JOIN members sender USING (member_key)
                LEFT JOIN members quotee ON quotee.member_key = quote_member LEFT JOIN media USING (media_key)
                WHERE m.group_key = ?1 AND {condition} LIMIT ?2)""",
            *(self._group, most, *parameters),
        )
        found = list(map(_stored, msgspec.json.decode(rows, type=list[Row])))
        forwards = [row for row in found if row.post.kind == "forward"]
        children = Messages(self._db).children([row.msg_id for row in forwards])
        for row in forwards:
            row.post.children = children.get(row.msg_id, ())
        return found

    def _plain(self, post: Post, text: str) -> Row:
        body = post.body
        command = 1 if ("/" in body or "／" in body) and is_command_line(body) else 0
        member = post.sender and self._member_key(post.sender)
        return post.wx_msg_id, member, +post.own, command, len(text), +post.verbatim, post.kind, body

    def _extras(self, post: Post) -> Row:
        quotee = post.quote_sender and self._member_key(post.quote_sender)
        media = self._media_key(post.media)
        return (
            post.description,
            post.url,
            post.transcript,
            media,
            post.reply_to,
            post.quote_text,
            post.quote_name,
            quotee,
        )

    def _add_children(self, posts: Iterable[tuple[MsgId, Post]]) -> None:
        self._db.run_each(
            "INSERT INTO forwarded VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    msg_id,
                    seq,
                    line.sender,
                    line.body,
                    line.kind,
                    line.t,
                    line.url,
                    line.depth,
                    self._media_key(line.media),
                )
                for msg_id, post in posts
                if post.children
                for seq, line in enumerate(post.children)
            ],
        )

    def _media_key(self, media: MediaFile | None) -> int | None:
        if media is None:
            return None
        key: int = self._db.value(
            """INSERT INTO media (path, size, group_key) VALUES (?, ?, ?)
               ON CONFLICT DO UPDATE SET size = size RETURNING media_key""",
            *(media.path, media.size, self._group),
        )
        return key


def _has_extras(post: Post) -> bool:
    return bool(
        post.reply_to
        or post.description
        or post.url
        or post.media
        or post.children
        or post.quote_text
        or post.quote_name
        or post.quote_sender
        or post.transcript is not None
    )


def _stored(row: Row) -> Stored:
    msg_id, arrival, seq, t, wx_msg_id, sender, author, verbatim, kind, body, description, url = row[:12]
    transcript, reply_to, quote_text, quote_name, quote_sender, path, size = row[12:]
    post = Post(
        t=t,
        wx_msg_id=wx_msg_id,
        sender=sender,
        own=author > 0,
        verbatim=verbatim > 0,
        kind=kind,
        body=body,
        description=description,
        url=url,
        transcript=transcript,
        reply_to=reply_to,
        quote_text=quote_text,
        quote_name=quote_name,
        quote_sender=quote_sender,
        media=MediaFile(path, size) if path else None,
    )
    return Stored(msg_id, arrival, seq, post)
