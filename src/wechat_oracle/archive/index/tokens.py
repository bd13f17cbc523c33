"""Text as index tokens: Chinese as single characters and pairs, other words whole. See `version.py`."""

import re
from collections.abc import Sequence
from unicodedata import ucd_3_2_0 as unicode  # frozen, so that a newer Python makes the same tokens

import numpy as np

# From here up (CJK, kana, Hangul, symbols, emoji) a script has no spaces, so each character is a unit.
FIRST_UNIT = "\u2190"
_RUNS = re.compile(f"[{FIRST_UNIT}-\U0010ffff]+|[^ {FIRST_UNIT}-\U0010ffff]+")
_INVISIBLE = re.compile("[\u0300-\u036f\u200b-\u200d\ufe00-\ufe0f\ufeff\U0001f3fb-\U0001f3ff]")


class _Folded(dict[int, str]):
    """For `str.translate`: each character without its width, case, accent or skin tone."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        if unicode.category(char) != "Cn":
            char = unicode.normalize("NFKD" if char < "\u2000" else "NFKC", char).casefold()
        self[code] = " " if char.isspace() else _INVISIBLE.sub("", char)
        return self[code]


class _Searchable(dict[int, str]):
    """The same, with punctuation as spaces."""

    def __missing__(self, code: int) -> str:
        self[code] = "".join(char if _is_searchable(char) else " " for char in _FOLDED[code])
        return self[code]


def _is_searchable(char: str) -> bool:
    category = unicode.category(char)
    return category[0] in "LNM" or (char >= FIRST_UNIT and category in ("So", "Cn"))


_FOLDED, _SEARCHABLE = _Folded(), _Searchable()


def fold(text: str) -> str:
    """The text as an exact search compares it."""
    return " ".join(text.translate(_FOLDED).split())


def runs(text: str) -> list[str]:
    """The words of the text, and its unbroken stretches of units."""
    return _RUNS.findall(text.translate(_SEARCHABLE))


def is_word(run: str) -> bool:
    return run < FIRST_UNIT


def pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(len(run) - 1)]


def tokenize(texts: Sequence[str]) -> list[str]:
    """Each text as tokens between spaces. One pass over a whole batch is ten times faster than one per text."""
    if not texts:
        return []
    joined = "\n".join([text.translate(_SEARCHABLE) for text in texts])
    codes = np.frombuffer(joined.encode("utf-32-le"), "<u4")
    unit = codes >= ord(FIRST_UNIT)
    pair = unit & np.append(unit[1:], False)
    # Each character may grow to five: space, itself, space, itself, the next.
    grown = np.full((len(codes), 5), ord(" "), "<u4")
    grown[:, 1] = grown[:, 3] = codes
    grown[:-1, 4] = codes[1:]
    kept = np.stack([unit, np.ones_like(unit), unit, pair, pair], axis=1)
    return grown[kept].tobytes().decode("utf-32-le").split("\n")
