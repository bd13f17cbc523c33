"""What a turn is told of who it is and what it remembers."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.memory import excerpt
from wechat_oracle.agent.memory.documents import Documents
from wechat_oracle.agent.memory.persona import read_persona
from wechat_oracle.agent.memory.tools import PAGE_CHARACTERS, MemoryTools
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.chat.facts import text_of
from wechat_oracle.chat.ids import GroupKey, TurnId
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import shorten

WHOLE_CHARACTERS = 3000  # up to here the cache makes all of it cheaper than a part chosen for each turn
EXCERPT_CHARACTERS = 1000
_NO_TAGS = str.maketrans("<>", "＜＞")


class Briefing(NamedTuple):
    standing: str  # opens the system prompt, before the fixed rules. It changes only when a file or document does
    relevant: str  # of a large memory, for this turn alone: it goes last, beside the question. Often empty


@dataclass(frozen=True)
class Mind:
    documents: Documents
    personas: Path
    write_tokens: int

    def tools(self, group: GroupKey, audience: Audience, evidence: Evidence, turn: TurnId | None = None) -> MemoryTools:
        page = min(PAGE_CHARACTERS, self.write_tokens * 4 // 5)  # so that it can be written back
        return MemoryTools(self.documents, group, audience, evidence, turn, page)

    def briefing(
        self,
        group: GroupKey,
        audience: Audience,
        name: str,
        about: str,
        room: float = float("inf"),
        *,
        learning: bool = False,
    ) -> Briefing:
        """`about` is the question and who asks it. The two documents take at most `room` characters."""
        persona = read_persona(self.personas, self.documents.archive.groups.by_key(group).id)
        parts = [persona.identity or prompt("identity", name=name), persona.voice and f"说话风格：{persona.voice}"]
        for title, items in (("你熟悉", persona.knows_about), ("你要避免", persona.avoid)):
            if items and not learning:
                parts.append(f"{title}：{'；'.join(items)}")

        drift = text_of(self.documents.read(group, "persona_drift", audience).visible).strip() or persona.default_drift
        if drift := drift[: int(max(0, min(room / 2, len(drift))))]:
            parts.append(prompt("drift", text=drift.translate(_NO_TAGS)))
        room = max(0, room - len(drift))

        facts, relevant = self.documents.read(group, "group_memory", audience).visible, ""
        if len(whole := text_of(facts).strip()) > min(WHOLE_CHARACTERS, room):
            parts.append(prompt("memory_elsewhere"))
            size = int(min(EXCERPT_CHARACTERS, room))
            best = excerpt.pages(facts, excerpt.relevant(facts, about), size * 0.9)[0]
            if best and size:
                found = shorten(text_of(excerpt.under_headings(facts, best)), size, about)
                relevant = prompt("memory", text=found.translate(_NO_TAGS))
        elif whole:
            parts.append(prompt("memory", text=whole.translate(_NO_TAGS)))
        return Briefing("\n\n".join(filter(None, parts)), relevant)
