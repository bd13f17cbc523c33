"""Counts of a group's messages, made from its timeline. Each is worked out when it is asked for."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.database import as_json
from wechat_oracle.archive.index.timeline import BLOCK, RECORD, Records
from wechat_oracle.archive.members import name_column
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.kinds import KINDS, Kind
from wechat_oracle.chat.message import Audience, Member, Message, Visibility

Numbers = NDArray[np.int64]

HOUR, DAY = 3600, 86_400
QUARTER = 900  # every zone's offset, and every change of one, falls on a quarter of an hour
_EPOCH = date(1970, 1, 1)
_KIND_OF = {about.code: kind for kind, about in KINDS.items()}


class Speaker(NamedTuple):
    member: Member
    messages: int


class Quoted(NamedTuple):
    message: Message
    times: int


class Figures:
    """Of the messages that pass the filters and that the audience may see, or of `records` picked from those."""

    def __init__(
        self, archive: Archive, group: GroupKey, filters: Filters, audience: Audience, records: Records | None = None
    ) -> None:
        self._archive, self._group, self._filters, self._audience = archive, group, filters, audience
        self._records = archive.index.admitted(group, filters, audience) if records is None else records
        self.messages = len(self._records)

    @property
    def first_t(self) -> int | None:
        return int(self._records["t"].min()) if self.messages else None

    @property
    def last_t(self) -> int | None:
        return int(self._records["t"].max()) if self.messages else None

    @property
    def speakers(self) -> int:
        return len(self._per_member[0])

    def by_day(self) -> dict[date, int]:
        """The days on which anything was said, in order."""
        local, counts = self._per_quarter
        days, places = np.unique(local // DAY, return_inverse=True)
        totals = np.bincount(places, counts).astype(np.int64)
        return {_EPOCH + timedelta(day): total for day, total in zip(days.tolist(), totals.tolist(), strict=True)}

    def by_weekday_and_hour(self) -> list[list[int]]:
        """Seven rows, from Monday, of 24 counts."""
        local, counts = self._per_quarter
        hours = (local // HOUR + 24 * _EPOCH.weekday()) % (7 * 24)
        rows: list[list[int]] = np.bincount(hours, counts, 7 * 24).astype(np.int64).reshape(7, 24).tolist()
        return rows

    def by_hour(self) -> list[int]:
        return [sum(days) for days in zip(*self.by_weekday_and_hour(), strict=True)]

    def by_kind(self) -> dict[Kind, int]:
        """The commonest first."""
        codes, counts = _ranked(self._records["kind"])
        return {_KIND_OF[code]: count for code, count in zip(codes.tolist(), counts.tolist(), strict=True)}

    def by_member(self, limit: int | None = None) -> list[Speaker]:
        """Who said most first."""
        keys, counts = (column[:limit].tolist() for column in self._per_member)
        rows = self._archive.db.rows(
            f"""SELECT member_key, member_id, {name_column("members", self._audience)}
                FROM json_each(?) CROSS JOIN members ON member_key = value""",
            as_json(keys),
        )
        said = dict(zip(keys, counts, strict=True))
        return [Speaker(Member(*row), said[row[0]]) for row in rows]

    def samples(self, limit: int) -> list[Message]:
        """A message from each of those who said most. As sources, they hide a ranking when one of them opts out."""
        members = self._records["member"]
        places = [int((members == key).argmax()) for key in self._per_member[0][:limit].tolist()]
        return self._archive.messages.load(self._records["msg_id"][places].tolist(), self._audience)

    def most_quoted(self, limit: int) -> list[Quoted]:
        """Those of the messages that were quoted most often within the period, by anyone."""
        times = dict(islice(self._quoted(), limit))
        return [Quoted(found, times[found.msg_id]) for found in self._archive.messages.load([*times], self._audience)]

    def _quoted(self) -> Iterator[tuple[MsgId, int]]:
        quoting, by_anyone = self._records, replace(self._filters, sender="", kinds=frozenset())
        if by_anyone != self._filters:
            quoting = self._archive.index.admitted(self._group, by_anyone, self._audience)
        quotes = quoting["quoted"] >= 0
        if self._audience is not Audience.OWNER:
            quotes &= quoting["visibility"] == Visibility.VISIBLE
        arrivals, counts = _ranked(quoting["quoted"][quotes])
        for batch in (slice(200), slice(200, None)):  # the first nearly always has enough
            ids = self._ids_at(arrivals[batch])
            ours = np.isin(ids, self._records["msg_id"])
            yield from zip(ids[ours].tolist(), counts[batch][ours].tolist(), strict=True)

    def _ids_at(self, arrivals: Numbers) -> Numbers:
        blocks, slots = np.divmod(arrivals, BLOCK)
        stored = np.zeros((blocks.max(initial=0) + 1, BLOCK), np.int64)
        for block, packed in self._archive.db.stream(
            "SELECT block, records FROM json_each(?) CROSS JOIN timeline ON group_key = ? AND block = value",
            *(as_json(np.unique(blocks).tolist()), self._group),
        ):
            ids = np.frombuffer(packed, RECORD)["msg_id"]
            stored[block, : len(ids)] = ids
        found: Numbers = stored[blocks, slots]
        return found

    @cached_property
    def _per_member(self) -> tuple[Numbers, Numbers]:
        keys, counts = _ranked(self._records["member"])
        return keys[keys != 0], counts[keys != 0]

    @cached_property
    def _per_quarter(self) -> tuple[Numbers, Numbers]:
        """The local time of each quarter of an hour that has messages, and how many."""
        quarters, counts = _counted(self._records["t"] // QUARTER)
        return local_times(quarters * QUARTER, self._archive.zone), counts


def local_times(times: Numbers, zone: ZoneInfo) -> Numbers:
    """What the clock on the wall showed, as seconds since 1970."""

    def offsets(moments: Numbers) -> Numbers:
        shifts = (datetime.fromtimestamp(t, zone).utcoffset() or timedelta() for t in moments.tolist())
        return np.fromiter((shift.total_seconds() for shift in shifts), np.int64)

    days, places = np.unique(times // DAY, return_inverse=True)
    at_start, at_end = offsets(days * DAY)[places], offsets((days + 1) * DAY)[places]
    changing = at_start != at_end
    at_start[changing] = offsets(times[changing])
    return times + at_start


def _counted(values: Records) -> tuple[Numbers, Numbers]:
    """The distinct values in order, and how often each occurs. It is quicker than sorting them."""
    least = int(values.min()) if len(values) else 0
    counts = np.bincount(values - least)
    present = np.flatnonzero(counts)
    return present + least, counts[present]


def _ranked(values: Records) -> tuple[Numbers, Numbers]:
    distinct, counts = _counted(values)
    order = np.argsort(-counts, kind="stable")
    return distinct[order], counts[order]
