"""Exports that carry pictures and voice notes."""

import io
from itertools import count
from pathlib import Path

from PIL import Image

from harness import MAY_15, row, stored, write_export

_numbers = count()


def encoded(picture, file_format="PNG", **options):
    picture.save(buffer := io.BytesIO(), file_format, **options)
    return buffer.getvalue()


def blank(width, height=100):
    return encoded(Image.new("1", (width, height), 1))


def picture_row(data, **fields):
    return _media_row(3, f"images/{next(_numbers)}.png", data, fields)


def sticker_row(data, **fields):
    return _media_row(47, f"emojis/{next(_numbers)}.png", data, fields)


def voice_row(data, suffix="wav", **fields):
    return _media_row(34, f"voices/{next(_numbers)}.{suffix}", data, fields)


def bring_in(cli, *rows, **group):
    assert cli("ingest", "backfill", write_export(rows, **group)).code == 0


def transcripts():
    return [message.transcript for message in stored()]


def _media_row(local_type, path, data, fields):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(data)
    return row(path, **{"localType": local_type, "t": MAY_15 + next(_numbers), **fields})
