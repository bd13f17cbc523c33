"""A picture as every vision endpoint takes it: JPEG, of a modest size, with none of the file's metadata."""

import base64
import io
import math
import warnings
from itertools import pairwise
from pathlib import Path

from PIL import Image, ImageOps

from wechat_oracle.chat.pictures import FORMATS, require_decodable
from wechat_oracle.errors import UserError
from wechat_oracle.llm.completion import Json

AREA = 1300 * 1300  # providers scale a larger picture down to this
SHORTEST, LONGEST = 32, 4000  # sides that every provider accepts, in any ratio
TALL = 2.5  # height over width. A phone's screen is less
OVERLAP = 0.04  # of the width, so that a line of text that one slice cuts is whole in the next

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit is stricter


def encode(path: Path, most: int) -> list[Json]:
    """The parts of a message that show the picture. A tall one is cut into at most `most` slices, top first."""
    try:
        with Image.open(path, formats=FORMATS) as picture:
            picture.draft("RGB", (1300, 1300))  # a large JPEG can be decoded small
            require_decodable(*picture.size)
            ImageOps.exif_transpose(picture, in_place=True)
            width, height = picture.size
            count = min(most, math.ceil(height / width / TALL))
            edges = [height * index // count for index in range(count + 1)]
            return [
                _part(picture.crop((0, top, width, min(height, bottom + int(width * OVERLAP)))))
                for top, bottom in pairwise(edges)
            ]
    except Exception as error:  # a decoder may raise anything for a damaged file
        raise UserError(f"Cannot read the picture {path}: {error}. Import it again if you have a good copy.") from error


def _part(picture: Image.Image) -> Json:
    scale = min(1, math.sqrt(AREA / (picture.width * picture.height)), LONGEST / max(picture.size))
    width, height = (max(1, int(side * scale)) for side in picture.size)
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        picture = picture.point(lambda level: level / 256)
    scaled = picture.convert("RGBA" if picture.has_transparency_data else "RGB").resize((width, height))
    page = Image.new("RGB", (max(width, SHORTEST), max(height, SHORTEST)), "white")
    page.paste(scaled, mask=scaled if scaled.has_transparency_data else None)
    jpeg = io.BytesIO()
    page.save(jpeg, "JPEG", quality=88)
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
