"""JSON as sources really write it."""

import re

import msgspec

_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def decode[T](text: bytes, shape: type[T]) -> T:
    """Raises ValueError for text that is not JSON of that shape."""
    try:
        try:
            return msgspec.json.decode(text, type=shape, strict=False)
        except msgspec.DecodeError:
            # JavaScript cuts text in the middle of an emoji and writes the half as an escape, which is not Unicode.
            mended = _ESCAPES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], text)
            return msgspec.json.decode(mended, type=shape, strict=False)
    except UnicodeError as error:
        raise ValueError("it is not UTF-8 text") from error
    except RecursionError as error:
        raise ValueError("it is nested too deep") from error
