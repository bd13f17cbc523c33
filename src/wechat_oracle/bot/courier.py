"""The one door out: sends what the outbox holds, at most once and within the send limits."""

import asyncio
import threading
import time
from typing import Literal, NamedTuple

from loguru import logger

from wechat_oracle import journal
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.outbox import Part
from wechat_oracle.bot.backends import Backend, Receipt, Send, TextBackend
from wechat_oracle.chat.ids import GroupKey, MemberKey
from wechat_oracle.chat.policy import Policy
from wechat_oracle.desktop.errors import DesktopError, InUseError, NotNowError, OverLimitError
from wechat_oracle.waiting import doze

OVER_LIMIT = "The send limit, WO_REPLY_MAX_PER_MINUTE, was reached."
MUTED = "WO_REPLY is off."
MAX_RETRY_SECONDS = 60
CLOCK_SLACK_SECONDS = 120

# A cancelled courier's thread ends its step, perhaps after the next courier has started.
_stepping = threading.Lock()


class _Setback(NamedTuple):
    reason: str
    delay: float
    retry_at: float


class Courier:
    def __init__(
        self, archive: Archive, send: Backend | Send | None, per_minute: int, defaults: Policy | None = None
    ) -> None:
        """With no way to `send`, replies are only logged. `per_minute` is a group's limit; 0 means none."""
        self._archive, self._per_minute, self._defaults = archive, per_minute, defaults or Policy()
        self._backend = TextBackend(send) if callable(send) else send
        self._setbacks: dict[GroupKey, _Setback] = {}
        self._told: set[str] = set()  # reasons for waiting that the log has, since the outbox was last empty
        self._bell = asyncio.Event()

    def wake(self) -> None:
        self._bell.set()

    async def run(self) -> None:
        await asyncio.to_thread(self._take_over)
        while True:
            self._bell.clear()
            held_back = await self.deliver()
            await doze(self._bell, 1 if held_back else None)

    async def deliver(self) -> bool:
        """Send what may go now, and say whether anything has to wait."""
        # One part at a time: a send can take seconds, in which a message may be recalled or Ctrl+C pressed.
        while (step := await asyncio.to_thread(self._step)) == "finished one":
            pass
        return step == "held back"

    def _take_over(self) -> None:
        with _stepping:
            self._archive.outbox.abandon_interrupted()

    def _step(self) -> Literal["finished one", "held back", "idle"]:
        with _stepping:
            outbox = self._archive.outbox
            sent = outbox.sent_within(60) if self._per_minute else []
            waiting = outbox.queued()
            began = time.monotonic()
            for part in waiting:
                if receipt := self._try(part, sent, began):
                    outbox.finish(part, receipt.delivery, receipt.reason)
                    _report(part, receipt, time.monotonic() - began)
                    return "finished one"
            if not waiting:
                self._setbacks.clear()
                self._told.clear()
            return "held back" if waiting else "idle"

    def _try(self, part: Part, sent: list[tuple[GroupKey, MemberKey | None]], now: float) -> Receipt | None:
        """None if the part waits."""
        if reason := self._reason_to_drop(part):
            return Receipt("failed", reason)
        if self._backend is None:
            return Receipt("failed", MUTED)
        if self._over_limit(part, sent):
            return Receipt("failed", OVER_LIMIT) if part.uninvited else self._hold(part, OVER_LIMIT)
        setback = self._setbacks.get(part.group)
        if setback and now < setback.retry_at:  # the group's later parts wait too, which keeps their order
            return self._hold(part, setback.reason)
        try:
            receipt = self._backend.send(self._archive.groups.by_key(part.group), part, lambda: self._begin(part))
        except NotNowError as error:
            if isinstance(error, OverLimitError) and part.uninvited:
                return Receipt("failed", OVER_LIMIT)
            # Most tries take the screen from the owner, so they come ever more rarely. These two do not.
            untouched = isinstance(error, InUseError | OverLimitError)
            delay = 1 if untouched or not setback else min(2 * setback.delay, MAX_RETRY_SECONDS)
            self._setbacks[part.group] = _Setback(str(error), delay, time.monotonic() + delay)
            return self._hold(part, str(error), maybe_begun=True)
        except DesktopError as error:
            receipt = Receipt("failed", str(error))
        self._setbacks.pop(part.group, None)
        return receipt

    def _begin(self, part: Part) -> None:
        """Finding the chat took a while, so the part is judged once more."""
        outbox = self._archive.outbox
        with self._archive.db.write(durable=True):
            current = next((other for other in outbox.queued() if other.id == part.id), None)
            if reason := self._reason_to_drop(current) if current else "It was erased.":
                raise DesktopError(reason)
            outbox.begin(part, time.time())

    def _hold(self, part: Part, reason: str, *, maybe_begun: bool = False) -> Receipt | None:
        if maybe_begun or reason != part.reason:
            self._archive.outbox.hold(part, reason)
        if reason not in self._told:
            self._told.add(reason)
            logger.warning("Replies are waiting. {}", reason)
        if reason != part.reason:
            journal.event("reply", turn_id=part.turn, part_id=part.id, state="waiting", reason=reason)
        return None

    def _reason_to_drop(self, part: Part) -> str | None:
        policy = self._archive.policies.of(part.group, self._defaults)
        if part.drew_on_hidden:
            return "It drew on a message that is now hidden."
        if time.time() > part.expires_at:
            return f"It got too old while it waited. {part.reason}" if part.reason else "It is too old."
        if time.time() < part.started_at - CLOCK_SLACK_SECONDS:
            return "The computer's clock was put back, so it may be too old."
        if policy.mode == "record":
            return "The group is now only recorded."
        if policy.paused and part.outcome != "acknowledged":
            return "The bot is paused in the group."
        if part.trigger_kind == "probability" and self._archive.turns.talk_moved_on(part.turn):
            return "The talk has moved on."
        return None

    def _over_limit(self, part: Part, sent: list[tuple[GroupKey, MemberKey | None]]) -> bool:
        if not (limit := self._per_minute):
            return False
        in_group = [asker for group, asker in sent if group == part.group]
        by_asker = in_group.count(part.asker) if part.asker else 0
        return len(sent) >= 2 * limit or len(in_group) >= limit or by_asker >= max(1, limit // 2)


def _report(part: Part, receipt: Receipt, seconds: float) -> None:
    delivery, reason, mention = receipt
    if reason == MUTED:
        logger.info("Not sent, as WO_REPLY is off: {}", part.text)
    elif delivery != "sent":
        logger.warning("A reply {}. {}", "was dropped" if delivery == "failed" else "is unconfirmed", reason or "")
    facts = {"state": delivery, "reason": reason, "mention": mention, "seconds": round(seconds, 3)}
    journal.event("reply", turn_id=part.turn, part_id=part.id, **facts)
