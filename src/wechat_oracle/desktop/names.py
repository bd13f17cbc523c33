"""Putting names to a group's messages: from the archive where it has them, else a guess from the picture."""

from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from wechat_oracle.desktop.hand import unspaced
from wechat_oracle.desktop.results import Chat, Line

if TYPE_CHECKING:
    from PIL.Image import Image

type ReadName = Callable[[Image], str]
Archived = Callable[[Chat, int], Sequence[tuple[str, str]]]  # a chat's last messages as (text, sender), oldest first


def with_names(
    lines: list[Line], archived: Sequence[tuple[str, str]], strips: list[Image | None], read_name: ReadName | None
) -> list[Line]:
    known = _matched([line.text for line in lines], archived)
    named = []
    for index, (line, strip) in enumerate(zip(lines, strips, strict=True)):
        if line.sender != "ME" and known.get(index):
            line = line._replace(sender_name=known[index])
        # With members' names turned off, the strip holds the start of the message.
        elif strip and read_name and (guess := read_name(strip)) and unspaced(guess) not in unspaced(line.text):
            line = line._replace(sender_name=guess, name_is_guess=True)
        named.append(line)
    return named


def _matched(texts: list[str], archived: Sequence[tuple[str, str]]) -> dict[int, str]:
    """A run of equal texts counts only if one of them occurs just once: an `ok` alone could be anybody's."""
    shown, kept = [unspaced(text) for text in texts], [unspaced(text) for text, _ in archived]
    occurrences = Counter(shown + kept)
    return {
        here + step: archived[there + step][1]
        for here, there, size in SequenceMatcher(None, shown, kept, autojunk=False).get_matching_blocks()
        if any(occurrences[text] == 2 for text in shown[here : here + size])
        for step in range(size)
    }
