"""A group's two documents, as the owner and as a model may read and change them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from wechat_oracle.agent.memory import differences
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.memory import Document, Memory, Version
from wechat_oracle.chat.facts import Fact, Names, facts_in, labels_of, telling_of
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import one_line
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
            sources -= archive.messages.visible(group, sources, audience)
            absent = Names(archive.members.opted_out_names(group) if audience is not Audience.OWNER else ())
            verdicts = list(zip(facts, telling_of(facts, sources, absent), strict=True))
            visible = [fact for fact, hidden in verdicts if not hidden]
            if audience is Audience.GROUP:
                visible = self._without_remarks(visible)
        return Reading(text, visible, [fact for fact, hidden in verdicts if hidden])

    def edit(self, group: GroupKey, document: Document, text: str, *, was: str) -> int | None:
        """Save the owner's text, unless the document is no longer what it `was` or is too long."""
        text = printable(text).strip("\n")
        self.require_room(document, facts_in(text))
        # A browser's form changes the line ends of what it is given.
        stored = self.versions.current(group, document)
        was = stored if printable(stored) == printable(was) else was
        return self.versions.replace(group, document, text, was=was, cause="edit")

    def wipe(self, group: GroupKey, document: Document) -> int | None:
        with self.archive.db.write():
            return self.versions.replace(group, document, "", was=self.versions.current(group, document), cause="wipe")

    def revert(self, group: GroupKey, version: Version, *, restore: bool = False) -> int | None:
        """Undo what a version changed and keep what later ones did, or else `restore` its whole text."""
        with self.archive.db.write():
            now = self.versions.current(group, version.document)
            before = self.versions.text_before(group, version)
            text = version.text if restore else "\n".join(differences.undone(*map(_lines, (before, version.text, now))))
            return self.versions.replace(group, version.document, text, was=now, cause="revert")

    def require_room(self, document: Document, facts: Iterable[Fact]) -> None:
        limit = self.max_characters if document == "group_memory" else MAX_DRIFT_CHARACTERS
        if (size := size_of(facts)) > limit:
            raise RequestError(
                f"That is {size:,} characters, and {document} holds {limit:,} at most. Shorten it.",
                f"太长了，没有保存：共 {size} 字，上限 {limit} 字。请合并或删去次要的内容",
            )

    def changes(self, group: GroupKey, version: Version) -> list[str]:
        """The lines that a version took out and put in, each after `- ` or `+ `."""
        return list(differences.changes(_lines(self.versions.text_before(group, version)), _lines(version.text)))

    def _without_remarks(self, facts: list[Fact]) -> list[Fact]:
        """A task of the owner's is shown their private names for people, and may have written one down."""
        private = defaultdict(list)
        for msg_id, name, member in self.versions.private_names({key for fact in facts for key in fact.sources}):
            private[msg_id].append((name, one_line(member.name) or labels_of(member.key)[0]))

        def public(fact: Fact) -> Fact:
            names = dict(pair for source in fact.sources for pair in private[source] if pair[0] in fact.words)
            return (
                fact._replace(words=Names(names).pattern.sub(lambda name: names[name[0]], fact.words))
                if names
                else fact
            )

        return list(map(public, facts))


def _lines(text: str) -> list[str]:
    return printable(text).splitlines()


def printable(text: str) -> str:
    """Lines that cannot steer a terminal."""
    return _UNPRINTABLE.sub("", "\n".join(text.splitlines()))


def size_of(facts: Iterable[Fact]) -> int:
    """Dates and sources are ours, so they do not count."""
    return len("\n".join(fact.words for fact in facts))
