"""Sorting what is waiting into turns to take and turns to close. It reads and writes, so it runs off the event loop."""

import math
import time
from random import Random
from typing import NamedTuple

from loguru import logger

from wechat_oracle import journal
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.database import ArchiveError
from wechat_oracle.archive.turns import Turn
from wechat_oracle.bot import follow_ups
from wechat_oracle.bot.commands.command import Switch
from wechat_oracle.bot.listener import BURST_SECONDS, Listener
from wechat_oracle.bot.manners import Manners
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.ids import GroupKey, TurnId
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.outcomes import Outcome
from wechat_oracle.chat.wording import Wording

BATCH = 500
FOLLOW_UP_POLL_SECONDS = 1


class Sorted(NamedTuple):
    ready: dict[Turn, Trigger]
    look_again_at: float


class Triage:
    def __init__(self, archive: Archive, wording: Wording, manners: Manners) -> None:
        self._archive, self._wording, self._manners = archive, wording, manners
        self._listeners: dict[GroupKey, Listener] = {}
        self._in_burst: dict[GroupKey, tuple[Turn, Trigger]] = {}  # waiting for the talk to pause
        self._handed_out: set[TurnId] = set()  # follow-ups

    def listener(self, group: GroupKey) -> Listener:
        if group not in self._listeners:
            self._listeners[group] = Listener(self._archive, group, self._wording, self._manners, Random())
        return self._listeners[group]

    def sort(self) -> Sorted:
        ready, more = self._new_messages()
        now = time.time()
        again = [0 if more else math.inf]
        for group in [] if more else list(self._in_burst):
            if now < (ends := self.listener(group).burst_ends) <= now + BURST_SECONDS:  # or the clock was put back
                again.append(ends)
            else:
                ready.update([self._in_burst.pop(group)])
        if waiting := self._archive.follow_ups.waiting():
            again.append(now + FOLLOW_UP_POLL_SECONDS)
        self._handed_out &= {each.turn.id for each in waiting}
        for each in waiting:
            if more or each.turn.id in self._handed_out:
                continue
            match follow_ups.review(self._archive, each, self._manners.follow_ups, now):
                case Trigger() as trigger:
                    ready[each.turn] = trigger
                    self._handed_out.add(each.turn.id)
                case str() as outcome:
                    self._archive.turns.finish(each.turn.id, outcome)
        return Sorted(ready, min(again))

    def _new_messages(self) -> tuple[dict[Turn, Trigger], bool]:
        """The turns that were asked for, and whether more messages wait."""
        archive = self._archive
        if not (turns := archive.turns.new(BATCH)):
            return {}, False
        messages = {found.msg_id: found for found in archive.messages.requests([turn.msg_id for turn in turns])}
        promised = archive.follow_ups.waiting()
        for group in {turn.group for turn in turns}:
            self.listener(group).refresh()
            self.listener(group).following_up = any(each.turn.group == group for each in promised)
        woken: dict[Turn, Trigger] = {}
        closed: dict[TurnId, Outcome] = {}
        more = len(turns) == BATCH
        for turn in turns:
            heard = self._hear(turn, messages.get(turn.msg_id))
            journal.event("trigger", msg_id=turn.msg_id, decision=heard.kind if isinstance(heard, Trigger) else heard)
            if not isinstance(heard, Trigger):
                closed[turn.id] = heard
                continue
            woken[turn] = heard
            if isinstance(heard.request, Switch):
                heard.request.flip()
                more = True  # what follows must be read afresh
                break
            if heard.kind != "command" and (earlier := self._in_burst.pop(turn.group, None)):
                closed[earlier[0].id] = "moved_on" if heard.invited else "same_burst"
            if heard.kind == "probability":
                self._in_burst[turn.group] = turn, heard
        called = {turn.group for turn, trigger in woken.items() if trigger.kind in ("mention", "reply")}
        with archive.db.write():
            archive.turns.triage({turn.id: (each.kind, each.rounds) for turn, each in woken.items()}, closed)
            for each in promised:
                if each.turn.group in called:
                    archive.turns.finish(each.turn.id, "cancelled")
        return {turn: trigger for turn, trigger in woken.items() if trigger.invited}, more

    def _hear(self, turn: Turn, message: Message | None) -> Trigger | Outcome:
        try:
            return self.listener(turn.group).hear(message, time.time()) if message else "hidden"
        except ArchiveError:
            raise
        except Exception:  # left open, this one message would stop the bot for good
            logger.exception("Could not read message {} as a request", turn.msg_id)
            return "failed"
