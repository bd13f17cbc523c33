"""What a source hands to the archive."""

import hashlib
from typing import Annotated, Literal

from msgspec import Meta, Struct

from wechat_oracle.chat.content import Content
from wechat_oracle.chat.ids import GroupId, MemberId, WxMsgId
from wechat_oracle.chat.message import Visibility

Seconds = Annotated[int, Meta(ge=0, lt=2**32)]

BY_NAME = "name:"  # opens the id of a sender whom a source knew only by name

# A `display` name is whatever the owner's WeChat showed, so it may be their private remark.
NameKind = Literal["group_nickname", "nickname", "display", "remark"]


class Post(Content, kw_only=True, omit_defaults=True, gc=False):
    """A message as one source tells it."""

    t: int
    wx_msg_id: WxMsgId | None = None
    sender: MemberId | None = None
    own: bool = False  # sent by the logged-in account
    verbatim: bool = False  # read from WeChat's own stored content, not from a rendering of it
    reply_to: WxMsgId | None = None  # the message that it quotes or recalls
    quote_sender: MemberId | None = None
    quote_name: str = ""
    # Only an export of an archive knows these two.
    bot: bool = False
    visibility: Visibility = Visibility.VISIBLE


class Name(Struct, frozen=True, gc=False):
    member: MemberId
    kind: NameKind
    text: str
    seen_at: int


class Chat(Struct, frozen=True):
    """A group as a source knows it. `name` is empty when the source does not know it."""

    id: GroupId
    name: str = ""
    seen_at: int = 0


class Batch(Struct):
    """Messages of one group, oldest first, that are stored in one commit."""

    chat: Chat
    posts: list[Post] = []
    names: list[Name] = []


def member_named(name: str) -> MemberId:
    """A stand-in id for a sender known only by name. The name may be a private remark, so the id does not show it."""
    return MemberId(f"{BY_NAME}{hashlib.sha256(name.encode()).hexdigest()[:16]}")


def names_of(member: MemberId, seen_at: int, names: dict[NameKind, str]) -> list[Name]:
    """A member's names, without those that are blank or just the id."""
    return [
        Name(member, kind, text.strip(), seen_at) for kind, text in names.items() if text.strip() not in ("", member)
    ]
