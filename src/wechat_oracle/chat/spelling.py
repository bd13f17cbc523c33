"""Text as search compares it. The index is made from this: a change needs a new index version."""

import re
from functools import cache
from pathlib import Path
from unicodedata import ucd_3_2_0 as unicode  # frozen, so that a newer Python makes the same tokens

# From here up (CJK, kana, Hangul, symbols, emoji) a script has no spaces, so each character is a unit.
FIRST_UNIT = "\u2190"
UNIT = f"[{FIRST_UNIT}-\U0010ffff]"
_RUNS = re.compile(f"{UNIT}+|[0-9]+|[^ 0-9{FIRST_UNIT}-\U0010ffff]+")
_INVISIBLE = re.compile("[\u0300-\u036f\u200b-\u200d\ufe00-\ufe0f\ufeff\U0001f3fb-\U0001f3ff]")


@cache
def _simplified() -> dict[int, str]:
    table = (Path(__file__).parent / "opencc" / "simplified.txt").read_text("utf-8")
    return {ord(pair[0]): pair[1] for pair in re.sub("#.*", "", table).split()}


class _Folded(dict[int, str]):
    """For `str.translate`: each character simplified, and without its width, case, accent or skin tone."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        if unicode.category(char) != "Cn":
            char = unicode.normalize("NFKD" if char < "\u2000" else "NFKC", char).casefold()
        self[code] = " " if char.isspace() else _INVISIBLE.sub("", char).translate(_simplified())
        return self[code]


class _Searchable(dict[int, str]):
    """The same, with punctuation as spaces."""

    def __missing__(self, code: int) -> str:
        self[code] = "".join(char if _is_searchable(char) else " " for char in FOLDED[code])
        return self[code]


def _is_searchable(char: str) -> bool:
    return unicode.category(char)[0] in "LNM" or is_symbol(char)


FOLDED, SEARCHABLE = _Folded(), _Searchable()


def fold(text: str) -> str:
    """The text as an exact search compares it."""
    return " ".join(text.translate(FOLDED).split())


def runs(text: str) -> list[str]:
    """The words and numbers of the text, and its unbroken stretches of units."""
    return _RUNS.findall(text.translate(SEARCHABLE))


def is_word(run: str) -> bool:
    return run < FIRST_UNIT


def is_symbol(char: str) -> bool:
    """Whether it is an emoji or the like. Most emoji are newer than the frozen tables, and so unassigned."""
    return char >= FIRST_UNIT and unicode.category(char) in ("So", "Cn")


def pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(len(run) - 1)]
