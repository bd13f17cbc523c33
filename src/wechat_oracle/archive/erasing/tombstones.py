"""The one judge of what an erasure covers, for stored messages and incoming ones alike."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from msgspec.structs import replace

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.erasing.hashing import digest
from wechat_oracle.archive.outbox import ECHO_SECONDS
from wechat_oracle.archive.writing.identity import has_exact_id
from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.ids import ROUNDED, GroupId, MemberId
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.kinds import KINDS

# `group` says that the group is absent altogether; its digest is that of its name.
Subject = Literal["everyone", "member", "name", "reply", "group"]
Part = Literal["whole", "quotes_of_it", "its_quote"]

TITLED_BY_WECHAT = ("forward", "contact_card")  # their titles name people, and nobody typed them
_AROUND_A_NAME = ("", '"', "、", ",", "，", " ")


def moment_of(t: int, sender: MemberId | None) -> str:
    """What stands in for a message's id when some source has none for it."""
    return f"{t}/{digest(sender or '')}"


def known_by(post: Post) -> list[str | None]:
    """The post's id, and its moment too unless the id will do. The bot's reply may have been stored without one."""
    if has_exact_id(post) and not post.own:
        return [post.wx_msg_id]
    return [post.wx_msg_id, moment_of(post.t, post.sender)]


def spellings(wx_msg_id: str | None) -> list[str]:
    """An id, and the same as it is stored when a source has rounded it."""
    if wx_msg_id and wx_msg_id.isdecimal():
        return [wx_msg_id, f"{ROUNDED}{float(wx_msg_id):.0f}"]
    return [wx_msg_id] if wx_msg_id else []


class Rule(NamedTuple):
    subject: Subject
    digest: int
    length: int
    before: int

    @classmethod
    def on(cls, subject: Subject, text: str, before: int) -> Self:
        return cls(subject, digest(text), len(text), before)

    @classmethod
    def on_echo(cls, body: str, sent_at: float) -> Self:
        """For a reply that went out and has yet to come back as a message."""
        return cls.on("reply", "".join(body.split()), int(sent_at) + ECHO_SECONDS)


def stored_rules(db: Database, group: GroupId | None) -> list[Rule]:
    rows = db.rows("SELECT subject, digest, length, before_t FROM erasures WHERE coalesce(group_id = ?, 1)", group)
    return [Rule(*row) for row in rows]


def store_rules(db: Database, group: GroupId | None, rules: Iterable[Rule]) -> None:
    db.run_each("INSERT INTO erasures VALUES (?, ?, ?, ?, ?)", [(group, *rule) for rule in rules])


def store_ids(db: Database, group: GroupId, part: Part, ids: Iterable[str]) -> None:
    db.run_each("INSERT OR IGNORE INTO erased_ids VALUES (?, ?, ?)", ((digest(group), one, part) for one in ids))


@dataclass
class Ids:
    """What is known about the ids in some posts."""

    whole: set[str] = field(default_factory=set)
    quotes_of_it: set[str] = field(default_factory=set)
    its_quote: set[str] = field(default_factory=set)
    living: set[str] = field(default_factory=set)  # messages that stay


class Tombstones:
    """The erasures that bear on one group."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._before: dict[tuple[Subject, int], int] = {}
        self._name_lengths: set[int] = set()
        self._echoes: list[Rule] = []
        self.everyone_before = 0
        self.add(rules)

    def add(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            key = rule.subject, rule.digest
            self._before[key] = max(rule.before, self._before.get(key, 0))
            if rule.subject == "everyone":
                self.everyone_before = max(self.everyone_before, rule.before)
            elif rule.subject == "name":
                self._name_lengths.add(rule.length)
            elif rule.subject == "reply":
                self._echoes.append(rule)
        self._echoes.sort(key=lambda rule: rule.before)

    def before(self, subject: Subject, text: str | None) -> int:
        """The time before which this member or name is erased, or 0."""
        return self._before.get((subject, digest(text)), 0) if text else 0

    def _names_someone(self, text: str, t: int) -> bool:
        """Whether a notice or title from this time has an erased name in it."""
        return any(
            t < self.before("name", text[start : start + length]) and _stands_alone(text, start, start + length)
            for length in self._name_lengths
            for start in range(len(text) - length + 1)
        )

    def covers(self, post: Post, ids: Ids) -> bool:
        """Whether the whole post is erased."""
        if post.t < self.everyone_before or post.t < self.before("member", post.sender):
            return True
        if not ids.whole.isdisjoint(known_by(post)):
            return True
        if KINDS[post.kind].type == "system":
            recalls_erased = post.kind == "revoke" and post.reply_to in ids.whole
            return recalls_erased or self._names_someone(post.body, post.t)
        return post.own and self._is_echo(post)

    def trimmed(self, post: Post, ids: Ids) -> Post:
        """The post without whatever it repeats of erased messages and names."""
        if (post.quote_text or post.quote_name or post.quote_sender) and self._quotes_erased(post, ids):
            post = replace(post, quote_text="", quote_name="", quote_sender=None)
        if post.kind in TITLED_BY_WECHAT and self._name_lengths:
            body = "" if self._names_someone(post.body, post.t) else post.body
            post = replace(post, body=body, children=tuple(self._others_lines(post.children)))
        return post

    def _quotes_erased(self, post: Post, ids: Ids) -> bool:
        if post.wx_msg_id in ids.its_quote or post.t < self.before("member", post.quote_sender):
            return True
        if post.reply_to in ids.living:
            return False
        if any(target in ids.whole or target in ids.quotes_of_it for target in spellings(post.reply_to)):
            return True
        # A quote has no date, so one of a message that we do not hold counts as old.
        if post.quote_sender:
            return self.before("member", post.quote_sender) > 0
        return self.before("name", post.quote_name.strip()) > 0

    def _others_lines(self, lines: Iterable[Forwarded]) -> Iterator[Forwarded]:
        erased_depth = None  # the lines of a nested forward go with it
        for line in lines:
            if erased_depth is not None and line.depth > erased_depth:
                continue
            t = line.t or 0
            erased_depth = line.depth if t < self.before("name", line.sender.strip()) else None
            if erased_depth is None:
                titled = line.kind in TITLED_BY_WECHAT and self._names_someone(line.body, t)
                yield replace(line, body="") if titled else line

    def _is_echo(self, post: Post) -> bool:
        first, last = (
            bisect_right(self._echoes, t, key=lambda rule: rule.before) for t in (post.t, post.t + 2 * ECHO_SECONDS)
        )
        # A mention may come first, under any name.
        return any(
            digest("".join(post.body.split())[-rule.length :]) == rule.digest for rule in self._echoes[first:last]
        )


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether this stretch is a name, and not a piece of a longer name or word."""
    before, after = text[max(start - 1, 0) : start], text[end : end + 1]
    if text.count('"', 0, start) % 2:  # notices put names between quotation marks
        return before in _AROUND_A_NAME and after in _AROUND_A_NAME
    joined = (before + text[start], text[end - 1] + after)
    return end - start > 1 and not any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in joined)
