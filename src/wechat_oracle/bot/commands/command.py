"""What every slash command has."""

import asyncio
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.reply import Reply
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import Wording


class Room(NamedTuple):
    """Where a command runs."""

    archive: Archive
    group: GroupKey
    wording: Wording
    bot_name: str


class SlashCommand(ABC):
    name: ClassVar[str]
    usage: ClassVar[tuple[str, str]]  # in Chinese, then in English
    about: ClassVar[tuple[str, str]]
    for_admins: ClassVar[bool] = False
    uses_model = False  # whether it waits on the model, and so behind others that do

    def __init__(self, room: Room, request: Message, arguments: str) -> None:
        self.room, self.request = room, request
        self.parse(arguments)

    @abstractmethod
    def parse(self, arguments: str) -> None:
        """Take the arguments, or raise RequestError."""

    @abstractmethod
    def run(self) -> Reply:
        """The reply, with no model."""

    async def run_with(self, agent: Agent) -> Reply:
        """The reply when there is a model."""
        return await asyncio.to_thread(self.run)


class Switch(SlashCommand):
    """A command that takes effect as soon as it is read, even where or when the bot may not answer."""

    def parse(self, arguments: str) -> None:
        """Words after it change nothing."""

    @abstractmethod
    def flip(self) -> None: ...
