"""Converting the archive of WeChat Oracle 0.1 in place.

The old file keeps its name until one rename puts the finished new one there, so an interruption loses nothing.
"""

import filecmp
import os
import shutil
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.old_archive import is_old_archive, open_old_archive, settle
from wechat_oracle.errors import UserError
from wechat_oracle.service.settings import Settings


def convert_old_archive(settings: Settings, tell: Callable[[str], None]) -> None:
    """If the archive is one of 0.1, convert it and `tell` the owner. Call this before opening it for writing."""
    path = settings.archive_path.resolve()
    if not is_old_archive(path):
        return
    from filelock import FileLock

    with FileLock(f"{path}.upgrade.lock"):
        if not is_old_archive(path):  # another of our processes has just done it
            return
        settle(path)
        tell(f"Converting {path} from WeChat Oracle 0.1. Stopping now would lose nothing.")
        kept = _keep_copy(path)
        new = path.with_name(f"{path.name}.converting")
        try:
            _remove(new)
            outcome = _build(settings, kept, new)
            settle(new)
            settle(path)
            if not filecmp.cmp(path, kept, shallow=False):
                raise UserError(f"{path} changed while it was being converted. Stop WeChat Oracle 0.1, then try again.")
            new.replace(path)
        finally:
            _remove(new)
    tell(f"Converted {outcome}. The old database is kept as {kept}.")


def _keep_copy(path: Path) -> Path:
    """A copy of the old database beside it: a new one, or the one that an interrupted conversion made."""
    names = (f"{path.stem}-0.1{f'-{number}' * (number > 1)}{path.suffix}" for number in count(1))
    kept = next(
        copy for copy in map(path.with_name, names) if not copy.exists() or filecmp.cmp(path, copy, shallow=False)
    )
    if not kept.exists():
        part = path.with_name(f"{path.name}.part")
        try:
            with path.open("rb") as original, part.open("wb") as copy:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())
            part.replace(kept)
        finally:
            part.unlink(missing_ok=True)
    return kept


def _build(settings: Settings, old_path: Path, new_path: Path) -> str:
    """Import into a new archive, check that every message is accounted for, and say how it went."""
    from wechat_oracle.media.store import MediaStore
    from wechat_oracle.service.backups import personas_folder
    from wechat_oracle.sources import oracle
    from wechat_oracle.sources.backfill import import_file
    from wechat_oracle.sources.chunks import Chunk

    def refuse(cause: str) -> UserError:
        return UserError(
            f"{settings.archive_path} was not converted: {cause.rstrip('.')}. To go on with what can be read, "
            f"move that file away and run `wechat-oracle ingest backfill {old_path}`."
        )

    with open_old_archive(old_path) as old:
        expected, media_missing = old.counts()

    def on_chunk(chunk: Chunk) -> None:
        nonlocal media_missing
        media_missing -= sum(bool(post.media) for batch in chunk.batches for post in batch.posts)
        if chunk.failure or chunk.problems:
            raise refuse(chunk.failure or f"{chunk.problems[0].where} cannot be read ({chunk.problems[0].cause})")

    reader = partial(oracle.read, media_folder=settings.data_dir / "media")
    with Archive(new_path, settings.zone, create=True) as archive:
        report = import_file(archive, MediaStore(settings.media_path), old_path, reader, on_chunk)
        stored = sum(group.messages for group in archive.groups.all())
        if stored + report.duplicates != expected:
            raise refuse(f"it has {expected:,} messages, but {stored + report.duplicates:,} arrived")
        oracle.carry_memory(archive, old_path, personas_folder(settings))
    repeats = f", of which {report.duplicates:,} were repeats" * bool(report.duplicates)
    return f"{expected:,} messages{repeats}" + f"; {media_missing:,} media file(s) were not found" * bool(media_missing)


def _remove(database: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
