"""Each line of a memory document is a fact, and may end in its date and sources: `… (2026-05-15) [12][14]`."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from wechat_oracle.chat.ids import MemberKey, MsgId

_STAMP = re.compile(r" \((\d{4}-\d\d-\d\d)\)(?: ((?:\[\d{1,18}\])+))?\s*\Z")
_DECORATION = " \t\u3000#*-+•>【[@"


class Fact(NamedTuple):
    words: str
    date: str = ""
    sources: tuple[MsgId, ...] = ()

    @classmethod
    def of(cls, line: str) -> Self:
        if stamp := _STAMP.search(line):
            sources = tuple(MsgId(int(number)) for number in re.findall(r"\d+", stamp[2] or ""))
            return cls(line[: stamp.start()], stamp[1], sources)
        return cls(line)

    def __str__(self) -> str:
        marks = "".join(f"[{source}]" for source in self.sources)
        return f"{self.words} ({self.date}) {marks}".rstrip() if self.date else self.words

    @property
    def is_heading(self) -> bool:
        return self.words.startswith("#") or self.words.rstrip("* ").endswith((":", "："))


def facts_in(text: str) -> list[Fact]:
    return [Fact.of(line) for line in text.splitlines()]


def text_of(facts: Iterable[Fact]) -> str:
    return "\n".join(map(str, facts)).strip("\n")


def labels_of(member: MemberKey) -> list[str]:
    """What the bot calls a member who has no public name."""
    return [f"群友{member}", f"member {member}"]


class Names:
    """The best that can be done for free text with no record of its sources."""

    def __init__(self, names: Iterable[str]) -> None:
        longest_first = sorted(filter(None, names), key=len, reverse=True)
        self.pattern = re.compile("|".join(map(_as_a_word, longest_first)) or "(?!)")

    def appear_in(self, text: str) -> bool:
        return bool(self.pattern.search(text))

    def head(self, line: str) -> bool:
        """Whether the line opens with a name that stands alone, as the title of someone's section does."""
        line = line.lstrip(_DECORATION)
        return bool((name := self.pattern.match(line)) and not line[name.end() : name.end() + 1].isalnum())


def telling_of(facts: Sequence[Fact], messages: Collection[MsgId], names: Names) -> list[bool]:
    """For each fact, whether it came from one of these messages, names one of these people, or is filed under one."""
    verdicts, section = [], None
    for fact in facts:
        if section is not None and fact.words.strip() and _depth(fact) <= section:
            section = None
        named = names.appear_in(fact.words)
        if named and section is None and names.head(fact.words):
            section = _depth(fact)
        filed_under = section is not None and bool(fact.words.strip())
        verdicts.append(named or filed_under or any(source in messages for source in fact.sources))
    return verdicts


def _depth(fact: Fact) -> tuple[int, int, bool]:
    """A line is filed under the nearest one above it that is less deep."""
    words = fact.words
    if words.startswith("#"):
        return 0, len(words) - len(words.lstrip("#")), False
    is_item = words.lstrip().startswith(("- ", "* ", "+ ", "•"))
    return 1, len(words) - len(words.lstrip()), is_item or not fact.is_heading


def _as_a_word(name: str) -> str:
    """A pattern that finds Amy in 问Amy吧 but not in Amygdala. One character alone is too common to go by."""
    if len(name) == 1:
        return rf"(?<!\w){re.escape(name)}(?!\w)"
    first, last = (char.isascii() and char.isalnum() for char in (name[0], name[-1]))
    return "(?<![A-Za-z0-9])" * first + re.escape(name) + "(?![A-Za-z0-9])" * last
