"""Taking erased messages out of the index for good."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.index import text_index
from wechat_oracle.archive.index.timeline import BLOCK, RECORD
from wechat_oracle.archive.messages import Messages
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience

_BATCH = 10_000


def add_words(db: Database, group: GroupKey, ids: Collection[MsgId]) -> None:
    for arrivals, texts in _texts(db, ids):
        text_index.add(db, group, arrivals, texts)


def remove_words(db: Database, group: GroupKey, ids: Collection[MsgId]) -> None:
    """Call this while the rows are still as they were indexed."""
    for arrivals, texts in _texts(db, ids):
        text_index.remove(db, group, arrivals, texts)


def blank_records(db: Database, group: GroupKey, ids: Collection[MsgId]) -> None:
    """Mark the messages as gone. Each keeps its place in time, on which another process's cached order rests."""
    blocks, slots = np.divmod(np.array(_arrivals(db, sorted(ids)), np.int64), BLOCK)
    revision = 1 + (db.value("SELECT max(revision) FROM timeline WHERE group_key = ?", group) or 0)
    touched, starts = np.unique(blocks, return_index=True)
    for block, here in zip(touched.tolist(), np.split(slots, starts)[1:], strict=True):
        stored = db.value("SELECT records FROM timeline WHERE group_key = ? AND block = ?", group, block)
        records = np.frombuffer(bytearray(stored), RECORD)
        for name, blank in (("msg_id", 0), ("member", 0), ("quoted", -1)):
            records[name][here] = blank
        db.run("INSERT OR REPLACE INTO timeline VALUES (?, ?, ?, ?)", group, block, revision, records.tobytes())


def purge_words(db: Database) -> None:
    """FTS5 keeps a deleted word, twice, until its segments are merged into one."""
    with db.write():
        # `optimize` leaves a lone segment alone, even one with deletions in it, so give it a second.
        text_index.add(db, GroupKey(0), [0], ["x"])
        text_index.remove(db, GroupKey(0), [0], ["x"])
        db.run("INSERT INTO text_index (text_index) VALUES ('optimize')")


def _texts(db: Database, ids: Collection[MsgId]) -> Iterator[tuple[list[int], list[str]]]:
    ordered = sorted(ids)
    for start in range(0, len(ordered), _BATCH):
        batch = ordered[start : start + _BATCH]
        yield _arrivals(db, batch), [message.text for message in Messages(db).load(batch, Audience.OWNER)]


def _arrivals(db: Database, ids: Sequence[MsgId]) -> list[int]:
    return db.column("SELECT arrival FROM json_each(?) CROSS JOIN messages ON msg_id = value", as_json(ids))
