"""The choices that outlive an erasure: a member's opt-out, and how the bot is to behave in a group."""

from collections.abc import Iterable

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing.hashing import digest
from wechat_oracle.chat.ids import GroupKey, MemberId, MemberKey
from wechat_oracle.chat.message import Group


def keep_opt_outs(db: Database, group: Group, leaving: Iterable[MemberKey]) -> None:
    members = db.column(
        "SELECT member_id FROM json_each(?) CROSS JOIN members ON member_key = value WHERE opted_out", as_json(leaving)
    )
    db.run_each("INSERT OR IGNORE INTO kept_opt_outs VALUES (?, ?)", ((group.id, digest(one)) for one in members))


def restore_opt_out(db: Database, group: GroupKey, member: MemberId) -> None:
    """For a member who has just been added."""
    if db.value(
        """DELETE FROM kept_opt_outs
           WHERE group_id = (SELECT group_id FROM groups WHERE group_key = ?) AND member_digest = ? RETURNING 1""",
        *(group, digest(member)),
    ):
        db.run("UPDATE members SET opted_out = 1 WHERE group_key = ? AND member_id = ?", group, member)


def keep_policy(db: Database, group: GroupKey) -> None:
    """A trigger gives it back when the group returns."""
    db.run(
        "INSERT INTO kept_policies SELECT group_id, policy FROM groups WHERE group_key = ? AND policy != '{}'", group
    )
