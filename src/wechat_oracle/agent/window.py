"""The recent chat that opens a turn. Its start moves in steps, so that each prompt begins as the last one did."""

from collections.abc import Sequence
from itertools import groupby

from wechat_oracle.agent.evidence import Evidence, utterance
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Message

WIDTH = 300
SPELL_SECONDS = 300  # a time on every line would cost as much as the words
_HEADING = len("# 2026-01-01 00:00\n")


class Windows:
    def __init__(self, size: int) -> None:
        self._size = size
        self.longest = 2 * size
        self._starts: dict[GroupKey, MsgId] = {}

    def show(self, group: GroupKey, recent: Sequence[Message], evidence: Evidence, room: float) -> str:
        """At least the newest `size` of these messages, unless there is no room for so many."""
        passable = list(evidence.passable(recent))
        lines = _newest_that_fit(passable[max(0, len(passable) - self.longest) :], evidence, room)
        ids, latest_start = [message.msg_id for message, _ in lines], max(0, len(lines) - self._size)
        if (kept := self._starts.get(group)) in ids[:latest_start]:
            latest_start = ids.index(kept)
        if lines := lines[latest_start:]:
            self._starts[group] = ids[latest_start]
        listing = []
        for _, spell in groupby(lines, lambda each: each[0].t // SPELL_SECONDS):
            said = list(spell)
            listing += [f"# {evidence.wording.minute(said[0][0].t)}", *(evidence.admit(*each) for each in said)]
        return "\n".join(listing)


def _newest_that_fit(messages: Sequence[Message], evidence: Evidence, room: float) -> list[tuple[Message, str]]:
    lines, spell = [], None
    for message in reversed(messages):
        line = f"[{message.msg_id}] {utterance(evidence.wording, message, WIDTH)}"
        room -= len(line) + 1 + _HEADING * (spell != (spell := message.t // SPELL_SECONDS))
        if room < 0:
            break
        lines.append((message, line))
    return lines[::-1]
