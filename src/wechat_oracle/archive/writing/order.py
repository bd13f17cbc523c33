"""Order within a second, which follows the source's. Part of the second may have been stored before."""

from collections.abc import Sequence

from wechat_oracle.archive.writing.rows import Stored
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.incoming import Post


class Order:
    def __init__(self) -> None:
        self._reached: dict[GroupKey, tuple[int, int, bool]] = {}  # a second may go on in the next batch

    def places(self, group: GroupKey, posts: Sequence[Post], matches: Sequence[Stored | None]) -> list[int]:
        """The `seq` of each post. A stored one keeps its own, unless it must make room for a new one."""
        second, seq, crowded = self._reached.get(group, (-1, -1, False))
        places = []
        for post, match in zip(posts, matches, strict=True):
            if post.t != second:
                second, seq, crowded = post.t, -1, False
            if match is None:
                seq, crowded = seq + 1, True
            else:
                seq = max(match.seq, seq + 1) if crowded else match.seq
            places.append(seq)
        self._reached[group] = second, seq, crowded
        return places
