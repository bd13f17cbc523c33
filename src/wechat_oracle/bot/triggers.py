"""Whether a message calls on the bot, and for what."""

from typing import NamedTuple

from wechat_oracle.archive.turns import TriggerKind
from wechat_oracle.bot.commands import COMMANDS
from wechat_oracle.bot.commands.command import Room, SlashCommand
from wechat_oracle.chat.address import parse_command, without_mention
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.errors import RequestError


class Trigger(NamedTuple):
    kind: TriggerKind
    message: Message
    # The words of a question, a command ready to run, or why the command cannot be.
    request: str | SlashCommand | RequestError

    @property
    def uses_model(self) -> bool:
        return self.request.uses_model if isinstance(self.request, SlashCommand) else self.kind == "mention"


def trigger_of(message: Message, room: Room) -> Trigger | None:
    # Only what the sender typed counts: not a quoted snippet, a forward or a card's title.
    if message.author is Author.BOT or message.kind not in ("text", "quote"):
        return None
    words = _words_for_the_bot(message.body, room)
    command = _command(message.body if words is None else words, message, room)
    # A mistake gets an answer only after a mention: a bare "/…" may be ordinary talk.
    if isinstance(command, SlashCommand) or (command and words is not None):
        return Trigger("command", message, command)
    return None if words is None else Trigger("mention", message, words)


def _words_for_the_bot(text: str, room: Room) -> str | None:
    if room.bot_name not in text:  # spares nearly every message a look at the members
        return None
    return without_mention(text, room.bot_name, room.archive.members.public_names(room.group))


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
