"""What the agent can do. The group and the audience are bound here, out of the model's reach."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import Field

from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience, Message

MAX_RESULT_CHARACTERS = 12_000
WIDTHS = {"compact": 200, "full": 4000}

Mode = Annotated[Literal["compact", "full"], Field(description="full 不截断长消息")]
Date = Annotated[str | None, Field(description="YYYY-MM 或 YYYY-MM-DD，含当天")]


class Tools:
    def __init__(
        self, archive: Archive, group: GroupKey, audience: Audience, evidence: Evidence, asking: MsgId | None
    ) -> None:
        self._archive, self._group, self._audience, self._evidence = archive, group, audience, evidence
        self._asking = frozenset([asking] if asking else [])
        self.chose_silence = False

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
        filters = Filters.of(self._archive.zone, sender_wxid or sender, start_date, end_date, kinds)
        filters = replace(filters, talk_only=True, without=self._asking)
        hits = self._archive.index.find([self._group], query or "", filters, self._audience, _within(limit, 1, 80))
        before, after = _within(context_before, 0, 5), _within(context_after, 0, 5)
        found = (
            message
            for hit in hits
            for message in (self._around(hit.message.msg_id, before, after) if before or after else [hit.message])
        )
        return self._listing(found, mode, query or "") or "no matches"

    def get_message_context(self, msg_id: int, before: int = 10, after: int = 10, mode: Mode = "compact") -> str:
        """读一条消息的前后文。"""
        found = self._around(MsgId(_within(msg_id, 0, 2**62)), _within(before, 0, 30), _within(after, 0, 30))
        return self._listing(found, mode, marked=msg_id) or "tool_error: 本群没有这条消息"

    def stay_silent(self, reason: str = "") -> str:
        """这次不发言。"""
        self.chose_silence = True
        return reason

    def _around(self, msg_id: MsgId, before: int, after: int) -> list[Message]:
        return self._archive.messages.around(self._group, msg_id, before, after, self._audience)

    def _listing(self, messages: Iterable[Message], mode: str, around: str = "", marked: int = 0) -> str:
        lines: dict[MsgId, str] = {}
        for message in messages:
            if sum(map(len, lines.values())) > MAX_RESULT_CHARACTERS:
                return "\n".join([*lines.values(), "（太长了，后面的没有列出。请缩小范围。）"])
            line = self._evidence.line(message, WIDTHS[mode], around)
            lines[message.msg_id] = f"> {line}" if message.msg_id == marked else line
        return "\n".join(lines.values())


def _within(value: int, lowest: int, highest: int) -> int:
    return max(lowest, min(value, highest))
