"""Reading a message from the one text that WeChat Oracle 0.1 keeps for it.

From an export 0.1 kept WeFlow's rendering. From the live feed it made its own, with other labels.
"""

import re
from zoneinfo import ZoneInfo

from wechat_oracle.chat.content import is_placeholder
from wechat_oracle.chat.incoming import Post
from wechat_oracle.sources.weflow.notices import finish_notice
from wechat_oracle.sources.weflow.raw import looks_like_xml, read_raw
from wechat_oracle.sources.weflow.rendered import kind_from_wording, kind_of_path, read_path, read_rendered

# 0.1 calls every card a link. Each is first put as WeFlow would have rendered it.
_CARDS = [
    (re.compile(pattern, re.DOTALL), rendering)
    for pattern, rendering in (
        (r"\[(转账|红包):? ([^\]]*)\](.*)", r"[\1] \2\3"),
        (r"\[微信新格式\]|\[视频号\] 当前(?:微信)?版本不支持.*", "[视频号]"),
        (r"\[卡片\] (#接龙.*)", r"[接龙] \1"),
        (r"\[(?:表情/)?卡片\]\s*(.+)", r"\1"),
    )
]
_BARE_CARD = re.compile(r"\[(?:表情/)?卡片\]")
_PAT = re.compile(r'(?:\[视频号\] )?((?:"[^\n]*"|我|你) ?拍了拍[^\n]*)')
_URL = re.compile(r"(?:\A|\n)(https?://\S+)\Z")


def read_old_text(post: Post, zone: ZoneInfo) -> None:
    """Fill in a post whose body is still that text, and whose kind is one of the nine types."""
    content, post.body = post.body.removeprefix(f"{post.sender}:\n").strip(), ""
    if post.kind == "text":
        post.body = content
        if content.startswith("[位置] "):
            post.kind = "location"
            read_rendered(post, content)
    elif post.kind == "quote":
        _read_quote(post, content)
    elif post.kind == "system":
        _read_notice(post, content, zone)
    elif looks_like_xml(content):
        post.kind = "unknown" if post.kind == "link" else post.kind
        read_raw(post, content, zone)
    elif post.kind == "link":
        _read_card(post, content)
    elif post.kind == "forward" or "：" in content or not is_placeholder(content):
        read_rendered(post, content)


def _read_quote(post: Post, content: str) -> None:
    if content.endswith(f"{post.quote_text}]"):
        read_rendered(post, content)
    else:
        post.body = content


def _read_notice(post: Post, content: str, zone: ZoneInfo) -> None:
    post.kind = "call" if kind_from_wording(content) == "call" else "notice"
    if looks_like_xml(content):
        read_raw(post, content, zone)
    else:
        read_rendered(post, content)
    finish_notice(post)
    if post.kind == "notice" and not post.verbatim:
        post.kind = "system"  # another source may know which sort it is


def _read_card(post: Post, content: str) -> None:
    if pat := _PAT.fullmatch(content):
        post.kind, post.body = "pat", pat[1]
        finish_notice(post)
        return
    if _BARE_CARD.fullmatch(content):
        post.kind = "unknown"
        return
    content = next((card.expand(rendering) for form, rendering in _CARDS if (card := form.fullmatch(content))), content)
    post.kind = kind_of_path(content) or kind_from_wording(content) or "link"
    if read_path(post, content, lambda _: post.media):  # 0.1 kept the path of a file, and never the file
        return
    url = _URL.search(content)
    read_rendered(post, content[: url.start()] if url else content)
    post.url = url[1] if url else post.url
