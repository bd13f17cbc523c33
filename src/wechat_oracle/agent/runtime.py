"""A job for a model with tools, and what any runtime does with one."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from wechat_oracle import journal
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.toolset import ERROR, SILENCE, Toolset
from wechat_oracle.archive.runs import Step
from wechat_oracle.chat.ids import TurnId
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import one_line, shorten
from wechat_oracle.llm.completion import Function
from wechat_oracle.llm.meter import Tab

ARGUMENTS_WIDTH = 300
SURPLUS = f"{ERROR} 调用次数超出上限，这一个没有执行"


@dataclass(frozen=True, kw_only=True)
class Job:
    turn: TurnId
    tab: Tab
    system: str  # keep it the same from job to job, for the provider's prefix cache
    opening: str
    tools: Toolset
    evidence: Evidence
    audience: Audience = Audience.GROUP  # the one that the tools are bound to
    steps: int
    output_tokens: int
    tool_calls: int = 20
    tool_calls_per_step: int = 4
    must_answer: bool = True  # otherwise every step has the tools, and the final text may be empty
    think: bool = True
    on_tool: Callable[[str], None] = lambda _: None  # is told of each call, in one line
    trace: list[Step] = field(default_factory=list)

    @property
    def calls_left(self) -> int:
        return self.tool_calls - len(self.trace)

    @property
    def chose_silence(self) -> bool:
        return SILENCE in self.tools.names and any(step.tool == SILENCE for step in self.trace)

    async def use(self, request: Function) -> str:
        """Call one of the tools, and leave a trace of it."""
        if self.calls_left <= 0 and request.name != SILENCE:
            return SURPLUS
        name, arguments = (shorten(one_line(text), ARGUMENTS_WIDTH) for text in (request.name, request.as_text()))
        self.on_tool(f"{name} {arguments}")
        began, known = time.monotonic(), len(self.evidence.shown)
        result = await self.tools.call(request)
        seconds, error = round(time.monotonic() - began, 3), one_line(result[:200]) * result.startswith(ERROR)
        self.trace.append(Step(name, arguments, seconds, len(result), list(self.evidence.shown)[known:], error))
        journal.event("tool_call", turn=self.turn, tool=name, seconds=seconds, characters=len(result), ok=not error)
        return result


class Runtime(Protocol):
    async def run(self, job: Job) -> str | None:
        """The model's final text, not yet checked. A prompt that moderation refuses raises RefusedError.

        None means that it chose silence, or that a job which need not answer ran out of steps or output.
        """
