from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.summaries.summariser import NEWEST, Summariser
from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply
from wechat_oracle.bot.summaries import as_reply
from wechat_oracle.chat.filters import split_limit, split_range
from wechat_oracle.chat.message import Audience
from wechat_oracle.llm.meter import Tab


class Sum(SlashCommand):
    name = "sum"
    usage = "/sum [from:名字] [时间段] [limit:条数] [话题]", "/sum [from:name] [period] [limit:count] [topic]"
    about = (
        f"总结聊天，例如 /sum 上周、/sum since:2026-05 装修；默认最近 {NEWEST} 条",
        f"summarises the chat, as in /sum last week or /sum since:2026-05 plumber; else the last {NEWEST} messages",
    )
    uses_model = True

    def parse(self, arguments: str) -> None:
        arguments, self._limit = split_limit(arguments)
        self._topic, self._filters = split_range(arguments, self.room.wording.zone)

    def run(self) -> Reply:
        summariser = Summariser(self.room.archive, None, self.room.wording)
        return as_reply(summariser.without_a_model(self.room.group, self._filters, Audience.GROUP, self._limit))

    async def run_with(self, agent: Agent) -> Reply:
        tab = Tab(self.room.group, self.name)
        return as_reply(
            await Summariser.of(agent).summarise(tab, self._filters, Audience.GROUP, self._topic, self._limit)
        )
