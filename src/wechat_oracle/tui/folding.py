"""Breaking lines. Rich breaks only at spaces, which would push a whole Chinese sentence to the next line."""

import re

from rich.cells import cell_len
from rich.text import Text

_PIECE = re.compile(r"\n|(?:[!-~]{1,30}|.)[，。、；：？！）”」]? ?")  # a word or a character, and what clings to it


def fold(text: Text, width: int, indent: int = 0) -> Text:
    """Lines of at most `width` cells, all but the first indented."""
    breaks, used, width = [], 0, max(width, indent + 34)
    for piece in _PIECE.finditer(text.plain):
        if piece[0] == "\n":
            breaks.append(piece.end())
            used = indent
            continue
        if used + cell_len(piece[0].rstrip()) > width:
            breaks.append(piece.start())
            used = indent
        used += cell_len(piece[0])
    lines = text.divide(breaks)
    for line in lines:
        line.rstrip()
    return Text(f"\n{'':{indent}}").join(lines)
