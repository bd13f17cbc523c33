"""The words in a picture, by RapidOCR."""

from collections.abc import Iterator
from pathlib import Path

import cv2
from PIL import Image, ImageDraw, ImageOps
from rapidocr import RapidOCR

from wechat_oracle.chat.pictures import FORMATS, require_decodable

SHORT_SIDE = 1500  # enough for a photographed page
# The engine shrinks what is longer than 2000 pixels, so a long screenshot is read in bands that overlap.
BAND, MARGIN, SEAM = 1700, 150, 10


class Ocr:
    def __init__(self) -> None:
        cv2.setNumThreads(0)
        self._engine = RapidOCR(
            params={
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
                "EngineConfig.onnxruntime.inter_op_num_threads": 1,
                "Det.limit_side_len": 320,  # by default a sticker is enlarged until it costs as much as a page
            }
        )
        # Its models load on first use. A broken one must show now, or every picture would be blamed for it.
        trial = Image.new("RGB", (96, 64), "white")
        ImageDraw.Draw(trial).text((10, 10), "OK", "black", font_size=36)
        self._engine(trial)

    def read(self, file: Path) -> str:
        lines: list[str] = []
        for frame in _frames(file):
            earlier = set(lines)
            lines += (line for line in self._lines(frame) if line not in earlier)
        return "\n".join(lines)

    def _lines(self, picture: Image.Image) -> Iterator[str]:
        band = BAND if picture.height > BAND + 2 * MARGIN else picture.height
        on_the_seam: set[str] = set()
        for start in range(0, picture.height, band):
            end = start + band
            found = self._find(picture, max(0, start - MARGIN), min(picture.height, end + MARGIN))
            # A line belongs where its middle is. Two bands differ a little on that, so both claim the seam.
            lines = [(y, text) for y, text in found if start - SEAM <= y < end + SEAM]
            yield from (text for y, text in lines if y > start + 2 * SEAM or text not in on_the_seam)
            on_the_seam = {text for y, text in lines if y > end - 2 * SEAM}

    def _find(self, picture: Image.Image, top: int, bottom: int) -> list[tuple[float, str]]:
        """The lines between two heights, each with the height of its middle."""
        found = self._engine(picture.crop((0, top, picture.width, bottom)))
        if not getattr(found, "txts", None):
            return []
        return [(top + box[:, 1].mean(), text) for box, text in zip(found.boxes, found.txts, strict=True)]


def _frames(file: Path) -> Iterator[Image.Image]:
    """The picture, upright and no larger than is useful. Of an animation: its first, middle and last frame."""
    with Image.open(file, formats=FORMATS) as picture:
        require_decodable(*picture.size)
        count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)  # MPO: a phone's JPEG with extras
        for index in sorted({0, count // 2, count - 1}):
            picture.seek(index)
            frame = ImageOps.exif_transpose(picture)
            if not frame.mode.startswith("I"):  # 16-bit grey, which the engine scales and Pillow would clip
                frame = frame.convert("RGBA" if frame.has_transparency_data else "RGB")
            yield _fitted(frame)


def _fitted(picture: Image.Image) -> Image.Image:
    if min(picture.size) > SHORT_SIDE:
        return ImageOps.cover(picture, (SHORT_SIDE, SHORT_SIDE))
    # The engine would enlarge a sliver until its short side is of use, and its long side fills the memory.
    least = min(max(picture.size), BAND) // 6
    canvas = Image.new(picture.mode, (max(picture.width, least), max(picture.height, least)), picture.getpixel((0, 0)))
    canvas.paste(picture)
    return canvas
