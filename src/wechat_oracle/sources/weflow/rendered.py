"""Reading a message from the text that WeFlow renders it as, such as `[链接] title`."""

import re
from collections.abc import Callable, Iterator
from pathlib import PureWindowsPath

from wechat_oracle.chat.content import Forwarded, MediaFile
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.kinds import Kind

LABELS: dict[str, Kind] = {
    "图片": "image",
    "语音": "voice",
    "语音消息": "voice",
    "语音消息 - 转文字失败": "voice",
    "视频": "video",
    "表情": "sticker",
    "表情包": "sticker",
    "动画表情": "sticker",
    "名片": "contact_card",
    "位置": "location",
    "语音通话": "call",
    "视频通话": "call",
    "音乐": "music",
    "链接": "link",
    "文件": "file",
    "聊天记录": "forward",
    "转发的聊天记录": "forward",
    "小程序": "miniprogram",
    "视频号": "channels",
    "接龙": "solitaire",
    "群公告": "announcement",
    "转账": "transfer",
    "转账收款": "transfer",
    "红包": "red_packet",
}
_LABEL = re.compile(rf"\[({'|'.join(LABELS)})(?:：([^\]]*))?\]\s*")
_BOILERPLATE = re.compile("(?P<red_packet>微信红包)|当前(?:微信)?版本不支持.*")
_PATH = re.compile(r"(?!\[|https?:)[^\n]*[/\\][^\n/\\]+")
_FOLDERS: dict[str, Kind] = {
    "images": "image",
    "voices": "voice",
    "videos": "video",
    "emojis": "sticker",
    "file": "file",
}
_PARTIES = re.compile(r"\A\(.* 转账给 .*?\) (?=[￥¥$])")
_FORWARDED_LINE = re.compile(r"( *)([^\s:][^:\n]{0,39}): (.*)")


def kind_from_wording(content: str, *, anonymous: bool = False) -> Kind | None:
    if label := _LABEL.match(content):
        return LABELS[label[1]]
    if boilerplate := _BOILERPLATE.fullmatch(content):
        return "red_packet" if boilerplate["red_packet"] else "channels"
    return "pat" if anonymous and "拍了拍" in content else None


def kind_of_path(content: str) -> Kind | None:
    """What an exported file is, by the folder that it was put in."""
    folders = PureWindowsPath(content).parts[-3:-1] if _PATH.fullmatch(content) else ()
    return next((_FOLDERS[folder] for folder in reversed(folders) if folder in _FOLDERS), None)


def read_path(post: Post, content: str, find_media: Callable[[str], MediaFile | None]) -> bool:
    """If the content is the path of the post's exported file, take the file and say so."""
    if post.kind not in _FOLDERS.values() or not _PATH.fullmatch(content):
        return False
    if post.kind == "voice" and not content.endswith((".wav", ".silk", ".mp3", ".amr", ".m4a")):
        return False  # a transcript with a slash in it
    post.media = find_media(content)
    if post.kind == "file":
        post.body = re.sub(r"\A\d+_", "", PureWindowsPath(content).name)
    return True


def read_rendered(post: Post, content: str) -> None:
    """Fill in a post that is not plain text. An `unknown` one takes its kind from the wording."""
    if post.kind == "quote":
        _read_quote(post, content)
        return
    if post.kind == "unknown":
        post.kind = kind_from_wording(content) or "unknown"
    if post.kind not in ("notice", "pat") and (label := _LABEL.match(content)):
        content = label[2] or content[label.end() :]
    match post.kind:
        case "voice":
            post.transcript = content or None
        case "forward":
            post.body, _, lines = content.partition("\n")
            post.children = tuple(_forwarded(lines))
        case "link":
            title, _, url = content.rpartition("\n")
            post.body, post.url = (title, url) if url.startswith(("http://", "https://")) else (content, "")
        case "transfer":
            post.body = _PARTIES.sub("", content)  # they are named as the owner sees them, by remark too
        case "red_packet" | "channels":
            post.body = "" if _BOILERPLATE.fullmatch(content) else content
        case _:
            post.body = content


def _read_quote(post: Post, content: str) -> None:
    """Split `reply[引用 name：snippet]`, by the known snippet if there is one: either part may hold brackets."""
    suffix = f"[引用 {f'{post.quote_name}：' if post.quote_name else ''}{post.quote_text}]"
    if post.quote_text and content.endswith(suffix):
        post.body = content.removesuffix(suffix).strip()
    elif content.endswith("]") and "[引用 " in content:
        reply, _, quoted = content[:-1].partition("[引用 ")
        name, colon, snippet = quoted.partition("：")
        post.body = reply.strip()
        post.quote_name = post.quote_name or (name if colon else "")
        post.quote_text = post.quote_text or (snippet if colon else quoted)
    else:
        post.body = content


def _forwarded(text: str) -> Iterator[Forwarded]:
    """Lines of `name: text`. One with no name goes on from the line before."""
    found: list[tuple[int, str, list[str]]] = []
    for line in text.split("\n") if text else ():
        if match := _FORWARDED_LINE.fullmatch(line):
            found.append((len(match[1]) // 2, match[2], [match[3]]))
        elif found:
            found[-1][2].append(line)
        else:
            found.append((0, "", [line]))
    return (Forwarded(sender, "\n".join(lines), depth=depth) for depth, sender, lines in found)
