"""Guessing what an answer drew on where it does not say, so that it can be hidden along with that."""

import re
from collections.abc import Iterable, Mapping

from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.agent.marks import MARK
from wechat_oracle.chat.facts import Fact
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.matching import terms_of
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.spelling import fold

RARE = 4  # a word in more of the texts than this points at none of them
# Too long to recur by chance. A year is not.
_STRETCH = re.compile(r"(?=([\u4e00-\u9fff]{6}|(?!20)\d{4}|[ -~]{20}))")


def behind(answer: str, question: Message | None, evidence: Evidence, facts: Iterable[Fact]) -> set[MsgId]:
    """The messages that the answer may rest on. It errs on the side of too many."""
    answer, shown = re.sub(MARK, " ", answer), evidence.shown
    asked, answered = _words(question.body if question else ""), _words(answer)
    said = {key: f"{message.text} {evidence.readings.get(key, '')}" for key, message in shown.items()}
    # An earlier reply brings all its own sources along, so a word in common is not enough there.
    by_people = {key: text for key, text in said.items() if shown[key].author is not Author.BOT}
    # A mere "yes" rests on what the question is about. Not on a first draft of it, which its sender may yet recall.
    by_others = {key: text for key, text in by_people.items() if not question or shown[key].member != question.member}
    remembered = {fact: fact.words for fact in facts if fact.sources}
    used = _repeated(answer, remembered) | _holding(asked | answered, remembered)
    return {
        *_repeated(answer, said),
        *_holding(answered - asked, by_people),
        *_holding(asked, by_others),
        *(source for fact in used for source in fact.sources),
    }


def _words(text: str) -> set[str]:
    return {word for term in terms_of(text) if term.telling for word in term.tokens if len(word) > 1}


def _repeated[Key](text: str, texts: Mapping[Key, str]) -> set[Key]:
    stretches = set(_STRETCH.findall(text))
    return {key for key, other in texts.items() if not stretches.isdisjoint(_STRETCH.findall(other))}


def _holding[Key](words: set[str], texts: Mapping[Key, str]) -> set[Key]:
    """The texts that have one of the words, if it is rare among them."""
    folded = {key: fold(text) for key, text in texts.items()}
    holders = ([key for key, text in folded.items() if word in text] for word in words)
    return {key for keys in holders if len(keys) <= RARE for key in keys}
