"""The agent: what it is made of, and the one thing that it is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from wechat_oracle.agent.checking import Answer
from wechat_oracle.agent.finder import Finder
from wechat_oracle.agent.memory.mind import Mind
from wechat_oracle.agent.occasion import Occasion
from wechat_oracle.agent.runtime import Runtime
from wechat_oracle.agent.tools.desk import Senses
from wechat_oracle.agent.turn import take_turn
from wechat_oracle.agent.vision import Vision
from wechat_oracle.agent.window import Windows
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.client import Model


@dataclass(frozen=True)
class Limits:
    recent_messages: int
    steps: int
    tool_calls: int
    tool_calls_per_step: int
    image_reads: int
    voice_reads: int
    output_tokens: int
    summary_tokens: int
    short_tokens: int  # for /ask and /explain
    write_tokens: int  # for a call that may replace a memory document
    context_tokens: int


@dataclass(frozen=True)
class Agent:
    archive: Archive
    model: Model
    runtime: Runtime
    senses: Senses
    finder: Finder
    mind: Mind
    wording: Wording
    name: str
    limits: Limits

    @property
    def vision(self) -> Vision | None:
        return self.senses.vision

    @cached_property
    def windows(self) -> Windows:
        return Windows(self.limits.recent_messages)

    async def answer(self, occasion: Occasion, on_tool: Callable[[str], None] = lambda _: None) -> Answer | None:
        """Answer in the group, or to the owner. None is silence. `on_tool` is told of each tool call, in one line."""
        return await take_turn(self, occasion, on_tool)
