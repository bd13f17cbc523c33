"""A group's messages as arrays: what ranking and filters need to know without reading a row."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.messages import QUOTED
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.chat.message import Author

Records = NDArray[Any]
Positions = NDArray[np.int64]

BLOCK = 512
MAYBE, SURELY = 1, 2  # people often ask with a question word and no question mark
RECORD = np.dtype(
    [
        ("msg_id", "<u4"),  # 0: no message has this arrival any more
        ("t", "<u4"),
        ("member", "<u4"),
        ("quoted", "<i4"),  # the arrival of the message that it quotes, or -1
        ("seq", "<u2"),
        ("length", "<u2"),  # without what it quotes
        ("kind", "u1"),
        ("visibility", "u1"),
        ("talk", "?"),  # neither a slash command nor the bot's own
        ("asks", "u1"),  # 0, MAYBE or SURELY
    ]
)
_FIELDS = len(RECORD.descr)
_KIND_CODE = " ".join(f"WHEN '{kind}' THEN {about.code}" for kind, about in KINDS.items())


def record(db: Database, group: GroupKey, ids: Collection[MsgId]) -> None:
    """Write these messages' records again, from their rows."""
    # As one text, the numbers are fetched in half the time.
    numbers = db.value(
        f"""SELECT group_concat(printf('%d{",%d" * _FIELDS}',
                m.arrival, m.msg_id, m.t, coalesce(m.member_key, 0), coalesce(quoted.arrival, -1),
                min(m.seq, 65535), min(max(m.length - length(m.quote_text), 0), 65535),
                CASE m.kind {_KIND_CODE} END, m.visibility, NOT m.command AND m.author != {Author.BOT:d},
                iif(m.body GLOB '*[?？吗嗎么麼咋哪谁誰啥求]*', iif(m.body GLOB '*[?？吗嗎]*', {SURELY}, {MAYBE}), 0)))
            FROM json_each(?) CROSS JOIN messages m ON m.msg_id = value {QUOTED}""",
        as_json(sorted(ids)),
    )
    arrivals, *fields = np.fromstring(numbers or "", np.int64, sep=",").reshape(-1, 1 + _FIELDS).T
    fresh = np.rec.fromarrays(fields, RECORD)
    blocks, slots = np.divmod(arrivals, BLOCK)
    revision = 1 + (db.value("SELECT max(revision) FROM timeline WHERE group_key = ?", group) or 0)
    for block in np.unique(blocks).tolist():
        here = blocks == block
        stored = db.value("SELECT records FROM timeline WHERE group_key = ? AND block = ?", group, block) or b""
        size = (int(slots[here].max()) + 1) * RECORD.itemsize
        records = np.frombuffer(bytearray(stored.ljust(size, b"\0")), RECORD)
        records[slots[here]] = fresh[here]
        db.run("INSERT OR REPLACE INTO timeline VALUES (?, ?, ?, ?)", group, block, revision, records.tobytes())


def clear(db: Database) -> None:
    # Revisions only rise, so that a running search notices.
    db.run("UPDATE timeline SET records = x'', revision = revision + 1")


class Timeline:
    """The records in memory. An `arrival` indexes `records`; a position is a place in chat order."""

    def __init__(self, group: GroupKey) -> None:
        self.group = group
        self.records: Records = np.zeros(0, RECORD)
        self.arrival_at = np.zeros(0, np.int32)
        self.position_of = np.zeros(0, np.int32)
        self.time_at = np.zeros(0, np.uint32)
        self.mean_length = 1.0
        self._room = self.records
        self._revision = 0

    def __len__(self) -> int:
        return len(self.records)

    def at(self, positions: NDArray[Any]) -> Records:
        return self.records.take(self.arrival_at[positions])

    def quoted_by(self, positions: Positions) -> Positions:
        """The position of the message that each quotes, or -1."""
        records = self.at(positions)
        quotes = (records["quoted"] >= 0) & (records["msg_id"] != 0)
        return np.where(quotes, self.position_of[records["quoted"]], -1).astype(np.int64)

    def refresh(self, db: Database) -> None:
        """Read the blocks that changed since the last time."""
        revision = db.value("SELECT max(revision) FROM timeline WHERE group_key = ?", self.group) or 0
        if revision == self._revision:
            return
        known, count = len(self), db.value("SELECT arrivals FROM groups WHERE group_key = ?", self.group)
        if count + BLOCK > len(self._room):
            self._room = np.zeros(count + count // 8 + 2 * BLOCK, RECORD)
            self._room.view("u1")[: self.records.nbytes] = self.records.view("u1")
        self.records = self._room[:count]
        room, size = self._room.view("u1").data, BLOCK * RECORD.itemsize
        for block, stored in db.stream(
            "SELECT block, records FROM timeline WHERE group_key = ? AND revision > ?", self.group, self._revision
        ):
            start = block * size
            room[start : start + size] = stored.ljust(size, b"\0")
        self._revision = revision
        self.mean_length = max(1.0, float(self.records["length"].mean()))
        if count > known:
            self._place(np.arange(known, count, dtype=np.int32))

    def _place(self, arrivals: NDArray[np.int32]) -> None:
        """Fit new messages into chat order, sorting only from the earliest of them on."""
        times, seqs = self.records["t"], self.records["seq"]
        kept = int(self.time_at.searchsorted(times[arrivals].min()))
        tail = np.concatenate([self.arrival_at[kept:], arrivals])
        tail = tail[np.argsort(times[tail].astype(np.int64) << 16 | seqs[tail], kind="stable")]
        self.arrival_at = np.concatenate([self.arrival_at[:kept], tail])
        self.time_at = np.concatenate([self.time_at[:kept], times[tail]])
        self.position_of = np.concatenate([self.position_of, arrivals])
        self.position_of[tail] = np.arange(kept, len(self))
