"""What deleting rows leaves behind. Each step can be repeated, so an interrupted `forget` is finished by the next."""

import time
from collections.abc import Callable, Sequence

from wechat_oracle.archive.database import LOCK_PATIENCE_SECONDS, ArchiveError, Database, as_json
from wechat_oracle.archive.erasing.plan import LISTED, Plan
from wechat_oracle.archive.index.erase import purge_words

_CARRIED = """SELECT msg_id, media_key FROM messages WHERE media_key
              UNION ALL SELECT msg_id, media_key FROM forwarded WHERE media_key"""


def unshared_media(db: Database, plans: Sequence[Plan]) -> int:
    """How many files no message would carry any more."""
    trims = [trim.after for plan in plans for trim in plan.trims.values()]
    leaving = {row.msg_id for row in trims}.union(*(plan.gone for plan in plans))
    files = [row.post.media for row in trims] + [line.media for row in trims for line in row.post.children]
    kept = {media.path for media in files if media}
    carried = db.stream(f"SELECT msg_id, path FROM ({_CARRIED}) JOIN media USING (media_key)")
    kept.update(path for msg_id, path in carried if msg_id not in leaving)
    return len(media_paths(db) - kept)


def media_paths(db: Database) -> set[str]:
    return set(db.column("SELECT path FROM media"))


def drop_unused_media(db: Database, delete: Callable[[str], None]) -> None:
    """A file goes before its row, which is the only record that it is waiting to go."""
    with db.write():
        unused = db.column(f"SELECT path FROM media WHERE media_key NOT IN (SELECT media_key FROM ({_CARRIED}))")
        for path in unused:
            delete(path)
        db.run(f"DELETE FROM media WHERE path IN {LISTED}", as_json(unused))
        _charge_remaining_groups(db)


def _charge_remaining_groups(db: Database) -> None:
    """A shared file that counted towards a forgotten group's disk use now counts towards one that still has it."""
    if db.value("SELECT 1 FROM media WHERE group_key NOT IN (SELECT group_key FROM groups)"):
        db.run(
            f"""UPDATE media SET group_key = heir.group_key
                FROM (SELECT c.media_key, min(group_key) AS group_key FROM ({_CARRIED}) c JOIN messages USING (msg_id)
                      GROUP BY 1) heir
                WHERE heir.media_key = media.media_key AND media.group_key NOT IN (SELECT group_key FROM groups)"""
        )
        db.run("UPDATE groups SET media_bytes = (SELECT total(size) FROM media WHERE group_key = groups.group_key)")


def rewrite_file(db: Database) -> None:
    """Leave no deleted byte in the index's segments, in free pages or in the write-ahead log."""
    purge_words(db)
    db.run("VACUUM")  # `secure_delete` would miss the copies that earlier updates left
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        if time.monotonic() > deadline:
            raise ArchiveError(f"Another program is still reading the old pages of {db.path}. Close it.")
        time.sleep(0.05)
