"""Importing an export file."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from wechat_oracle.archive.archive import Archive
from wechat_oracle.media.store import MediaStore
from wechat_oracle.sources.chunks import Chunk, chunks_of
from wechat_oracle.sources.formats import Reader
from wechat_oracle.sources.storing import store_with_media

_COURTESY_SECONDS = 0.1


class Report(Struct):
    path: str
    read: int = 0
    added: int = 0
    duplicates: int = 0
    skipped: int = 0


def import_file(
    archive: Archive, media: MediaStore, path: Path, reader: Reader, on_chunk: Callable[[Chunk], None]
) -> Report:
    with closing(chunks_of(reader, [path], archive.zone)) as chunks:
        return import_next(archive, media, path, chunks, on_chunk)


def import_next(
    archive: Archive, media: MediaStore, path: Path, chunks: Iterator[Chunk], on_chunk: Callable[[Chunk], None]
) -> Report:
    """Store what can be read of the next file. `on_chunk` hears of progress and problems as each part commits."""
    archive.db.expect_bulk_writes()
    writer, bad_rows = archive.writer(), 0
    commits = archive.db.outside_commits()
    for chunk in chunks:
        # A running bot needs several commits in a row for one reply: stand back while it makes them.
        for _ in range(5):
            if commits == (commits := archive.db.outside_commits()):
                break
            time.sleep(_COURTESY_SECONDS)
        for batch in chunk.batches:
            store_with_media(archive, writer, batch, media, chunk.media_sources)
        bad_rows += len(chunk.problems)
        on_chunk(chunk)
        if chunk.last:
            break
    tally = writer.tally
    skipped = bad_rows + tally.erased
    return Report(str(path), tally.added + tally.duplicates + skipped, tally.added, tally.duplicates, skipped)
