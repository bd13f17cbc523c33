"""A reply, made fit for WeChat."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.wording import one_line

MAX_UNITS = 1900  # WeChat drops what exceeds 2,000 UTF-16 units; the rest is room for a mention and the bot's name
MAX_PARTS = 3
MAX_NAME_CHARACTERS = 40

_EVERYONE = r"(?i:所有人|全体成员|(?:all|everyone)(?![A-Za-z0-9]|\.[A-Za-z]))"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_VERBATIM = re.compile(
    r"^ *```[^`\n]*\n((?s:.*?))(?:^ *``` *$\n?|\Z)|(?<!`)`+([^`\n]+)`+|(?<!\w)\\([*#>\[|])", re.MULTILINE
)
# While the markup is taken out, control characters stand in for the same signs in code.
_SIGNS, _STAND_INS = "*_~#><-+=|[`", "".join(map(chr, range(0x0E, 0x1A)))
_MARKUP = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^ *(?:(?:> ?)*>|#{1,6}) +(?:#{1,6} +)?|^ *> *$", ""),
        (r"^(?=.*[-*_=] ?[-*_=] ?[-*_=]|\|.*-)[-*_=:| ]+$\n?", ""),  # rules, and the line under a table's head
        (r"^( *)[*+-] +", r"\1· "),
        (r"^\| *+(.*[^ \n]) *\| *$", r"\1"),
        (r"<br ?/?>", "\n"),
        (r"<(https?://[^<>\s]+)>", r"\1"),
        (r"\[(https?://[^\[\]\s]+)\]\(\1\)", r"\1"),
        (r"!?\[([^\[\]\n]*)\]\((https?://(?:[^()\s]|\([^()\s]*\))+)\)", r"\1 \2"),
        # Neither a power (a**2) nor a masked number (138****5678) opens bold text.
        (r"(?<!\*)(?!(?<=[A-Za-z0-9)])\*\*[A-Za-z0-9(])\*\*(?!\*\*|\s)((?s:.{1,500}?))(?<!\*)\*\*(?!\*\*)", r"\1"),
        (r"(?<![A-Za-z0-9*])\*([^\s*](?:[^*\n]*[^\s*])?)\*(?![A-Za-z0-9*])", r"\1"),
        (r"(?<!~)~~([^\s~](?:[^~\n]*[^\s~])?)~~(?!~)", r"\1"),
        (r"(?<![\w/^-])(?!__(?a:\w+)__)(__?)([^\W_](?:[^_\n]*[^\s_])?)\1(?!\w)", r"\2"),  # but not __init__
        (r"\n{3,}", "\n\n"),
    )
]
_BREAKS = (["\n"], ["。", "！", "？", ". ", "! ", "? "], ["，", "；", " "])  # best first
_AT = re.compile(rf"[@＠][@＠\s]*({_EVERYONE})?")


class Reply(NamedTuple):
    text: str
    sources: Sequence[Message] = ()


def plain(text: str) -> str:
    """A model's text without Markdown, an @ to everyone or a leading slash."""
    shield = str.maketrans(_SIGNS, _STAND_INS)
    text = _VERBATIM.sub(lambda code: "".join(code.groups("")).translate(shield), _CONTROL.sub("", text))
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    text = _without_at_everyone(text.translate(str.maketrans(_STAND_INS, _SIGNS)))
    return re.sub(r"\A[\s/／]+", "", text).rstrip()


def mention_of(message: Message) -> str:
    """The name to put after an @ in the reply, if any. A member may call themselves 所有人."""
    name = one_line(message.sender)[:MAX_NAME_CHARACTERS]
    return name if message.author is Author.MEMBER and _without_at_everyone(f"@{name}").startswith("@") else ""


def _without_at_everyone(text: str) -> str:
    return _AT.sub(lambda at: at[1] or at[0], text)


def signed(parts: list[str], name: str) -> list[str]:
    """Each part marked as the bot's, if there is a name to mark it with."""
    return [f"【{name[:MAX_NAME_CHARACTERS]}】{part}" for part in parts] if name else parts


def fits(text: str) -> bool:
    """Whether the text can be sent whole."""
    return not _cut(text)[1]


def split(text: str) -> list[str]:
    """Parts within the length limit, broken at a line or sentence end where there is one."""
    parts, left_over = _cut(text)
    if left_over:
        parts[-1] += "…"
    # A part that opened with a slash would be a command to another bot.
    return [f"…{part}" if part.startswith(("/", "／")) else part for part in parts]


def _cut(text: str) -> tuple[list[str], str]:
    parts: list[str] = []
    while (text := text.strip()) and len(parts) < MAX_PARTS:
        head = text.encode("utf-16-le", "replace")[: 2 * MAX_UNITS].decode("utf-16-le", "ignore")
        if len(head) < len(text):
            ends = (max(map(head.rfind, marks)) + 1 for marks in _BREAKS)
            head = head[: next((end for end in ends if end > len(head) // 2), len(head))]
        parts.append(head.strip())
        text = text[len(head) :]
    return parts, text
