"""Keep, search and talk to a WeChat group's history."""

from os import PathLike
from typing import TYPE_CHECKING

from wechat_oracle.errors import UserError

if TYPE_CHECKING:
    from wechat_oracle.archive.archive import Archive

__all__ = ["UserError", "open_archive"]


def open_archive(path: str | PathLike[str], *, timezone: str | None = None) -> Archive:
    """Open an existing archive. `timezone` decides what a date in a filter means (default: the machine's)."""
    # Imported here so that the command line starts without the archive's libraries.
    from wechat_oracle.archive.archive import Archive
    from wechat_oracle.chat.periods import zone_named

    return Archive(path, zone_named(timezone))
