"""The one door out: sends what the outbox holds, at most once and within the send limits."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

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
        held_back = False
        while True:
            self._bell.clear()
            held_before, held_back = held_back, await self.deliver()
            if held_back and not held_before:
                logger.warning("Replies are waiting for the send limit, WO_REPLY_MAX_PER_MINUTE")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._bell.wait(), 1 if held_back else None)

    async def deliver(self) -> bool:
        """Send what may go now, and say whether anything has to wait."""
        # One part at a time: a send can take seconds, in which a message may be recalled or Ctrl+C pressed.
        while (step := await asyncio.to_thread(self._step)) == "sent":
            pass
        return step == "held back"

    def _step(self) -> Literal["sent", "held back", "idle"]:
        outbox, now, held_back = self._archive.outbox, time.time(), False
        sent = outbox.sent_between(now - 60, now + 60) if self._per_minute else []
        for part in outbox.queued():
            if part.drew_on_hidden or now > part.expires_at:
                reason = "it drew on a message that is now hidden" if part.drew_on_hidden else "it is too old"
                logger.warning("Dropped a reply: {}", reason)
                outbox.finish(part, "failed", reason)
            elif self._send is None:
                logger.info("Not sent, as WO_REPLY is off: {}", part.text)
                outbox.finish(part, "failed", "WO_REPLY is off")
            elif self._over_limit(part, sent):
                held_back = True
            else:
                outbox.begin(part, time.time())
                outbox.finish(part, self._send(self._archive.groups.by_key(part.group), part.text))
                return "sent"
        return "held back" if held_back else "idle"

    def _over_limit(self, part: Part, sent: list[tuple[GroupKey, MemberKey | None]]) -> bool:
        if not (limit := self._per_minute):
            return False
        in_group = [asker for group, asker in sent if group == part.group]
        return len(sent) >= 2 * limit or len(in_group) >= limit or in_group.count(part.asker) >= max(1, limit // 2)
