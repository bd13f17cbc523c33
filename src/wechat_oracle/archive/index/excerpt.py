"""The talk around some messages: who is speaking with whom, and what answers what."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wechat_oracle.archive.index.timeline import Positions, Timeline

BEFORE, AFTER = 30, 10  # how many messages around each are heard
PAUSE_SECONDS = 30 * 60  # a longer silence ends a conversation
FADE_BEFORE, FADE_AFTER = 24, 4  # a subject lasts long after it is named, but is seldom under way before
BYSTANDER = 0.15  # what is heard from someone whom the quotes place in another thread
REPLY_REACH = 12  # how far back a reply without a quote may be to its thread's last message

_OFFSETS = np.arange(-BEFORE, AFTER + 1)
_FADE = np.exp(np.where(_OFFSETS < 0, _OFFSETS / FADE_BEFORE, -_OFFSETS / FADE_AFTER)).astype(np.float32)


def widen(positions: Positions, before: int, after: int, size: int) -> NDArray[np.bool_]:
    """Which of a group's `size` positions are within reach of these."""
    within = np.zeros(size, np.bool_)
    within[(positions[:, None] + np.arange(-before, after + 1)).clip(0, size - 1)] = True
    return within


class Excerpt:
    """Stretches of a group, joined end to end. A row is a place in them; `rows` are the messages being scored."""

    def __init__(self, timeline: Timeline, scored: Positions) -> None:
        quoted = timeline.quoted_by(scored)
        heard = widen(scored, BEFORE, AFTER, len(timeline))
        heard[quoted[quoted >= 0]] = True
        self.positions = np.flatnonzero(heard)
        self.records = timeline.at(self.positions)
        self.rows = self.positions.searchsorted(scored)

        silence = np.diff(timeline.time_at[self.positions], prepend=0) > PAUSE_SECONDS
        conversation = np.cumsum(silence | (np.diff(self.positions, prepend=-2) > 1), dtype=np.int32)
        near = self.around(conversation) == conversation[self.rows, None]
        others, alone = self._partners(timeline, near)
        same = self.around(self.records["member"]) == self.records["member"][self.rows, None]
        # How well each scored message hears each of those around it.
        self.closeness = near * np.where(others | same | alone[:, None], _FADE, _FADE * np.float32(BYSTANDER))

        # The row that each replies to: the one it quotes, else a partner's last, else the one before. -1 if none.
        earlier = others[:, BEFORE - 1 : BEFORE - 1 - REPLY_REACH : -1]
        unquoted = np.where(near[:, BEFORE - 1], self.rows - 1 - earlier.argmax(axis=1), -1)
        self.replies_to = np.where(quoted >= 0, self.positions.searchsorted(quoted), unquoted)

    def around(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each scored message, the values of the rows around it, along a new last axis."""
        padded = np.pad(values, [(BEFORE, AFTER)] + [(0, 0)] * (values.ndim - 1))
        return sliding_window_view(padded, len(_OFFSETS), axis=0)[self.rows]

    def _partners(self, timeline: Timeline, near: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which messages around each are by people within two quotes of its sender, and whether nobody is."""
        quoted = timeline.quoted_by(self.positions)
        senders = np.concatenate([self.records["member"], timeline.at(quoted)["member"] * (quoted >= 0)])
        # A set of people is a word with one bit each. They are numbered as they appear, so neighbours seldom share one.
        _, first, person = np.unique(senders, return_index=True, return_inverse=True)
        bits = np.uint64(1) << (first.argsort().argsort() % 64).astype(np.uint64)
        sender, quotee = bits[person].reshape(2, -1)
        links = self.around((sender | quotee) * (quoted >= 0)) * near
        own = partners = sender[self.rows]
        for _ in range(2):
            partners = partners | np.bitwise_or.reduce(links * (links & partners[:, None] > 0), axis=1)
        return near & (self.around(sender) & (partners ^ own)[:, None] > 0), partners == own
