"""The media folder. A file is named by its content, so each is kept once."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path, PurePath

from wechat_oracle.chat.content import MediaFile


def describe(source: Path) -> MediaFile:
    """What the file will be called in the folder."""
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        size = file.tell()
    return MediaFile(f"{digest[:2]}/{digest}{safe_suffix(source)}", size)


def safe_suffix(path: PurePath) -> str:
    return path.suffix.lower() if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", path.suffix) else ""


class MediaStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def free_bytes(self) -> int:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        return shutil.disk_usage(self.root).free

    def keep(self, media: MediaFile, source: Path) -> bool:
        """Copy the file in, whole or not at all. False: it was there already."""
        target = self.root / media.path
        if target.is_file() and target.stat().st_size == media.size:
            return False
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.parent.mkdir(mode=0o700, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=target.parent, suffix=".part")
        try:
            with os.fdopen(handle, "wb") as copy, source.open("rb") as original:
                shutil.copyfileobj(original, copy)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
        return True

    def remove(self, media: MediaFile) -> None:
        (self.root / media.path).unlink(missing_ok=True)
