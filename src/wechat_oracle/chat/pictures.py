"""Which pictures are safe to decode. Anyone in a group can send one."""

FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP")
MAX_PIXELS, MAX_SIDE = 80_000_000, 65_535  # decoding takes four bytes for each pixel


def require_decodable(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ValueError(f"it is too large, at {width} by {height} pixels")
