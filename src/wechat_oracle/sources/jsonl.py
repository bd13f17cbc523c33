"""The `jsonl` format: one message per line, as WeChat Oracle 0.1 defined it.

What `export` adds is under the key `wo`, where it cannot be mistaken for a key of somebody's own converter.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import PureWindowsPath
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, Struct

from wechat_oracle.chat.content import Forwarded, MediaFile, is_placeholder
from wechat_oracle.chat.ids import GroupId, MemberId, WxMsgId, is_group, wx_msg_id_from
from wechat_oracle.chat.incoming import Chat, Name, NameKind, Post, Seconds, member_named, names_of
from wechat_oracle.chat.kinds import Kind, Type
from wechat_oracle.chat.message import Visibility
from wechat_oracle.sources.old_text import read_old_text
from wechat_oracle.sources.reading import Item, Problem, SourceFile
from wechat_oracle.sources.weflow import raw

Id = Annotated[str, Meta(min_length=1)] | int
MessageId = str | int | float | None
AuthorName = Literal["member", "owner", "bot"]
VisibilityName = Literal["visible", "quote_hidden", "withheld", "opted_out", "recalled"]
FindMedia = Callable[[str], MediaFile | None]

DATATYPES = {int(number): kind for number, kind in raw.DATATYPES.items()}


class KnownName(Struct):
    wxid: Id
    kind: NameKind
    name: str
    first_seen: Seconds
    last_seen: Seconds


class ChildDetails(Struct, omit_defaults=True, gc=False):
    kind: Kind
    url: str = ""
    depth: Annotated[int, Meta(ge=0, lt=2**16)] = 0
    undated: bool = False  # `t` is the parent's, because 0.1 requires one


class Child(Struct, gc=False):
    seq: int
    t: Annotated[int, Meta(gt=-(2**62), lt=2**62)] | None
    datatype: int
    sender_display: str | None = None
    content: str | None = None
    src_msg_id: MessageId = None
    media_path: str | None = None
    wo: ChildDetails | None = None


class Details(Struct, omit_defaults=True, gc=False):
    kind: Kind
    body: str | None = None  # where it differs from `content_text`
    description: str = ""
    url: str = ""
    author: AuthorName = "member"
    visibility: VisibilityName = "visible"
    verbatim: bool = False
    quote_wxid: str | int | None = None
    quote_name: str = ""
    names: list[KnownName] = []


class Line(Struct, gc=False):
    group_id: Id
    t: Seconds
    type: Type
    wx_msg_id: MessageId = None
    group_name: str | None = None
    sender_wxid: str | int | None = None
    sender_display: str | None = None
    content_text: str | None = None
    media_path: str | None = None
    reply_to_wx_msg_id: MessageId = None
    quote_text: str | None = None
    transcript: str | None = None
    forwarded_items: list[Child] | None = []
    wo: Details | None = None  # with this, the text is taken literally: nothing in it is a label


def read(file: SourceFile) -> Iterator[Item]:
    return read_rows(file.json_lines(), "line", file.media, file.zone)


def read_rows(
    rows: Iterable[tuple[int, object] | Problem], noun: str, find_media: FindMedia, zone: ZoneInfo
) -> Iterator[Item]:
    """Read numbered objects that have the format's keys. They may be of any groups, in any order."""
    groups: dict[GroupId, _Group] = {}
    current = None
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        try:
            line = msgspec.convert(row[1], Line, strict=False)
        except msgspec.ValidationError as error:
            yield Problem(f"{noun} {row[0]}", str(error))
            continue
        group_id = GroupId(str(line.group_id))
        group = groups.get(group_id) or groups.setdefault(group_id, _Group(group_id))
        if group.take_name(line) or group is not current:
            current = group
            yield group.chat
        post = _post(line, find_media, zone)
        yield from group.new_names(line, post.sender)
        yield post
    for group in groups.values():
        yield group.chat
        yield from group.display_names()


class _Group:
    """The names seen so far in one group. Each line repeats them, so they are passed on when new and at the end."""

    def __init__(self, group_id: GroupId) -> None:
        self._id, self._name, self._named_at = group_id, "", 0
        self._fully_named: set[MemberId] = set()
        self._shown: dict[tuple[MemberId, str], tuple[int, int]] = {}

    @property
    def chat(self) -> Chat:
        return Chat(self._id, self._name, self._named_at)

    def take_name(self, line: Line) -> bool:
        """Keep the group's newest name. Returns whether that changed."""
        before = self._name
        if line.group_name and line.group_name != self._id and line.t >= self._named_at:
            self._name, self._named_at = line.group_name, line.t
        return self._name != before

    def new_names(self, line: Line, sender: MemberId | None) -> list[Name]:
        names = []
        for known in line.wo.names if line.wo else ():
            member = MemberId(str(known.wxid))
            self._fully_named.add(member)
            names += [Name(member, known.kind, known.name, t) for t in (known.first_seen, known.last_seen)]
        if sender and line.sender_display and sender not in self._fully_named:
            key, t = (sender, line.sender_display), line.t
            if key not in self._shown:
                names += names_of(sender, t, {"display": line.sender_display})
            first, last = self._shown.get(key, (t, t))
            self._shown[key] = min(first, t), max(last, t)
        return names

    def display_names(self) -> Iterator[Name]:
        for (member, shown), times in self._shown.items():
            for t in times:
                yield from names_of(member, t, {"display": shown})


def message_id(value: MessageId) -> WxMsgId | None:
    """A fork makes up ids for what it reads off the screen. Those would keep a message from matching its real self."""
    return None if isinstance(value, str) and value.startswith("ui-live:") else wx_msg_id_from(value)


def _post(line: Line, find_media: FindMedia, zone: ZoneInfo) -> Post:
    post = Post(
        t=line.t,
        kind=line.type,
        wx_msg_id=message_id(line.wx_msg_id),
        sender=_sender(line),
        body=line.content_text or "",
        media=_media(line.media_path, find_media),
        reply_to=message_id(line.reply_to_wx_msg_id),
        quote_text=line.quote_text or "",
    )
    if line.wo:
        _read_details(post, line.wo)
    else:
        read_old_text(post, zone)
    if post.transcript and line.transcript and post.transcript != line.transcript:
        post.body = post.transcript  # WeChat's own reading of a voice note, beside 0.1's
    post.transcript = line.transcript or post.transcript or line.transcript
    if line.forwarded_items:
        in_order = sorted(line.forwarded_items, key=lambda child: child.seq)
        post.kind, post.children = "forward", tuple(_forwarded(child, find_media) for child in in_order)
    return post


def _read_details(post: Post, details: Details) -> None:
    post.kind, post.description, post.url = details.kind, details.description, details.url
    post.body = post.body if details.body is None else details.body
    post.own, post.bot = details.author != "member", details.author == "bot"
    post.visibility, post.verbatim = Visibility[details.visibility.upper()], details.verbatim
    post.quote_sender = MemberId(str(details.quote_wxid)) if details.quote_wxid else None
    post.quote_name = details.quote_name


def _sender(line: Line) -> MemberId | None:
    if line.sender_wxid:
        sender = MemberId(str(line.sender_wxid))
        return None if is_group(sender) else sender
    name = (line.sender_display or "").strip()
    return member_named(name) if name else None


def _forwarded(child: Child, find_media: FindMedia) -> Forwarded:
    details, body = child.wo, child.content or ""
    if not details:
        details = ChildDetails(DATATYPES.get(child.datatype, "unknown"))
        body = "" if details.kind != "text" and is_placeholder(body) else body
    t, media = None if details.undated else child.t, _media(child.media_path, find_media)
    return Forwarded(child.sender_display or "", body, details.kind, t, details.url, details.depth, media)


def _media(reference: str | None, find_media: FindMedia) -> MediaFile | None:
    if not reference:
        return None
    path = PureWindowsPath(reference)
    if path.anchor and "media" in path.parts:  # older rows name the data folder as it was then, on that machine
        reference = "/".join(path.parts[len(path.parts) - 1 - path.parts[::-1].index("media") :])
    return find_media(reference)
