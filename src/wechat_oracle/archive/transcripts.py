"""The pictures and voice notes that wait to be read, and what came of reading each file."""

from typing import Literal, NamedTuple

from wechat_oracle.archive.database import Database

Medium = Literal["picture", "voice"]

# Word for word the condition of the two indexes, or SQLite cannot use them.
UNREAD = "m.transcript IS NULL AND m.media_key IS NOT NULL AND kind IN ('image', 'sticker', 'voice')"
_QUEUE = "messages m INDEXED BY messages_unread"
_IN_QUEUE = f"(kind = 'voice') = (? = 'voice') AND {UNREAD}"


class Unread(NamedTuple):
    """The file of a waiting message. It is known by its path, because an erased file's key may be used again."""

    path: str
    known: bool  # it was read for an earlier message


class Transcripts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def waiting(self, medium: Medium) -> int:
        return int(self._db.value(f"SELECT count(*) FROM {_QUEUE} WHERE {_IN_QUEUE}", medium))

    def newest(self, medium: Medium) -> Unread | None:
        rows = self._db.rows(
            f"""SELECT path, media.reading IS NOT NULL FROM {_QUEUE} CROSS JOIN media USING (media_key)
                WHERE {_IN_QUEUE} ORDER BY t DESC LIMIT 1""",
            medium,
        )
        return Unread(*rows[0]) if rows else None

    def known(self, medium: Medium) -> list[str]:
        """The files of waiting messages that need no engine."""
        return self._db.column(
            f"""SELECT DISTINCT path FROM {_QUEUE} CROSS JOIN media USING (media_key)
                WHERE {_IN_QUEUE} AND media.reading IS NOT NULL""",
            medium,
        )

    def record(self, path: str, text: str, failure: str | None = None) -> bool:
        """Keep a file's reading, unless it has been erased meanwhile."""
        with self._db.write():
            update = "UPDATE media SET reading = ?, failure = ? WHERE path = ? RETURNING 1"
            return bool(self._db.rows(update, text, failure, path))

    def hand_out(self, path: str) -> int:
        """Give the file's text to the messages that wait for it, and count them."""
        from wechat_oracle.archive.writing.transcripts import TranscriptWriter  # numpy, which `status` does without

        writer, total = TranscriptWriter(self._db), 0
        while filled := writer.fill(path):
            total += filled
        return total

    def failed(self) -> int:
        return int(self._db.value("SELECT count(*) FROM media WHERE failure IS NOT NULL"))

    def retry_failed(self) -> None:
        # Neither an empty transcript nor a missing one is in the index, so it stays as it is.
        with self._db.write():
            self._db.run(
                """UPDATE messages SET transcript = NULL
                   WHERE transcript = '' AND media_key IN (SELECT media_key FROM media WHERE failure IS NOT NULL)"""
            )
            self._db.run("UPDATE media SET reading = NULL, failure = NULL WHERE failure IS NOT NULL")

    def last_start(self, engine: str) -> str | None:
        """Why the engine did not start the last time. Empty: it did. None: it was never tried."""
        problem: str | None = self._db.value("SELECT value FROM facts WHERE name = 'engine ' || ?", engine)
        return problem

    def note_start(self, engine: str, problem: str) -> None:
        if problem != self.last_start(engine):
            with self._db.write():
                self._db.run("INSERT OR REPLACE INTO facts VALUES ('engine ' || ?, ?)", engine, problem)
