"""JSON as sources really write it, under the limits on one row."""

import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

MAX_ROW_BYTES = 16 * 2**20
MAX_ROW_DEPTH = 100
TOO_LARGE = "it is over 16 MiB"
TOO_DEEP = f"it is nested over {MAX_ROW_DEPTH} deep"

_ESCAPES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def without_half_emoji(json_text: str) -> str:
    """JavaScript cuts text in the middle of an emoji and writes the half as an escape, which is not Unicode."""
    if "\\ud" not in json_text and "\\uD" not in json_text:
        return json_text
    return _ESCAPES.sub(lambda escape: "\ufffd" if escape[1] else escape[0], json_text)


def decode(json_text: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(without_half_emoji(json_text), type=shape, strict=False)
    except RecursionError as error:
        raise ValueError(TOO_DEEP) from error


def beyond_limits(row: Any) -> str | None:
    """Why the row is refused, if it is."""
    try:
        text = msgspec.json.encode(row)
    except RecursionError:
        return TOO_DEEP
    if len(text) > MAX_ROW_BYTES:
        return TOO_LARGE
    if text.count(b"[") + text.count(b"{") > MAX_ROW_DEPTH:
        level = [row]
        for _ in range(MAX_ROW_DEPTH):
            inner = (value for outer in level for value in (outer.values() if isinstance(outer, dict) else outer))
            level = [value for value in inner if isinstance(value, dict | list)]
        return TOO_DEEP if level else None
    return None
