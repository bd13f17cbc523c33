import re

from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply, fits
from wechat_oracle.chat.message import Audience
from wechat_oracle.errors import RequestError

DEFAULT, MOST, WIDTH = 10, 50, 80


class Recent(SlashCommand):
    name = "recent"
    usage = "/recent [条数]", "/recent [count]"
    about = (
        f"列出最近的消息，默认 {DEFAULT} 条，最多 {MOST} 条",
        f"lists the latest messages: {DEFAULT}, or up to {MOST}",
    )

    def parse(self, arguments: str) -> None:
        count = re.fullmatch(r"(\d{1,20}) ?条?", arguments or str(DEFAULT))
        if not count or not int(count[1]):
            raise RequestError("The count must be a positive number.", "条数要写成正整数")
        self._count = min(int(count[1]), MOST)

    def run(self) -> Reply:
        archive, group, wording, _ = self.room
        messages = archive.messages.recent(group, self._count, Audience.GROUP, talk_only=True)
        if not messages:
            return Reply(wording.pick("还没有记录到消息。", "No messages have been recorded yet."))
        lines = [wording.line(message, WIDTH) for message in messages]
        while not fits(text := self._listing(lines)):  # cut off at the end, it would lose the newest
            del lines[0], messages[0]
        return Reply(text, messages)

    def _listing(self, lines: list[str]) -> str:
        opening = self.room.wording.pick(f"最近 {len(lines)} 条消息：", f"The last {len(lines)} message(s):")
        return "\n".join([opening, *lines])
