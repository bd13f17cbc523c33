import asyncio

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.short_answer import short_answer
from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply, plain
from wechat_oracle.chat.message import Audience, Message, Visibility
from wechat_oracle.errors import RequestError
from wechat_oracle.llm.meter import Tab


class Ask(SlashCommand):
    name = "ask"
    usage = "/ask 问题", "/ask question"
    about = "问个常识问题，不翻聊天记录", "answers a general question, without the group's history"
    uses_model = True

    def parse(self, arguments: str) -> None:
        if not arguments:
            raise RequestError("Say what to ask.", "想问什么呢？")
        self._question = arguments

    def run(self) -> Reply:
        return Reply(
            self.room.wording.pick(
                "还没有接入模型，这个答不了。查记录可以用 /find。",
                "No model is set up, so I cannot answer that. /find searches the history.",
            )
        )

    async def run_with(self, agent: Agent) -> Reply:
        request, quoted = await asyncio.to_thread(self._read)
        answer = await short_answer(agent, Tab(self.room.group, self.name), self._question, request, quoted)
        return Reply(plain(answer), [quoted] if quoted else [])

    def _read(self) -> tuple[Message, Message | None]:
        """The request is read again, as what it quotes may have been hidden while it waited."""
        load = self.room.archive.messages.load
        request = next(iter(load([self.request.msg_id], Audience.GROUP)), None)
        if request is None or request.visibility is Visibility.QUOTE_HIDDEN:
            raise RequestError("I can no longer see the quoted message.", "引用的那条消息我已经看不到了")
        return request, next(iter(load([request.quoted_id] if request.quoted_id else [], Audience.GROUP)), None)
