"""A group in the stand-in WeFlow, with a bot process listening to it."""

import pytest

from harness import GROUP, GROUP_NAME, eventually, stored
from standins.weflow import ACCOUNT

BOT = "小助手"
LIN, ZHOU, CLERK = "wxid_lin", "wxid_zhou", "wxid_clerk"
OTHER_GROUP = "1002@chatroom"
NAMES = {LIN: "林岚", ZHOU: "周野", CLERK: "书记员", ACCOUNT: "阿远"}


class Conversation:
    def __init__(self, weflow, start, cli):
        self.weflow, self._start, self._cli = weflow, start, cli
        self._heard = 0
        for group, name in ((GROUP, GROUP_NAME), (OTHER_GROUP, "球友群")):
            weflow.add_group(group, name)
            for member, nickname in NAMES.items():
                weflow.add_member(group, member, nickname)

    def start(self, *command):
        self.bot, self._heard = self._start(*command or ("run", "--plain")), 0
        self.bot.logs("Answering to")
        eventually(lambda: self.weflow.subscribed)
        return self.bot

    def say(self, text, sender=LIN, group=GROUP, **options):
        return self.weflow.say(group, sender, text, **options)

    def recall(self, row):
        self.weflow.recall(GROUP, row)
        eventually(lambda: any(message.hidden and message.wx_msg_id == row["serverId"] for message in stored()))

    def decisions(self):
        """What `why` says of every message so far."""
        return self._cli("why", "--json", "--limit", 1000).json

    def decision(self, row):
        def reached():
            return [each for each in self.decisions() if each.get("wx_msg_id") == row["serverId"] and each["outcome"]]

        return eventually(reached, lambda: self.bot.err)[0]

    def outcome(self, row):
        return self.decision(row)["outcome"]

    def ask(self, text, sender=LIN):
        self.say(text, sender)
        return self.heard()

    def heard(self):
        """What the bot has said since the last call, apart from answers that still wait for a model.

        A group's commands are answered in order, so the answer to one more shows that nothing else is coming.
        """
        self.say("/help help", CLERK)
        mark = f"@{NAMES[CLERK]}\u2005"
        eventually(lambda: self.bot.out[self._heard :].partition(mark)[2].count("\n") >= 2, lambda: self.bot.err)
        said, _, rest = self.bot.out[self._heard :].partition(mark)
        self._heard += len(said + mark + "\n".join(rest.split("\n")[:2])) + 1
        return said.removesuffix("\n")


@pytest.fixture(name="chat")
def chat_fixture(weflow, start, cli, configure):
    configure(bot_name=BOT, reply_max_per_minute=0)
    return Conversation(weflow, start, cli)
