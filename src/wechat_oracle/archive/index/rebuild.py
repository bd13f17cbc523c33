"""Making the index again from the messages."""

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.index import text_index, timeline, version
from wechat_oracle.archive.messages import Messages
from wechat_oracle.chat.message import Audience

_BATCH = 10_000


def rebuild(db: Database) -> None:
    """One commit, so that an interruption leaves the old index as it was."""
    with db.write():
        text_index.clear(db)
        timeline.clear(db)
        for group in db.column("SELECT group_key FROM groups"):
            ids = sorted(db.column("SELECT msg_id FROM messages WHERE group_key = ?", group))
            for start in range(0, len(ids), _BATCH):
                batch = ids[start : start + _BATCH]
                arrivals = db.column(
                    "SELECT arrival FROM messages WHERE msg_id BETWEEN ? AND ? AND +group_key = ? ORDER BY msg_id",
                    *(batch[0], batch[-1], group),
                )
                texts = [message.text for message in Messages(db).load(batch, Audience.OWNER)]
                text_index.add(db, group, arrivals, texts)
                timeline.record(db, group, batch)
        version.mark_current(db)
