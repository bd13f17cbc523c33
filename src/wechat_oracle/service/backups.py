"""Backups: a whole one on request, and the database alone once a day."""

import asyncio
import hashlib
import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from threading import Event
from typing import NamedTuple

import msgspec
from filelock import FileLock, Timeout
from loguru import logger

from wechat_oracle.archive.snapshot import flush, take_snapshot
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import MediaStore, describe
from wechat_oracle.service.settings import Settings

DATABASE, MEDIA, PERSONAS, MANIFEST = "wechat-oracle.db", "media", "personas", "backup.json"

DAILY_COPIES = 3
SPARE_BYTES = 1 << 30  # a backup leaves this much of the archive's own disk free
FIRST_LOOK_SECONDS, LOOK_SECONDS, RETRY_SECONDS = 10, 60, 3600
PATIENCE_SECONDS = 60  # for the daily copy to finish

_DAILY = "daily-????-??-??.db"
_SYSTEM_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class Manifest(msgspec.Struct):
    created: datetime
    messages: int
    media_files: int
    database_sha256: str


class Backup(NamedTuple):
    folder: Path
    manifest: Manifest
    lacking: list[str]  # media that is missing or damaged in the archive itself


def backups_folder(settings: Settings) -> Path:
    return settings.data_dir / "backups"


def personas_folder(settings: Settings) -> Path:
    return settings.agent_personas_dir or settings.data_dir / PERSONAS


def back_up(settings: Settings, destination: Path | None = None) -> Backup:
    """Copy the archive, its media and the personas into a folder, which appears only once it is complete."""
    now, personas = datetime.now(settings.zone), personas_folder(settings)
    folder = (destination or backups_folder(settings) / f"{now:%Y-%m-%d-%H%M%S}").expanduser().resolve()
    _check_destination(settings, folder)
    with _workshop(settings, folder.parent, patience=PATIENCE_SECONDS) as workshop:
        made = workshop / "new"
        made.mkdir(mode=0o700)
        _require_room(settings, made, _database_size(settings))
        snapshot = take_snapshot(settings.archive_path, made / DATABASE)
        _require_room(settings, made, sum(media.size for media in snapshot.media))
        # The backup that this one replaces may hold the last good copy of a file.
        store, origins = MediaStore(made / MEDIA), [settings.media_path, folder / MEDIA]
        lacking = [media.path for media in snapshot.media if not _copy_media(media, origins, store)]
        for persona in filter(Path.is_file, personas.glob("*.yaml")):  # `copytree` would bring looser permissions along
            copy = made / PERSONAS / persona.name
            copy.parent.mkdir(mode=0o700, exist_ok=True)
            shutil.copyfile(persona, copy)
        manifest = Manifest(now, snapshot.messages, len(snapshot.media) - len(lacking), _sha256(made / DATABASE))
        (made / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        for file in filter(Path.is_file, made.rglob("*")):
            flush(file)
        _check_destination(settings, folder)
        try:
            if folder.exists():
                folder.rename(workshop / "old")
            made.rename(folder)
        except BaseException:
            if not folder.exists():
                with suppress(FileNotFoundError):
                    (workshop / "old").rename(folder)
            raise
    return Backup(folder, manifest, lacking)


async def back_up_daily(settings: Settings) -> None:
    """A job for `run`. It goes by the calendar and the files that are there, so restarts and sleep change nothing."""
    stop, pause = Event(), FIRST_LOOK_SECONDS
    try:
        while True:
            await asyncio.sleep(pause)
            try:
                await asyncio.to_thread(back_up_today, settings, stop)
                pause = LOOK_SECONDS
            except (UserError, OSError) as error:
                logger.warning("Skipped the daily backup, and will try again in an hour. {}", error)
                pause = RETRY_SECONDS
    finally:
        stop.set()  # or Ctrl+C would wait for the copy


def back_up_today(settings: Settings, stop: Event | None = None) -> None:
    """Make today's copy of the database unless it exists, and only then drop the oldest."""
    folder = backups_folder(settings)
    today = folder / f"daily-{datetime.now(settings.zone):%Y-%m-%d}.db"
    if today.exists():
        return
    with _workshop(settings, folder) as workshop:
        _require_room(settings, workshop, _database_size(settings))
        take_snapshot(settings.archive_path, workshop / DATABASE, stop)
        (workshop / DATABASE).replace(today)
    logger.info("Backed up the database to {}", today)
    # One that a wrong clock dated in the future counts as the oldest.
    for old in sorted(folder.glob(_DAILY), key=lambda copy: (copy <= today, copy))[:-DAILY_COPIES]:
        old.unlink()


def _check_destination(settings: Settings, folder: Path) -> None:
    in_use = [path.resolve() for path in (settings.archive_path, settings.data_dir, settings.media_path)]
    in_use.append(personas_folder(settings).resolve())
    copied = [path.resolve() for path in (settings.media_path, settings.data_dir / PERSONAS)]
    if any(path.is_relative_to(folder) for path in in_use) or any(map(folder.is_relative_to, copied)):
        raise UserError(f"{folder} overlaps the archive's own files. Name a new folder somewhere else.")
    if os.path.ismount(folder):
        raise UserError(f"{folder} is a whole disk. Name a folder on it, such as {folder / 'wechat-backup'}.")
    if folder.exists() and not (folder.is_dir() and _is_replaceable(folder)):
        raise UserError(f"{folder} holds something other than an untouched backup. Name a new or empty folder.")


def _is_replaceable(folder: Path) -> bool:
    """Whether it is empty or a backup. One that has been put to use as an archive is a backup no longer."""
    entries = {entry.name for entry in folder.iterdir()} - _SYSTEM_LITTER
    if not entries:
        return True
    if not {DATABASE, MANIFEST} <= entries <= {DATABASE, MANIFEST, MEDIA, PERSONAS}:
        return False
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except msgspec.DecodeError:
        return False
    return manifest.database_sha256 == _sha256(folder / DATABASE)


@contextmanager
def _workshop(settings: Settings, parent: Path, patience: float = 0) -> Iterator[Path]:
    """A private folder on the destination's disk. Its name is fixed, so the next backup clears a killed one's."""
    archive = settings.archive_path.resolve()
    workshop = parent / f".unfinished-backup-{zlib.crc32(bytes(archive)):08x}"
    try:
        lock = FileLock(f"{archive}.backup.lock").acquire(timeout=patience)
    except Timeout as error:
        raise UserError(f"Another backup of {archive} is being made. Try again when it is done.") from error
    with lock:
        shutil.rmtree(workshop, ignore_errors=True)
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        workshop.mkdir(mode=0o700)
        try:
            yield workshop
        finally:
            shutil.rmtree(workshop, ignore_errors=True)


def _database_size(settings: Settings) -> int:
    size = settings.archive_path.stat().st_size
    with suppress(FileNotFoundError):
        size += Path(f"{settings.archive_path}-wal").stat().st_size
    return size


def _require_room(settings: Settings, folder: Path, size: int) -> None:
    needed = size + SPARE_BYTES * (folder.stat().st_dev == settings.archive_path.stat().st_dev)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise UserError(f"The disk has {free >> 20:,} MB free and a backup needs {needed >> 20:,}. Free some space.")


def _copy_media(media: MediaFile, origins: Sequence[Path], store: MediaStore) -> bool:
    """Copy the file, and say whether the copy has the content that its name promises."""
    copy = store.root / media.path
    for source in filter(Path.is_file, (origin / media.path for origin in origins)):
        copy.unlink(missing_ok=True)
        store.keep(media, source)
        if describe(copy) == media:
            return True
    return False


def _sha256(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
