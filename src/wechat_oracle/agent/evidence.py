"""The messages that a model has been shown in one turn, which are all that it may cite."""

import math
import re
from collections.abc import Iterable

from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.wording import Wording

# A member can forge neither a line's opening nor the names that we give to the bot and to WeChat.
_NOT_IN_NAMES = str.maketrans(":<>[]", "：＜＞［］")
_LINE_OPENING = re.compile(r"\[(\d+)\](?= ?\d{4}-\d\d| [^:：=]{1,40}[:：] )")


class Evidence:
    def __init__(self, wording: Wording) -> None:
        self.wording = wording
        self.shown: dict[MsgId, Message] = {}
        self.readings: dict[MsgId, str] = {}  # what a vision model saw in pictures

    def show(
        self, messages: Iterable[Message], width: int, room: float = math.inf, around: str = ""
    ) -> dict[MsgId, str]:
        """A line for each message, for as long as they fit in `room` characters."""
        lines: dict[MsgId, str] = {}
        for message in messages:
            if message.msg_id not in lines:
                said = utterance(self.wording, message, width, around)
                line = f"[{message.msg_id}] {self.wording.minute(message.t)} {said}"
                if (room := room - len(line) - 1) < 0:
                    break
                lines[message.msg_id], self.shown[message.msg_id] = line, message
        return lines


def utterance(wording: Wording, message: Message, width: int, around: str = "") -> str:
    """Who said what, as a model reads it. It is one line, so that no member can forge another."""
    sender = wording.sender(message).translate(_NOT_IN_NAMES)
    if message.author is Author.BOT:
        sender = "<你自己>"
    elif message.member is None:
        sender = f"<{sender}>"
    return f"{sender}: " + _LINE_OPENING.sub(r"［\1］", wording.says(message, width, around))
