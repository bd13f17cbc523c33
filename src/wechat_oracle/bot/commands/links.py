from msgspec.structs import replace

from wechat_oracle.agent.summaries.links import links_in
from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply, fits
from wechat_oracle.chat.filters import split_limit, split_range
from wechat_oracle.chat.message import Audience

DEFAULT, MOST = 10, 30


class Links(SlashCommand):
    name = "links"
    usage = "/links [from:名字] [时间段] [关键词]", "/links [from:name] [period] [words]"
    about = "列出群里分享过的链接", "lists the links that were shared"

    def parse(self, arguments: str) -> None:
        arguments, limit = split_limit(arguments)
        self._words, filters = split_range(arguments, self.room.wording.zone)
        self._filters, self._limit = replace(filters, talk_only=True), min(limit or DEFAULT, MOST)

    def run(self) -> Reply:
        room, pick = self.room, self.room.wording.pick
        links = links_in(room.archive, room.group, self._words, self._filters, Audience.GROUP, self._limit + 1)
        if not links:
            return Reply(pick("没找到链接。", "I found no links."))
        lines = [link.line(room.wording) for link in links[: self._limit]]
        while True:
            opening = pick(f"{len(lines)} 个链接：", f"{len(lines)} link(s):")
            more = [pick("还有更多，加上时间段或关键词再找找。", "There are more. Add a period or some words.")]
            if fits(text := "\n".join([opening, *lines, *more * (len(lines) < len(links))])):
                return Reply(text, [link.message for link in links[: len(lines)]])
            del lines[-1]  # half an address is no use
