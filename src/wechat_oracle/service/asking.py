"""Local Ask: the owner's question about a group, of which the group sees nothing."""

import asyncio
from collections.abc import Callable
from typing import Literal

from wechat_oracle.agent.checking import Answer
from wechat_oracle.agent.occasion import Occasion
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.outcomes import Outcome
from wechat_oracle.errors import UserError
from wechat_oracle.service.agents import HOW_TO_ADD_A_KEY, open_agent
from wechat_oracle.service.settings import Settings


async def ask_locally(
    settings: Settings,
    archive: Archive,
    group: GroupKey,
    words: str,
    *,
    write: bool = False,
    on_tool: Callable[[str], None] = lambda _: None,
) -> Answer | None:
    """With `write` the agent may change its memory, and has done so when this returns."""
    if len(words) > settings.llm_context_tokens / 2:
        raise UserError("The question is too long for the model. Shorten it, or raise WO_LLM_CONTEXT_TOKENS.")
    async with open_agent(settings, archive) as agent:
        if agent is None:
            raise UserError(f"There is no model to ask; `search` needs none. {HOW_TO_ADD_A_KEY}")
        kind: Literal["local_task", "local_ask"] = "local_task" if write else "local_ask"
        turn = await asyncio.to_thread(archive.turns.start, group, kind)
        outcome: Outcome = "failed"
        answer = None
        try:
            answer = await agent.answer(Occasion(group, turn, kind, words=words), on_tool)
            outcome = "replied" if answer else "silent"
            return answer
        finally:
            sources = [source.msg_id for source in answer.sources] if answer else []
            await asyncio.to_thread(archive.turns.finish, turn, outcome, sources)
