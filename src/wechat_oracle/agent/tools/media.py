"""Pictures and voice notes."""

import asyncio

from msgspec.structs import replace

from wechat_oracle.agent.evidence import as_words
from wechat_oracle.agent.tools.desk import WIDTHS, Desk, within
from wechat_oracle.agent.toolset import ToolError
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import shorten

PICTURE_TYPES = ("image", "sticker")
_ADMIT_IT = "请如实告诉对方，不要猜它的内容。"


async def read_image(desk: Desk, msg_id: int, prompt: str = "") -> str:
    """看图片或表情；prompt 是想知道什么"""
    picture = await asyncio.to_thread(desk.message, msg_id)
    if picture.type not in PICTURE_TYPES:
        raise ToolError("这条消息不是图片")
    return under_heading(desk, picture, await describe(desk, picture, prompt))


async def read_forward_child_image(desk: Desk, parent_msg_id: int, seq: int, prompt: str = "") -> str:
    """看合并转发里的图片"""
    bundle = await asyncio.to_thread(desk.message, parent_msg_id)
    if not 0 <= seq < len(bundle.children) or bundle.children[seq].kind not in PICTURE_TYPES:
        raise ToolError("这一条不是合并转发里的图片。seq 见 expand_forward_bundle")
    picture = replace(bundle, media=bundle.children[seq].media, transcript=None)
    return under_heading(desk, bundle, await describe(desk, picture, prompt))


async def read_voice(desk: Desk, msg_id: int) -> str:
    """把语音转成文字"""
    voice = await asyncio.to_thread(desk.message, msg_id)
    if voice.type != "voice":
        raise ToolError("这条消息不是语音")
    if voice.transcript is None and voice.media and desk.senses.hearing and desk.listens_left > 0:
        desk.listens_left -= 1
        voice = replace(voice, transcript=await desk.senses.hearing.transcribe(voice.media))
    if voice.transcript:
        return "\n".join(desk.show([voice], "full").values())
    return under_heading(desk, voice, f"{'听不了' if voice.transcript is None else '听不清'}这条语音。{_ADMIT_IT}")


async def describe(desk: Desk, picture: Message, question: str) -> str:
    """What a vision model sees in a picture, or else the text that OCR found there."""
    if (vision := desk.senses.vision) and picture.media and desk.looks_left > 0:
        desk.looks_left -= 1
        if seen := as_words(await vision.read(desk.payer, picture.media, question[:500], desk.evidence.allowance)):
            desk.evidence.add_reading(picture, seen)
            return f"图片内容：{shorten(seen, _width(desk))}"
    return recognised(desk, picture.transcript)


def recognised(desk: Desk, words: str | None) -> str:
    """What stands in for a picture that no model may see."""
    if words:
        return f"看不到图片本身，只有从图里识别出的文字：{shorten(as_words(words), _width(desk))}"
    return f"看不到这张图片，也没有识别出的文字。{_ADMIT_IT}"


def _width(desk: Desk) -> int:
    return within(desk.room - 150, 0, WIDTHS["full"])


def under_heading(desk: Desk, message: Message, text: str) -> str:
    heading = desk.show([replace(message, transcript=None, children=())])
    return desk.evidence.admit(message, "\n".join([*heading.values(), text]))
