"""The one writer. A batch commits whole: rows, names, index, counts and the bot's to-do list."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.groups import Groups
from wechat_oracle.archive.index import text_index, timeline, version
from wechat_oracle.archive.members import Members
from wechat_oracle.archive.outbox import Outbox
from wechat_oracle.archive.turns import Turns
from wechat_oracle.archive.writing import marks, opt_outs, recalls
from wechat_oracle.archive.writing.erasures import without_erased
from wechat_oracle.archive.writing.identity import Matcher, key_of
from wechat_oracle.archive.writing.merging import merge
from wechat_oracle.archive.writing.order import Order
from wechat_oracle.archive.writing.rows import Rows, Stored
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.incoming import Batch, Post
from wechat_oracle.chat.message import Visibility


class Tally(Struct):
    added: int = 0
    duplicates: int = 0
    erased: int = 0  # left out because they were erased on purpose


class Writer:
    """Stores one reading of one source: a file, or a pass over the live feed."""

    def __init__(self, db: Database, *, wake_since: float | None = None) -> None:
        """New messages dated `wake_since` or later are put before the bot. By default none is."""
        self.tally = Tally()
        self._db = db
        self._wake_since = wake_since
        self._matcher = Matcher()
        self._order = Order()

    def store(self, batch: Batch) -> None:
        db = self._db
        with db.write():
            version.require_current(db)
            kept = without_erased(db, batch)
            group = Groups(db).ensure(batch.chat)
            if kept.names:
                Members(db).record(group, kept.names)
            added = self._store_posts(group, _distinct(kept.posts)) if kept.posts else 0
        self.tally.added += added
        self.tally.duplicates += len(kept.posts) - added
        self.tally.erased += len(batch.posts) - len(kept.posts)

    def _store_posts(self, group: GroupKey, posts: Sequence[Post]) -> int:
        rows = Rows(self._db, group, posts)
        matches = self._matcher.match(rows, posts)
        new, seqs, enriched, moved = [], [], [], {}
        for post, match, seq in zip(posts, matches, self._order.places(group, posts, matches), strict=True):
            if match is None:
                new.append(post)
                seqs.append(seq)
                continue
            if seq != match.seq:
                moved[match.msg_id] = seq
            if post != match.post and (merged := merge(match.post, post)) != match.post:
                enriched.append((match, replace(match, post=merged)))
        rows.move(moved)
        touched = {*moved, *self._enrich(group, rows, enriched), *self._add(group, rows, new, seqs)}
        if touched:
            touched |= recalls.settle(self._db, group, [*new, *(after.post for _, after in enriched)])
            opt_outs.settle(self._db, group, touched)
            timeline.record(self._db, group, touched)
        if exported_as_out := {post.sender for post in new if post.visibility is Visibility.OPTED_OUT and post.sender}:
            opt_outs.choose(self._db, group, exported_as_out, opted_out=True)
        return len(new)

    def _add(self, group: GroupKey, rows: Rows, posts: Sequence[Post], seqs: Sequence[int]) -> list[MsgId]:
        if not posts:
            return []
        db, texts = self._db, [post.text for post in posts]
        arrival = Groups(db).admit(group, [post.t for post in posts])
        ids = rows.insert(posts, seqs, texts, arrival)
        self._matcher.take(ids)
        text_index.add(db, group, range(arrival, arrival + len(posts)), texts)
        own = {msg_id: post for msg_id, post in zip(ids, posts, strict=True) if post.own}
        Outbox(db).confirm_echoes(group, own)
        if account := next((post.sender for post in own.values() if post.sender), None):
            Members(db).learn_account(account, surely=self._wake_since is not None)
        marks.apply(db, zip(ids, posts, strict=True))
        if self._wake_since is not None:
            Turns(db).open(
                group, [msg_id for msg_id, post in zip(ids, posts, strict=True) if post.t >= self._wake_since]
            )
        return ids

    def _enrich(self, group: GroupKey, rows: Rows, changes: Sequence[tuple[Stored, Stored]]) -> list[MsgId]:
        if not changes:
            return []
        before, after = zip(*sorted(changes, key=lambda change: change[0].msg_id), strict=True)
        arrivals = [row.arrival for row in before]
        text_index.remove(self._db, group, arrivals, [row.post.text for row in before])
        rows.update(after)
        marks.apply(self._db, [(row.msg_id, row.post) for row in after])
        text_index.add(self._db, group, arrivals, [row.post.text for row in after])
        return [row.msg_id for row in after]


def _distinct(posts: Sequence[Post]) -> list[Post]:
    """The posts, with those that repeat an id merged into the first."""
    found: dict[object, Post] = {}
    for index, post in enumerate(posts):
        key = key_of(post) if post.wx_msg_id else index
        found[key] = merge(found[key], post) if key in found else post
    return list(found.values())
