"""A message as text for people to read, whole and with its line breaks."""

from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.kinds import KINDS, Kind
from wechat_oracle.chat.message import Message, Visibility
from wechat_oracle.chat.wording import Wording


def full_text(message: Message, wording: Wording) -> str:
    """Everything but what it quotes."""
    lines = [_labelled(message.kind, message.body, wording), message.description, message.url, message.transcript]
    lines += (_forwarded(child, wording) for child in message.children)
    return "\n".join(filter(None, lines))


def mark(message: Message, wording: Wording) -> str:
    """Why the bot and models do not see the message, or a part of it."""
    match message.visibility:
        case Visibility.VISIBLE:
            return ""
        case Visibility.RECALLED:
            return wording.pick("已撤回 (recalled)", "recalled")
        case Visibility.OPTED_OUT:
            return wording.pick("不让机器人读 (opted out)", "opted out")
        case Visibility.QUOTE_HIDDEN:
            return wording.pick("引用已隐藏 (quote hidden)", "quote hidden")
        case _:
            return wording.pick("已隐藏 (hidden)", "hidden")


def _forwarded(child: Forwarded, wording: Wording) -> str:
    said = f"{_labelled(child.kind, child.body, wording)} {child.url}".strip()
    return f"{'  ' * child.depth}{child.sender and f'{child.sender}: '}{said}"


def _labelled(kind: Kind, body: str, wording: Wording) -> str:
    label = wording.pick(KINDS[kind].chinese, KINDS[kind].english)
    return " ".join(filter(None, [label and f"[{label}]", body]))
