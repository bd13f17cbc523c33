"""One type per kind of id, so that none can stand in for another."""

from typing import NewType

# WeChat's ids. A message id can exceed 63 bits, so it stays text.
GroupId = NewType("GroupId", str)
MemberId = NewType("MemberId", str)
WxMsgId = NewType("WxMsgId", str)

# The archive's own.
GroupKey = NewType("GroupKey", int)
MemberKey = NewType("MemberKey", int)
MsgId = NewType("MsgId", int)
TurnId = NewType("TurnId", int)

ROUNDED = "~"  # opens an id that lost its last digits on the way through a JSON number


def is_group(chat_id: str) -> bool:
    return chat_id.endswith("@chatroom")


def wx_msg_id_from(value: str | int | float | None, *, rounded: bool = False) -> WxMsgId | None:
    """Read a source's message id. Zero and blank mean that there is none."""
    if not value or value == "0":
        return None
    if isinstance(value, str):
        return WxMsgId(value)
    if (rounded or isinstance(value, float)) and value > 2**53:
        return WxMsgId(f"{ROUNDED}{float(value):.0f}")
    return WxMsgId(str(int(value)))
