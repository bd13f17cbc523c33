"""Replaying archived chat through the real triggers. Nothing is sent, switched or remembered."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby

from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.listener import Listener
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.message import Audience, Message

PAGE = 500


class Rehearsal:
    def __init__(self, archive: Archive, listener: Listener, period: Filters) -> None:
        self._archive, self._listener = archive, listener
        records = archive.index.admitted(listener.room.group, period, Audience.OWNER)
        records.sort(order=["t", "seq", "msg_id"])
        self._times, self._ids = records["t"], records["msg_id"]

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def days(self) -> int:
        return (self._day(self._times[-1]) - self._day(self._times[0])).days + 1 if len(self) else 0

    def wake_ups(self) -> Iterator[Trigger]:
        """While one is handed out, the archive reads as it did when that message was said."""
        try:
            for trigger in self._triggers():
                self._archive.db.as_of = trigger.message.t
                yield trigger
        finally:
            self._archive.db.as_of = None

    def _triggers(self) -> Iterator[Trigger]:
        listener, in_burst = self._listener, None
        for message in self._messages():
            if in_burst and message.t >= listener.burst_ends:
                yield in_burst
                in_burst = None
            if not isinstance(heard := listener.hear(message, message.t), Trigger):
                continue
            if heard.kind != "command":
                in_burst = None if heard.invited else heard
            if heard.invited:
                listener.cool_down(message.t)
                yield heard
        if in_burst:
            yield in_burst

    def _messages(self) -> Iterator[Message]:
        for start in range(0, len(self), PAGE):
            page = zip(
                self._times[start : start + PAGE].tolist(), self._ids[start : start + PAGE].tolist(), strict=True
            )
            # A day at a time, since members may be allowed to look back no further.
            for _, same_day in groupby(page, lambda entry: entry[0] // 86_400):
                times, ids = zip(*same_day, strict=True)
                self._archive.db.as_of = times[-1]
                yield from self._archive.messages.requests(ids)

    def _day(self, t: int) -> date:
        return self._listener.room.wording.moment(int(t)).date()
