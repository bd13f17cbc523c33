"""Tombstones: what was erased on purpose stays out, whatever a source offers."""

from msgspec.structs import replace

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import MemberId
from wechat_oracle.chat.incoming import Batch


def without_erased(db: Database, batch: Batch) -> Batch:
    before: dict[MemberId | None, int] = dict(
        db.rows(
            "SELECT member_id, max(before_t) FROM erasures WHERE coalesce(group_id = ?, 1) GROUP BY member_id",
            batch.chat.id,
        )
    )
    if not before:
        return batch

    def erased(member: MemberId | None, t: int) -> bool:
        return t < max(before.get(None, 0), before.get(member, 0))

    posts = [
        replace(post, quote_text="", quote_name="", quote_sender=None) if erased(post.quote_sender, post.t) else post
        for post in batch.posts
        if not erased(post.sender, post.t)
    ]
    return Batch(batch.chat, posts, [name for name in batch.names if not erased(name.member, name.seen_at)])
