"""The messages that a model has been shown in one turn, which are all that it may cite."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Self

from msgspec.structs import replace

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.refused import Refused
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.wording import Wording, one_line

# A member can forge neither a line's opening nor the names that we give to the bot and to WeChat.
_NOT_IN_NAMES = str.maketrans(":<>[]", "：＜＞［］")
_LINE_OPENING = re.compile(r"\[((?:f:)?\d+)\](?= ?\d{4}-\d\d| [^:：=]{1,40}[:：] )")


class Evidence:
    def __init__(self, wording: Wording, refused: frozenset[MsgId] = frozenset()) -> None:
        self.wording, self.refused = wording, refused
        self.shown: dict[MsgId, Message] = {}
        self.lines: dict[MsgId, str] = {}  # the words in which each was shown
        self.readings: dict[MsgId, str] = {}
        self.drawn_on: list[Message] = []  # not shown, but behind a summary or a ranking that was
        # A runtime sets these before each tool call.
        self.room = math.inf  # characters for the result
        self.allowance = math.inf  # tokens for model calls of the tool's own

    @classmethod
    def of(cls, archive: Archive, group: GroupKey, wording: Wording) -> Self:
        """Evidence that leaves out what the provider's moderation has refused."""
        return cls(wording, Refused(archive.db).of(group))

    def passable(self, messages: Iterable[Message]) -> Iterator[Message]:
        """Without the refused messages, and without quotes of them."""
        for message in messages:
            if message.msg_id not in self.refused:
                yield replace(message, quote_text="") if message.quoted_id in self.refused else message

    def show(
        self, messages: Iterable[Message], width: int, room: float = math.inf, around: str = ""
    ) -> dict[MsgId, str]:
        """A line for each message, for as long as they fit in `room` characters."""
        lines: dict[MsgId, str] = {}
        for message in self.passable(messages):
            if message.msg_id not in lines:
                said = utterance(self.wording, message, width, around)
                line = f"[{message.msg_id}] {self.wording.minute(message.t)} {said}"
                if (room := room - len(line) - 1) < 0:
                    break
                lines[message.msg_id] = self.admit(message, line)
        return lines

    def admit(self, message: Message, line: str) -> str:
        """Note that the model is shown the message in these words."""
        self.shown[message.msg_id] = message
        if line not in (earlier := self.lines.get(message.msg_id, "")):
            self.lines[message.msg_id] = f"{earlier}\n{line}".strip()
        return line

    def add_reading(self, message: Message, words: str) -> None:
        """Note that the model is shown what lies behind a message: its picture, or the page that it links to."""
        self.readings[message.msg_id] = f"{self.readings.get(message.msg_id, '')} {words}"


def utterance(wording: Wording, message: Message, width: int, around: str = "") -> str:
    """Who said what, as a model reads it. It is one line, so that no member can forge another."""
    sender = as_name(wording.sender(message))
    if message.author is Author.BOT:
        sender = "<你自己>"
    elif message.member is None:
        sender = f"<{sender}>"
    return f"{sender}: {as_words(wording.says(message, width, around))}"


def as_name(name: str) -> str:
    return one_line(name).translate(_NOT_IN_NAMES)


def as_words(text: str) -> str:
    return _LINE_OPENING.sub(r"［\1］", one_line(text))
