"""One turn: read the recent chat, look things up, then answer or stay silent."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import msgspec

from wechat_oracle.agent.evidence import Answer, Evidence
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.agent.tools import Tools
from wechat_oracle.agent.toolset import Toolset
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.client import Model, ModelError
from wechat_oracle.llm.completion import Function, Json, Said
from wechat_oracle.llm.meter import Tab, estimate_tokens

RECENT_WIDTH = 300
QUESTION_WIDTH = 4000


@dataclass(frozen=True)
class Limits:
    recent_messages: int
    steps: int
    tool_calls: int
    tool_calls_per_step: int
    output_tokens: int


class Agent:
    def __init__(self, archive: Archive, model: Model, wording: Wording, name: str, limits: Limits) -> None:
        self.model = model
        self._archive, self._wording, self._name, self._limits = archive, wording, name, limits

    async def answer(
        self, group: GroupKey, question: Message | str, on_tool: Callable[[Function], None] = lambda _: None
    ) -> Answer | None:
        """Answer a message in the group, or the owner's own words. None means that the model chose silence."""
        in_group = isinstance(question, Message)
        audience = Audience.GROUP if in_group else Audience.OWNERS_MODEL
        evidence = Evidence(self._wording)
        tools = Tools(self._archive, group, audience, evidence, getattr(question, "msg_id", None))
        toolset = Toolset(tools.search_group_messages, tools.get_message_context, tools.stay_silent)
        tab, limits = Tab(group, "mention" if in_group else "local_ask"), self._limits
        conversation: list[Json] = [
            {"role": "system", "content": prompt("rules", name=self._name)},
            {"role": "user", "content": await asyncio.to_thread(self._opening, group, question, audience, evidence)},
        ]
        calls_left = limits.tool_calls
        for _ in range(limits.steps - 1):
            if calls_left <= 0 or not self._can_afford_more(tab, conversation):
                break
            said = await self.model.complete(tab, conversation, toolset.schemas, limits.output_tokens)
            if not said.tool_calls:
                if said.text:
                    return evidence.check(said.text)
                break  # an empty reply is a glitch, not a choice
            conversation.append(_as_sent_back(said))
            allowed = min(calls_left, limits.tool_calls_per_step)
            for index, call in enumerate(said.tool_calls):
                result = "tool_error: 调用次数超出上限，这一个没有执行"
                if index < allowed:
                    on_tool(call.function)
                    result = await asyncio.to_thread(toolset.call, call.function)
                    calls_left -= 1
                conversation.append({"role": "tool", "tool_call_id": call.id, "content": result})
            if tools.chose_silence:
                return None

        conversation.append({"role": "user", "content": prompt("wrap_up")})
        said = await self.model.complete(tab, conversation, (), limits.output_tokens)
        if not said.text:
            raise ModelError("The model gave no answer. Try again, or set another WO_LLM_MODEL.")
        return evidence.check(said.text)

    def _can_afford_more(self, tab: Tab, conversation: list[Json]) -> bool:
        """Whether the turn's allowance covers another look and then an answer."""
        size = estimate_tokens(json.dumps(conversation, ensure_ascii=False))
        return not tab.charged or self.model.meter.turn_allowance(tab) > 3 * size + self._limits.output_tokens

    def _opening(self, group: GroupKey, question: Message | str, audience: Audience, evidence: Evidence) -> str:
        messages = self._archive.messages
        if isinstance(question, Message):
            recent = messages.recent(group, self._limits.recent_messages + 1, audience)
            recent = [message for message in recent if message.msg_id != question.msg_id]
            quoted = messages.load([question.quoted_id] if question.quoted_id else [], audience)
            asker = "有人引用了下面第一条，在第二条里找你" if quoted else "有人在群里找你"
            asked = evidence.lines([*quoted, question], QUESTION_WIDTH)
        else:
            recent = messages.recent(group, self._limits.recent_messages, audience)
            asker, asked = "这份记录的主人在群外问你，回答不会发到群里", question
        now = datetime.now(self._wording.zone)
        return prompt(
            "question",
            recent=evidence.lines(recent, RECENT_WIDTH) or "（还没有）",
            now=f"{now:%Y-%m-%d %H:%M} 星期{'一二三四五六日'[now.weekday()]}",
            asker=asker,
            question=asked,
        )


def _as_sent_back(said: Said) -> Json:
    """DeepSeek refuses a null content, and wants its reasoning back even when that is empty."""
    reasoning = {} if said.reasoning_content is None else {"reasoning_content": said.reasoning_content}
    return {
        "role": "assistant",
        "content": said.content or "",
        "tool_calls": msgspec.to_builtins(said.tool_calls),
    } | reasoning
