import asyncio

from msgspec.structs import replace

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.finder import MOST, Found, best_of
from wechat_oracle.bot.commands.command import Room, SlashCommand
from wechat_oracle.bot.reply import Reply
from wechat_oracle.chat.filters import Filters, split_filters
from wechat_oracle.chat.message import Audience
from wechat_oracle.errors import RequestError

WIDTH = 120


class Find(SlashCommand):
    name = "find"
    usage = "/find [from:名字] [since:日期] [until:日期] 关键词", "/find [from:name] [since:date] [until:date] words"
    about = (
        "在全部聊天记录里找，例如 /find since:2026-05 装修",
        "searches the whole history, as in /find since:2026-05 plumber",
    )

    def parse(self, arguments: str) -> None:
        self._query, self._filters = split_filters(arguments, self.room.wording.zone)
        if not (self._query or self._filters.narrows):
            raise RequestError("Say what to look for.", "要找什么呢？")
        self.uses_model = bool(self._query)  # filters alone leave nothing to judge

    def run(self) -> Reply:
        return best_matches(self.room, self._query, self._filters)

    async def run_with(self, agent: Agent) -> Reply:
        if not self.uses_model:
            return await super().run_with(agent)
        filters = await asyncio.to_thread(_talk_only, self.room, self._filters)
        return _quoted(self.room, await agent.finder.find(self.room.group, self._query, filters))


def best_matches(room: Room, query: str, filters: Filters) -> Reply:
    """The archive's own words, with no model involved."""
    hits = room.archive.index.find([room.group], query, _talk_only(room, filters), Audience.GROUP, MOST)
    return _quoted(room, Found(best_of(hits), query))


def _talk_only(room: Room, filters: Filters) -> Filters:
    return replace(filters, talk_only=True, without=room.archive.turns.requests(room.group))


def _quoted(room: Room, found: Found) -> Reply:
    wording = room.wording
    if not found.messages:
        return Reply(wording.pick("没找到相关的消息。", "I found nothing about that."))
    lines = (wording.line(message, WIDTH, found.words) for message in found.messages)
    return Reply("\n".join([wording.pick("找到这些消息：", "I found these messages:"), *lines]), found.messages)
