"""A reply, made fit for WeChat."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wechat_oracle.chat.message import Message

MAX_UNITS = 1950  # WeChat drops what exceeds 2,000 UTF-16 units; the rest is room for a mention
MAX_PARTS = 3

_CLEANUPS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^ *(?:```.*|[-*_]{3,} *|\|[-:| ]+\|)$\n?", ""),
        (r"^ *(?:#{1,6}|>) +", ""),
        (r"^( *)[*+-] +", r"\1· "),
        (r"^\| *(.*[^ ]) *\|$", r"\1"),
        (r"!?\[([^\[\]\n]*)\]\((https?://[^()\s]+)\)", r"\1 \2"),
        (r"(\*\*|~~|`)(\S(?:[^\n]{0,500}?\S)??)\1", r"\2"),
        (r"(?<![A-Za-z0-9*])\*([^\s*](?:[^*\n]*[^\s*])?)\*(?![A-Za-z0-9*])", r"\1"),
        (r"(?i)[@＠]+\s*(所有人|全体成员|all\b|everyone\b)", r"\1"),
        (r"\A[\s/／]+", ""),
        (r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", ""),
        (r"\n{3,}", "\n\n"),
    )
]


class Reply(NamedTuple):
    text: str
    sources: Sequence[Message] = ()


def plain(text: str) -> str:
    """A model's text without Markdown, an @ to everyone or a leading slash."""
    for pattern, replacement in _CLEANUPS:
        text = pattern.sub(replacement, text)
    return text.strip()


def split(text: str) -> list[str]:
    """Parts within the length limit, broken at a line or sentence end where there is one."""
    parts: list[str] = []
    while text and len(parts) < MAX_PARTS:
        head = text.encode("utf-16-le", "replace")[: 2 * MAX_UNITS].decode("utf-16-le", "ignore")
        if len(head) < len(text):
            ends = (max(head.rfind(mark) for mark in marks) + 1 for marks in (["\n"], ["。", "！", "？", ". "]))
            head = head[: next((end for end in ends if end > len(head) // 2), len(head))]
        parts.append(head.strip())
        text = text[len(head) :].strip()
    if text:
        parts[-1] += "…"
    return parts
