"""The FTS5 table: which messages of a group hold a token."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.index.tokens import FIRST_UNIT, tokenize
from wechat_oracle.chat.ids import GroupKey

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


def holding(db: Database, group: GroupKey, tokens: Sequence[str], operator: str = "OR") -> Arrivals:
    """The messages with any of the tokens, or with all. Tokens hold no punctuation, so none can be syntax."""
    return _parse(
        db.value(
            "SELECT group_concat(rowid - ?) FROM text_index WHERE text_index MATCH ? AND rowid BETWEEN ? AND ?",
            *(group << 32, f" {operator} ".join(f'"{token}"' for token in tokens), *_rowids(group)),
        )
    )


def holding_fragment(db: Database, fragment: str) -> NDArray[np.int64]:
    """The rowids, in all groups, of messages with a word that contains the fragment. Reads every word."""
    found = db.value(
        "SELECT group_concat(doc) FROM index_entries WHERE term < ? AND instr(term, ?)", FIRST_UNIT, fragment
    )
    return np.unique(_parse(found))


def in_group(rowids: NDArray[np.int64], group: GroupKey) -> Arrivals:
    return rowids[rowids >> 32 == group] - (group << 32)


def words_starting(db: Database, prefix: str) -> list[str]:
    return db.column("SELECT term FROM index_words WHERE term >= ? AND term < ?", prefix, prefix + FIRST_UNIT)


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
