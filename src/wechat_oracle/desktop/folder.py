"""The per-user folder that all our programs share, whichever folder they were started in."""

import os
from pathlib import Path

from platformdirs import user_state_path


def state_folder(chosen: Path | None = None) -> Path:
    """The one `chosen`, else WO_STATE_DIR, else the system's place for it. Made if missing."""
    folder = Path(chosen or os.environ.get("WO_STATE_DIR") or user_state_path("wechat-oracle", appauthor=False))
    folder = folder.expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
