"""Reading a page. Only a link that a person posted is opened, or a model could carry chat out in an address."""

import asyncio
import re
from collections.abc import Iterator

from wechat_oracle.agent.evidence import as_words
from wechat_oracle.agent.tools.desk import Desk, within
from wechat_oracle.agent.toolset import ToolError, goes_online
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.wording import shorten

LONGEST_LINK, MAX_CHARACTERS = 4000, 20_000
_LINK = re.compile(r"""(?=(https?://[^\s<>"，。；！？、（）【】「」“”]+))""", re.IGNORECASE)
_AFTER_A_LINK = re.compile(r"[.,;:!?)\]']*(?:[^\x00-\x7f].*)?")  # Chinese follows a link without a space


@goes_online
async def read_url(desk: Desk, url: str, max_chars: int = 12_000) -> str:
    """读群里发过的链接"""
    link, post = await asyncio.to_thread(_as_posted, desk, url.strip()[:LONGEST_LINK])
    heading = [*desk.show([post] if post else []).values()]
    width = min(within(max_chars, 1000, MAX_CHARACTERS), desk.evidence.room - sum(map(len, heading)) - 20)
    if not (words := as_words(shorten(" ".join((await desk.senses.pages.read(link)).split()), int(max(0, width))))):
        raise ToolError("这个网页没有可读的文字")
    if post:
        desk.evidence.add_reading(post, words)
    return "\n".join([*heading, f"网页内容：{words}"])


def _as_posted(desk: Desk, wanted: str) -> tuple[str, Message | None]:
    """The link in full, which the model may have been shown cut short, and the message that has it."""
    if link := _link_in(desk.owners_words, wanted):
        return link, None
    for post in _candidates(desk, wanted):
        if post.author is not Author.BOT and (link := _link_in(post.text, wanted)):
            return link, post
    raise ToolError("只能打开本群消息里出现过的 http(s) 链接，要一字不差")


def _candidates(desk: Desk, wanted: str) -> Iterator[Message]:
    yield from list(desk.evidence.shown.values())
    if _LINK.match(wanted):
        filters = Filters(without=desk.evidence.refused)
        hits = desk.archive.index.find([desk.group], wanted.rstrip("…"), filters, desk.audience, 50, exact=True)
        yield from (hit.message for hit in hits)


def _link_in(text: str, wanted: str) -> str:
    for found in _LINK.findall(text):
        if _LINK.match(wanted) and found.startswith(start := wanted.rstrip("…")):
            if start != wanted:
                return str(found)
            if _AFTER_A_LINK.fullmatch(found, len(wanted)):
                return wanted
    return ""
