"""Opening the archive that the settings name."""

from wechat_oracle.archive.archive import Archive
from wechat_oracle.service.settings import Settings


def archive_for_reading(settings: Settings) -> Archive:
    return Archive(settings.archive_path, settings.zone)


def archive_for_writing(settings: Settings) -> Archive:
    return Archive(settings.archive_path, settings.zone, create=True)
