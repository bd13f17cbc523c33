"""The replies of WeFlow's HTTP API, and what they mean."""

from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct

from wechat_oracle.chat.ids import GroupId, MemberId, is_group, wx_msg_id_from
from wechat_oracle.chat.incoming import Name, Post, Seconds, names_of
from wechat_oracle.sources.server import Listing
from wechat_oracle.sources.weflow.notices import finish_notice
from wechat_oracle.sources.weflow.raw import read_raw
from wechat_oracle.sources.weflow.rendered import read_rendered
from wechat_oracle.sources.weflow.types import kind_of


class Session(Struct, rename="camel"):
    """A chat, from `sessions` or `contacts`."""

    username: GroupId
    display_name: str | None = None
    nickname: str | None = None
    remark: str | None = None
    last_timestamp: int | None = None

    @property
    def listing(self) -> Listing:
        names = tuple(
            name for name in (self.display_name, self.nickname, self.remark) if name and name != self.username
        )
        return Listing(self.username, is_group(self.username), names, self.last_timestamp or 0)


class Sessions(Struct):
    sessions: list[Session] = []
    contacts: list[Session] = []


class RosterEntry(Struct, rename="camel"):
    wxid: MemberId
    nickname: str | None = None
    remark: str | None = None
    group_nickname: str | None = None

    def names(self, seen_at: int) -> list[Name]:
        return names_of(
            self.wxid,
            seen_at,
            {"group_nickname": self.group_nickname or "", "nickname": self.nickname or "", "remark": self.remark or ""},
        )


class Roster(Struct):
    members: list[RosterEntry]


class Messages(Struct, rename="camel"):
    messages: list[Any]
    has_more: bool = False


class Row(Struct, rename="camel", frozen=True, gc=False):
    create_time: Seconds
    local_id: int | None = None
    sort_seq: float | None = None
    server_id: str | int | float | None = None
    local_type: int = 0
    is_send: bool | None = None
    sender_username: MemberId | None = None
    raw_content: str | None = None
    content: str | None = None
    media_url: str | None = None

    @property
    def media_route(self) -> str | None:
        """Where the file is, below the API's root. The URL's own host is never used: the token goes with it."""
        _, found, path = (self.media_url or "").partition("/api/v1/media/")
        return f"media/{path}" if found and ".." not in path.split("/") else None

    @property
    def order(self) -> tuple[float, ...]:
        return self.create_time, self.sort_seq or 0, self.local_id or 0

    def post(self, zone: ZoneInfo) -> Post:
        sender = self.sender_username
        post = Post(
            t=self.create_time,
            wx_msg_id=wx_msg_id_from(self.server_id, rounded=True),
            sender=sender if sender and not is_group(sender) else None,
            own=bool(self.is_send),
            kind=kind_of(self.local_type),
        )
        if self.raw_content:  # the only faithful field: `content` loses any leading "word:"
            read_raw(post, _without_prefix(self.raw_content, sender, own=post.own), zone)
        elif post.kind == "text":
            post.body = (self.content or "").strip()
        else:
            read_rendered(post, (self.content or "").strip())
        finish_notice(post)
        return post


def _without_prefix(raw: str, sender: str | None, *, own: bool) -> str:
    """Others' group messages open with their id and a colon."""
    head, found, rest = raw.partition(":\n")
    is_id = (
        head == sender or is_group(head) or (not own and rest.startswith("<") and head.isascii() and "<" not in head)
    )
    return rest if found and is_id else raw
