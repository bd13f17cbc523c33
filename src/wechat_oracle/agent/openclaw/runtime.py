"""A job in OpenClaw: one request, during which its tool calls come back to the job's own tools."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from wechat_oracle.agent.loading import Loading
from wechat_oracle.agent.memory.tools import MemoryTools
from wechat_oracle.agent.openclaw.bill import Bill
from wechat_oracle.agent.openclaw.gateway import Gateway, with_note
from wechat_oracle.agent.openclaw.relay import Result, taking_calls
from wechat_oracle.agent.openclaw.text import SILENT
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.agent.room import SMALLEST_LOOK, opened
from wechat_oracle.agent.runtime import Job
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.agent.tools.conduct import Conduct
from wechat_oracle.agent.tools.desk import Desk, within
from wechat_oracle.agent.toolset import ERROR, SILENCE, ToolFunction, Toolset
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.tokens import TurnTokens
from wechat_oracle.llm.client import ModelError
from wechat_oracle.llm.completion import Function
from wechat_oracle.llm.meter import OverBudgetError
from wechat_oracle.llm.sizes import PICTURE_TOKENS

# OpenClaw lists the tools before it knows of any turn. Each job then allows only its own.
EVERY_TOOL: tuple[ToolFunction, ...] = (
    *ARCHIVE_TOOLS,
    Loading.load_image,
    MemoryTools.read_group_memory,
    MemoryTools.update_group_memory,
    MemoryTools.read_persona_drift,
    MemoryTools.update_persona_drift,
    Conduct.schedule_followup,
    Conduct.stay_silent,
)


@dataclass(frozen=True)
class OpenClawRuntime:
    gateway: Gateway
    archive: Archive
    media_folder: Path
    image_loads: int  # in one job
    sends_pictures: bool

    async def run(self, job: Job) -> str | None:
        desk = Desk(self.archive, job.tab.group, job.audience, job.evidence)
        loading = Loading(desk, self.media_folder, self.sends_pictures)
        if "read_image" in job.tools.names:
            job = replace(job, tools=job.tools + Toolset(loading.load_image))
        messages = with_note(opened(job), prompt("openclaw/manners", tools="、".join(job.tools.names), silent=SILENT))
        bill = await self.gateway.open_bill(job.tab, messages, job.output_tokens)
        calls = _Calls(self, job, bill, loading)
        tokens, seconds = TurnTokens(self.archive.db), self.gateway.endpoint.deadline_seconds
        try:
            async with taking_calls(tokens, seconds, calls.answer) as token:
                said = await self.gateway.send(bill, messages, token)
        except ModelError, OverBudgetError:
            if job.chose_silence:  # OpenClaw takes an empty reply for a fault
                return None
            raise
        if job.chose_silence:
            return None
        if not job.must_answer:
            return None if said.cut_short or calls.warnings else said.text.replace(SILENT, "")
        if not said.text:
            raise ModelError("OpenClaw's model gave no answer. Try again, or look at `openclaw logs`.")
        return None if SILENT in said.text else said.text


class _Calls:
    """We cannot end OpenClaw's loop except by hanging up, so at a limit the model is first told to stop."""

    def __init__(self, runtime: OpenClawRuntime, job: Job, bill: Bill, loading: Loading) -> None:
        self._runtime, self._job, self._bill, self._loading = runtime, job, bill, loading
        self._most_calls = min(job.tool_calls, job.steps * job.tool_calls_per_step)
        self._loads_left = runtime.image_loads
        self.warnings = 0

    async def answer(self, function: Function) -> Result:
        result = await self._result(function)
        added = [function.as_text(), result] if isinstance(result, str) else [{"type": "image_url"}] * len(result)
        await self._bill.add_step(added)
        return result

    async def _result(self, function: Function) -> Result:
        job, room = self._job, await self._room()
        if function.name == SILENCE and SILENCE in job.tools.names and not job.chose_silence:
            await job.use(function)
            return prompt("openclaw/stop", silent=SILENT)
        if room < SMALLEST_LOOK and not (job.must_answer or job.chose_silence):
            raise OverBudgetError("The job does not fit. Raise WO_BUDGET_DAILY_TOKENS or WO_LLM_CONTEXT_TOKENS.")
        if job.chose_silence or room < SMALLEST_LOOK or self._bill.tool_calls >= self._most_calls:
            return self._warning()
        if await asyncio.to_thread(self._names_another_group, function):
            return f"{ERROR} 只能查本群，不要传 group_id"
        if function.name == "load_image" and (self._loads_left <= 0 or room < PICTURE_TOKENS):
            return f"{ERROR} 这次不能再看图了"
        job.evidence.room, job.evidence.allowance, self._loading.loaded = room, room, []
        text = await job.use(function)
        self._loads_left -= bool(self._loading.loaded)
        return self._loading.loaded or text

    async def _room(self) -> float:
        """For a result. A job that must answer keeps back enough for the warnings that one more step may draw."""
        prompt_size, context = self._bill.prompt, self._runtime.gateway.endpoint.context_tokens
        unspent = await self._bill.allowance() - self._bill.max_output
        warnings = within(self._bill.tool_calls, 1, self._job.tool_calls_per_step) * self._job.must_answer
        return min(unspent / (1 + warnings) - prompt_size, (context - prompt_size) / 2)

    def _warning(self) -> str:
        job, self.warnings = self._job, self.warnings + 1
        if self.warnings > job.tool_calls_per_step:  # so many may have been asked for in one step
            raise ModelError("OpenClaw's model went on calling tools when told to stop. Give the agent another model.")
        answering = job.must_answer and not job.chose_silence
        return f"{ERROR} {prompt('wrap_up') if answering else prompt('openclaw/stop', silent=SILENT)}"

    def _names_another_group(self, function: Function) -> bool:
        """The tools would pass over the argument, and the model would take this group's words for that one's."""
        named = (function.parsed() or {}).get("group_id")
        own = (group for group in self._runtime.archive.groups.all() if group.key == self._job.tab.group)
        return bool(named) and not any(named in (group.id, group.name) for group in own)
