"""Opening the archive that the settings name."""

import sys

from wechat_oracle.archive.archive import Archive
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.upgrade import convert_old_archive


def archive_for_reading(settings: Settings) -> Archive:
    return Archive(settings.archive_path, settings.zone)


def archive_for_writing(settings: Settings) -> Archive:
    convert_old_archive(settings, lambda text: print(text, file=sys.stderr))
    return Archive(settings.archive_path, settings.zone, create=True)
