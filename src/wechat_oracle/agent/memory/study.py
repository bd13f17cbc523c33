"""A job in which the model reads some chat and may update its memory. It says nothing to anyone."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from loguru import logger

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.memory.tools import MEMORY_TOOLS, MemoryTools
from wechat_oracle.agent.moderation import withhold_refused
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.agent.room import Room
from wechat_oracle.agent.runtime import Job
from wechat_oracle.agent.tools.desk import Desk
from wechat_oracle.agent.toolset import ToolFunction, Toolset
from wechat_oracle.chat.ids import TurnId
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.outcomes import Outcome
from wechat_oracle.llm.client import RefusedError
from wechat_oracle.llm.meter import Tab
from wechat_oracle.llm.sizes import worst_case

MOST_REFUSALS = 3  # in one run. The lines that were found stay out, so the next run gets further

Chat = Callable[[Evidence, float], Iterable[str]]  # the lines to learn from, in so many characters


class Lesson(NamedTuple):
    evidence: Evidence
    versions: list[int]  # those that it wrote
    overtaken: bool  # another writer got in first, so what it meant to keep is not stored


@dataclass(frozen=True)
class Study:
    agent: Agent
    kind: Literal["reflection", "lurk"]
    steps: int
    lookups: Sequence[ToolFunction] = ()  # the archive tools that it may use
    on_tool: Callable[[str], None] = lambda _: None

    async def run(self, tab: Tab, chat: Chat) -> Lesson:
        turns = self.agent.archive.turns
        turn = await asyncio.to_thread(turns.start, tab.group, self.kind)
        outcome: Outcome = "failed"
        try:
            lesson = await self._past_refusals(turn, tab, chat)
            outcome = "silent"
            return lesson
        finally:
            await asyncio.to_thread(turns.finish, turn, outcome)

    async def _past_refusals(self, turn: TurnId, tab: Tab, chat: Chat) -> Lesson:
        agent, refusals = self.agent, 0
        while True:
            job, memory = await asyncio.to_thread(self._job, turn, tab, chat)
            try:
                if job.opening:
                    await agent.runtime.run(job)
                if not memory.written and (
                    errors := [s.error for s in job.trace if s.tool.startswith("update_") and s.error]
                ):
                    logger.warning("The model's write to its memory was refused. {}", errors[-1])
                return Lesson(job.evidence, memory.written, memory.overtaken)
            except RefusedError:
                refused = await withhold_refused(agent.archive, agent.model, tab, job.evidence.lines)
                if not refused or (refusals := refusals + 1) > MOST_REFUSALS:
                    raise

    def _job(self, turn: TurnId, tab: Tab, chat: Chat) -> tuple[Job, MemoryTools]:
        """What is learned will reach the group, so the model sees only what the group may."""
        agent, group, audience = self.agent, tab.group, Audience.GROUP
        evidence = Evidence.of(agent.archive, group, agent.wording)
        memory = agent.mind.tools(group, audience, evidence, turn)
        name = agent.archive.policies.decided(group).get("nickname") or agent.name
        briefing = agent.mind.briefing(group, audience, name, "", agent.model.room(tab) / 8, learning=True)
        job = Job(
            turn=turn,
            tab=tab,
            system=f"{briefing.standing}\n\n{prompt('learning', remembering=prompt('remembering'))}",
            opening=prompt(self.kind, chat=""),
            tools=Toolset.of(memory, MEMORY_TOOLS),
            evidence=evidence,
            steps=self.steps,
            output_tokens=agent.limits.write_tokens,
            tool_calls=agent.limits.tool_calls,
            tool_calls_per_step=agent.limits.tool_calls_per_step,
            must_answer=False,
            think=False,
            on_tool=self.on_tool,
        )
        every_tool = job.tools + Toolset.of(
            Desk(agent.archive, group, audience, evidence, agent.senses, tab), self.lookups
        )
        if worst_case(every_tool.schemas) <= Room.of(agent.model, job).for_schemas:
            job = replace(job, tools=every_tool)
        lines = "\n".join(chat(evidence, Room.of(agent.model, job).for_opening()))
        return replace(job, opening=lines and prompt(self.kind, chat=lines)), memory
