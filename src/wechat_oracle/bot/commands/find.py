from msgspec.structs import replace

from wechat_oracle.bot.commands.command import Room, SlashCommand
from wechat_oracle.bot.reply import Reply
from wechat_oracle.chat.filters import Filters, split_filters
from wechat_oracle.chat.message import Audience
from wechat_oracle.errors import RequestError

MOST, WIDTH = 5, 120
GOOD_ENOUGH = 0.5  # of the best hit's score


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

    def run(self) -> Reply:
        return best_matches(self.room, self._query, self._filters)


def best_matches(room: Room, query: str, filters: Filters) -> Reply:
    """The archive's own words, with no model involved."""
    archive, group, wording, _ = room
    filters = replace(filters, talk_only=True, without=archive.turns.requests(group))
    hits = archive.index.find([group], query, filters, Audience.GROUP, MOST)
    if not hits:
        return Reply(wording.pick("没找到相关的消息。", "I found nothing about that."))
    bar = GOOD_ENOUGH * max(hit.score for hit in hits)
    found = [hit.message for hit in hits if hit.score >= bar]
    opening = wording.pick("找到这些消息：", "I found these messages:")
    return Reply("\n".join([opening, *(wording.line(message, WIDTH, query) for message in found)]), found)
