"""One turn from its start to the outbox."""

import asyncio
import time
from dataclasses import dataclass

from loguru import logger

from wechat_oracle import journal
from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.occasion import Occasion
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.turns import Turn
from wechat_oracle.bot import follow_ups
from wechat_oracle.bot.commands.command import Switch
from wechat_oracle.bot.listener import AMBIENT_SECONDS, Listener
from wechat_oracle.bot.manners import Manners
from wechat_oracle.bot.reply import Reply, mention_of, signed, split
from wechat_oracle.bot.responder import Ending, respond
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.outcomes import Outcome
from wechat_oracle.chat.wording import one_line

MAX_ATTEMPTS = 3  # the first, and twice more after a crash


@dataclass(frozen=True)
class Speaker:
    archive: Archive
    agent: Agent | None
    manners: Manners

    async def take(self, turn: Turn, trigger: Trigger, listener: Listener) -> None:
        began = time.perf_counter()
        if isinstance(begun := await asyncio.to_thread(self._begin, turn, trigger, listener), Trigger):
            trigger = begun
            ending = await respond(trigger, self.occasion(turn, trigger, listener), listener.room, self.agent)
        else:
            ending = Ending(begun)
        ending = await asyncio.to_thread(self._finish, turn, trigger, listener, ending)
        _log(turn, trigger, ending, time.perf_counter() - began)

    def occasion(self, turn: Turn, trigger: Trigger, listener: Listener) -> Occasion:
        return Occasion(
            turn.group,
            turn.id,
            trigger.kind,
            message=None if trigger.promise else trigger.message,
            words=trigger.promise.intent if trigger.promise else "",
            name=listener.policy.nickname,
            proactive=self.manners.posture == "proactive",
            may_follow_up=follow_ups.allowance(trigger, self.manners.follow_ups) > 0,
        )

    def _begin(self, turn: Turn, trigger: Trigger, listener: Listener) -> Trigger | Outcome:
        """The trigger as it stands now, or why the turn should not run after all."""
        if not trigger.promise and abs(time.time() - trigger.message.t) > self.manners.max_age_seconds:
            return "too_old"
        # While the turn waited, the message or the one that it quotes may have been hidden.
        if not (current := self.archive.messages.requests([turn.msg_id])):
            return "hidden"
        if current[0].hidden and not isinstance(trigger.request, Switch):
            return "opted_out"
        if reason := _reason_for_silence(trigger, listener):
            return reason
        if (attempts := self.archive.turns.begin(turn.id)) is None:
            return "cancelled"
        return "gave_up" if attempts > MAX_ATTEMPTS else trigger._replace(message=current[0])

    def _finish(self, turn: Turn, trigger: Trigger, listener: Listener, ending: Ending) -> Ending:
        archive, asked = self.archive, trigger.message
        with archive.db.write():  # together, so that a crash leaves either both or neither
            if ending.reply and (reason := _reason_for_silence(trigger, listener) or self._lapse(turn, trigger)):
                ending = Ending(reason)
            shown = [asked, *ending.reply.sources] if ending.reply and ending.outcome != "acknowledged" else []
            sources = [msg_id for message in shown for msg_id in (message.msg_id, message.quoted_id) if msg_id]
            sources += archive.follow_ups.sources(trigger.promise) if trigger.promise else []
            if not archive.turns.finish(turn.id, ending.outcome, sources, ending.detail):
                return Ending("cancelled")  # perhaps by `forget`, so its words must not reach the log
            if ending.reply:
                self._queue(turn, trigger, ending.reply, listener.policy.nickname)
                listener.cool_down(time.time())
                if ending.follow_up:
                    follow_ups.promise(archive, turn, trigger, ending.follow_up, self.manners.follow_ups)
        return ending

    def _lapse(self, turn: Turn, trigger: Trigger) -> Outcome | None:
        """An uninvited reply must still fit. One that was promised goes out regardless."""
        expected = trigger.invited or (trigger.promise and trigger.promise.kind == "committed")
        return "moved_on" if not expected and self.archive.turns.talk_moved_on(turn.id) else None

    def _queue(self, turn: Turn, trigger: Trigger, reply: Reply, name: str) -> None:
        asked, manners = trigger.message, self.manners
        mentions = manners.mentions == "always" or (manners.mentions == "explicit" and trigger.invited)
        called_for_at = (promise.sent_at or 0) + promise.delay if (promise := trigger.promise) else asked.t
        expires_at = called_for_at + manners.max_age_seconds
        self.archive.outbox.add(
            turn.id,
            turn.group,
            asked.member.key if asked.member else None,
            mention_of(asked) if mentions else "",
            signed(split(reply.text), name if manners.signs else ""),
            expires_at if trigger.invited else min(expires_at, time.time() + AMBIENT_SECONDS),
        )


def _reason_for_silence(trigger: Trigger, listener: Listener) -> Outcome | None:
    """The owner may have changed the group's policy since the message was heard."""
    listener.refresh()
    reason = listener.reason_for_silence(time.time(), invited=trigger.invited)
    if reason == "paused" and isinstance(trigger.request, Switch):
        return None
    if not (reason or trigger.invited or listener.policy.mode == "join"):
        return None if trigger.promise and trigger.promise.kind == "committed" else "cancelled"
    return reason


def _log(turn: Turn, trigger: Trigger, ending: Ending, seconds: float) -> None:
    asked = trigger.message
    summary = f"{trigger.kind} {turn.msg_id} in {asked.group_id}: {ending.outcome} ({seconds:.2f} s)"
    logger.info("{}", summary)
    journal.event(
        "turn",
        turn_id=turn.id,
        msg_id=turn.msg_id,
        group_id=asked.group_id,
        trigger_kind=trigger.kind,
        outcome=ending.outcome,
        seconds=round(seconds, 3),
    )
    said = f"\n  > {one_line(asked.body)[:200]}\n  < {one_line(ending.reply.text)[:400]}" if ending.reply else ""
    journal.write("dispatcher.log", f"{time.strftime('%Y-%m-%d %H:%M:%S')} {summary}{said}")
