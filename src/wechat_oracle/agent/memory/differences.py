"""Comparing two versions of a document, line by line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher


def changes(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            yield from (f"- {line}" for line in old[start:end])
            yield from (f"+ {line}" for line in new[new_start:new_end])


def undone(old: Sequence[str], new: Sequence[str], now: Sequence[str]) -> list[str]:
    """The lines `now`, without what `new` added to `old` and with what it took out."""
    if now == new:
        return list(old)
    had, wrote, has = Counter(old), Counter(new), Counter(now)
    surplus, lacking = (wrote - had) & (has - had), (had - wrote) & (had - has)
    lines: list[str] = []
    for line in now:
        if surplus[line]:
            surplus[line] -= 1
        else:
            lines.append(line)
    place = 0  # a line goes back after the nearest one that was above it and is still there
    for line in old:
        if lacking[line]:
            lacking[line] -= 1
            lines.insert(place, line)
            place += 1
        elif line and line in lines:
            place = lines.index(line) + 1
    return lines
