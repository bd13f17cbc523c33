"""How people address a bot: mentions and slash commands."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_COMMAND = re.compile(r"[/／]([A-Za-z]+)(?![A-Za-z/])\s*(.*)", re.DOTALL)
_COMMAND_NAMES = "find|sum|catchup|recent|links|stats|ask|explain|optout|optin|pause|resume|balance|help"
_COMMAND_LINE = re.compile(
    rf"(?:[@＠](?:[^@＠\n]{{1,40}}?[\s,，:：]+|[^@＠\s/／.]{{1,40}}))?[/／](?:{_COMMAND_NAMES})(?![a-z/])",
    re.IGNORECASE,
)
# Older clients send a quote as plain text, above a line of dashes.
_QUOTED = r"\A「(?s:.*)」\r?\n(?:- ){5,}|“[^“”]*”|「[^「」]*」"
_MAIL_OR_LINK = r"(?<=[A-Za-z0-9])@[\w-]{1,63}\.[A-Za-z]|(?<=[A-Za-z0-9]/)@"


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
    goes_on = "|".join([r"-?[A-Za-z0-9_]", r"[^\s@＠,，:：。？?！!/／]{1,16}\u2005", *longer])
    mention = rf"[@＠]{re.escape(name)}(?:(?=\u2005)|(?!{goes_on}))[\s,，:：]*"
    rest = re.sub(rf"({_QUOTED}|{_MAIL_OR_LINK})|{mention}", lambda match: match[1] or " ", text)
    return rest.strip() if rest != text else None
