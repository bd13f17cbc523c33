"""JSON as sources really write it."""

import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def decode(text: bytes, shape: type[T]) -> T:
    """Raises ValueError for text that is not JSON of that shape."""
    if b"\\ud" in text or b"\\uD" in text:
        # JavaScript cuts text in the middle of an emoji and writes the half as an escape, which is not Unicode.
        text = _ESCAPES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], text)
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except UnicodeError as error:
        raise ValueError("it is not UTF-8 text") from error
    except RecursionError as error:
        raise ValueError("it is nested too deep") from error
