"""Reading a message from WeChat's own stored content: plain text, or XML for everything else."""

import re
import sys
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from lxml import etree

from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.ids import MemberId, is_group, wx_msg_id_from
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.kinds import KINDS, Kind
from wechat_oracle.sources.weflow.types import APP, SUBTYPES, kind_of

Element = etree._Element

MAX_FORWARD_DEPTH = 100  # deeper lines are kept, as one line of text

_REFERENCE = "&#(?:[0-9]{1,8}|x[0-9a-fA-F]{1,8});"
_FLAWS = re.compile(rf"(<!\[CDATA\[.*?(?:\]\]>|\Z))|((?:{_REFERENCE})+)|&(?!(?:amp|lt|gt|quot|apos);)", re.DOTALL)
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
DATATYPES: dict[str, Kind] = {
    "1": "text",
    "2": "image",
    "3": "voice",
    "4": "video",
    "5": "link",
    "6": "location",
    "8": "file",
    "17": "forward",
    "37": "sticker",
}


def looks_like_xml(text: str) -> bool:
    return text.lstrip().startswith(("<?xml", "<msg", "<sysmsg", "<voip", "<appmsg"))


def read_raw(post: Post, content: str, zone: ZoneInfo) -> None:
    """Fill in the post from content that has no sender prefix. XML that cannot be read still leaves its words."""
    post.verbatim = True
    if post.kind == "text" or not looks_like_xml(content):
        post.body = content.strip()
        return
    root = _parse(content)
    if (card := next(root.iter("appmsg"), None)) is not None and post.kind not in ("image", "video", "sticker"):
        _read_card(post, card, zone)
    elif (notice := next(root.iter("sysmsg"), None)) is not None:
        _read_notice(post, notice)
    elif (place := root.find(".//location")) is not None:
        post.kind, post.body = "location", place.get("poiname") or place.get("label", "")
        post.description = (
            f"{place.get('label', '') * bool(place.get('poiname'))} ({place.get('x')},{place.get('y')})".strip()
        )
    elif (contact := root.find("msg[@nickname]")) is not None:
        post.kind, post.body = "contact_card", contact.get("nickname", "")
    elif post.kind == "call" or root.find("voipmsg") is not None:
        post.kind, post.body = "call", _text(root, ".//msg")
    elif post.kind not in ("image", "voice", "video", "sticker"):
        post.body = _all_words(root) or content.strip()


def _read_card(post: Post, card: Element, zone: ZoneInfo) -> None:
    if post.kind == "unknown":
        post.kind = SUBTYPES.get(_number(card, "type"), "unknown")
    post.body = _text(card, "title")
    match post.kind:
        case "quote":
            _read_quote(post, card)
        case "forward":
            post.children = tuple(_forwarded(card.find("recorditem"), 0, post.t, zone))
        case "announcement":
            post.body = _text(card, "textannouncement") or post.body
        case "channels":
            post.body, post.description = _text(card, "finderFeed/desc"), _text(card, "finderFeed/nickname")
        case "transfer":
            post.body = f"{_text(card, 'wcpayinfo/feedesc')} {_text(card, 'wcpayinfo/pay_memo')}".strip()
        case "red_packet":
            post.body = _text(card, "wcpayinfo/sendertitle", "wcpayinfo/receivertitle")
        case "miniprogram":
            post.description = _text(card, "sourcedisplayname")
        case "link" | "music" | "unknown":
            post.description, post.url = _text(card, "des"), _text(card, "url")


def _read_quote(post: Post, card: Element) -> None:
    post.reply_to = wx_msg_id_from(_text(card, "refermsg/svrid"))
    author = _text(card, "refermsg/chatusr", "refermsg/fromusr")
    post.quote_sender = MemberId(author) if author and not is_group(author) else None
    post.quote_name = _text(card, "refermsg/displayname")
    content, local_type = _text(card, "refermsg/content"), _number(card, "refermsg/type") or 1
    if local_type == 1:
        post.quote_text = content
        return
    inner = _parse(content[max(content.find("<"), 0) :])
    kind = SUBTYPES.get(_number(inner, ".//appmsg/type"), "link") if local_type == APP else kind_of(local_type)
    post.quote_text = _text(inner, ".//appmsg/title") or f"[{KINDS[kind].chinese or '消息'}]"


def _read_notice(post: Post, notice: Element) -> None:
    post.kind = "revoke" if notice.get("type") == "revokemsg" else "pat" if notice.get("type") == "pat" else "notice"
    post.reply_to = wx_msg_id_from(_text(notice, "revokemsg/newmsgid"))
    sentence = _text(notice, "revokemsg/content", "revokemsg/replacemsg", ".//plain", ".//text", ".//template")
    for link in notice.iterfind(".//link[@name]"):
        people = "、".join(name.text or "" for name in link.iter("nickname"))
        sentence = sentence.replace(f"${link.get('name')}$", people or _text(link, "title"))
    post.body = sentence or _all_words(notice)


def _forwarded(holder: Element | None, depth: int, t: int, zone: ZoneInfo) -> Iterator[Forwarded]:
    """The lines of a record that `holder` has either as elements or as escaped text."""
    if holder is None:
        return
    if depth == MAX_FORWARD_DEPTH:
        yield Forwarded("", _all_words(holder), t=t, depth=depth)
        return
    for item in (holder if len(holder) else _parse(holder.text or "")).iterfind("recordinfo/datalist/dataitem"):
        kind = DATATYPES.get(item.get("datatype", "1"), "unknown")
        words = [_text(item, "datatitle"), "" if kind == "forward" else _text(item, "datadesc")]
        body = " ".join(filter(None, words)) or _text(item, ".//poiname") * (kind == "location")
        when = _number(item, "srcMsgCreateTime", "dataitemsource/createtime") or _local_time(item, zone) or t
        yield Forwarded(_text(item, "sourcename"), body, kind, when, _text(item, "link", "dataurl"), depth)
        yield from _forwarded(item.find("recordxml"), depth + 1, when, zone)


def _local_time(item: Element, zone: ZoneInfo) -> int | None:
    try:
        year, month, day, hour, minute, second = [*map(int, re.findall(r"\d+", _text(item, "sourcetime"))), 0][:6]
        return int(datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp())
    except ValueError, OverflowError:
        return None


def _parse(text: str) -> Element:
    """A root that holds the text's elements. WeChat's XML has bare ampersands, control characters and cut ends."""
    text = _CONTROLS.sub("", re.sub(r"\A\s*<\?xml[^>]*>", "", text))
    mended = _FLAWS.sub(lambda flaw: flaw[1] or (_legal(flaw[2]) if flaw[2] else "&amp;"), text)
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, huge_tree=True)
    return etree.fromstring(f"<root>{mended}</root>".encode(errors="replace"), parser)


def _legal(references: str) -> str:
    """An emoji may be written as its two UTF-16 halves, which lxml takes in and then cannot give back."""
    codes = (int(digits, 16 if x else 10) for x, digits in re.findall(r"(x?)(\w+)", references))
    halves = "".join(chr(code) for code in codes if code <= sys.maxunicode).encode("utf-16", "surrogatepass")
    return "".join(f"&#{ord(character)};" for character in _CONTROLS.sub("", halves.decode("utf-16", "replace")))


def _text(element: Element, *paths: str) -> str:
    return next((text for path in paths if (text := (element.findtext(path) or "").strip())), "")


def _number(element: Element, *paths: str) -> int:
    return next((int(text) for path in paths if re.fullmatch(r"[1-9][0-9]{0,9}", text := _text(element, path))), 0)


def _all_words(element: Element) -> str:
    return " ".join(" ".join(map(str, element.itertext())).split())
