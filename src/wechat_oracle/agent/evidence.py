"""The messages that a model has been shown in one turn, which are all that it may cite."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.wording import Wording, one_line

_ID = r"(?:#|id[:： ]*|msg_id[:：= ]*)?\d{1,18}"
_MARK = rf"[\[【]\s*{_ID}(?:\s*[,，、]\s*{_ID})*\s*[\]】]"
# Code comes first so that `items[0]` is left alone.
_CITATION = re.compile(rf"```.*?```|`[^`\n]*`|(?P<marks> ?(?:{_MARK})+)", re.DOTALL)
_QUOTATION = re.compile(r'“([^“”\n]{4,})”|「([^「」\n]{4,})」|"([^"\n]{4,})"')
_ATTRIBUTED = re.compile(r"(?:说|说过|写道|提到|原话是?|said|says|wrote)[\s,，:：]*\Z")


class Answer(NamedTuple):
    text: str
    sources: list[Message]


class Evidence:
    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self._shown: dict[MsgId, Message] = {}

    def line(self, message: Message, width: int, around: str = "") -> str:
        """The message as the model reads it. It is one line, so that no member can forge another."""
        self._shown[message.msg_id] = message
        wording = self._wording
        sender = "你自己" if message.author is Author.BOT else wording.sender(message).replace(":", "：")
        return f"[{message.msg_id}] {wording.minute(message.t)} {sender}: {wording.says(message, width, around)}"

    def lines(self, messages: Iterable[Message], width: int) -> str:
        return "\n".join(self.line(message, width) for message in messages)

    def check(self, text: str) -> Answer:
        """Turn cited ids into sender and date, and drop the ids and quotation marks that nothing shown bears out."""
        sources: dict[MsgId, Message] = {}

        def cite(match: re.Match[str]) -> str:
            if not match["marks"]:
                return match[0]
            ids = [MsgId(int(number)) for number in re.findall(r"\d+", match["marks"])]
            cited = {msg_id: self._shown[msg_id] for msg_id in ids if msg_id in self._shown}
            sources.update(cited)
            labels = list(dict.fromkeys(map(self._label, cited.values())))
            return self._wording.pick(f"（{'；'.join(labels)}）", f" ({'; '.join(labels)})") if labels else ""

        checked = _CITATION.sub(cite, _QUOTATION.sub(self._quotation, text))
        return Answer(checked.strip(), list(sources.values()))

    def _label(self, message: Message) -> str:
        return f"{self._wording.sender(message)} {self._wording.moment(message.t):%Y-%m-%d}"

    def _quotation(self, match: re.Match[str]) -> str:
        words = match[1] or match[2] or match[3]
        before, after = match.string[max(0, match.start() - 8) : match.start()], match.string[match.end() :]
        as_someones_words = _ATTRIBUTED.search(before) or re.match(rf"[\s。.,，]*{_MARK}", after)
        wanted = one_line(words).strip("。.,，")
        if as_someones_words and not any(wanted in one_line(message.text) for message in self._shown.values()):
            return words
        return match[0]
