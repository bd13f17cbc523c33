"""The archive, its index and its disk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wechat_oracle.archive import health
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.old_archive import is_old_archive
from wechat_oracle.errors import UserError
from wechat_oracle.service.backups import SPARE_BYTES
from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_reading

READING_SECONDS = 2


def check_storage(settings: Settings) -> list[Check]:
    path = settings.archive_path.absolute()
    try:
        if not path.exists():
            fix = "`setup`, `run` or an import makes it. If you have one elsewhere, set WO_DATA_DIR."
            found = [Check("database", "warn", f"There is no archive at {path} yet.", fix)]
        elif is_old_archive(path):
            fix = "Stop 0.1, then run `wechat-oracle setup` to convert it."
            found = [Check("database", "warn", f"{path} is an archive of WeChat Oracle 0.1.", fix)]
        else:
            with archive_for_reading(settings) as archive:
                found = [_database(archive), _index(archive)]
    except UserError as error:
        found = [Check.of("database", "fail", error)]
    return [*found, _disk(path)]


@contextmanager
def archive_or_scratch(settings: Settings) -> Iterator[Archive]:
    """Other checks need an archive, if only for the meter, and must work when there is no usable one."""
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(archive_for_reading(settings))
            health.check_pages(archive.db, 0.1)
        except UserError:
            folder = stack.enter_context(TemporaryDirectory(prefix="wechat-oracle-check-"))
            archive = stack.enter_context(Archive(Path(folder, "scratch.db"), settings.zone, create=True))
        yield archive


def _database(archive: Archive) -> Check:
    whole, groups = health.check_pages(archive.db, READING_SECONDS), archive.groups.all()
    detail = f"{sum(group.messages for group in groups):,} messages in {len(groups)} group(s), at {archive.path}."
    return Check("database", "ok", detail + " Only part was read; a backup checks all of it." * (not whole))


def _index(archive: Archive) -> Check:
    try:
        health.check_index(archive.db, archive.groups.all())
    except UserError as error:
        return Check.of("index", "fail", error)
    return Check("index", "ok", "It holds each group's oldest and newest messages.")


def _disk(path: Path) -> Check:
    folder = next((parent for parent in path.parents if parent.exists()), path.parent)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        return Check("disk", "fail", f"Cannot write in {folder}.", "Check its permissions, or set WO_DATA_DIR.")
    if (free := shutil.disk_usage(folder).free) < SPARE_BYTES:
        return Check("disk", "warn", f"Only {free / 1e6:.0f} MB is free, so backups stop.", "Free some disk space.")
    return Check("disk", "ok", f"{free / 1e9:.1f} GB free.")
