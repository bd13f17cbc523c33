"""Holding an answer to what its model was shown: citations and quotations that nothing bears out are not posted."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.marks import MARK, is_citation, numbers_in
from wechat_oracle.agent.occasion import FollowUp
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import one_line, shorten

QUOTATION_WIDTH = 80

_MARKS = re.compile(rf"```.*?```|`[^`\n]*`| ?(?P<marks>(?:{MARK})+)", re.DOTALL | re.IGNORECASE)  # code is left alone
# What we turn a citation into, and a line of the record. A model sees both in the chat, and imitates them.
_LABEL = r"[^()（）;；\n]{1,40}?\d{4}-\d\d-\d\d(?: \d\d:\d\d)?"
_LABELS = re.compile(rf" ?[（(]({_LABEL}(?:[;；]{_LABEL})*)[)）]")
_JUST_A_DATE = re.compile(
    r"截[止至]|[周星期][一二三四五六日]|[至到从自于即是为定期间:：] \d|\b(?i:until|due|by|on|since|from)\b|\A\S+\Z"
)
_MINUTE = r"(?:\d{4}-)?\d\d-\d\d \d\d:\d\d"
_OPENING = rf"\[(?:f:)?\d+\] {_MINUTE}(?: seq=\d+)?|\[{_MINUTE}\]|(?P<bare>\[\d+\])"
_RECORD = re.compile(rf"(?:{_OPENING}) (?P<name>[^:：\n]{{1,40}})[:：] ?(?P<words>.+)")

_QUOTATION = r'“[^“”]+”|「[^「」]+」|『[^『』]+』|‘[^‘’\n]{4,}’|"[^"\n]+"'
_SENTENCE = re.compile(rf"(?:{_QUOTATION}|[:：]\s+|\.(?!\s)|[^。！？!?.\n])+[。！？!?.]*(?: ?{MARK})*")
_SAYS = r"说|讲|写道|写着|写的|提到|表示|称|回复|回答|问|原话|原文|said|says|wrote|writes|replied|asked|told \w+"
_INTRODUCED = re.compile(rf"(?:(?P<verb>{_SAYS})[过了道的是]*|.[:：])(?:[\s,，:：*`>]|{MARK})*\Z")
_SUGGESTED = re.compile(r"(?:可以|不妨|建议|试试|你就|could|can|try)[^,，。]{0,12}\Z")
_SIGNED = re.compile(rf"[\s*`,，]*(?:——|[^,，。“”]{{1,20}}?(?:{_SAYS})的?[。.]?\Z)")
_CITED = re.compile(rf"[\s*`。.,，]*(?:(?P<marks>{MARK})|(?P<labels>{_LABELS.pattern}))")
_THE_GROUP = ("群友", "群里", "群主", "有人", "记录", "原话", "someone", "member")


class Answer(NamedTuple):
    text: str
    sources: list[Message]
    follow_up: FollowUp | None = None


def checked(text: str, evidence: Evidence, member_names: Iterable[str], question: str) -> Answer:
    """The answer with each cited id turned into sender and date. It is empty when none of it holds."""
    check = _Check(evidence, member_names, question)
    kept = _RECORD.sub(check.record, text)
    kept = _SENTENCE.sub(check.sentence, kept)
    kept = _LABELS.sub(check.labels, kept)
    kept = _MARKS.sub(check.marks, kept).strip()
    return Answer(kept, list(check.sources.values()))


class _Check:
    def __init__(self, evidence: Evidence, member_names: Iterable[str], question: str) -> None:
        self._question = question
        self.sources: dict[MsgId, Message] = {}
        self._shown, self._readings, self._wording = evidence.shown, evidence.readings, evidence.wording
        self._names = {*map(one_line, member_names), *map(self._wording.sender, self._shown.values())}

    def marks(self, match: re.Match[str]) -> str:
        if not self._cites(match):
            return match[0]
        return self._cite(self._messages(numbers_in(match["marks"])))

    def labels(self, match: re.Match[str]) -> str:
        if _JUST_A_DATE.search(match[1]) and not self._named_in(match[1]):
            return match[0]
        bare = (re.sub(r"[ ,，]*(\d{4}-\d\d-\d\d).*", r" \1", label) for label in re.split("[;；]", match[1]))
        claimed = {label.strip() for label in bare}
        return self._cite([message for message in self._shown.values() if self._label(message) in claimed])

    def record(self, match: re.Match[str]) -> str:
        if match["bare"] and match["name"] not in self._names:  # a citation, and then a new clause
            return match[0]
        source = self._source(_MARKS.sub("", match["words"]), {match["name"]})
        if source is None:
            return ""
        self.sources[source.msg_id] = source
        return f"[{self._wording.minute(source.t)}] {match['name']}: {match['words']}"

    def sentence(self, match: re.Match[str]) -> str:
        """A quotation that cannot be put right takes its sentence with it."""
        sentence, pieces, done = match[0], [], 0
        for quoted in re.finditer(_QUOTATION, sentence):
            before = sentence[done : quoted.start()]
            if (quotation := self._quotation(quoted, before)) is None:
                return ""
            pieces += [before, quotation]
            done = quoted.end()
        return "".join([*pieces, sentence[done:]])

    def _quotation(self, quoted: re.Match[str], before: str) -> str | None:
        sentence, words, after = quoted.string, quoted[0][1:-1], quoted.string[quoted.end() :]
        introduced = None if _SUGGESTED.search(before[-20:]) else _INTRODUCED.search(before[-20:])
        signed, cited = _SIGNED.match(after), _CITED.match(sentence, quoted.end())
        addressed, _, rest = before.strip().partition("，")
        speakers = self._named_in(
            (rest if addressed in self._names else before) if introduced else after * bool(signed)
        )
        ids = [number for marks in _MARKS.finditer(sentence) if self._cites(marks) for number in numbers_in(marks[0])]
        of_the_group = speakers or ids or any(word in sentence.lower() for word in _THE_GROUP)
        if not ((cited and (cited["labels"] or self._cites(cited))) or ((introduced or signed) and of_the_group)):
            # A term, a translation or a proverb. It only must not pass for the very words of someone unnamed.
            return words if introduced and introduced["verb"] and not self._source(words, set()) else quoted[0]
        if source := self._source(words, speakers, self._messages(ids)):
            self.sources[source.msg_id] = source
            return quoted[0]
        for meant in self._messages(ids):
            if meant.body and self._is_by(meant, speakers):
                return quoted[0][0] + shorten(one_line(meant.body), QUOTATION_WIDTH, words) + quoted[0][-1]
        return None

    def _cites(self, match: re.Match[str]) -> bool:
        return bool(match["marks"]) and is_citation(match, self._shown, self._question)

    def _source(self, words: str, speakers: set[str], first: Iterable[Message] = ()) -> Message | None:
        """A shown message in which one of the speakers, if any is named, says these words."""
        parts = [_plain(part).strip(".,。!?") for part in re.split(r"…+|\.{3,}", words)]
        for message in (*first, *reversed(self._shown.values())):
            text = _plain(f"{message.text} {self._readings.get(message.msg_id, '')}")
            if all(part in text for part in parts) and self._is_by(message, speakers):
                return message
        return None

    def _is_by(self, message: Message, speakers: set[str]) -> bool:
        voices = {self._wording.sender(message), message.quote_name, *(child.sender for child in message.children)}
        return not speakers or not speakers.isdisjoint(voices)

    def _named_in(self, text: str) -> set[str]:
        return {name for name in self._names if len(name) > 1 and name in text}

    def _messages(self, ids: Iterable[int]) -> list[Message]:
        return [self._shown[MsgId(number)] for number in ids if number in self._shown]

    def _cite(self, messages: list[Message]) -> str:
        self.sources.update((message.msg_id, message) for message in messages)
        labels = list(dict.fromkeys(map(self._label, messages)))
        return self._wording.pick(f"（{'；'.join(labels)}）", f" ({'; '.join(labels)})") if labels else ""

    def _label(self, message: Message) -> str:
        return f"{self._wording.sender(message)} {self._wording.moment(message.t):%Y-%m-%d}"


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
