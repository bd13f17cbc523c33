from msgspec.structs import replace

from wechat_oracle.agent.summaries.overview import TOP, count_line, figure_lines, quoted_lines
from wechat_oracle.archive.index.figures import Figures
from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply
from wechat_oracle.chat.filters import split_range
from wechat_oracle.chat.message import Audience
from wechat_oracle.errors import RequestError

MOST_QUOTED = 3


class Stats(SlashCommand):
    name = "stats"
    usage = "/stats [from:名字] [时间段]", "/stats [from:name] [period]"
    about = "看看谁说得最多、什么时候最热闹", "shows who talks most, and when"

    def parse(self, arguments: str) -> None:
        words, filters = split_range(arguments, self.room.wording.zone)
        if words:
            raise RequestError(
                "Name a period, such as 'last week' or 2026-05.", "时间段没看懂，可以这样写：上周、2026-05"
            )
        self._filters = replace(filters, talk_only=True)

    def run(self) -> Reply:
        wording = self.room.wording
        figures = Figures(self.room.archive, self.room.group, self._filters, Audience.GROUP)
        if figures.first_t is None or figures.last_t is None:
            return Reply(wording.pick("这个范围里没有消息。", "There are no messages in that range."))
        quoted, count = (
            figures.most_quoted(MOST_QUOTED),
            count_line(wording, figures.messages, figures.first_t, figures.last_t),
        )
        lines = [count, *figure_lines(figures, wording), *quoted_lines(quoted, wording)]
        return Reply("\n".join(lines), [*(message for message, _ in quoted), *figures.samples(TOP)])
