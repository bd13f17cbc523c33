"""WeChat's `localType` numbers."""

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


def kind_of(local_type: int) -> Kind:
    if local_type & 0xFFFFFFFF == APP:
        return SUBTYPES.get(local_type >> 32, "unknown")
    return _BASE.get(local_type & 0xFFFFFFFF, "unknown")
