"""The built-in runtime: a tool-calling loop over the chat endpoint."""

import asyncio
from dataclasses import dataclass

from wechat_oracle.agent.room import SMALLEST_LOOK, Room, closing, opened
from wechat_oracle.agent.runtime import SURPLUS, Job
from wechat_oracle.llm.client import Model, ModelError
from wechat_oracle.llm.completion import Json, Said
from wechat_oracle.llm.meter import OverBudgetError


@dataclass(frozen=True)
class NativeRuntime:
    model: Model

    async def run(self, job: Job) -> str | None:
        return await _Loop(self.model, job).run()


class _Loop:
    def __init__(self, model: Model, job: Job) -> None:
        self._model, self._job = model, job
        self._conversation = opened(job)

    async def run(self) -> str | None:
        model, job = self._model, self._job
        think, glitches = job.think and (await self._room()).allows_thinking, 0
        for _ in range(job.steps - job.must_answer):
            room = (await self._room()).for_step(self._conversation)
            if room < SMALLEST_LOOK and not job.must_answer:
                raise OverBudgetError("The job does not fit. Raise WO_BUDGET_DAILY_TOKENS or WO_LLM_CONTEXT_TOKENS.")
            if room < SMALLEST_LOOK or (job.calls_left <= 0 and job.must_answer):
                break
            # What it writes is paid for twice, as it is sent back; the last third is for the results.
            output = int(min(job.output_tokens, room / 3))
            said = await model.complete(job.tab, self._conversation, output, tools=job.tools.schemas, think=think)
            if said.tool_calls:
                await self._use_tools(said)
                if job.chose_silence:
                    return None
            elif not job.must_answer:
                return None if said.cut_short else said.text
            elif said.text:
                return said.text
            elif said.cut_short or (glitches := glitches + 1) > 1:  # an empty reply is never a choice
                break
        return await self._last_word() if job.must_answer else None

    async def _last_word(self) -> str:
        said = await self._model.complete(self._job.tab, closing(self._conversation), self._job.output_tokens)
        if not said.text:
            fix = "Raise WO_LLM_MAX_TOKENS" if said.cut_short else "Try again, or set another WO_LLM_MODEL"
            raise ModelError(f"The model gave no answer. {fix}.")
        return said.text

    async def _use_tools(self, said: Said) -> None:
        """Every call gets an answer, a refused one too."""
        job, calls = self._job, said.tool_calls or []
        for index, call in enumerate(calls):
            call.id = call.id or f"call_{len(self._conversation)}_{index}"
        results = [{"role": "tool", "tool_call_id": call.id, "content": SURPLUS} for call in calls]
        self._conversation += [_as_sent_back(said), *results]
        allowed = calls[: job.tool_calls_per_step]
        for index, (call, result) in enumerate(zip(allowed, results, strict=False)):
            room = await self._room()
            job.evidence.room = room.for_results(self._conversation) * 0.8 / (len(allowed) - index)
            job.evidence.allowance = room.unspent(self._conversation) / 2
            result["content"] = await job.use(call.function)

    async def _room(self) -> Room:
        return await asyncio.to_thread(Room.of, self._model, self._job)


def _as_sent_back(said: Said) -> Json:
    """DeepSeek refuses a null content and wants even empty reasoning back. Others refuse broken arguments."""
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.function.name, "arguments": call.function.as_text()},
        }
        for call in said.tool_calls or ()
    ]
    reasoning = {} if said.reasoning_content is None else {"reasoning_content": said.reasoning_content}
    return {"role": "assistant", "content": said.content or "", "tool_calls": calls} | reasoning
