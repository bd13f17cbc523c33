"""Parts of a memory that is too large to show whole. A part is a list of places among its facts."""

import math
from collections.abc import Sequence

from wechat_oracle.chat.facts import Fact
from wechat_oracle.chat.matching import stem, terms_of
from wechat_oracle.chat.spelling import fold

_QUERY_WIDTH = 300
_FAINTEST = 0.25  # of the best score


def relevant(facts: Sequence[Fact], query: str) -> list[int]:
    """The facts that share words with the query, rare words counting most. The best comes first."""
    texts, heading = [], ""
    for fact in facts:
        words = fold(fact.words)
        heading = words if fact.is_heading else heading
        texts.append(f"{heading} {words}" if words and not fact.is_heading else "")
    scores = [0.0] * len(facts)
    for term in terms_of(query[:_QUERY_WIDTH]):
        if term.telling:
            # An English stem may end in a letter that its word lacks, as `studi` does.
            tokens = [stem(token).removesuffix("i") or token for token in term.tokens]
            places = [place for place, text in enumerate(texts) if all(token in text for token in tokens)]
            for place in places:
                scores[place] += term.weight * math.log(1 + len(facts) / len(places))
    floor = max(scores, default=0) * _FAINTEST
    found = (place for place, score in enumerate(scores) if score > floor)
    return sorted(found, key=lambda place: (-scores[place], -place))


def pages(facts: Sequence[Fact], places: Sequence[int], size: float) -> list[list[int]]:
    """The places in runs of at most `size` characters. A longer fact has a page to itself."""
    found: list[list[int]] = [[]]
    used = 0
    for place in places:
        length = len(str(facts[place])) + 1
        if found[-1] and used + length > size:
            found.append([])
            used = 0
        found[-1].append(place)
        used += length
    return found


def under_headings(facts: Sequence[Fact], places: Sequence[int]) -> list[Fact]:
    """These facts in the document's order, each under its heading, which may be all that says whom it is about."""
    wanted, heading = set(places), None
    for place, fact in enumerate(facts):
        if fact.is_heading:
            heading = place
        elif place in wanted and heading is not None:
            wanted.add(heading)
    return [facts[place] for place in sorted(wanted)]
