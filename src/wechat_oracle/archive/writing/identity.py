"""Telling whether an incoming post is a message that is already stored."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from wechat_oracle.archive.writing.rows import Rows, Stored
from wechat_oracle.chat.ids import ROUNDED, MsgId
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.kinds import KINDS

_LEADING_WORDS = re.compile(r"\A(?:[\w@.-]+:\s*)+", re.ASCII)


def key_of(post: Post) -> tuple[str | None, bool]:
    """A recall notice and its original may share an id, and are still two messages."""
    return post.wx_msg_id, post.kind == "revoke"


def has_exact_id(post: Post) -> bool:
    return post.wx_msg_id is not None and post.wx_msg_id < ROUNDED


class Matcher:
    """Matches the posts of one reading of one source.

    Without an id, a post is known by its second, type and sender. Each stored row answers for one post of the
    reading, so two identical "+1" in one second stay two, and reading them again adds none.
    """

    def __init__(self) -> None:
        self._taken = bytearray()  # a bit for each msg_id

    def take(self, ids: Iterable[MsgId]) -> None:
        taken = self._taken
        for msg_id in ids:
            if msg_id >> 3 >= len(taken):
                taken.extend(bytes((msg_id >> 3) - len(taken) + 4096))
            taken[msg_id >> 3] |= 1 << (msg_id & 7)

    def match(self, rows: Rows, posts: Sequence[Post]) -> list[Stored | None]:
        matches = _by_id(rows, posts)
        self.take(row.msg_id for row in matches if row)

        unmatched = [index for index, match in enumerate(matches) if match is None]
        open_seconds = {posts[index].t for index in unmatched if not has_exact_id(posts[index])}
        other_seconds = {posts[index].t for index in unmatched} - open_seconds
        candidates = defaultdict(list)
        nearby = rows.in_seconds([*open_seconds]) + rows.in_seconds([*other_seconds], unidentified=True)
        for row in sorted(nearby, key=lambda row: row.msg_id):
            if not self._is_taken(row.msg_id):
                candidates[_slot(row.post)].append(row)
        if candidates:
            for fits in (operator.eq, _same_words, _could_be_same):
                for index in unmatched:
                    matches[index] = matches[index] or self._pick(candidates[_slot(posts[index])], posts[index], fits)
        return matches

    def _pick(self, rows: list[Stored], post: Post, fits: Callable[[Post, Post], bool]) -> Stored | None:
        for index, row in enumerate(rows):
            if _ids_allow(post, row.post) and fits(post, row.post):
                self.take([row.msg_id])
                return rows.pop(index)
        return None

    def _is_taken(self, msg_id: MsgId) -> bool:
        return msg_id >> 3 < len(self._taken) and bool(self._taken[msg_id >> 3] >> (msg_id & 7) & 1)


def _by_id(rows: Rows, posts: Sequence[Post]) -> list[Stored | None]:
    """What was stored before nearly always lies together at its time, where it is much quicker to read than by id."""
    times = [post.t for post in posts]
    found = {
        key_of(row.post): row for row in rows.between(min(times), max(times), 2 * len(posts)) if row.post.wx_msg_id
    }
    keys = list(map(key_of, posts))
    found |= {key_of(row.post): row for row in rows.with_ids([key[0] for key in keys if key[0] and key not in found])}
    return list(map(found.get, keys))


def _slot(post: Post) -> tuple[object, ...]:
    broad = KINDS[post.kind].type
    # Sources disagree about who sent a notice.
    return post.t, broad, post.kind == "revoke" if broad == "system" else post.sender


def _ids_allow(post: Post, stored: Post) -> bool:
    if post.wx_msg_id is None or stored.wx_msg_id is None:
        return True
    this, that = post.wx_msg_id.removeprefix(ROUNDED), stored.wx_msg_id.removeprefix(ROUNDED)
    one_is_rounded = has_exact_id(post) != has_exact_id(stored)
    return one_is_rounded and this.isdecimal() and that.isdecimal() and float(this) == float(that)


def _same_words(post: Post, stored: Post) -> bool:
    return post.body.split() == stored.body.split()


def _could_be_same(post: Post, stored: Post) -> bool:
    """Sources word a card differently, but of typed text they lose only a leading "word:"."""
    if post.kind != "text" or stored.kind != "text":
        return True
    return _LEADING_WORDS.sub("", post.body).split() == _LEADING_WORDS.sub("", stored.body).split()
