"""What a message can be: nine broad types, and the finer kinds within them."""

from typing import Literal, NamedTuple

from wechat_oracle.errors import RequestError

Type = Literal["text", "image", "voice", "video", "link", "forward", "quote", "sticker", "system"]
Kind = Literal[
    Type,
    "announcement",
    "solitaire",
    "location",
    "file",
    "miniprogram",
    "music",
    "channels",
    "contact_card",
    "transfer",
    "red_packet",
    "notice",
    "revoke",
    "pat",
    "call",
    "unknown",
]


class About(NamedTuple):
    code: int  # stored in the timeline, so never changed
    type: Type
    chinese: str
    english: str


KINDS: dict[Kind, About] = {
    "text": About(1, "text", "", ""),
    "quote": About(2, "quote", "", ""),
    "image": About(3, "image", "图片", "picture"),
    "voice": About(4, "voice", "语音", "voice"),
    "video": About(5, "video", "视频", "video"),
    "sticker": About(6, "sticker", "表情", "sticker"),
    "link": About(7, "link", "链接", "link"),
    "forward": About(8, "forward", "聊天记录", "forward"),
    "system": About(9, "system", "系统", "system"),
    "announcement": About(10, "text", "群公告", "announcement"),
    "solitaire": About(11, "text", "接龙", "sign-up"),
    "location": About(12, "text", "位置", "location"),
    "file": About(13, "link", "文件", "file"),
    "miniprogram": About(14, "link", "小程序", "mini-program"),
    "music": About(15, "link", "音乐", "music"),
    "channels": About(16, "link", "视频号", "Channels"),
    "contact_card": About(17, "link", "名片", "contact"),
    "transfer": About(18, "link", "转账", "transfer"),
    "red_packet": About(19, "link", "红包", "red packet"),
    "notice": About(20, "system", "通知", "notice"),
    "revoke": About(21, "system", "撤回", "recall"),
    "pat": About(22, "system", "拍一拍", "pat"),
    "call": About(23, "system", "通话", "call"),
    "unknown": About(24, "text", "其他消息", "other"),
}


def kinds_named(name: str) -> frozenset[Kind]:
    """The kinds that a filter means by the name of a type or a kind."""
    found = frozenset(kind for kind, about in KINDS.items() if name.lower() in (kind, about.type))
    if not found:
        choices = ", ".join(KINDS)
        raise RequestError(f"'{name}' is not a message type. Use one of: {choices}.", f"消息类型只能是：{choices}")
    return found
