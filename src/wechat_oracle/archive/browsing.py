"""Leafing through the archive as its owner: by date, and through lists of any length."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.index.figures import HOUR, QUARTER, local_times
from wechat_oracle.archive.index.timeline import Records
from wechat_oracle.archive.members import name_column
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.kinds import Kind
from wechat_oracle.chat.message import Audience, Member, Message

HOURS_IN_A_WEEK = 7 * 24
_EPOCH_HOUR = 3 * 24  # 1970 began on a Thursday
_LINK_CARDS: frozenset[Kind] = frozenset({"link", "music", "miniprogram", "channels"})
_TYPED: frozenset[Kind] = frozenset({"text", "quote", "announcement", "solitaire"})


class Leaf(NamedTuple):
    messages: list[Message]  # newest first
    total: int


class Browsing:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._db = archive, archive.db

    def first_since(self, group: GroupKey, t: int) -> MsgId | None:
        msg_id: MsgId | None = self._db.value(
            "SELECT msg_id FROM messages WHERE group_key = ? AND t >= ? ORDER BY t, seq, msg_id LIMIT 1", group, t
        )
        return msg_id

    def members(self, group: GroupKey) -> list[Member]:
        rows = self._db.rows(
            f"""SELECT member_key, member_id, {name_column("members", Audience.OWNER)}
                FROM members WHERE group_key = ? ORDER BY 3""",
            group,
        )
        return [Member(*row) for row in rows]

    def newest(self, group: GroupKey, filters: Filters, part: slice, hour: int | None = None) -> Leaf:
        """A part of the messages that pass. `hour` keeps those of one hour of the week, from Monday's first."""
        records = self._archive.index.admitted(group, filters, Audience.OWNER)
        return self._leaf(records if hour is None else records.compress(self._hours(records) == hour), part)

    def links(self, group: GroupKey, filters: Filters, part: slice) -> Leaf:
        """Link cards, and messages with an address typed into them."""
        cards = self._archive.index.admitted(group, replace(filters, kinds=_LINK_CARDS), Audience.OWNER)
        typed = self._archive.index.admitted(
            group, replace(filters, kinds=_TYPED), Audience.OWNER, holding=("http", "https")
        )
        return self._leaf(np.concatenate([cards, typed]), part)

    def _hours(self, records: Records) -> Records:
        quarters = records["t"] // QUARTER
        used = np.flatnonzero(np.bincount(quarters))
        hours = np.zeros(used.max(initial=0) + 1, np.uint8)
        hours[used] = (local_times(used * QUARTER, self._archive.zone) // HOUR + _EPOCH_HOUR) % HOURS_IN_A_WEEK
        found: Records = hours[quarters]
        return found

    def _leaf(self, records: Records, part: slice) -> Leaf:
        order = np.argsort(records["t"].astype(np.int64) << 16 | records["seq"], kind="stable")[::-1]
        ids = records["msg_id"][order[part]].tolist()
        return Leaf(self._archive.messages.load(ids, Audience.OWNER), len(records))
