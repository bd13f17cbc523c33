"""What the owner asked to forget."""

from typing import NamedTuple

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing.hashing import digest
from wechat_oracle.archive.groups import Groups
from wechat_oracle.chat.ids import MemberId
from wechat_oracle.chat.message import Group
from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import UserError

EVER = 2**32


class Request(NamedTuple):
    group: Group | None  # None: every group
    member: MemberId | None  # None: everyone
    before: int

    @property
    def whole_group(self) -> bool:
        return self.member is None and self.before == EVER

    def groups(self, db: Database) -> list[Group]:
        return [group for group in Groups(db).all() if self.group is None or group.key == self.group.key]


def request_for(db: Database, group: str | None, member: str | None, before: int | None) -> Request | None:
    """Read ids or whole names, never parts of names. None means that the group or member was forgotten already."""
    request = Request(None, None, EVER if before is None else min(before, EVER - 1))
    if group is not None:
        if (found := _group(db, group)) is None:
            return None
        request = request._replace(group=found)
    if member is not None:
        if (member_id := _member(db, request, member)) is None:
            return None
        request = request._replace(member=member_id)
    return request


def _group(db: Database, reference: str) -> Group | None:
    groups, wanted = Groups(db), reference.strip().casefold()
    if any(reference == group.id or wanted == group.name.casefold() for group in groups.all()):
        return groups.find(reference)
    if db.value(
        "SELECT 1 FROM erasures WHERE subject = 'group' AND (group_id = ? OR digest = ?)", reference, digest(wanted)
    ):
        return None
    near = groups.find(reference)
    raise UserError(f"'{reference}' is only part of '{one_line(near.name)}'. Give the whole name, or the id {near.id}.")


def _member(db: Database, request: Request, reference: str) -> MemberId | None:
    def erased_as(subject: str) -> bool:
        return bool(
            db.value(
                "SELECT 1 FROM erasures WHERE subject = ? AND digest = ? AND coalesce(group_id = ?, 1)",
                *(subject, digest(reference), request.group and request.group.id),
            )
        )

    def members(condition: str) -> list[MemberId]:
        return db.column(
            f"""SELECT DISTINCT member_id FROM members LEFT JOIN member_names USING (member_key)
                WHERE group_key IN (SELECT value FROM json_each(?)) AND {condition} ORDER BY 1""",
            *(as_json(group.key for group in request.groups(db)), reference),
        )

    if members("member_id = ?") or erased_as("member"):
        return MemberId(reference)
    found = members("name = ?")
    if len(found) > 1:
        raise UserError(f"'{reference}' could mean {', '.join(found[:10])}. Give the id.")
    if found:
        return found[0]
    if erased_as("name"):
        return None
    raise UserError(f"No member has the id or name '{reference}'. `search --from NAME --json` shows it as sender_id.")
