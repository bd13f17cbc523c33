"""A summary of a group's chat, which says what it covered and what it left out."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from wechat_oracle.agent.checking import checked
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.agent.summaries.overview import count_line, overview, span
from wechat_oracle.agent.summaries.parts import Part, along, in_chat_order
from wechat_oracle.agent.summaries.reading import Reading
from wechat_oracle.agent.summaries.scribe import Note, Scribe
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.index.timeline import Records
from wechat_oracle.archive.refused import Refused
from wechat_oracle.archive.summaries import SummaryParts
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording, one_line
from wechat_oracle.llm.client import Model
from wechat_oracle.llm.meter import Tab

if TYPE_CHECKING:
    from wechat_oracle.agent.agent import Agent

NEWEST = 500  # messages, when no period is named
NOTE_TOKENS = 800
PART_CHARACTERS = 24_000  # a model that is given more at once passes over too much
TOPIC_WIDTH = 200
_NO_BUDGET = "今天的额度不够写总结了，先看看概况。", "Today's budget does not reach to a summary. Here is an outline."
_REFUSED = "模型服务拒收了这些消息，先看看概况。", "The model's provider refused these messages. Here is an outline."


class Summary(NamedTuple):
    text: str  # its citations are checked, but it may still hold Markdown
    closing: str  # what was left out, then the count and the period
    cited: list[Message]
    sources: list[Message]  # all that it drew on
    covered: int
    left_out: int = 0
    by_model: bool = False


@dataclass(frozen=True)
class Summariser:
    archive: Archive
    model: Model | None
    wording: Wording
    output_tokens: int = 0
    context_tokens: int = 0

    @classmethod
    def of(cls, agent: Agent) -> Summariser:
        return cls(agent.archive, agent.model, agent.wording, agent.limits.summary_tokens, agent.limits.context_tokens)

    async def summarise(
        self, tab: Tab, filters: Filters, audience: Audience, topic: str = "", limit: int | None = None
    ) -> Summary:
        """Of the talk in the tab's group that passes the filters, or of its newest `limit` messages."""
        filters = replace(filters, talk_only=True)
        records = await asyncio.to_thread(self._records, tab.group, filters, audience, limit)
        outline = partial(self.without_a_model, tab.group, filters, audience, limit)
        if not (self.model and len(records)):
            return await asyncio.to_thread(outline)
        reading = self._reading(self.model, tab, records, audience, one_line(topic)[:TOPIC_WIDTH])
        if (note := await reading.run(len(records))) and note.read:
            return await asyncio.to_thread(
                self._checked, note, records, tab.group, topic, failed=bool(reading.failures)
            )
        summary = await asyncio.to_thread(outline)
        return summary._replace(text=f"{self.wording.pick(*_REFUSED if note else _NO_BUDGET)}\n{summary.text}")

    def without_a_model(self, group: GroupKey, filters: Filters, audience: Audience, limit: int | None) -> Summary:
        """The figures, the most-quoted messages and the links."""
        filters, pick = replace(filters, talk_only=True), self.wording.pick
        if not len(records := self._records(group, filters, audience, limit)):
            return Summary(pick("这个范围里没有消息。", "There are no messages in that range."), "", [], [], 0)
        first, last = int(records["t"][0]), int(records["t"][-1])
        within = replace(filters, start=first)
        text, shown, sources = overview(self.archive, group, within, audience, records, self.wording)
        return Summary(text, count_line(self.wording, len(records), first, last), shown, sources, len(records))

    def _records(self, group: GroupKey, filters: Filters, audience: Audience, limit: int | None) -> Records:
        limit = limit or (0 if filters.start or filters.end < 2**32 else NEWEST)
        return in_chat_order(self.archive.index.admitted(group, filters, audience))[-limit:]

    def _reading(self, model: Model, tab: Tab, records: Records, audience: Audience, topic: str) -> Reading:
        shared = {"rules": prompt("summary_rules"), "focus": prompt("summary_focus", topic=topic) if topic else ""}
        writing = prompt("summary", language=self.wording.pick("中文", "英文（English）"), **shared).strip()
        output = min(self.output_tokens, self.context_tokens // 3)
        scribe = partial(Scribe, self.archive, model, tab, audience, self.wording)
        noter = scribe(prompt("summary_notes", **shared).strip(), min(output, NOTE_TOKENS))
        writer = scribe(writing, output)
        room = self.context_tokens - output - max(noter.cost(""), writer.cost(""))
        return Reading(self._parts(tab.group, records, audience, min(room, PART_CHARACTERS)), noter, writer, room)

    def _parts(self, group: GroupKey, records: Records, audience: Audience, room: int) -> Iterator[Part]:
        """The newest first. None is read from the archive until it is wanted."""
        refused = Refused(self.archive.db).of(group)
        for stretch in reversed(along(records, SummaryParts(self.archive.db, group, audience).spans())):
            messages = self.archive.messages.load(stretch["msg_id"].tolist(), audience)
            yield from reversed([*Part(messages, self.wording, room, refused).halved()])

    def _checked(self, note: Note, records: Records, group: GroupKey, topic: str, *, failed: bool) -> Summary:
        evidence = Evidence(self.wording)
        evidence.shown.update((message.msg_id, message) for message in note.shown)
        answer = checked(note.text, evidence, self.archive.members.public_names(group), topic)
        count = count_line(self.wording, len(note.read), note.read[0].t, note.read[-1].t)
        closing = "\n".join([*self._gaps(note, records, failed=failed), count])
        left_out = len(records) - len(note.read)
        return Summary(answer.text, closing, answer.sources, note.read, len(note.read), left_out, by_model=True)

    def _gaps(self, note: Note, records: Records, *, failed: bool) -> Iterator[str]:
        pick, refused = self.wording.pick, note.refused
        if refused:
            yield pick(f"有 {refused} 条被模型服务拒收，已跳过。", f"Skipped {refused} that the provider refused.")
        if not (unread := len(records) - len(note.read) - refused):
            return
        if failed or records["t"][unread - 1] > note.read[0].t:
            yield pick(f"有 {unread} 条这次没能总结进来。", f"{unread} could not be summarised this time.")
        else:
            missing = span(self.wording, int(records["t"][0]), int(records["t"][unread - 1]))
            yield pick(
                f"额度不够，更早的 {unread} 条（{missing}）没总结进来。",
                f"The budget did not reach the earlier {unread} ({missing}).",
            )
