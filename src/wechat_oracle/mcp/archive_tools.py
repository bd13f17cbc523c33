"""The archive's tools for the owner's own model. The group is checked here, before any tool runs."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from wechat_oracle.agent.evidence import Evidence, as_name
from wechat_oracle.agent.loading import Loading
from wechat_oracle.agent.memory.mind import Mind
from wechat_oracle.agent.memory.tools import MemoryTools
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.agent.tools.desk import Desk, Senses, page
from wechat_oracle.agent.toolset import Toolset, declared
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupKey, is_group
from wechat_oracle.chat.message import Audience, Group
from wechat_oracle.chat.wording import Wording, shorten
from wechat_oracle.llm.attachments import Attachment
from wechat_oracle.llm.completion import Function
from wechat_oracle.mcp.agent_tools import Key, offer_agent_tools
from wechat_oracle.mcp.served import Served
from wechat_oracle.mcp.server import Server, hints

GROUPS_PER_PAGE = 60
CITABLE = 2000  # messages, the latest that were shown, which a new fact may name as its source

_KEY = Key("group_id", "A group's id or name, from list_groups.")
_MEMORY_TOOLS = (
    MemoryTools.read_group_memory,
    MemoryTools.update_group_memory,
    MemoryTools.read_persona_drift,
    MemoryTools.update_persona_drift,
)


@dataclass
class ArchiveTools:
    archive: Archive
    served: Served
    wording: Wording
    senses: Senses
    mind: Mind
    media_folder: Path
    _memories: dict[GroupKey, MemoryTools] = field(default_factory=dict)  # an update needs the read before it

    def add_to(self, server: Server, *, write: bool) -> None:
        server.add_tool(self.list_groups, annotations=hints(read_only=True, goes_online=False), structured_output=False)
        tools = [*ARCHIVE_TOOLS, Loading.load_image, *_MEMORY_TOOLS]
        offer_agent_tools(server, [tool for tool in tools if write or declared(tool).read_only], _KEY, self._call)

    def list_groups(self, offset: int = 0) -> str:
        """The chats that you can read, the most recently active first: group_id, name, size and dates."""
        chats, start = self.served.all(), max(0, offset)
        end = start + GROUPS_PER_PAGE
        return page([*map(self._describe, chats[start:end])], end if end < len(chats) else None) or "no groups"

    def _describe(self, chat: Group) -> str:
        dates = " to ".join(self.wording.minute(t) for t in (chat.first_t, chat.last_t) if t is not None)
        facts = [chat.id, shorten(as_name(chat.name), 60), f"{chat.messages} messages", dates]
        return " | ".join(filter(None, [*facts, "" if is_group(chat.id) else "private chat"]))

    async def _call(self, reference: str, request: Function) -> str | list[Attachment]:
        group = (await asyncio.to_thread(self.served.find, reference)).key
        desk = Desk(self.archive, group, Audience.OWNERS_MODEL, Evidence(self.wording), self.senses)
        loading, memory = Loading(desk, self.media_folder), self._memory(group)
        tools = Toolset.of(desk, ARCHIVE_TOOLS) + Toolset(loading.load_image) + Toolset.of(memory, _MEMORY_TOOLS)
        text = await tools.call(request)
        memory.evidence.shown = dict([*memory.evidence.shown.items(), *desk.evidence.shown.items()][-CITABLE:])
        return loading.loaded or text

    def _memory(self, group: GroupKey) -> MemoryTools:
        if group not in self._memories:
            self._memories[group] = self.mind.tools(group, Audience.OWNERS_MODEL, Evidence(self.wording))
        return self._memories[group]
