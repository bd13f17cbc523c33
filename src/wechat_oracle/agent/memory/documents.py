"""A group's two documents, as the owner and as a model may read and change them."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.memory import Document, Memory, Version
from wechat_oracle.chat.facts import Fact, Names, facts_in, telling_of
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience
from wechat_oracle.errors import RequestError

MAX_DRIFT_CHARACTERS = 4000

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Reading(NamedTuple):
    """A document at one moment, for one audience."""

    text: str  # as stored
    visible: list[Fact]
    hidden: list[Fact]


@dataclass(frozen=True)
class Documents:
    archive: Archive
    max_characters: int  # of group_memory

    @property
    def versions(self) -> Memory:
        return Memory(self.archive.db)

    def read(self, group: GroupKey, document: Document, audience: Audience) -> Reading:
        archive = self.archive
        with archive.db.read():
            text = self.versions.current(group, document)
            facts = facts_in(printable(text))
            if not facts:
                return Reading(text, [], [])
            sources = {source for fact in facts for source in fact.sources}
            sources -= {message.msg_id for message in archive.messages.load(sorted(sources), audience)}
            verdicts = list(zip(facts, telling_of(facts, sources, Names(())), strict=True))
        return Reading(
            text, [fact for fact, hidden in verdicts if not hidden], [fact for fact, hidden in verdicts if hidden]
        )

    def edit(self, group: GroupKey, document: Document, text: str, *, was: str) -> int | None:
        """Save the owner's text, unless the document is no longer what it `was` or is too long."""
        text = printable(text).strip("\n")
        self.require_room(document, facts_in(text))
        # A browser's form changes the line ends of what it is given.
        stored = self.versions.current(group, document)
        was = stored if printable(stored) == printable(was) else was
        return self.versions.replace(group, document, text, was=was, cause="edit")

    def require_room(self, document: Document, facts: Iterable[Fact]) -> None:
        limit = self.max_characters if document == "group_memory" else MAX_DRIFT_CHARACTERS
        if (size := size_of(facts)) > limit:
            raise RequestError(
                f"That is {size:,} characters, and {document} holds {limit:,} at most. Shorten it.",
                f"太长了，没有保存：共 {size} 字，上限 {limit} 字。请合并或删去次要的内容",
            )

    def changes(self, group: GroupKey, version: Version) -> list[str]:
        """The lines that a version took out and put in, each after `- ` or `+ `."""
        old, new = (printable(text).splitlines() for text in (self.versions.text_before(group, version), version.text))
        return [
            f"{sign} {line}"
            for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes()
            if change != "equal"
            for sign, lines in (("-", old[start:end]), ("+", new[new_start:new_end]))
            for line in lines
        ]


def printable(text: str) -> str:
    """Lines that cannot steer a terminal."""
    return _UNPRINTABLE.sub("", "\n".join(text.splitlines()))


def size_of(facts: Iterable[Fact]) -> int:
    """Dates and sources are ours, so they do not count."""
    return len("\n".join(fact.words for fact in facts))
