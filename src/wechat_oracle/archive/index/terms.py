"""A query as the terms to look up."""

from typing import NamedTuple

from Stemmer import Stemmer

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.index import text_index
from wechat_oracle.archive.index.tokens import is_word, pairs, runs


class Term(NamedTuple):
    tokens: tuple[str, ...]  # any of these counts
    telling: bool  # False for one character of a longer word, which adds weight but makes no match


def terms_of(db: Database, query: str) -> list[Term]:
    telling: dict[tuple[str, ...], bool] = {}
    for run in runs(query):
        if is_word(run):
            telling[_inflections(db, run)] = True
        else:
            for unit in run:
                telling[(unit,)] = len(run) == 1 or unit >= "\U0001f000" or telling.get((unit,), False)
            telling.update({(pair,): True for pair in pairs(run)})
    return [Term(*item) for item in telling.items()]


def _inflections(db: Database, word: str) -> tuple[str, ...]:
    """The indexed words with the same English stem. Stemming here keeps the index free of any stemmer's version."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return (word,)
    stemmer = Stemmer("english")
    stem = stemmer.stemWord(word)
    # A stem's last letter may differ from the word's: study and studies are both "studi".
    known = text_index.words_starting(db, stem[:-1] if stem[-1] in "ie" and len(stem) > 2 else stem)
    return tuple(sorted({word, *(other for other in known if stemmer.stemWord(other) == stem)}))
