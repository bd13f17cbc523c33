"""The FTS5 table: which messages of a group hold a token."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.index.tokens import tokenize
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.matching import stem
from wechat_oracle.chat.spelling import FIRST_UNIT

Arrivals = NDArray[np.int64]

_CHUNK_CHARACTERS = 500_000  # bounds the tokenizer's memory


def add(db: Database, group: GroupKey, arrivals: Sequence[int], texts: Sequence[str]) -> None:
    db.run_each("INSERT INTO text_index (rowid, tokens) VALUES (?, ?)", _entries(group, arrivals, texts))


def remove(db: Database, group: GroupKey, arrivals: Sequence[int], texts: Sequence[str]) -> None:
    """Take messages out. `texts` must be the ones that they were added with."""
    db.run_each(
        "INSERT INTO text_index (text_index, rowid, tokens) VALUES ('delete', ?, ?)", _entries(group, arrivals, texts)
    )


def clear(db: Database) -> None:
    db.run("INSERT INTO text_index (text_index) VALUES ('delete-all')")


def holding(db: Database, group: GroupKey, tokens: Sequence[Sequence[str]], most: int = -1) -> Arrivals:
    """The messages with every token, each in any of its forms. Tokens hold no punctuation, so none can be syntax."""
    query = " AND ".join("(" + " OR ".join(f'"{form}"' for form in forms) + ")" for forms in tokens)
    found = db.value(
        """SELECT group_concat(arrival) FROM (SELECT rowid - ? AS arrival FROM text_index
           WHERE text_index MATCH ? AND rowid BETWEEN ? AND ? LIMIT ?)""",
        *(group << 32, query, *_rowids(group), most),
    )
    return _parse(found)


def holding_fragment(db: Database, fragment: str) -> NDArray[np.int64]:
    """The rowids, in all groups, of messages with a word that contains the fragment. Reads every word."""
    found = db.value(
        "SELECT group_concat(doc) FROM index_entries WHERE term < ? AND instr(term, ?)", FIRST_UNIT, fragment
    )
    return np.unique(_parse(found))


def in_group(rowids: NDArray[np.int64], group: GroupKey) -> Arrivals:
    return rowids[rowids >> 32 == group] - (group << 32)


def inflections(db: Database, token: str) -> list[str]:
    """The indexed words with the same English stem. Stemming here keeps the index free of any stemmer's version."""
    if len(token) < 3 or not (token.isascii() and token.isalpha()):
        return [token]
    root = stem(token)
    # A stem's last letter may differ from the word's: study and studies are both "studi".
    prefix = root[:-1] if root[-1] in "ie" and len(root) > 2 else root
    known = db.column("SELECT term FROM index_words WHERE term >= ? AND term < ?", prefix, prefix + FIRST_UNIT)
    return [token, *(word for word in known if word != token and stem(word) == root)]


def _rowids(group: GroupKey) -> tuple[int, int]:
    return group << 32, (group + 1 << 32) - 1


def _parse(numbers: str | None) -> NDArray[np.int64]:
    return np.fromstring(numbers or "", np.int64, sep=",")


def _entries(group: GroupKey, arrivals: Sequence[int], texts: Sequence[str]) -> Iterator[tuple[int, str]]:
    base = group << 32
    chunk_of = np.cumsum(np.fromiter(map(len, texts), np.int64)) // _CHUNK_CHARACTERS
    starts = np.flatnonzero(np.diff(chunk_of, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(texts)], strict=False):
        yield from zip([base + arrival for arrival in arrivals[start:end]], tokenize(texts[start:end]), strict=True)
