from pathlib import Path
from typing import Annotated

import typer

from wechat_oracle.errors import UserError


def backup(
    destination: Annotated[
        Path | None,
        typer.Argument(help="A new or empty folder, or a backup to replace. Default: a dated folder in data/backups."),
    ] = None,
) -> None:
    """Copy the archive with its media, also while it is running."""
    from wechat_oracle.service.backups import back_up
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    with archive_for_reading(settings):
        folder, manifest, lacking = back_up(settings, destination)
    print(f"Backed up {manifest.messages:,} messages and {manifest.media_files:,} media file(s) to {folder}")
    if lacking:
        raise UserError(
            f"{len(lacking):,} media file(s), such as {settings.media_path / lacking[0]}, are missing or damaged, "
            "so the backup has no good copy of them. Import their export again, or check WO_MEDIA_DIR."
        )
