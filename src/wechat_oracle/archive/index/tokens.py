"""Text as index tokens: Chinese as single characters and pairs, other words whole. See `version.py`."""

from collections.abc import Sequence

import numpy as np

from wechat_oracle.chat.spelling import FIRST_UNIT, SEARCHABLE


def tokenize(texts: Sequence[str]) -> list[str]:
    """Each text as tokens between spaces. One pass over a whole batch is ten times faster than one per text."""
    if not texts:
        return []
    joined = "\n".join([text.translate(SEARCHABLE) for text in texts])
    codes = np.frombuffer(joined.encode("utf-32-le"), "<u4")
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
