"""Text as index tokens: Chinese as single characters and pairs, other words whole. See `version.py`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.chat.spelling import FIRST_UNIT, SEARCHABLE

_UNKNOWN, _DROPPED, _SEVERAL = range(3)
_CODE_OF = np.zeros(0x110000, "<u4")  # SEARCHABLE as an array, filled in as characters are met


def tokenize(texts: Sequence[str]) -> list[str]:
    """Each text as tokens between spaces. One pass over a whole batch is ten times faster than one per text."""
    if not texts:
        return []
    codes = _searchable_codes(texts)
    unit = codes >= ord(FIRST_UNIT)
    digit = (codes >= ord("0")) & (codes <= ord("9"))
    letter = (codes > ord("9")) & ~unit
    # Where letters meet digits the word is cut, and the two characters at the joint make a pair.
    joint = letter & np.append(digit[1:], False) | digit & np.append(letter[1:], False)
    pair = joint | unit & np.append(unit[1:], False)
    # Each character may grow to five: space, itself, space, itself, the next.
    grown = np.full((len(codes), 5), ord(" "), "<u4")
    grown[:, 1] = grown[:, 3] = codes
    grown[:-1, 4] = codes[1:]
    kept = np.stack([unit | np.roll(joint, 1), np.ones_like(unit), unit | joint, pair, pair], axis=1)
    return grown[kept].tobytes().decode("utf-32-le").split("\n")


def _searchable_codes(texts: Sequence[str]) -> NDArray[np.uint32]:
    """The texts, a line each, as `translate(SEARCHABLE)` would give them, but faster."""
    raw = _codes(" ".join(texts))
    codes = _CODE_OF[raw]
    if (unknown := codes == _UNKNOWN).any():
        for code in np.unique(raw[unknown]).tolist():
            made = SEARCHABLE[code]
            _CODE_OF[code] = ord(made) if len(made) == 1 else _SEVERAL if made else _DROPPED
        codes = _CODE_OF[raw]
    codes[np.cumsum([len(text) + 1 for text in texts[:-1]], dtype=np.intp) - 1] = ord("\n")
    if len(several := np.flatnonzero(codes == _SEVERAL)):
        spelt = [SEARCHABLE[code] for code in raw[several].tolist()]
        codes = np.insert(codes, several.repeat(list(map(len, spelt))), _codes("".join(spelt)))
    return codes[codes > _SEVERAL]


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
