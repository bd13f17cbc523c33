"""A picture for a model that someone else runs: the file itself when clients accept it, or else a smaller copy."""

import base64
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MAX_BYTES = 700_000  # 1 MB in base64, at which some clients refuse a result
MAX_SIDE = 2000
MAX_SLICES = 3


class Attachment(NamedTuple):
    base64: str
    mime_type: str


def attach(path: Path) -> list[Attachment]:
    """A long screenshot comes in slices, top first. Raises UserError for a file that is no picture."""
    from PIL import Image

    from wechat_oracle.llm.pictures import encode

    # Whatever is wrong with the file, `encode` meets it again and names it.
    with suppress(Exception), Image.open(path, formats=("JPEG", "PNG", "GIF", "WEBP")) as picture:
        if path.stat().st_size <= MAX_BYTES and max(picture.size) <= MAX_SIDE:
            picture.load()
            return [Attachment(base64.b64encode(path.read_bytes()).decode(), Image.MIME[picture.format or ""])]
    return [Attachment(part["image_url"]["url"].partition(",")[2], "image/jpeg") for part in encode(path, MAX_SLICES)]
