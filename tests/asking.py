"""A small archive to ask about, and the bot running over it in this process."""

import asyncio
import re
import sqlite3
import time
from contextlib import closing
from itertools import count
from zoneinfo import ZoneInfo

import pytest

from harness import ARCHIVE, GROUP, GROUP_NAME, stored
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.agent.tools.desk import Desk
from wechat_oracle.agent.toolset import Toolset
from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.courier import Courier
from wechat_oracle.chat.incoming import Batch, Chat, Name, Post
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm import client
from wechat_oracle.llm.completion import Function
from wechat_oracle.service.agents import open_agent
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing
from wechat_oracle.service.wiring import build_bot

BOT, OTHER_GROUP = "小助手", "1002@chatroom"
LAST_MAY = 1_747_274_400  # 2025-05-15 10:00 in Shanghai
ZONE = ZoneInfo("Asia/Shanghai")
_ids = count(1)


class Group:
    def __init__(self, cli):
        self._cli, self._clock = cli, LAST_MAY

    def say(self, text, sender="林岚", *, group=GROUP, pause=60, **fields):
        """Add to the history, and return the message's id."""
        self._clock += pause
        return self.store([self._post(text, sender, self._clock, **fields)], group)[0]

    def chatter(self, lines, text="闲聊第{}句"):
        self._clock += 7200 + lines
        return self.store([self._post(text.format(n), "路人", self._clock - lines + n) for n in range(lines)])

    def recall(self, msg_id):
        self.say("撤回了一条消息", kind="revoke", reply_to=self.message(msg_id).wx_msg_id)

    def message(self, msg_id):
        return next(message for message in stored() if message.msg_id == msg_id)

    def store(self, posts, group=GROUP, wake_since=None):
        names = [Name(post.sender, "nickname", bytes.fromhex(post.sender[5:]).decode(), post.t) for post in posts]
        with Archive(ARCHIVE, ZONE, create=True) as archive:
            chat = Chat(group, GROUP_NAME if group == GROUP else "球友群")
            archive.writer(wake_since=wake_since).store(Batch(chat, posts, names))
        ids = {message.wx_msg_id: message.msg_id for message in stored()}
        return [ids[post.wx_msg_id] for post in posts]

    def ask(self, question="周六几点集合", *options):
        """The owner asks from the terminal."""
        return self._cli("agent", "ask", GROUP_NAME, question, *options)

    def use(self, tool, desk=None, /, **arguments):
        """Call one of the archive's tools for the group, with no model. `desk` sets fields of its Desk."""
        with Archive(ARCHIVE, ZONE) as archive:
            fields = {"evidence": Evidence(Wording(archive.zone))} | (desk or {})
            tools = Toolset.of(Desk(archive, archive.groups.find(GROUP).key, Audience.GROUP, **fields), ARCHIVE_TOOLS)
            return asyncio.run(tools.call(Function(tool, arguments)))

    def tell_bot(self, text, quoting=None, group=GROUP):
        """A member says this in the group. Returns what the bot says there."""
        quote = {}
        if quoting:
            quoted = self.message(quoting)
            quote = {"kind": "quote", "reply_to": quoted.wx_msg_id, "quote_text": quoted.body or "[图片]"}
        self.store([self._post(text, "周野", int(time.time()), **quote)], group, wake_since=0)
        return asyncio.run(self._answer())

    async def _answer(self):
        settings, said = load_settings(), []
        with archive_for_writing(settings) as archive:
            async with open_agent(settings, archive) as agent:
                courier = Courier(archive, lambda _, text: said.append(text) or "sent", per_minute=0)
                dispatcher = build_bot(settings, archive, agent, courier)
                async with asyncio.TaskGroup() as turns:
                    await dispatcher.take_up(turns)
                await courier.deliver()
        return "\n".join(said)

    def _post(self, text, sender, t, **fields):
        return Post(t=t, wx_msg_id=str(next(_ids)), sender=f"wxid_{sender.encode().hex()}", body=text, **fields)


def ids_in(text):
    return [int(number) for number in re.findall(r"^(?:> )?\[(\d+)\]", text, re.MULTILINE)]


def usage():
    with closing(sqlite3.connect(ARCHIVE)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute("SELECT * FROM usage ORDER BY call_id")]


@pytest.fixture(name="group")
def group_fixture(cli, configure, monkeypatch):
    configure(bot_name=BOT, reply_max_per_minute=0, reply_mention_policy="never")
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))
    group = Group(cli)
    group.say("大家好")
    return group
