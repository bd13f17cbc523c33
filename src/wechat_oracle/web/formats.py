"""Which files a browser may show or play. Any other is a download, since it may be a page or a script."""

import re
from pathlib import Path, PurePath

from PIL import Image

from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.pictures import FORMATS, MAX_PIXELS

_VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm")
_SOUNDS = {
    rb"RIFF....WAVE": "audio/wav",
    rb"ID3|\xff[\xe2-\xff]": "audio/mpeg",
    rb"OggS": "audio/ogg",
    rb"....ftyp": "audio/mp4",
}


def is_video(media: MediaFile) -> bool:
    """Some sources keep only a still of a video."""
    return PurePath(media.path).suffix in _VIDEO_SUFFIXES


def picture_type(path: Path) -> str | None:
    """By its header, not its name. A small file can unpack into more pixels than a browser survives."""
    try:
        with Image.open(path, formats=FORMATS) as picture:
            kind = "JPEG" if picture.format == "MPO" else picture.format  # a phone's JPEG with a second frame
            return f"image/{kind}".lower() if picture.width * picture.height <= MAX_PIXELS else None
    except Exception:  # a decoder may raise anything for a damaged file
        return None


def sound_type(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(12)
    return next((kind for start, kind in _SOUNDS.items() if re.match(start, head, re.DOTALL)), None)
