"""The one door out: sends what the outbox holds, at most once and within the send limits."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.outbox import Delivery, Part
from wechat_oracle.chat.ids import GroupKey, MemberKey
from wechat_oracle.chat.message import Group

Send = Callable[[Group, str], Delivery]


def print_reply(group: Group, text: str) -> Delivery:
    print(text, flush=True)
    return "sent"


class Courier:
    def __init__(self, archive: Archive, send: Send | None, per_minute: int) -> None:
        """With no way to `send`, replies are only logged. `per_minute` is a group's limit; 0 means none."""
        self._archive, self._send, self._per_minute = archive, send, per_minute
        self._bell = asyncio.Event()

    def wake(self) -> None:
        self._bell.set()

    async def run(self) -> None:
        await asyncio.to_thread(self._archive.outbox.abandon_interrupted)
        while True:
            self._bell.clear()
            some_wait = await asyncio.to_thread(self.deliver)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._bell.wait(), 1 if some_wait else None)

    def deliver(self) -> bool:
        """Send what may go now, and say whether anything has to wait."""
        outbox = self._archive.outbox
        waiting: set[tuple[GroupKey, MemberKey | None]] = set()
        for part in outbox.queued():
            now = time.time()
            if part.drew_on_hidden or now > part.expires_at:
                reason = "it drew on a message that is now hidden" if part.drew_on_hidden else "it is too old"
                logger.warning("Dropped a reply: {}", reason)
                outbox.finish(part, "failed", reason)
            elif self._send is None:
                logger.info("Not sent, as WO_REPLY is off: {}", part.text)
                outbox.finish(part, "failed", "WO_REPLY is off")
            elif (part.group, part.asker) in waiting or self._over_limit(part, now):
                waiting.add((part.group, part.asker))
            else:
                outbox.begin(part, now)
                outbox.finish(part, self._send(self._archive.groups.by_key(part.group), part.text))
        return bool(waiting)

    def _over_limit(self, part: Part, now: float) -> bool:
        if not (limit := self._per_minute):
            return False
        sent = self._archive.outbox.sent_between(now - 60, now + 60)
        in_group = [asker for group, asker in sent if group == part.group]
        return len(sent) >= 2 * limit or len(in_group) >= limit or in_group.count(part.asker) >= max(1, limit // 2)
