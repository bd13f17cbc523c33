"""Carrying out a request in one commit, tombstones included."""

import time

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing import standing
from wechat_oracle.archive.erasing.hashing import digest
from wechat_oracle.archive.erasing.memories import erase_memories
from wechat_oracle.archive.erasing.plan import LISTED, Plan
from wechat_oracle.archive.erasing.request import Request
from wechat_oracle.archive.erasing.tombstones import TITLED_BY_WECHAT, Rule, moment_of, store_ids, store_rules
from wechat_oracle.archive.index import erase as index
from wechat_oracle.archive.index import text_index, timeline, version
from wechat_oracle.archive.runs import Runs
from wechat_oracle.archive.writing.rows import Rows

# Every table is in one of these lists, or a test fails. A new one is probably erased by turn or with its group.
BY_MESSAGE = ("refused", "downloads", "forwarded", "messages")
BY_TURN = ("digests", "outbox", "turn_sources", "turns")
BY_MEMBER = ("member_names", "members")
BY_GROUP = ("digest_cursors", "memory_versions", "lurk_cursors", "reflection_cursors", "usage", "timeline", "groups")
BY_HAND = ("summary_parts", "runs", "follow_ups", "text_index", "media", "group_aliases")
NOTHING_TO_ERASE = ("facts", "erasures", "erased_ids", "kept_opt_outs", "kept_policies", "turn_tokens")


def plans_for(db: Database, request: Request) -> list[Plan]:
    with db.read():
        version.require_current(db)
        return [Plan(db, request, group) for group in request.groups(db)]


def erase(db: Database, request: Request) -> list[Plan]:
    """Remove the rows. Their bytes stay in the file, and their media on disk, until `traces` has dealt with them."""
    db.expect_bulk_writes()
    with db.write(durable=True):
        plans = plans_for(db, request)
        before = min(request.before, int(time.time()))  # what is said from now on is recorded
        if request.group is None:  # for the groups that we have yet to meet
            store_rules(db, None, [Rule.on("member" if request.member else "everyone", request.member or "", before)])
        db.run("INSERT OR REPLACE INTO facts VALUES ('erased_at', ?)", time.time())
        stored = db.value("SELECT total(messages) FROM groups")
        index_afresh = 2 * sum(len(plan.gone) for plan in plans) > stored  # either way, the smaller half is read
        for plan in plans:
            _leave_tombstones(db, plan, before)
            _erase_notes(db, plan)
            _erase_messages(db, plan, update_words=not index_afresh)
            _erase_members(db, plan)
            erase_memories(db, plan)
            if request.whole_group:
                _erase_group(db, plan, before)
        if index_afresh:
            text_index.clear(db)
            for group in db.column("SELECT group_key FROM groups"):
                index.add_words(db, group, db.column("SELECT msg_id FROM messages WHERE group_key = ?", group))
    return plans


def _leave_tombstones(db: Database, plan: Plan, before: int) -> None:
    group = plan.group.id
    unechoed = db.rows(
        f"SELECT body, sent_at FROM outbox WHERE echo IS NULL AND sent_at AND turn_id IN {LISTED}", as_json(plan.turns)
    )
    store_rules(db, group, [*plan.rules(before), *(Rule.on_echo(*part) for part in unechoed)])
    db.run(
        """INSERT OR IGNORE INTO erased_ids SELECT ?, wx_msg_id, 'whole'
           FROM json_each(?) CROSS JOIN messages ON msg_id = value WHERE wx_msg_id IS NOT NULL ORDER BY wx_msg_id""",
        *(digest(group), as_json(sorted(plan.gone))),
    )
    # The rules do not cover what is dated now or later, nor what went along with the messages asked for.
    future = db.column("SELECT msg_id FROM messages WHERE group_key = ? AND t >= ?", plan.group.key, before)
    uncovered = db.rows(
        f"SELECT t, member_id FROM messages LEFT JOIN members USING (member_key) WHERE msg_id IN {LISTED}",
        as_json(plan.gone.difference(plan.asked) | plan.gone.intersection(future)),
    )
    store_ids(db, group, "whole", [moment_of(*row) for row in uncovered])
    unquoted = [old.post for old, _ in plan.trims.values() if old.post.kind not in TITLED_BY_WECHAT]
    store_ids(db, group, "its_quote", [post.wx_msg_id for post in unquoted if post.wx_msg_id])
    store_ids(db, group, "quotes_of_it", [post.reply_to for post in unquoted if post.reply_to])


def _erase_notes(db: Database, plan: Plan) -> None:
    """A model's working notes and the causes of failures may repeat anyone's words, so a group's go together."""
    Runs(db).erase(plan.group.key)
    db.run("DELETE FROM follow_ups WHERE group_key = ?", plan.group.key)
    db.run("UPDATE turns SET detail = '' WHERE group_key = ? AND detail != ''", plan.group.key)


def _erase_messages(db: Database, plan: Plan, *, update_words: bool) -> None:
    group, trimmed = plan.group.key, [trim.after for trim in plan.trims.values()]
    if update_words:
        index.remove_words(db, group, plan.gone | plan.trims.keys())
    index.blank_records(db, group, plan.gone)
    for tables, column, keys in ((BY_TURN, "turn_id", plan.turns), (BY_MESSAGE, "msg_id", plan.gone)):
        for table in tables:
            db.run(f"DELETE FROM {table} WHERE {column} IN {LISTED}", as_json(sorted(keys)))
    Rows(db, group, [row.post for row in trimmed]).update(trimmed)
    if update_words:
        index.add_words(db, group, plan.trims)
    timeline.record(db, group, plan.trims.keys() | plan.orphaned_replies)
    db.run(
        """UPDATE groups SET messages = messages - ?2,
               first_t = (SELECT min(t) FROM messages WHERE group_key = ?1),
               last_t = (SELECT max(t) FROM messages WHERE group_key = ?1)
           WHERE group_key = ?1""",
        *(group, len(plan.gone)),
    )


def _erase_members(db: Database, plan: Plan) -> None:
    """Erase those of whom nothing is left. Someone on a roster since the date is still a member."""
    unheard = db.column(
        """SELECT member_key FROM members m WHERE group_key = ?1 AND iif(?2,
               member_key IN (SELECT value FROM json_each(?3)),
               NOT EXISTS (SELECT 1 FROM member_names WHERE member_key = m.member_key AND last_seen >= ?4))
           EXCEPT SELECT member_key FROM messages WHERE group_key = ?1
           EXCEPT SELECT quote_member FROM messages WHERE group_key = ?1 AND quote_member""",
        *(plan.group.key, bool(plan.request.member), as_json(plan.member_keys), plan.request.before),
    )
    standing.keep_opt_outs(db, plan.group, unheard)
    for table in BY_MEMBER:
        db.run(f"DELETE FROM {table} WHERE member_key IN {LISTED}", as_json(unheard))


def _erase_group(db: Database, plan: Plan, before: int) -> None:
    standing.keep_policy(db, plan.group.key)
    for table in BY_GROUP:
        db.run(f"DELETE FROM {table} WHERE group_key = ?", plan.group.key)
    db.run("DELETE FROM group_aliases WHERE group_id = ?", plan.group.id)
    store_rules(db, plan.group.id, [Rule.on("group", plan.group.name.casefold(), before)])
