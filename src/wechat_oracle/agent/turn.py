"""One turn: show the model the recent chat and why it was woken, let it look things up, and check what it says."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from wechat_oracle.agent.checking import Answer, checked
from wechat_oracle.agent.evidence import Evidence, as_words
from wechat_oracle.agent.memory.tools import MEMORY_TOOLS
from wechat_oracle.agent.moderation import withhold_refused
from wechat_oracle.agent.occasion import Occasion
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.agent.provenance import behind
from wechat_oracle.agent.room import Room, opened
from wechat_oracle.agent.runtime import Job
from wechat_oracle.agent.summaries.summariser import Summariser
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.agent.tools.conduct import Conduct
from wechat_oracle.agent.tools.desk import Desk, within
from wechat_oracle.agent.tools.media import PICTURE_TYPES, describe
from wechat_oracle.agent.toolset import SILENCE, ToolFunction, Toolset
from wechat_oracle.archive.memory import DOCUMENTS
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.llm.client import RefusedError
from wechat_oracle.llm.meter import Tab
from wechat_oracle.llm.sizes import worst_case

if TYPE_CHECKING:
    from wechat_oracle.agent.agent import Agent

QUESTION_WIDTH = 4000
UNINVITED = ("probability", "proactive_followup")
LOCAL = ("local_ask", "local_task")
ESSENTIAL_TOOLS = ("search_group_messages", "get_message_context")  # when there is no room for all

# Models announce their silence instead of keeping it.
_SAYS_NOTHING = re.compile(r"\W*(?:no_reply|silent|silence|(?:保持)?沉默|不发言|不回复|无需回复)\W*", re.IGNORECASE)


async def take_turn(agent: Agent, occasion: Occasion, on_tool: Callable[[str], None]) -> Answer | None:
    tab = Tab(occasion.group, occasion.kind, uninvited=occasion.kind in UNINVITED)
    attempt = await asyncio.to_thread(_Attempt, agent, occasion, tab, on_tool)
    try:
        return await attempt.run(with_background=True)
    except RefusedError:
        refused = await withhold_refused(agent.archive, agent.model, tab, attempt.evidence.lines)
        if tab.uninvited:
            return None
        if occasion.message and occasion.message.msg_id in refused:
            raise
    attempt = await asyncio.to_thread(_Attempt, agent, occasion, tab, on_tool)
    return await attempt.run(with_background=False)


class _Attempt:
    def __init__(self, agent: Agent, occasion: Occasion, tab: Tab, on_tool: Callable[[str], None]) -> None:
        """It reads the archive."""
        self._agent, self._occasion, self._tab, self._on_tool = agent, occasion, tab, on_tool
        archive, group, local = agent.archive, occasion.group, occasion.kind in LOCAL
        audience = Audience.OWNERS_MODEL if local else Audience.GROUP
        self.evidence = Evidence.of(archive, group, agent.wording)
        self._conduct = Conduct(occasion.may_follow_up)
        self._desk = Desk(
            *(archive, group, audience, self.evidence, agent.senses, tab),
            summariser=Summariser.of(agent),
            asking=occasion.message.msg_id if occasion.message else None,
            owners_words=occasion.words * local,
            looks_left=agent.limits.image_reads,
            listens_left=agent.limits.voice_reads,
        )
        # Read again, as it or what it quotes may have been hidden while it waited its turn.
        self._question = self._load(self._desk.asking)
        self._quoted = self._load(self._question.quoted_id if self._question else None)
        self._facts = [fact for name in DOCUMENTS for fact in agent.mind.documents.read(group, name, audience).visible]

    async def run(self, *, with_background: bool) -> Answer | None:
        """The background is what the model is shown without asking: the recent chat and its memory."""
        if self._occasion.message and not self._question:
            return None
        job, room = await asyncio.to_thread(self._bare_job, with_background)
        spare = room.for_results(opened(job))
        self.evidence.room, self.evidence.allowance = spare / 4, room.unspent(opened(job)) / 2
        job = replace(job, opening=job.opening + await self._cue(spare))
        if with_background:
            job = replace(job, opening=await asyncio.to_thread(self._recent_chat, job) + job.opening)
        text = await self._agent.runtime.run(job)
        return await asyncio.to_thread(self._checked, text, job) if text else None

    def _toolset(self, room: float) -> Toolset:
        """It is the same for every turn in the group, as the provider's cache begins with it."""
        desk, conduct = self._desk, self._conduct
        memory = self._agent.mind.tools(desk.group, desk.audience, self.evidence, self._occasion.turn)
        if self._occasion.kind == "local_task":
            own = kept = Toolset.of(memory, MEMORY_TOOLS)
        else:
            in_group: list[ToolFunction] = (
                [] if self._occasion.kind in LOCAL else [conduct.schedule_followup, conduct.stay_silent]
            )
            own = Toolset(memory.read_group_memory, *in_group)
            kept = own.only([SILENCE])
        tools = Toolset.of(desk, ARCHIVE_TOOLS) + own
        return tools if worst_case(tools.schemas) <= room else tools.only(ESSENTIAL_TOOLS) + kept

    def _bare_job(self, with_memory: bool) -> tuple[Job, Room]:
        agent, limits, occasion = self._agent, self._agent.limits, self._occasion
        writing, name = occasion.kind == "local_task", occasion.name or agent.name
        about = [occasion.words, *(f"{each.sender} {each.text}" for each in (self._question, self._quoted) if each)]
        for_memory = agent.model.room(self._tab) / 8 if with_memory else 0
        briefing = agent.mind.briefing(occasion.group, self._desk.audience, name, " ".join(about), for_memory)
        job = Job(
            turn=self._occasion.turn,
            tab=self._tab,
            system="\n\n".join([briefing.standing, *map(prompt, ["remembering"] * writing + ["rules"])]),
            opening=briefing.relevant and f"{briefing.relevant}\n\n",
            tools=Toolset(),
            evidence=self.evidence,
            audience=self._desk.audience,
            steps=limits.steps,
            output_tokens=limits.write_tokens if writing else limits.output_tokens,
            tool_calls=limits.tool_calls,
            tool_calls_per_step=limits.tool_calls_per_step,
            must_answer=not self._tab.uninvited,
            think=not self._tab.uninvited,
            on_tool=self._on_tool,
        )
        room = Room.of(agent.model, job)
        job = replace(job, tools=self._toolset(room.for_schemas))
        return job, room._replace(job=job)

    async def _cue(self, spare: float) -> str:
        """The time, and why the model is woken. They change with every turn, so they come last."""
        occasion, question, quoted = self._occasion, self._question, self._quoted
        now = self._agent.wording.moment(self._agent.archive.db.now())
        lines = [occasion.words if occasion.kind in LOCAL else as_words(occasion.words)] * (not question)
        if quoted and not self._tab.uninvited:
            lines += self.evidence.show([quoted], within(int(min(spare, 10**6) / 8), 20, QUESTION_WIDTH)).values()
            if question and quoted.type in PICTURE_TYPES:
                lines.append(f"（这是被引用的图。{await describe(self._desk, quoted, question.body)}）")
        if question:
            context = self._agent.limits.context_tokens
            lines += self.evidence.show([question], min(QUESTION_WIDTH, context // 4)).values()
        cue = "proactive" if occasion.kind == "probability" and occasion.proactive else occasion.kind
        clock = f"现在是 {now:%Y-%m-%d %H:%M} 星期{'一二三四五六日'[now.weekday()]}。"
        return clock + prompt(f"cues/{cue}", asked="\n".join(lines))

    def _recent_chat(self, job: Job) -> str:
        agent, desk = self._agent, self._desk
        room = Room.of(agent.model, job).for_opening()
        recent = agent.archive.messages.recent(desk.group, agent.windows.longest + 1, desk.audience)
        window = agent.windows.show(desk.group, [m for m in recent if m.msg_id != desk.asking], self.evidence, room)
        return f"最近的聊天：\n{window}\n\n" if window else ""

    def _checked(self, text: str, job: Job) -> Answer | None:
        local = self._occasion.kind in LOCAL
        if (not local and SILENCE in text) or (self._tab.uninvited and _SAYS_NOTHING.fullmatch(text)):
            return None
        names = self._agent.archive.members.public_names(self._occasion.group)
        answer = checked(text, self.evidence, names, self._question.text if self._question else self._occasion.words)
        if not answer.text:
            if self._tab.uninvited:
                return None
            pick = self._agent.wording.pick
            answer = Answer(pick("我在记录里没找到可靠的依据。", "I found nothing in the history to go on."), [])
        looked_up = [] if answer.sources else [msg_id for step in job.trace for msg_id in step.messages]
        uncited = [] if local else [self._quoted, *self.evidence.drawn_on, *self._behind(text, looked_up)]
        sources = {source.msg_id: source for source in [*answer.sources, *uncited] if source}
        return Answer(answer.text, list(sources.values()), self._conduct.follow_up)

    def _behind(self, text: str, looked_up: list[MsgId]) -> list[Message]:
        """A reply in the group is hidden with whatever it drew on, cited or not."""
        ids = sorted(behind(text, self._question, self.evidence, self._facts).union(looked_up))
        # Only their ids are kept. One that was hidden during the turn must be among them, to stop the reply.
        return self._agent.archive.messages.load(ids, Audience.OWNER)

    def _load(self, msg_id: MsgId | None) -> Message | None:
        found = self._agent.archive.messages.load([msg_id] if msg_id else [], self._desk.audience)
        return next(self.evidence.passable(found), None)
