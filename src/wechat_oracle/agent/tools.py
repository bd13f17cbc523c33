"""What the agent can do. The group and the audience are bound here, out of the model's reach."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import Field

from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import one_line, shorten

MAX_RESULT_CHARACTERS = 12_000
WIDTHS = {"compact": 200, "full": 4000}
PICTURE_TYPES = ("image", "sticker")
_NOT_HERE = "tool_error: 本群没有这条消息"
_TOO_LONG = "（太长了，其余的没有列出。请缩小范围。）"

Mode = Annotated[Literal["compact", "full"], Field(description="full 不截断长消息")]
Date = Annotated[str | None, Field(description="YYYY-MM 或 YYYY-MM-DD，含当天")]
Look = Callable[[MediaFile, str], Awaitable[str]]


@dataclass
class Tools:
    archive: Archive
    group: GroupKey
    audience: Audience
    evidence: Evidence
    asking: MsgId | None
    look: Look | None  # asks the vision model
    looks_left: int
    room: float = MAX_RESULT_CHARACTERS  # for the next result
    chose_silence: bool = False

    def search_group_messages(
        self,
        query: Annotated[str | None, Field(description="关键词或一句话；留空则按条件列出最新的")] = None,
        sender: Annotated[str | None, Field(description="发言人的名字或其中一部分")] = None,
        sender_wxid: str | None = None,
        start_date: Date = None,
        end_date: Date = None,
        types: Annotated[list[str] | None, Field(description="如 link、file、image、voice、forward")] = None,
        limit: int = 30,
        context_before: int = 0,
        context_after: int = 0,
        mode: Mode = "compact",
    ) -> str:
        """搜索本群的全部聊天记录，最相关的排在前面。"""
        kinds = [name.replace("forward_child", "forward") for name in types or ()]
        filters = Filters.of(self.archive.zone, sender_wxid or sender, start_date, end_date, kinds)
        filters = replace(filters, talk_only=True, without=frozenset([self.asking] if self.asking else []))
        query = (query or "").strip()
        hits = self.archive.index.find([self.group], query, filters, self.audience, _within(limit, 1, 80))
        before, after = _within(context_before, 0, 5), _within(context_after, 0, 5)
        found = [
            message
            for hit in hits
            for message in (self._around(hit.message.msg_id, before, after) if before or after else [hit.message])
        ]
        return _listing(found, self._show(found, mode, query)) or "no matches"

    def get_message_context(self, msg_id: int, before: int = 10, after: int = 10, mode: Mode = "compact") -> str:
        """读一条消息的前后文。"""
        if not (found := self._around(msg_id, _within(before, 0, 30), _within(after, 0, 30))):
            return _NOT_HERE
        middle = [message.msg_id for message in found].index(MsgId(msg_id))
        nearest_first = sorted(range(len(found)), key=lambda place: abs(place - middle))
        lines = self._show((found[place] for place in nearest_first), mode)
        return _listing(found, {key: f"> {line}" if key == msg_id else line for key, line in lines.items()})

    async def read_image(self, msg_id: int, prompt: Annotated[str, Field(description="想从图里知道什么")] = "") -> str:
        """看一条图片或表情消息里有什么。"""
        if not (found := await asyncio.to_thread(self._around, msg_id, 0, 0)):
            return _NOT_HERE
        if found[0].type not in PICTURE_TYPES:
            return "tool_error: 这条消息不是图片"
        heading = self._show([replace(found[0], transcript=None)], "compact")
        self.evidence.shown[found[0].msg_id] = found[0]
        return "\n".join([*heading.values(), await self.describe(found[0], prompt)])

    def stay_silent(self, reason: str = "") -> str:
        """这次不发言。"""
        self.chose_silence = True
        return "ok"

    async def describe(self, picture: Message, question: str) -> str:
        """What a vision model sees in a picture, or else the text that OCR found there."""
        width = int(max(0, min(WIDTHS["full"], self.room - 150)))
        if self.look and picture.media and self.looks_left > 0:
            self.looks_left -= 1
            if seen := one_line(await self.look(picture.media, question[:500])):
                self.evidence.readings[picture.msg_id] = f"{self.evidence.readings.get(picture.msg_id, '')} {seen}"
                return f"图片内容：{shorten(seen, width)}"
        if picture.transcript:
            return f"看不到图片本身，只有从图里识别出的文字：{shorten(one_line(picture.transcript), width)}"
        return "看不到这张图片，也没有识别出的文字。请如实告诉对方，不要猜它的内容。"

    def _around(self, msg_id: int, before: int, after: int) -> list[Message]:
        return self.archive.messages.around(self.group, MsgId(_within(msg_id, 0, 2**62)), before, after, self.audience)

    def _show(self, messages: Iterable[Message], mode: str, around: str = "") -> dict[MsgId, str]:
        room = min(self.room, MAX_RESULT_CHARACTERS) - len(_TOO_LONG)
        return self.evidence.show(messages, int(max(20, min(WIDTHS[mode], room - 150))), room, around)


def _listing(messages: list[Message], lines: dict[MsgId, str]) -> str:
    ids = dict.fromkeys(message.msg_id for message in messages)
    return "\n".join([*(lines[key] for key in ids if key in lines), *[_TOO_LONG] * (len(lines) < len(ids))])


def _within(value: int, lowest: int, highest: int) -> int:
    return max(lowest, min(value, highest))
