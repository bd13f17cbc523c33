"""How a message reads as text."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from wechat_oracle.chat.facts import labels_of
from wechat_oracle.chat.kinds import KINDS, Kind
from wechat_oracle.chat.message import Member, Message, Visibility

Language = Literal["zh", "en"]

_CONTROL_CHARACTERS = dict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " "
)
_KIND_SHOWN_AS = {f"[{about.chinese}]": kind for kind, about in KINDS.items() if about.chinese}


def one_line(text: str) -> str:
    """Text that can neither pose as a second line nor steer a terminal."""
    return " ".join(text.translate(_CONTROL_CHARACTERS).split())


def shorten(text: str, width: int, around: str = "") -> str:
    """At most `width` characters of the text, placed so as to show the words in `around`."""
    if len(text) <= width:
        return text
    lowered, pieces = text.lower(), around.lower().split()
    pieces += [word[index : index + 2] for word in pieces for index in range(len(word) - 1)]
    found = next((at for piece in pieces if (at := lowered.find(piece)) >= 0), 0)
    start = max(0, min(found - width // 4, len(text) - width))
    return f"{'…' * (start > 0)}{text[start : start + width]}{'…' * (start + width < len(text))}"


@dataclass(frozen=True)
class Wording:
    zone: ZoneInfo
    language: Language = "zh"

    def pick(self, chinese: str, english: str) -> str:
        return chinese if self.language == "zh" else english

    def moment(self, t: float) -> datetime:
        return datetime.fromtimestamp(t, self.zone)

    def minute(self, t: float) -> str:
        return f"{self.moment(t):%Y-%m-%d %H:%M}"

    def sender(self, message: Message) -> str:
        if message.member is None:
            return self.pick("系统", "system") if message.type == "system" else self.pick("群友", "someone")
        return self.name(message.member)

    def name(self, member: Member) -> str:
        return one_line(member.name) or self.pick(*labels_of(member.key))

    def line(self, message: Message, width: int, around: str = "") -> str:
        return f"[{self.minute(message.t)}] {self.sender(message)}: {self.says(message, width, around)}"

    def says(self, message: Message, width: int, around: str = "") -> str:
        """The message on one line: its label, its words, and what it quotes."""
        parts = [message.body, message.description, message.url, message.transcript]
        parts += (f"| {child.sender}: {self._label(child.kind)}{child.body} {child.url}" for child in message.children)
        words = shorten(one_line(" ".join(filter(None, parts))), width, around)
        return f"{self._label(message.kind)}{words}{self._quote(message, around)}".strip()

    def _label(self, kind: Kind) -> str:
        label = self.pick(KINDS[kind].chinese, KINDS[kind].english)
        return label and f"[{label}] "

    def _quote(self, message: Message, around: str) -> str:
        if message.quote_text:
            kind = _KIND_SHOWN_AS.get(message.quote_text)
            said = self._label(kind).strip() if kind else shorten(one_line(message.quote_text), 40, around)
            who = one_line(message.quote_name)
            return self.pick(f"（引用{who and f' {who}'}：{said}）", f" (quoting{who and f' {who}'}: {said})")
        if message.visibility is Visibility.QUOTE_HIDDEN:
            return self.pick("（引用的消息已不可见）", " (the quoted message is hidden)")
        return ""
