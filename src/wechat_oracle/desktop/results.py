"""What the window's operations take and give."""

from typing import Literal, NamedTuple

Kind = Literal["contact", "group"]
Side = Literal["ME", "OTHER", "UNKNOWN"]
Outcome = Literal["sent", "not_sent", "unconfirmed"]
Mention = Literal["none", "real", "plain"]


class Chat(NamedTuple):
    name: str
    kind: Kind


class Sent(NamedTuple):
    """What came of pressing Enter. An unconfirmed message may have gone out, so it must not be sent again."""

    outcome: Outcome
    reason: str = ""
    mention: Mention = "none"


class Line(NamedTuple):
    """A message as the window shows it."""

    sender: Side
    text: str
    sender_name: str = ""
    name_is_guess: bool = False  # read from pixels
    time_label: str = ""  # the nearest one above it, if that was seen


class History(NamedTuple):
    chat: Chat
    lines: list[Line]  # oldest first
    partial: bool  # screens could not be joined for certain, so messages may be missing


class FriendRequest(NamedTuple):
    wechat_id: str
    message: str | None = None
    remark: str | None = None
    chats_only: bool = False
    hide_my_posts: bool = False  # both are ignored with `chats_only`
    hide_their_posts: bool = False


class Moment(NamedTuple):
    author: str
    text: str
    media: str  # such as "Contain 3 image(s)"
    time_label: str
    raw: str
