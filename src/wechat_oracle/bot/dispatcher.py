"""Taking up stored messages: in order within a group, in parallel across groups."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from loguru import logger

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.database import ArchiveError
from wechat_oracle.archive.turns import Outcome, Turn
from wechat_oracle.bot.commands.command import Room
from wechat_oracle.bot.reply import Reply, mention_of, split
from wechat_oracle.bot.responder import respond
from wechat_oracle.bot.triggers import Trigger, trigger_of
from wechat_oracle.chat.ids import GroupKey, TurnId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording

MAX_ATTEMPTS = 3  # the first, and twice more after a crash
TRIAGE_BATCH = 500
KEEP_UNTRIGGERED_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class Manners:
    name: str
    max_age_seconds: float
    mention_asker: bool
    parallel_turns: int
    poll_seconds: float


class Dispatcher:
    def __init__(
        self, archive: Archive, agent: Agent | None, wording: Wording, manners: Manners, on_queued: Callable[[], None]
    ) -> None:
        self._archive, self._agent, self._wording, self._manners = archive, agent, wording, manners
        self._on_queued = on_queued
        self._bell = asyncio.Event()
        # A group has two lanes, so that a slow model never holds up a command that needs none.
        self._lanes: defaultdict[tuple[GroupKey, bool], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._model_slots = asyncio.Semaphore(manners.parallel_turns)

    def wake(self) -> None:
        self._bell.set()

    async def run(self) -> None:
        turns, pruned_at = self._archive.turns, 0.0
        await asyncio.to_thread(turns.requeue_unfinished)
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._bell.clear()
                await self.take_up(tasks)
                if time.time() - pruned_at > 86_400:
                    pruned_at = time.time()
                    await asyncio.to_thread(turns.prune, pruned_at - KEEP_UNTRIGGERED_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._bell.wait(), self._manners.poll_seconds)

    async def take_up(self, tasks: asyncio.TaskGroup) -> None:
        """Start a turn for each new message that calls for one."""
        more = True
        while more:
            triggered, more = await asyncio.to_thread(self._triage)
            for turn, trigger in triggered.items():
                tasks.create_task(self._take(turn, trigger))

    def _triage(self) -> tuple[dict[Turn, Trigger], bool]:
        archive = self._archive
        turns = archive.turns.new(TRIAGE_BATCH)
        if not turns:
            return {}, False
        messages = {found.msg_id: found for found in archive.messages.load([t.msg_id for t in turns], Audience.GROUP)}
        triggered: dict[Turn, Trigger] = {}
        closed: dict[TurnId, Outcome] = {}
        for turn in turns:
            try:
                if turn.msg_id in messages and (trigger := trigger_of(messages[turn.msg_id], self._room(turn))):
                    triggered[turn] = trigger
                else:
                    closed[turn.id] = "no_trigger"
            except ArchiveError:
                raise
            except Exception:  # left open, this one message would stop the bot for good
                logger.exception("Could not read message {} as a request", turn.msg_id)
                closed[turn.id] = "failed"
        archive.turns.triage({turn.id: trigger.kind for turn, trigger in triggered.items()}, closed)
        return triggered, len(turns) == TRIAGE_BATCH

    async def _take(self, turn: Turn, trigger: Trigger) -> None:
        uses_model = trigger.uses_model and self._agent is not None
        async with self._lanes[turn.group, uses_model], self._model_slots if uses_model else nullcontext():
            began = time.perf_counter()
            begun, reply = await asyncio.to_thread(self._begin, turn, trigger), None
            if isinstance(begun, Trigger):
                trigger = begun
                outcome, reply = await respond(turn.id, trigger, self._room(turn), self._agent)
            else:
                outcome = begun
            await asyncio.to_thread(self._finish, turn, trigger.message, outcome, reply)
            self._on_queued()
        seconds = time.perf_counter() - began
        logger.info("{} {} in {}: {} ({:.2f} s)", trigger.kind, turn.msg_id, trigger.message.group_id, outcome, seconds)

    def _begin(self, turn: Turn, trigger: Trigger) -> Trigger | Outcome:
        """The trigger as it stands now, or why the turn should not run after all."""
        if abs(time.time() - trigger.message.t) > self._manners.max_age_seconds:
            return "too_old"
        # While the turn waited, the message or the one that it quotes may have been recalled.
        if not (current := self._archive.messages.load([turn.msg_id], Audience.GROUP)):
            return "hidden"
        return "gave_up" if self._archive.turns.begin(turn.id) > MAX_ATTEMPTS else trigger._replace(message=current[0])

    def _finish(self, turn: Turn, asked: Message, outcome: Outcome, reply: Reply | None) -> None:
        archive = self._archive
        shown = (asked, *reply.sources) if reply else ()
        sources = [msg_id for message in shown for msg_id in (message.msg_id, message.quoted_id) if msg_id]
        with archive.db.write():  # together, so that a crash leaves either both or neither
            if archive.turns.finish(turn.id, outcome, sources) and reply:
                mention = mention_of(asked) if self._manners.mention_asker else ""
                asker = asked.member.key if asked.member else None
                expires_at = asked.t + self._manners.max_age_seconds
                archive.outbox.add(turn.id, turn.group, asker, mention, split(reply.text), expires_at)

    def _room(self, turn: Turn) -> Room:
        return Room(self._archive, turn.group, self._wording, self._manners.name)
