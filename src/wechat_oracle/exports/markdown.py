"""Markdown to read, in which nothing that a member typed becomes markup."""

import html
import re
from collections.abc import Iterator

from wechat_oracle.archive.listing import Listing
from wechat_oracle.chat.wording import Wording, one_line
from wechat_oracle.exports.destination import Destination
from wechat_oracle.exports.text import full_text, mark

# The place before each character that could be syntax: anywhere, at the start of a line, or after a list's number.
_SYNTAX = re.compile(r"(?=[\\`*_\[\]{|~$#^]|==|%%)|^(?=[-+=:])|^\d+(?=[.)](?:\s|$))")
_SPACES = re.compile(r"^[ \t]+")


def write(listing: Listing, destination: Destination, wording: Wording) -> Iterator[None]:
    put, day = destination.file.write, None
    put(f"# {_escaped(one_line(listing.group.name))}\n")
    for message, *_ in listing:
        moment = wording.moment(message.t)
        if day != (day := moment.date()):
            put(f"\n## {day}\n")
        why_hidden = mark(message, wording)
        put(f"\n**{moment:%H:%M} {_escaped(wording.sender(message))}**{why_hidden and f' *{why_hidden}*'}\n")
        # What was said is set in, so that it cannot pose as somebody else's message.
        if message.quote_text:
            put(_set_in(f"{message.quote_name and f'{message.quote_name}: '}{message.quote_text}", "> > ") + ">\n")
        put(_set_in(full_text(message, wording), "> "))
        yield


def _set_in(text: str, margin: str) -> str:
    return "  \n".join(margin + _escaped(line) for line in text.splitlines()) + "\n"


def _escaped(line: str) -> str:
    line = _SYNTAX.sub(r"\g<0>\\", html.escape(line, quote=False))
    return _SPACES.sub(lambda spaces: "&nbsp;" * len(spaces[0]), line)
