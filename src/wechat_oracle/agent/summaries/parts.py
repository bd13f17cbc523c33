"""Cutting chat into parts whose bounds stay put when the range around them grows or shifts."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Self

import numpy as np
from msgspec import structs

from wechat_oracle.agent.evidence import Evidence, utterance
from wechat_oracle.archive.index.timeline import Records
from wechat_oracle.archive.summaries import Span
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import Wording

REACH = 100  # the fewest messages in a stretch; on average it has twice as many
WORTH_KEEPING = 40  # fewer messages cost less to read again than their own note would
WIDTH, FORWARD_WIDTH = 1000, 4000
HEADING_SECONDS = 30 * 60  # a time on every line would cost as much as the words


def in_chat_order(records: Records) -> Records:
    return records.take(np.argsort(records["t"].astype(np.int64) << 16 | records["seq"], kind="stable"))


def along(records: Records, noted: Iterable[Span]) -> list[Records]:
    """The longest spans that have notes already, and the stretches between them."""
    places = {msg_id: place for place, msg_id in enumerate(records["msg_id"].tolist())}
    found = [
        (places[span.first], places[span.first] + span.messages)
        for span in noted
        if span.first in places and places.get(span.last) == places[span.first] + span.messages - 1
    ]
    pieces, done = [], 0
    for start, end in sorted(found, key=lambda bounds: (bounds[0], -bounds[1])):
        if start >= done and end - start >= WORTH_KEEPING:
            pieces += [*stretches(records[done:start]), records[start:end]]
            done = end
    return [piece for piece in (*pieces, *stretches(records[done:])) if len(piece)]


def stretches(records: Records) -> list[Records]:
    """Cut at each pause that is the longest within reach on either side. Nothing further off has a say."""
    pauses = np.diff(records["t"], prepend=0).astype(np.int64)
    tie_breakers = records["msg_id"].astype(np.int64) * 1_327_217_885 % 2**31
    ranks = pauses << 31 | tie_breakers
    peaks = (start + int(ranks[start : start + REACH].argmax()) for start in range(1, len(ranks), REACH))
    cuts = [
        peak
        for peak in peaks
        if REACH < peak < len(ranks) - REACH and ranks[peak] == ranks[peak - REACH : peak + REACH + 1].max()
    ]
    return [records[start:end] for start, end in pairwise([0, *cuts, len(records)])]


@dataclass(frozen=True)
class Part:
    """Messages as a model reads them, in at most `room` characters once halved."""

    messages: Sequence[Message]
    wording: Wording
    room: int
    refused: frozenset[MsgId]  # by the provider's moderation

    @property
    def passed(self) -> list[Message]:
        return [message for message in self.messages if message.msg_id not in self.refused]

    @property
    def span(self) -> Span:
        return Span(self.messages[0].msg_id, self.messages[-1].msg_id, len(self.messages))

    @cached_property
    def lines(self) -> dict[MsgId, str]:
        lines: dict[MsgId, str] = {}
        for message in Evidence(self.wording, self.refused).passable(self.messages):
            lines[message.msg_id] = self._line(message, quoted_above=message.quoted_id in lines)
        return lines

    @cached_property
    def listing(self) -> str:
        rows = []
        for _, spell in groupby(self.passed, lambda message: message.t // HEADING_SECONDS):
            messages = [*spell]
            rows += [f"# {self.wording.minute(messages[0].t)}", *(self.lines[each.msg_id] for each in messages)]
        return "\n".join(rows)

    def halved(self) -> Iterator[Self]:
        if (middle := len(self.messages) // 2) and len(self.listing) > self.room:
            yield from self[:middle].halved()
            yield from self[middle:].halved()
        elif self.messages:
            yield self

    def newest(self, characters: float) -> Self:
        starts = range(len(self.messages))
        return self[bisect_left(starts, True, key=lambda start: len(self[start:].listing) <= characters) :]

    def __getitem__(self, stretch: slice) -> Self:
        return replace(self, messages=self.messages[stretch])

    def _line(self, message: Message, *, quoted_above: bool) -> str:
        """With neither a card's address nor a second copy of what is quoted, which would tell a model nothing."""
        width = min(FORWARD_WIDTH if message.children else WIDTH, self.room // 2)
        quote = {"quote_text": f"[{message.quoted_id}]", "quote_name": ""} if quoted_above else {}
        lean = structs.replace(message, url="" if message.body else message.url, **quote)
        return f"[{message.msg_id}] {utterance(self.wording, lean, width)}"
