"""Importing an export file."""

import time
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.writing.erasures import without_erased
from wechat_oracle.chat.incoming import Batch
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import MediaStore
from wechat_oracle.sources.chunks import Chunk, Reader, chunks_of
from wechat_oracle.sources.weflow import export

READERS: dict[str, Reader] = {"weflow": export.read}

_COURTESY_SECONDS = 0.1


class Report(Struct):
    path: str
    read: int = 0
    added: int = 0
    duplicates: int = 0
    skipped: int = 0


def exports_in(path: Path) -> list[Path]:
    """The file itself, or the exports in a folder and the folders within it."""
    if not path.exists():
        raise UserError(f"There is no file or folder at {path}. Check the path.")
    if not path.is_dir():
        return [path]
    # Media folders hold files that members sent, which may be JSON too.
    found = [file for file in path.rglob("*.json") if not {"file", "media"} & set(file.relative_to(path).parts[:-1])]
    if not found:
        raise UserError(f"There is no .json export in {path}. Export the chat from WeFlow as JSON.")
    return sorted(found)


def import_file(
    archive: Archive, media: MediaStore, path: Path, reader: Reader, on_chunk: Callable[[Chunk], None]
) -> Report:
    """Store what can be read of the file. `on_chunk` hears of progress and problems as each batch commits."""
    archive.db.expect_bulk_writes()
    writer, bad_rows = archive.writer(), 0
    commits = archive.db.outside_commits()
    for chunk in chunks_of(reader, path, archive.zone):
        if chunk.batch:
            _keep_media(media, without_erased(archive.db, chunk.batch), chunk.media_sources)
            # A running bot needs several commits in a row for one reply: stand back while it makes them.
            for _ in range(5):
                if commits == (commits := archive.db.outside_commits()):
                    break
                time.sleep(_COURTESY_SECONDS)
            writer.store(chunk.batch)
        bad_rows += len(chunk.problems)
        on_chunk(chunk)
    tally = writer.tally
    skipped = bad_rows + tally.erased
    return Report(str(path), tally.added + tally.duplicates + skipped, tally.added, tally.duplicates, skipped)


def _keep_media(store: MediaStore, batch: Batch, sources: dict[str, str]) -> None:
    if sources:
        for post in batch.posts:
            for media in filter(None, [post.media, *(child.media for child in post.children)]):
                store.keep(media, Path(sources[media.path]))
