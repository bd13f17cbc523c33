"""How people address a bot: mentions and slash commands."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_COMMAND = re.compile(r"[/／]([A-Za-z]+)(?![A-Za-z/])\s*(.*)", re.DOTALL)
_COMMAND_LINE = re.compile(
    r"(?:@[^@\n]{1,40}?[\s,，:：]+)?[/／](?:find|sum|recent|ask|explain|balance|help)(?![a-z/])", re.IGNORECASE
)


class Command(NamedTuple):
    name: str
    arguments: str


def parse_command(text: str) -> Command | None:
    match = _COMMAND.match(text.strip())
    return Command(match[1].lower(), match[2]) if match else None


def is_command_line(text: str) -> bool:
    """Whether a message is a slash command to some bot, rather than talk."""
    return _COMMAND_LINE.match(text) is not None


def without_mention(text: str, name: str, other_names: Iterable[str] = ()) -> str | None:
    """The text with each `@name` taken out, or None if it has none.

    Chinese has no spaces, so `@小助手几点集合` is a mention, unless a member's longer name is what was typed.
    """
    longer = [re.escape(other[len(name) :]) for other in other_names if other.startswith(name) and other != name]
    # More letters, or a U+2005 a little further on, mean that the name goes on.
    goes_on = "|".join([r"[A-Za-z0-9_]", r"[^\s@,，:：。？?！!/／]{1,16}\u2005", *longer])
    rest, count = re.subn(rf"[@＠]{re.escape(name)}(?!{goes_on})[\s,，:：]*", " ", text)
    return rest.strip() if count else None
