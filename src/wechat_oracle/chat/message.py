"""What the archive hands back."""

from enum import Enum, IntEnum, auto

from msgspec import Struct

from wechat_oracle.chat.content import Content
from wechat_oracle.chat.ids import GroupId, GroupKey, MemberId, MemberKey, MsgId, WxMsgId
from wechat_oracle.chat.kinds import KINDS, Type


class Author(IntEnum):
    MEMBER = 0
    OWNER = 1  # the logged-in account, typing by hand
    BOT = 2  # the same account, when the message is one that the outbox sent


class Visibility(IntEnum):
    VISIBLE = 0
    QUOTE_HIDDEN = 1  # the message may be shown, but not what it quotes
    WITHHELD = 2  # a bot reply that drew on a hidden message
    OPTED_OUT = 3  # its sender has asked the bot not to read them
    RECALLED = 4


class Audience(Enum):
    """Who is reading, which decides what they may see."""

    OWNER = auto()  # everything
    OWNERS_MODEL = auto()  # nothing hidden
    GROUP = auto()  # nothing hidden, and nothing that may hold the owner's remark for a contact


class Group(Struct, frozen=True):
    key: GroupKey
    id: GroupId
    name: str
    messages: int
    first_t: int | None
    last_t: int | None
    synced_at: int | None  # when the live source was last read to its end
    media_bytes: int


class Member(Struct, frozen=True, gc=False):
    key: MemberKey
    id: MemberId
    name: str  # empty when the audience may see none of their names


class Message(Content, kw_only=True, gc=False):
    msg_id: MsgId
    wx_msg_id: WxMsgId | None
    group_id: GroupId
    t: int
    member: Member | None
    author: Author
    visibility: Visibility
    reply_to: WxMsgId | None
    quoted_id: MsgId | None
    quote_name: str

    @property
    def type(self) -> Type:
        return KINDS[self.kind].type

    @property
    def sender(self) -> str:
        return self.member.name if self.member else ""

    @property
    def hidden(self) -> bool:
        return self.visibility >= Visibility.WITHHELD


class Hit(Struct, frozen=True):
    message: Message
    score: float
    matched: bool  # False: it has none of the query's words, but the talk around it has
