"""WeChat's `localType` numbers."""

from functools import lru_cache

from wechat_oracle.chat.kinds import Kind

APP = 49  # cards of all sorts, told apart by a subtype

_BASE: dict[int, Kind] = {
    1: "text",
    3: "image",
    34: "voice",
    42: "contact_card",
    43: "video",
    47: "sticker",
    48: "location",
    50: "call",
    10000: "notice",
    10002: "notice",
}
SUBTYPES: dict[int, Kind] = {
    3: "music",
    4: "link",
    5: "link",
    6: "file",
    19: "forward",
    33: "miniprogram",
    36: "miniprogram",
    51: "channels",
    53: "solitaire",
    57: "quote",
    62: "pat",
    87: "announcement",
    2000: "transfer",
    2001: "red_packet",
}
# The labels of WeFlow's predecessor, whose numbers are not to be trusted, and those that settle a bare 49.
_LABELS: dict[str | int | None, Kind] = {
    "卡片式链接": "link",
    "图文消息": "link",
    "红包卡片": "red_packet",
    "转账卡片": "transfer",
    "小程序分享": "miniprogram",
    "视频号直播卡片": "channels",
    "聊天记录合并转发": "forward",
    "文本消息": "text",
    "图片消息": "image",
    "语音消息": "voice",
    "视频消息": "video",
    "动画表情": "sticker",
    "名片消息": "contact_card",
    "位置消息": "location",
    "通话消息": "call",
    "文件消息": "file",
    "引用消息": "quote",
    "拍一拍消息": "pat",
    "系统消息": "notice",
}


@lru_cache(256)
def kind_of_row(local_type: int | None, subtype: int | None, label: str | int | None) -> Kind:
    """The kind of an export's row, by its number where that is known and else by its label."""
    kind = kind_of((subtype or 0) << 32 | APP if local_type == APP else local_type or 0)
    return _LABELS.get(label, kind) if kind in ("unknown", "text") else kind


def kind_of(local_type: int) -> Kind:
    if local_type & 0xFFFFFFFF == APP:
        return SUBTYPES.get(local_type >> 32, "unknown")
    return _BASE.get(local_type & 0xFFFFFFFF, "unknown")
