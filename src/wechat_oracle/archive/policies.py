"""What the owner has decided for each group. Read on every use, so a change needs no restart."""

from typing import Any

import msgspec

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.policy import Policy


class Policies:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, group: GroupKey, defaults: Policy) -> Policy:
        return msgspec.convert(msgspec.to_builtins(defaults) | self.decided(group), Policy)

    def decided(self, group: GroupKey) -> dict[str, Any]:
        stored = self._db.value("SELECT policy FROM groups WHERE group_key = ?", group)
        return msgspec.json.decode(stored or "{}", type=dict[str, Any])

    def change(self, group: GroupKey, **fields: object) -> None:
        """Set fields of Policy. None goes back to the default."""
        with self._db.write():
            decided = {name: value for name, value in (self.decided(group) | fields).items() if value is not None}
            self._db.run(
                "UPDATE groups SET policy = ? WHERE group_key = ?", msgspec.json.encode(decided).decode(), group
            )
