"""Turning what a model wrote into the next version of a document."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from wechat_oracle.agent.marks import MARK, is_citation, numbers_in
from wechat_oracle.chat.facts import Fact
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Member
from wechat_oracle.chat.spelling import pairs

_MARKS = re.compile(rf" ?(?P<marks>{MARK}(?: ?{MARK})*)")
_CLOSING_DATE = re.compile(r" ?[(（](\d{4}-\d\d-\d\d)[)）]\Z")
_SLIGHT, _SIZEABLE = 30, 600  # characters


def stamped(line: str, old: Mapping[str, Fact], dates: Mapping[MsgId, str], today: str) -> Fact:
    """The line with those of its sources that are in `dates`, and the latest of their dates.

    `old` has the earlier facts by their words and by their whole lines. A repeated one keeps its stamp.
    """
    line = line.rstrip()
    if (same := old.get(line)) is not None:
        return same
    claimed: list[int] = []

    def without_sources(marks: re.Match[str]) -> str:
        follows_a_date = _CLOSING_DATE.search(line, max(0, marks.start() - 20), marks.start())
        if not (follows_a_date or is_citation(marks, dates, "")):
            return marks[0]
        claimed.extend(numbers_in(marks[0]))
        return ""

    fact = Fact(_MARKS.sub(without_sources, line).rstrip())
    # It may have copied a stamp. Any other date is part of what the fact says.
    if (closing := _CLOSING_DATE.search(fact.words)) and closing[1] in {
        *(today, *(earlier.date for earlier in old.values())),
        *(dates[MsgId(number)] for number in claimed if number in dates),
    }:
        fact = Fact(fact.words[: closing.start()])
    fact = old.get(fact.words, fact)
    added = sorted({MsgId(number) for number in claimed if number in dates}.difference(fact.sources))
    if added:
        return Fact(fact.words, max(fact.date, *(dates[source] for source in added)), (*fact.sources, *added))
    if fact.words in old or fact.is_heading or not any(map(str.isalnum, fact.words)):
        return fact
    return fact._replace(date=today)


def tied(fact: Fact, private: Sequence[tuple[MsgId, str, Member]], dates: Mapping[MsgId, str]) -> Fact:
    """The fact with a source by each person whom it calls by a private name, which keeps that name from the group."""
    covered = {name for source, name, _ in private if source in fact.sources}
    lacking = {name: source for source, name, _ in private if name in fact.words and name not in covered}
    if not (added := sorted(set(lacking.values()))):
        return fact
    return Fact(fact.words, fact.date or dates[added[-1]], (*fact.sources, *added))


def merged(old: Sequence[Fact], read: Collection[Fact], written: Sequence[Fact]) -> list[Fact]:
    """What was written takes the place of what was read. Nobody can have meant to drop a fact that they never saw."""
    rewritten = {fact.words: fact for fact in written}
    if all(fact in read or fact.words in rewritten or not fact.words for fact in old):
        return list(written)
    known = {fact.words for fact in old}
    last_read = max((place for place, fact in enumerate(old) if fact.words and fact in read), default=len(old))

    def kept(facts: Sequence[Fact]) -> list[Fact]:
        staying = (fact for fact in facts if fact.words in rewritten or fact not in read or not fact.words)
        return [rewritten.get(fact.words, fact) for fact in staying]

    fresh = [fact for fact in written if fact.words not in known]
    return [*kept(old[: last_read + 1]), *fresh, *kept(old[last_read + 1 :])]


def discards_most(old: Iterable[Fact], read: Iterable[Fact], new: Iterable[Fact]) -> bool:
    """Whether most of the document is lost, or most of a sizeable part that was read.

    Pairs of characters are compared, so that to reorder or to reword a little is not to discard.
    """
    before, seen, after = (
        Counter(pair for fact in facts for pair in pairs(f" {fact.words}")) for facts in (old, read, new)
    )
    most = min(before.total(), max(seen.total(), _SIZEABLE)) / 2
    return (before - after).total() > max(most, _SLIGHT if after else 0)
