"""Looking for damage, in a time that does not grow with the archive."""

import sqlite3
import time
from contextlib import closing

from wechat_oracle.archive.database import ArchiveError, Database
from wechat_oracle.archive.index import version
from wechat_oracle.archive.index.timeline import BLOCK, RECORD
from wechat_oracle.archive.index.tokens import tokenize
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Group
from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import UserError

SAMPLED = 20  # messages at each end of a group


def check_pages(db: Database, seconds: float) -> bool:
    """Raise if the file is damaged. False: time ran out first."""
    with closing(sqlite3.connect(db.path)) as connection:
        deadline = time.monotonic() + seconds
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        try:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                return False
            verdict = str(error)
    if verdict != "ok":
        raise ArchiveError(f"{db.path} is damaged ({one_line(verdict)}). Restore it from a backup.")
    return True


def check_index(db: Database, groups: list[Group]) -> None:
    """Raise unless each group's oldest and newest messages are in both parts of the index."""
    version.require_current(db)
    with db.read():
        for group in groups:
            if not all(_is_indexed(db, group.key, arrival, body) for arrival, body in _sample(db, group.key)):
                raise UserError(f"The index lacks messages of {one_line(group.name)}. Run `wechat-oracle reindex`.")


def _sample(db: Database, group: GroupKey) -> list[tuple[int, str]]:
    sql = "SELECT arrival, iif(kind = 'text', body, '') FROM messages WHERE group_key = ? ORDER BY t {} LIMIT ?"
    return [row for order in ("ASC", "DESC") for row in db.rows(sql.format(order), group, SAMPLED)]


def _is_indexed(db: Database, group: GroupKey, arrival: int, body: str) -> bool:
    block, slot = divmod(arrival, BLOCK)
    size = db.value("SELECT length(records) FROM timeline WHERE group_key = ? AND block = ?", group, block) or 0
    return size > slot * RECORD.itemsize and all(
        db.value("SELECT 1 FROM text_index WHERE text_index MATCH ? AND rowid = ?", f'"{token}"', group << 32 | arrival)
        for token in tokenize([body])[0].split()[:1]
    )
