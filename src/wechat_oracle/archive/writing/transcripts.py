"""A file's text, written into the messages that carry the file."""

from collections import defaultdict

from msgspec.structs import replace

from wechat_oracle.archive.index import timeline, version
from wechat_oracle.archive.transcripts import UNREAD
from wechat_oracle.archive.writing.rows import Rows
from wechat_oracle.archive.writing.writer import Writer
from wechat_oracle.chat.ids import GroupKey, MsgId

BATCH = 200  # a favourite sticker is in thousands of messages, and other writers wait meanwhile


class TranscriptWriter(Writer):
    """Goes by row. `store` goes by likeness, and two pictures of one second without ids are alike."""

    def fill(self, path: str) -> int:
        """Write one batch, and count it."""
        db = self._db
        with db.write():
            version.require_current(db)
            waiting = db.rows(
                f"""SELECT m.group_key, msg_id, t, media.reading
                    FROM media CROSS JOIN messages m INDEXED BY messages_unread_by_file USING (media_key)
                    WHERE path = ? AND media.reading IS NOT NULL AND {UNREAD} LIMIT {BATCH}""",
                path,
            )
            times: defaultdict[GroupKey, dict[MsgId, int]] = defaultdict(dict)
            for group, msg_id, t, _ in waiting:
                times[group][msg_id] = t
            for group, time_of in times.items():
                self._fill_group(group, time_of, text=waiting[0][-1])
        return len(waiting)

    def _fill_group(self, group: GroupKey, time_of: dict[MsgId, int], text: str) -> None:
        nearby = Rows(self._db, group, []).in_seconds([*set(time_of.values())])
        changes = [
            (row, replace(row, post=replace(row.post, transcript=text))) for row in nearby if row.msg_id in time_of
        ]
        rows = Rows(self._db, group, [before.post for before, _ in changes])
        timeline.record(self._db, group, self._enrich(group, rows, changes))
