"""An audience and its filters, as tests on timeline records."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.index.timeline import Records
from wechat_oracle.archive.messages import OWNER_ONLY_KINDS
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import MemberKey
from wechat_oracle.chat.kinds import KINDS, Kind
from wechat_oracle.chat.message import Audience, Visibility

Mask = NDArray[np.bool_]


class Scope:
    def __init__(self, audience: Audience, filters: Filters, senders: Sequence[MemberKey], reach: range) -> None:
        self.audience = audience
        self.filters = filters
        self._senders, self._reach = senders, reach
        self._without = np.fromiter(filters.without, np.uint32)

    def counts(self, records: Records) -> Mask:
        """Whose words may be matched. Hidden words must not, or a search could be used to guess them."""
        return self._open(records, Visibility.VISIBLE)

    def admits(self, records: Records) -> Mask:
        """Which may be results."""
        filters = self.filters
        mask = self._open(records, Visibility.QUOTE_HIDDEN)
        mask &= self.in_period(records)
        if filters.kinds:
            mask &= _is_one_of(records, filters.kinds)
        if filters.sender:
            mask &= np.isin(records["member"], self._senders)
        return mask

    def in_period(self, records: Records) -> Mask:
        times = records["t"].astype(np.int64)
        return (times >= self.filters.start) & (times < self.filters.end)

    def _open(self, records: Records, worst: Visibility) -> Mask:
        mask: Mask = records["msg_id"] != 0
        if self.audience is not Audience.OWNER:
            mask &= records["visibility"] <= worst
        if self.audience is Audience.GROUP:
            mask &= ~_is_one_of(records, OWNER_ONLY_KINDS)
        if self._reach != range(2**32):
            mask &= (records["t"] >= self._reach.start) & (records["t"] <= self._reach.stop - 1)
        if self.filters.talk_only:
            mask &= records["talk"]
        if len(self._without):
            mask &= ~np.isin(records["msg_id"], self._without)
        return mask


def _is_one_of(records: Records, kinds: Iterable[Kind]) -> Mask:
    wanted = np.zeros(256, np.bool_)
    wanted[[KINDS[kind].code for kind in kinds]] = True
    found: Mask = wanted[records["kind"]]
    return found
