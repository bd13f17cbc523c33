"""Whether a message calls on the bot, and for what."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from wechat_oracle.archive.follow_ups import Promise
from wechat_oracle.archive.turns import TriggerKind
from wechat_oracle.bot.commands import COMMANDS
from wechat_oracle.bot.commands.command import Room, SlashCommand
from wechat_oracle.chat.address import parse_command, without_mention
from wechat_oracle.chat.message import Audience, Author, Message
from wechat_oracle.errors import RequestError


class Trigger(NamedTuple):
    kind: TriggerKind
    message: Message
    # The words of a question, a command ready to run, or why the command cannot be.
    request: str | SlashCommand | RequestError = ""
    rounds: int = 1
    promise: Promise | None = None  # what a follow-up is for

    @property
    def uses_model(self) -> bool:
        return self.request.uses_model if isinstance(self.request, SlashCommand) else self.kind != "command"

    @property
    def invited(self) -> bool:
        return self.kind in ("command", "mention", "reply")


def invitation(message: Message, room: Room, names: Sequence[str], admins: Collection[str]) -> Trigger | None:
    """A command, a mention of one of the bot's names, or a quote of something that it said."""
    # Only what the sender typed counts: not a quoted snippet, a forward or a card's title.
    if message.kind not in ("text", "quote"):
        return None
    words = _words_for_the_bot(message.body, room, names)
    command = _command(message.body if words is None else words, message, room)
    if isinstance(command, SlashCommand) and command.for_admins and not _is_admin(message, admins):
        return Trigger("command", message, RequestError("That command is for admins.", "这个命令只有管理员能用"))
    # A mistake gets an answer only after a mention: a bare "/…" may be ordinary talk.
    if isinstance(command, SlashCommand) or (command and words is not None):
        return Trigger("command", message, command)
    if words is not None:
        return Trigger("mention", message, words)
    return Trigger("reply", message, message.body) if quotes_the_bot(message, room) else None


def quotes_the_bot(message: Message, room: Room) -> bool:
    quoted = room.archive.messages.load([message.quoted_id], Audience.GROUP) if message.quoted_id else []
    return any(each.author is Author.BOT for each in quoted)


def _is_admin(message: Message, admins: Collection[str]) -> bool:
    return message.author is Author.OWNER or (message.member is not None and message.member.id in admins)


def _words_for_the_bot(text: str, room: Room, names: Sequence[str]) -> str | None:
    for name in names:
        # The first test spares nearly every message a look at the members.
        if (
            name
            and name in text
            and (words := without_mention(text, name, room.archive.members.public_names(room.group))) is not None
        ):
            return words
    return None


def _command(text: str, message: Message, room: Room) -> SlashCommand | RequestError | None:
    if (typed := parse_command(text)) is None:
        return None
    if (command := COMMANDS.get(typed.name)) is None:
        return RequestError("There is no such command. Send /help to see them.", "没有这个命令，发 /help 看看有哪些")
    try:
        return command(room, message, typed.arguments)
    except RequestError as error:
        chinese, english = command.usage
        return RequestError(f"{error}\nUsage: {english}", f"{error.chinese}\n用法：{chinese}")
