import asyncio

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.summaries.parts import in_chat_order
from wechat_oracle.agent.summaries.summariser import Summariser, Summary
from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply
from wechat_oracle.bot.summaries import as_reply
from wechat_oracle.chat.address import without_mention
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.llm.meter import Tab

MOST_CALLS, WIDTH = 3, 80


class Catchup(SlashCommand):
    name = "catchup"
    usage = "/catchup [话题]", "/catchup [topic]"
    about = "总结你上次发言之后的聊天", "summarises what was said since you last spoke"
    uses_model = True

    def parse(self, arguments: str) -> None:
        self._topic = arguments

    def run(self) -> Reply:
        summariser, missed = Summariser(self.room.archive, None, self.room.wording), self._missed()
        return self._reply(summariser.without_a_model(self.room.group, missed, Audience.GROUP, None), missed)

    async def run_with(self, agent: Agent) -> Reply:
        tab, missed = Tab(self.room.group, self.name), await asyncio.to_thread(self._missed)
        summary = await Summariser.of(agent).summarise(tab, missed, Audience.GROUP, self._topic)
        return await asyncio.to_thread(self._reply, summary, missed)

    def _missed(self) -> Filters:
        """What followed the asker's last words before this request. It has no start if they never spoke."""
        asked, index, group = self.request, self.room.archive.index, self.room.group
        own = Filters(sender=asked.member.id, talk_only=True, end=asked.t + 1) if asked.member else Filters(end=0)
        said = in_chat_order(index.admitted(group, own, Audience.GROUP))
        if not len(said := said[(said["t"] < asked.t) | (said["msg_id"] < asked.msg_id)]):
            return Filters(talk_only=True)
        t, last = int(said["t"][-1]), int(said["msg_id"][-1])
        second = in_chat_order(index.admitted(group, Filters(start=t, end=t + 1), Audience.GROUP))["msg_id"].tolist()
        return Filters(start=t, without=frozenset(second[: second.index(last) + 1]), talk_only=True)

    def _reply(self, summary: Summary, missed: Filters) -> Reply:
        wording, pick = self.room.wording, self.room.wording.pick
        if not summary.covered:
            return Reply(pick("没有你错过的新消息。", "You have missed nothing."))
        opening = [
            pick("你上次发言之后：", "Since you last spoke:")
            if missed.start
            else pick(
                "没找到你以前的发言，先看看最近的：", "I have nothing that you said before, so here is the latest:"
            )
        ]
        if calls := self._calls(missed):
            lines = (wording.line(call, WIDTH) for call in calls)
            opening += [pick("有人找过你：", "You were mentioned:"), *lines, ""]
        return as_reply(summary._replace(sources=[*summary.sources, *calls]), "\n".join(opening))

    def _calls(self, missed: Filters) -> list[Message]:
        """The latest messages that mention the asker."""
        archive, group, name = self.room.archive, self.room.group, self.request.sender
        if not (name and missed.start):
            return []
        hits = archive.index.find([group], f"@{name}", missed, Audience.GROUP, 10 * MOST_CALLS, exact=True)
        names = archive.members.public_names(group)
        calls = [hit.message for hit in hits if without_mention(hit.message.body, name, names) is not None]
        return calls[:MOST_CALLS][::-1]
