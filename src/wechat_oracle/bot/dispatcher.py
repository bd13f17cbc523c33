"""Taking turns: in order within a group, in parallel across groups."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from typing import Literal

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.turns import Turn
from wechat_oracle.bot.manners import Manners
from wechat_oracle.bot.speaker import Speaker
from wechat_oracle.bot.triage import Triage
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.wording import Wording
from wechat_oracle.waiting import doze

KEEP_UNTRIGGERED_SECONDS = 7 * 86_400

# A group's turns queue apart, so that a slow model holds up no command, and idle talk no question.
Lane = Literal["no model", "invited", "uninvited"]


class Dispatcher:
    def __init__(
        self, archive: Archive, agent: Agent | None, wording: Wording, manners: Manners, on_queued: Callable[[], None]
    ) -> None:
        self._archive, self._wording, self._manners, self._on_queued = archive, wording, manners, on_queued
        self._speaker = Speaker(archive, agent, manners)
        self._triage = Triage(archive, wording, manners)
        self._bell = asyncio.Event()
        self._lanes: defaultdict[tuple[GroupKey, Lane], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._slots = {lane: asyncio.Semaphore(manners.parallel_turns) for lane in ("invited", "uninvited")}

    def wake(self) -> None:
        self._bell.set()

    async def run(self) -> None:
        turns, pruned_at = self._archive.turns, 0.0
        self._triage = Triage(self._archive, self._wording, self._manners)  # after a failure, only the rows count
        await asyncio.to_thread(turns.requeue_unfinished)
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._bell.clear()
                pause = min(await self.take_up(tasks), self._manners.poll_seconds)
                if abs(time.time() - pruned_at) > 86_400:
                    pruned_at = time.time()
                    await asyncio.to_thread(turns.prune, pruned_at - KEEP_UNTRIGGERED_SECONDS)
                await doze(self._bell, pause)

    async def take_up(self, tasks: asyncio.TaskGroup) -> float:
        """Start every turn that is ready, and say in how many seconds another may be."""
        while True:
            ready, look_again_at = await asyncio.to_thread(self._triage.sort)
            for turn, trigger in ready.items():
                tasks.create_task(self._take(turn, trigger))
            if (pause := look_again_at - time.time()) > 0:
                return pause

    async def _take(self, turn: Turn, trigger: Trigger) -> None:
        lane: Lane = "invited" if trigger.invited else "uninvited"
        if not (trigger.uses_model and self._speaker.agent):
            lane = "no model"
        async with self._lanes[turn.group, lane], self._slots.get(lane) or nullcontext():
            await self._speaker.take(turn, trigger, self._triage.listener(turn.group))
            self._on_queued()
        self.wake()  # it may have promised a follow-up
