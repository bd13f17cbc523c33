"""The tools that read and replace a group's two documents. They need no model, so MCP serves them too."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.memory import excerpt
from wechat_oracle.agent.memory.documents import Documents, Reading, printable
from wechat_oracle.agent.memory.rewriting import discards_most, merged, stamped, tied
from wechat_oracle.agent.toolset import writes
from wechat_oracle.archive.memory import Document, StaleWriteError
from wechat_oracle.chat.facts import Fact, text_of
from wechat_oracle.chat.ids import GroupKey, TurnId
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import shorten
from wechat_oracle.errors import RequestError

PAGE_CHARACTERS = 8000
_SMALLEST_PAGE = 200
_NOTHING, _ONLY_THESE = "（没有条目）", "更新时只替换你读到的条目，其余的原样保留。"


@dataclass
class _Draft:
    """What the model knows of a document."""

    reading: Reading
    page_size: int  # fixed, so that one page begins where the last ended
    read: set[Fact] = field(default_factory=set)
    warned: bool = False


@dataclass
class MemoryTools:
    """One for each turn or session, as it keeps what has been read. A refusal is a RequestError."""

    documents: Documents
    group: GroupKey
    audience: Audience
    evidence: Evidence  # a new fact may cite only what this has shown
    turn: TurnId | None = None
    page_characters: int = PAGE_CHARACTERS
    written: list[int] = field(default_factory=list)  # the ids of the versions
    overtaken: bool = False  # the last write was refused as stale
    _drafts: dict[Document, _Draft] = field(default_factory=dict)

    def read_group_memory(
        self, query: Annotated[str, Field(description="只读与这些词有关的条目")] = "", page: int = 1
    ) -> str:
        """读本群的长期记忆。"""
        return self._read("group_memory", query.strip(), page)

    @writes
    def update_group_memory(
        self, notes_text: Annotated[str, Field(description="一行一条，行末写上依据的消息编号，如 [123]")]
    ) -> str:
        """用新的全文替换你读到的长期记忆，所以要保留的条目得照抄。必须先调用 read_group_memory。"""
        return self._update("group_memory", notes_text)

    def read_persona_drift(self) -> str:
        """读你在本群的说话习惯。"""
        return self._read("persona_drift", "", 1)

    @writes
    def update_persona_drift(self, drift_text: str) -> str:
        """用新的全文替换你在本群的说话习惯，4000 字以内。必须先调用 read_persona_drift。"""
        return self._update("persona_drift", drift_text)

    def _read(self, document: Document, query: str, page: int) -> str:
        reading, draft = self.documents.read(self.group, document, self.audience), self._drafts.get(document)
        # What is read is paid for twice more when it is written back.
        room = int(max(_SMALLEST_PAGE, min(self.evidence.room / 3, self.page_characters)))
        if draft is None or draft.reading != reading:
            draft = _Draft(reading, room)
        facts = reading.visible
        places = excerpt.relevant(facts, query) if query else range(len(facts))
        pages = excerpt.pages(facts, places, draft.page_size)
        if not 1 <= page <= len(pages):
            raise RequestError(f"There are only {len(pages)} page(s).", f"一共只有 {len(pages)} 页")
        self._drafts[document] = draft
        widest = min(self.evidence.room, 1.5 * self.page_characters) - _SMALLEST_PAGE
        text = shorten(text_of(excerpt.under_headings(facts, pages[page - 1])), int(max(room, widest)), query)
        shown = set(text.splitlines())  # a fact that was cut short is not replaced
        draft.read.update(facts[place] for place in pages[page - 1] if str(facts[place]) in shown)
        whole = len(pages) == 1 and not query
        return (text or _NOTHING) + ("" if whole else f"\n（第 {page}/{len(pages)} 页。{_ONLY_THESE}）")

    def _update(self, document: Document, text: str) -> str:
        if (draft := self._drafts.get(document)) is None:
            raise RequestError(f"Call read_{document} first.", f"没有保存：请先调用 read_{document}")
        reading = draft.reading
        self.overtaken = self.documents.versions.current(self.group, document) != reading.text
        if self.overtaken:
            del self._drafts[document]
            raise StaleWriteError
        written = self._checked(document, text, reading)
        facts = merged(reading.visible, draft.read, written)
        self.documents.require_room(document, facts)
        if discards_most(reading.visible, draft.read, facts) and not draft.warned:
            draft.warned = True
            raise RequestError(
                "Not saved: this would discard most of what is there. To confirm it, send it again.",
                "没有保存：这会丢掉原有的大部分内容。要保留的请一并写上；确认要删，就原样再提交一次",
            )
        if text_of(facts) == text_of(reading.visible):
            return "ok，没有变化"
        # What is hidden may be seen again, when a member opts back in.
        stored = text_of([*facts, *reading.hidden])
        versions = self.documents.versions
        if version := versions.replace(self.group, document, stored, was=reading.text, cause="agent", turn=self.turn):
            self.written.append(version)
        self._drafts[document] = _Draft(Reading(stored, facts, reading.hidden), draft.page_size, set(written))
        return "ok，已保存"

    def _checked(self, document: Document, text: str, reading: Reading) -> list[Fact]:
        """The lines, with the dates and sources that we can vouch for."""
        archive, wording = self.documents.archive, self.evidence.wording
        dates = {source: fact.date for fact in reading.visible for source in fact.sources}
        dates |= {key: f"{wording.moment(message.t):%Y-%m-%d}" for key, message in self.evidence.shown.items()}
        today = f"{wording.moment(archive.db.now()):%Y-%m-%d}" if document == "group_memory" else ""
        old = {key.rstrip(): fact for fact in reading.visible for key in (fact.words, str(fact))}
        lines = printable(text).strip("\n").splitlines()
        facts = [stamped(line, old, dates, today) for line in lines if line != _NOTHING and _ONLY_THESE not in line]
        if self.audience is not Audience.GROUP:
            private = self.documents.versions.private_names(self.evidence.shown)
            facts = [fact if fact.words in old else tied(fact, private, dates) for fact in facts]
        # `forget` may have run since the model read them.
        erased = {source for fact in facts for source in fact.sources}
        erased -= archive.messages.visible(self.group, erased, Audience.OWNER)
        return [fact for fact in facts if erased.isdisjoint(fact.sources)]


MEMORY_TOOLS = (
    MemoryTools.read_group_memory,
    MemoryTools.update_group_memory,
    MemoryTools.read_persona_drift,
    MemoryTools.update_persona_drift,
)
