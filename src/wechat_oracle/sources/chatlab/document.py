"""The parts of a ChatLab document, and what they mean."""

import re
from collections.abc import Callable, Iterator
from zoneinfo import ZoneInfo

from msgspec import Struct

from wechat_oracle.chat.content import Forwarded, MediaFile
from wechat_oracle.chat.ids import MemberId, is_group, wx_msg_id_from
from wechat_oracle.chat.incoming import Name, NameKind, Post, Seconds, names_of
from wechat_oracle.chat.kinds import Kind
from wechat_oracle.sources.naming import NameChanges
from wechat_oracle.sources.weflow.notices import finish_notice
from wechat_oracle.sources.weflow.raw import looks_like_xml, read_raw
from wechat_oracle.sources.weflow.rendered import kind_from_wording, kind_of_path, read_path, read_rendered

Id = str | int

TYPES: dict[int, Kind] = {
    0: "text",
    1: "image",
    2: "voice",
    3: "video",
    4: "file",
    5: "sticker",
    7: "link",
    8: "location",
    20: "red_packet",
    21: "transfer",
    22: "pat",
    23: "call",
    24: "miniprogram",
    25: "quote",
    26: "forward",
    27: "contact_card",
    80: "notice",
    81: "revoke",
    99: "unknown",
}
_CATCH_ALLS = ("link", "miniprogram", "unknown")  # WeFlow files most kinds under these
_MARKDOWN_LINK = re.compile(r"\[(.*)\]\((https?://\S*)\)", re.DOTALL)


class Meta(Struct, rename="camel"):
    name: str | None = None
    type: str | None = None
    group_id: Id | None = None
    owner_id: Id | None = None


class Person(Struct, rename="camel"):
    platform_id: Id
    account_name: str | None = None
    group_nickname: str | None = None

    def names(self, seen_at: int) -> list[Name]:
        # WeFlow fills `accountName` with the owner's remark if there is one.
        given: dict[NameKind, str] = {
            "display": _account_name(self.account_name),
            "group_nickname": self.group_nickname or "",
        }
        member = _member(self.platform_id)
        return names_of(member, seen_at, given) if member else []


class Record(Struct, rename="camel"):
    sender: Id | None = None
    account_name: str | None = None
    timestamp: Seconds | None = None
    content: str | None = None


class Row(Struct, rename="camel", frozen=True, gc=False):
    timestamp: Seconds
    type: int = 0
    sender: Id | None = None
    account_name: str | None = None
    group_nickname: str | None = None
    content: str | None = None
    platform_message_id: str | int | float | None = None
    reply_to_message_id: str | int | float | None = None
    chat_records: tuple[Record, ...] | None = None


class RowReader:
    def __init__(self, meta: Meta, zone: ZoneInfo, find_media: Callable[[str], MediaFile | None]) -> None:
        self._owner, self._zone, self._find_media = _member(meta.owner_id), zone, find_media
        self._names = NameChanges()

    def read(self, row: Row) -> Iterator[Name | Post]:
        post = self._post(row)
        yield from self._names.see(post.sender, post.t, _account_name(row.account_name), row.group_nickname)
        yield post

    def _post(self, row: Row) -> Post:
        sender, content = _member(row.sender), (row.content or "").removeprefix(f"{row.sender}:\n").strip()
        post = Post(
            t=row.timestamp,
            wx_msg_id=wx_msg_id_from(row.platform_message_id),
            sender=sender,
            own=sender is not None and sender == self._owner,
            kind=TYPES.get(row.type, "unknown"),
            reply_to=wx_msg_id_from(row.reply_to_message_id),
        )
        if post.kind == "text":
            post.kind, post.body = "quote" if post.reply_to else "text", content
        elif looks_like_xml(content) and (post.kind != "quote" or "<refermsg>" in content):
            post.kind = "unknown" if post.kind in _CATCH_ALLS else post.kind
            read_raw(post, content, self._zone)
        elif post.kind in _CATCH_ALLS and (link := _MARKDOWN_LINK.fullmatch(content)):
            post.kind, post.body, post.url = "link", link[1], link[2]
        else:
            if post.kind in _CATCH_ALLS:
                post.kind = kind_of_path(content) or kind_from_wording(content, anonymous=not sender) or post.kind
            if not read_path(post, content, self._find_media):
                read_rendered(post, content)
        if row.chat_records and not post.verbatim:
            post.kind, post.children = "forward", tuple(map(_forwarded, row.chat_records))
        finish_notice(post)
        return post


def _member(sender: Id | None) -> MemberId | None:
    text = "" if sender is None else str(sender)
    return None if text in ("", "SYSTEM") or is_group(text) or text.startswith("unknown_sender_") else MemberId(text)


def _account_name(name: str | None) -> str:
    return "" if name in (None, "我") else str(name)


def _forwarded(record: Record) -> Forwarded:
    return Forwarded(record.account_name or str(record.sender or ""), record.content or "", t=record.timestamp)
