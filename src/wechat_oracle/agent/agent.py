"""One turn: read the recent chat, look things up, then answer or stay silent."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from wechat_oracle.agent.checking import Answer, checked
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.finder import Finder
from wechat_oracle.agent.occasion import Occasion
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.agent.tools import PICTURE_TYPES, Tools
from wechat_oracle.agent.toolset import Toolset
from wechat_oracle.agent.vision import Vision
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.client import Model, ModelError
from wechat_oracle.llm.completion import Function, Json, Said
from wechat_oracle.llm.meter import MIN_OUTPUT_TOKENS, Tab
from wechat_oracle.llm.sizes import worst_case

RECENT_WIDTH = 300
QUESTION_WIDTH = 4000
SMALLEST_LOOK = 800  # tokens for a step's tool calls and their results
THINKING_NEEDS = 30_000  # with a smaller allowance, thinking would leave no room for the answer
_SURPLUS = "tool_error: 调用次数超出上限，这一个没有执行"


@dataclass(frozen=True)
class Limits:
    recent_messages: int
    steps: int
    tool_calls: int
    tool_calls_per_step: int
    image_reads: int
    output_tokens: int
    summary_tokens: int
    short_tokens: int  # for /ask and /explain
    context_tokens: int


@dataclass(frozen=True)
class Agent:
    archive: Archive
    model: Model
    vision: Vision | None
    finder: Finder
    wording: Wording
    name: str
    limits: Limits

    async def answer(self, occasion: Occasion, on_tool: Callable[[Function], None] = lambda _: None) -> Answer | None:
        """Answer a message in the group, or the owner's own words. None means that the model chose silence."""
        return await _Turn(self, occasion.group, occasion.message or occasion.words, on_tool).run()


class _Turn:
    """Whatever it looks at, a turn keeps back enough of its allowance for one more call, which must answer."""

    def __init__(
        self, agent: Agent, group: GroupKey, question: Message | str, on_tool: Callable[[Function], None]
    ) -> None:
        asking = question.msg_id if isinstance(question, Message) else None
        self._agent, self._group, self._question, self._on_tool = agent, group, question, on_tool
        self._audience = Audience.GROUP if asking else Audience.OWNERS_MODEL
        self._tab = Tab(group, "mention" if asking else "local_ask")
        self._evidence = Evidence(agent.wording)
        look = self._look if agent.vision else None
        self._tools = tools = Tools(
            agent.archive, group, self._audience, self._evidence, asking, look, agent.limits.image_reads
        )
        self._toolset = Toolset(
            tools.search_group_messages, tools.get_message_context, tools.read_image, tools.stay_silent
        )
        self._calls_left = agent.limits.tool_calls
        self._conversation: list[Json] = [{"role": "system", "content": prompt("rules", name=agent.name)}]
        self._allowance = 0.0
        self._member_names: list[str] = []

    async def run(self) -> Answer | None:
        model, limits = self._agent.model, self._agent.limits
        await self._open()
        think, glitches = self._allowance >= THINKING_NEEDS, 0
        for _ in range(limits.steps - 1):
            if self._calls_left <= 0 or (room := self._spare() - self._step_cost()) < SMALLEST_LOOK:
                break
            # What it writes is paid for twice, as it is sent back; the last third is for the results.
            output = int(min(limits.output_tokens, room / 3))
            said = await model.complete(self._tab, self._conversation, output, tools=self._toolset.schemas, think=think)
            if said.tool_calls:
                await self._use_tools(said)
                if self._tools.chose_silence:
                    return None
            elif said.text:
                return self._checked(said)
            elif said.cut_short or (glitches := glitches + 1) > 1:  # an empty reply is never a choice
                break
            await self._recount()

        said = await model.complete(self._tab, self._closing(), limits.output_tokens)
        if not said.text:
            fix = "Raise WO_LLM_MAX_TOKENS" if said.cut_short else "Try again, or set another WO_LLM_MODEL"
            raise ModelError(f"The model gave no answer. {fix}.")
        return self._checked(said)

    async def _open(self) -> None:
        """Put the question, after as much of the recent chat as the allowance leaves room for."""
        question, wording = self._question, self._agent.wording
        recent, quoted = await asyncio.to_thread(self._read)
        if isinstance(question, Message):
            asker = "有人引用了下面第一条，在第二条里找你" if quoted else "有人在群里找你"
            lines = self._evidence.show(quoted, int(min(QUESTION_WIDTH, max(20, self._spare() / 8))))
            asked = "\n".join((lines | self._evidence.show([question], QUESTION_WIDTH)).values())
            if quoted and quoted[0].type in PICTURE_TYPES:
                self._tools.room = self._spare() / 4
                asked += f"\n被引用的是一张图。{await self._tools.describe(quoted[0], question.body)}"
                await self._recount()
        else:
            asker, asked = "这份记录的主人在群外问你，回答不会发到群里", question
        now = datetime.now(wording.zone)
        facts = {
            "now": f"{now:%Y-%m-%d %H:%M} 星期{'一二三四五六日'[now.weekday()]}",
            "asker": asker,
            "question": asked,
        }
        opening = {"role": "user", "content": prompt("question", recent="（没有可显示的）", **facts)}
        self._conversation.append(opening)
        # Being able to search is worth more than recent chat, which is paid for again in every call.
        beyond_a_look = self._spare() - self._step_cost() - SMALLEST_LOOK
        room = beyond_a_look / 4 if beyond_a_look > 0 else self._spare() / 2
        if newest_first := await asyncio.to_thread(self._evidence.show, recent[::-1], RECENT_WIDTH, room):
            opening["content"] = prompt("question", recent="\n".join(reversed(newest_first.values())), **facts)

    def _read(self) -> tuple[list[Message], list[Message]]:
        """The recent chat, and the message that the question quotes if there is one."""
        archive, question, count = self._agent.archive, self._question, self._agent.limits.recent_messages
        self._allowance = self._agent.model.meter.allowance(self._tab)
        self._member_names = archive.members.public_names(self._group)
        if isinstance(question, str):
            return archive.messages.recent(self._group, count, self._audience), []
        recent = archive.messages.recent(self._group, count + 1, self._audience)
        # Read again, as what it quotes may have been hidden while it waited its turn.
        self._question = question = next(iter(archive.messages.load([question.msg_id], self._audience)), question)
        quoted = archive.messages.load([question.quoted_id] if question.quoted_id else [], self._audience)
        return [message for message in recent if message.msg_id != question.msg_id], quoted

    async def _use_tools(self, said: Said) -> None:
        """Every call gets an answer, a refused one too."""
        calls = said.tool_calls or []
        for index, call in enumerate(calls):
            call.id = call.id or f"call_{len(self._conversation)}_{index}"
        results = [{"role": "tool", "tool_call_id": call.id, "content": _SURPLUS} for call in calls]
        self._conversation += [_as_sent_back(said), *results]
        allowed = calls[: min(self._calls_left, self._agent.limits.tool_calls_per_step)]
        self._calls_left -= len(allowed)
        for index, (call, result) in enumerate(zip(allowed, results, strict=False)):
            await self._recount()
            self._tools.room = self._spare() * 0.8 / (len(allowed) - index)
            self._on_tool(call.function)
            result["content"] = await self._toolset.call(call.function)
            if self._tools.chose_silence:
                return

    def _checked(self, said: Said) -> Answer:
        asked = self._question if isinstance(self._question, str) else self._question.text
        return checked(said.text, self._evidence, self._member_names, asked)

    async def _look(self, picture: MediaFile, question: str) -> str:
        assert self._agent.vision
        return await self._agent.vision.read(self._tab, picture, question, self._spare() / 2)

    async def _recount(self) -> None:
        self._allowance = await asyncio.to_thread(self._agent.model.meter.allowance, self._tab)

    def _closing(self) -> list[Json]:
        """The last call offers no tools, so the reasoning need not be paid for again."""
        said = (
            each | {"reasoning_content": ""} if "reasoning_content" in each else each for each in self._conversation
        )
        return [*said, {"role": "user", "content": prompt("wrap_up")}]

    def _spare(self) -> float:
        """What the allowance holds beyond the last call."""
        return self._allowance - worst_case(self._closing()) - MIN_OUTPUT_TOKENS

    def _step_cost(self) -> int:
        return worst_case([self._conversation, self._toolset.schemas])


def _as_sent_back(said: Said) -> Json:
    """DeepSeek refuses a null content and wants even empty reasoning back. Others refuse broken arguments."""
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {
                "name": call.function.name,
                "arguments": json.dumps(call.function.parsed() or {}, ensure_ascii=False),
            },
        }
        for call in said.tool_calls or ()
    ]
    reasoning = {} if said.reasoning_content is None else {"reasoning_content": said.reasoning_content}
    return {"role": "assistant", "content": said.content or "", "tool_calls": calls} | reasoning
