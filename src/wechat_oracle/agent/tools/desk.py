"""What the tools work from. The group and the audience are bound here, out of the model's reach."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Annotated, Literal, NamedTuple

from msgspec.structs import replace
from pydantic import Field

from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.hearing import Hearing
from wechat_oracle.agent.pages import Pages
from wechat_oracle.agent.summaries.summariser import Summariser
from wechat_oracle.agent.toolset import ToolError
from wechat_oracle.agent.vision import Vision
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.periods import period_of
from wechat_oracle.llm.meter import Tab

MAX_RESULT_CHARACTERS = 12_000
WIDTHS = {"compact": 200, "full": 4000}
_FRAME = 150  # characters for a line's id, time and sender, or for a closing note
_TO = re.compile(r"[~～到至]|\.\.| to | - ")

Mode = Literal["compact", "full"]
Period = Annotated[str, Field(description="如 昨天、最近3小时、2026-05~2026-07")]


class Senses(NamedTuple):
    vision: Vision | None = None
    hearing: Hearing | None = None
    pages: Pages = Pages()


@dataclass
class Desk:
    archive: Archive
    group: GroupKey
    audience: Audience
    evidence: Evidence
    senses: Senses = field(default_factory=Senses)
    tab: Tab | None = None  # pays for the model calls that tools make
    summariser: Summariser | None = None  # without one, a summary is an outline that needs no model
    asking: MsgId | None = None  # the question, which is no answer to itself
    owners_words: str = ""  # links in them may be read
    looks_left: int = 2
    listens_left: int = 2

    @property
    def room(self) -> int:
        """Characters for the result, less a closing note."""
        return int(max(0, min(self.evidence.room, MAX_RESULT_CHARACTERS) - _FRAME))

    @property
    def payer(self) -> Tab:
        return self.tab or Tab(self.group, "mcp")

    def filters(self, sender: str = "", since: str = "", until: str = "", types: list[str] | None = None) -> Filters:
        """Of what people said: not commands, the bot's replies or the question in hand."""
        kinds = [name.replace("forward_child", "forward") for name in types or ()]
        left_out = self.evidence.refused | ({self.asking} if self.asking else set())
        return replace(Filters.of(self.archive.zone, sender, since, until, kinds), talk_only=True, without=left_out)

    def during(self, period: str, sender: str = "", types: list[str] | None = None) -> Filters:
        """The same, for one period or a range of two. No period is all time."""
        filters, zone = self.filters(sender, types=types), self.archive.zone
        if not period.strip():
            return filters
        now = self.evidence.wording.moment(self.archive.db.now())
        ends = [period_of(said.strip(), zone, now) for said in _TO.split(period, maxsplit=1)]
        return replace(filters, start=min(end.start for end in ends), end=max(end.end for end in ends))

    def message(self, msg_id: int) -> Message:
        return self.around(msg_id, 0, 0)[0]

    def around(self, msg_id: int, before: int, after: int) -> list[Message]:
        wanted = MsgId(within(msg_id, 0, 2**62))
        found = self.archive.messages.around(self.group, wanted, before, after, self.audience)
        if not found or wanted in self.evidence.refused:
            raise ToolError("本群没有这条消息")
        return list(self.evidence.passable(found))

    def show(self, messages: Iterable[Message], mode: Mode = "compact", around: str = "") -> dict[MsgId, str]:
        return self.evidence.show(messages, within(self.room - _FRAME, 20, WIDTHS[mode]), self.room, around)


def page(lines: Sequence[str], next_offset: int | None) -> str:
    return "\n".join([*lines, f"（还有更多：offset={next_offset}）"] if next_offset is not None else lines)


def fitting(lines: Sequence[str], room: float) -> list[str]:
    ends = accumulate(len(line) + 1 for line in lines)
    return [line for line, end in zip(lines, ends, strict=True) if end <= room]


def within(value: int, lowest: int, highest: int) -> int:
    return max(lowest, min(value, highest))
