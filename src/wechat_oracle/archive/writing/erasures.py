"""What was erased on purpose stays out, whatever a source offers."""

from collections.abc import Collection, Sequence

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing.hashing import digest
from wechat_oracle.archive.erasing.tombstones import (
    Ids,
    Rule,
    Tombstones,
    known_by,
    spellings,
    store_ids,
    store_rules,
    stored_rules,
)
from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Batch, Name, Post


def without_erased(db: Database, batch: Batch) -> Batch:
    """The batch less what was erased. Names and ids of it that are new to us are noted, for the batches to come."""
    group = batch.chat.id
    if not (rules := stored_rules(db, group)):
        return batch
    tombstones = Tombstones(rules)
    new_names = _new_names(tombstones, batch)
    tombstones.add(new_names)

    ids = _known_ids(db, group, batch.posts)
    kept: list[Post] = []
    dropped: list[Post] = []
    for post in batch.posts:
        (dropped if tombstones.covers(post, ids) else kept).append(post)
    new_ids = {post.wx_msg_id for post in dropped if post.wx_msg_id} - ids.whole
    ids.whole |= new_ids
    ids.living |= {post.wx_msg_id for post in kept if post.wx_msg_id and post.kind != "revoke"}
    posts = [tombstones.trimmed(post, ids) for post in kept]

    group_is_absent = any(rule.subject == "group" for rule in rules)
    group_returns = group_is_absent and bool(posts)
    if new_names or new_ids or group_returns:
        with db.write():
            store_rules(db, group, new_names)
            store_ids(db, group, "whole", new_ids)
            if group_returns:
                db.run("DELETE FROM erasures WHERE subject = 'group' AND group_id = ?", group)
    names = [] if group_is_absent and not group_returns else _kept_names(db, tombstones, batch, posts)
    return Batch(batch.chat, posts, names)


def _new_names(tombstones: Tombstones, batch: Batch) -> set[Rule]:
    called = {(name.member, name.text) for name in batch.names}
    called |= {(post.quote_sender, post.quote_name.strip()) for post in batch.posts if post.quote_sender}
    return {
        Rule.on("name", name, before)
        for member, name in called
        if name and (before := tombstones.before("member", member)) > tombstones.before("name", name)
    }


def _known_ids(db: Database, group: GroupId, posts: Sequence[Post]) -> Ids:
    targets = {post.reply_to for post in posts if post.reply_to}
    asked = {key for post in posts for key in known_by(post)}
    ids = Ids()
    for wx_msg_id, part in db.rows(
        """SELECT wx_msg_id, part FROM json_each(?) CROSS JOIN erased_ids
           ON group_digest = ? AND wx_msg_id = value""",
        *(as_json(asked.union(*map(spellings, targets))), digest(group)),
    ):
        getattr(ids, part).add(wx_msg_id)
    ids.living = _stored(db, group, "messages", "wx_msg_id", targets, "kind != 'revoke'")
    return ids


def _kept_names(db: Database, tombstones: Tombstones, batch: Batch, posts: Sequence[Post]) -> list[Name]:
    """A roster goes on listing a forgotten member. They get a name again only when they have a message to bear it."""
    speaking = {post.sender for post in posts}
    stored = _stored(db, batch.chat.id, "members", "member_id", {name.member for name in batch.names})

    def stays(name: Name) -> bool:
        if before := tombstones.before("member", name.member):
            return name.member in stored and name.seen_at >= before
        return name.member in stored or name.seen_at >= tombstones.everyone_before

    return [name for name in batch.names if name.member in speaking or stays(name)]


def _stored(
    db: Database, group: GroupId, table: str, column: str, values: Collection[str], only: str = "1"
) -> set[str]:
    return set(
        db.column(
            f"""SELECT {column} FROM json_each(?) CROSS JOIN {table}
                ON group_key = (SELECT group_key FROM groups WHERE group_id = ?) AND {column} = value WHERE {only}""",
            *(as_json(values), group),
        )
    )
