"""Who wrote a message. The tree does not say, but a bubble and its avatar hug their sender's side."""

from typing import TYPE_CHECKING

import numpy as np

from wechat_oracle.desktop.results import Side

if TYPE_CHECKING:
    from PIL.Image import Image

# In points.
SCROLLBAR = 28
CLEAR_LEAD = 15
NAME_LEFT, NAME_TOP, NAME_HEIGHT, NAME_WIDTH = 58, 2, 30, 260

_CONTRAST = 12  # of 255, in any channel


def background_of(picture: Image) -> tuple[int, ...]:
    """The commonest colour down both edges, which is no bubble's however many there are."""
    pixels = np.asarray(picture.convert("RGB"))
    edge = max(1, picture.width // 50)
    samples = np.concatenate([pixels[::4, :edge], pixels[::4, -edge:]], axis=1).reshape(-1, 3)
    colours, counts = np.unique(samples, axis=0, return_counts=True)
    return tuple(map(int, colours[counts.argmax()]))


def side_of(row: Image, background: tuple[int, ...], scale: float) -> Side:
    """`scale` is pixels per point."""
    strip = round(SCROLLBAR * scale)
    pixels = np.asarray(row.convert("RGB"), dtype=np.int16)[:, strip : row.width - strip]
    inked = np.abs(pixels - np.array(background, dtype=np.int16)).max(axis=2) > _CONTRAST
    columns = np.flatnonzero(inked.sum(axis=0) >= 4 * scale)  # more than a neighbour's edge or a rule
    if not columns.size:
        return "UNKNOWN"
    lead = (columns[0] - (pixels.shape[1] - 1 - columns[-1])) / scale
    if abs(lead) >= CLEAR_LEAD:
        return "ME" if lead > 0 else "OTHER"
    red, green, blue = pixels[inked].T
    return "ME" if np.mean((green > red + 40) & (green > blue + 40)) > 0.5 else "UNKNOWN"


def name_strip(row: Image, scale: float) -> Image:
    """Where a group shows the sender's name."""
    left, top = NAME_LEFT * scale, NAME_TOP * scale
    return row.crop((left, top, min(row.width, left + NAME_WIDTH * scale), top + NAME_HEIGHT * scale))
