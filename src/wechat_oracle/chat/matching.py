"""What a query asks for, and where a text has it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from Stemmer import Stemmer

from wechat_oracle.chat.spelling import FOLDED, SEARCHABLE, UNIT, fold, is_symbol, is_word, pairs, runs

# These frame a question without saying what it is about.
_CHINESE_FILLER = re.compile("有没有|有人|请问|知道|记得|听说|什么|怎么|[吗呢吧啊呀嘛谁啥哪你那的了是过]")
_ENGLISH_FILLER = re.compile(
    """a|an|the|of|to|in|on|at|for|by|from|with|about|as|and|or|is|are|was|were|be|been|do|does|did|has|have|had|would
    |what|when|where|who|which|why|how|that|this|it|he|she|they|i|you|we|his|her|their|my|your|s|anyone""",
    re.VERBOSE,
)
# "Who recommended a dentist?" is about dentists. These count as little as filler, but can make a match.
_REPORTING = re.compile("推荐|介绍|分享|提到|说过|发过|聊过")
FILLER_WEIGHT = 0.4

# A space ends a part of the query only next to a script that needs no spaces.
_PART_END = re.compile(f"[,;?!。、]|(?<={UNIT}) | (?={UNIT})")
_CHUNKS = re.compile(f"{UNIT}+|(?:(?!{UNIT})[^ ])+")


class Term(NamedTuple):
    tokens: tuple[str, ...]  # a message must have them all
    part: int  # which of the query's clauses or keywords it is from
    weight: float = 1.0  # before rarity is counted
    telling: bool = True  # enough to make a match. The others only add weight
    needed: bool = True  # a message without it does not hold the whole query


def terms_of(query: str) -> list[Term]:
    terms: dict[tuple[str, ...], Term] = {}
    for part, text in enumerate(_PART_END.split(fold(query))):
        for term in _run_terms(text, part):
            known = terms.get(term.tokens, term)
            terms[term.tokens] = max(known, term, key=lambda one: (one.telling, one.needed, one.weight))
    needed = [term._replace(telling=True) for term in terms.values() if term.needed]
    if len(needed) == 1 or not any(term.telling for term in terms.values()):  # one word, or nothing but filler
        return needed
    return list(terms.values())


def _run_terms(text: str, part: int) -> Iterator[Term]:
    for chunk in _CHUNKS.findall(text.translate(SEARCHABLE)):
        if not is_word(chunk):
            yield from _unit_terms(chunk, part)
        elif _ENGLISH_FILLER.fullmatch(chunk):
            yield Term((chunk,), part, FILLER_WEIGHT, telling=False)
        else:
            # iphone15 also finds "iPhone 15", but its joint, e1, puts the same spelling first.
            yield Term(tuple(runs(chunk)), part)
            yield from (Term((pair,), part, telling=False) for pair in pairs(chunk) if len(runs(pair)) > 1)


def _unit_terms(run: str, part: int) -> Iterator[Term]:
    filler = _covered(run, _CHINESE_FILLER)
    if len(run) == 2 and len(filler) == 1:  # a word by itself, such as 酒吧
        filler = set()
    light = filler | _covered(run, _REPORTING)
    for size, tokens in ((1, list(run)), (2, pairs(run))):
        for index, token in enumerate(tokens):
            places = {index, index + size - 1}
            needed = size == 2 or len(run) == 1 or is_symbol(token)
            yield Term(
                (token,), part, FILLER_WEIGHT if places & light else 1.0, needed and not places <= filler, needed
            )


def _covered(run: str, pattern: re.Pattern[str]) -> set[int]:
    return {index for found in pattern.finditer(run) for index in range(*found.span())}


def stem(word: str) -> str:
    """What the inflections of an English word have in common."""
    return str(Stemmer("english").stemWord(word)) if len(word) > 2 and word.isascii() and word.isalpha() else word


def matching_spans(text: str, query: str, *, exact: bool = False) -> list[tuple[int, int]]:
    """The stretches of the text that a search would match, however they are spelt there."""
    pieces = [FOLDED[ord(char)] for char in text]
    source = [index for index, piece in enumerate(pieces) for _ in piece]
    folded = "".join(pieces)
    literal = " +".join(map(re.escape, fold(query).split()))
    found = [match.span() for match in re.finditer(literal, folded)] if exact or not runs(query) else []
    if not exact:
        tokens = {token for term in terms_of(query) if term.telling for token in term.tokens}
        stems, at = set(map(stem, tokens)), 0
        for run in runs(folded):
            at = folded.find(run, at)
            if is_word(run):
                found += [(at, at + len(run))] * (stem(run) in stems)
            at += len(run)
        for token in tokens:
            if not is_word(token):
                found += (match.span() for match in re.finditer(re.escape(token), folded))
    spans: list[tuple[int, int]] = []
    for start, end in sorted((source[start], source[end - 1] + 1) for start, end in found if end > start):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def matching_part(text: str, query: str, *, exact: bool = False) -> str:
    """The longest of those stretches, as the text has it."""
    return max((text[start:end] for start, end in matching_spans(text, query, exact=exact)), key=len, default="")
