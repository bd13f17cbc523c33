"""The addresses that members shared: as cards, typed into a message, or inside a forward."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from wechat_oracle.agent.summaries.parts import in_chat_order
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.kinds import kinds_named
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording, one_line, shorten

TITLE_WIDTH = 60
PAGE, MOST_HITS = 100, 1000
_ADDRESS = re.compile(r"https?://(?:[\w#$%&*+,./:;=?@~!'-]|\([\w%-]*\))+(?<![.,:;?!'*])", re.ASCII | re.IGNORECASE)
_NOT_PAGES = ("transfer", "red_packet", "contact_card", "sticker", "image", "video", "voice")


class Link(NamedTuple):
    message: Message
    title: str
    url: str

    def line(self, wording: Wording) -> str:
        said = f"{shorten(one_line(self.title), TITLE_WIDTH)} {self.url}".strip()
        return f"[{wording.minute(self.message.t)}] {wording.sender(self.message)}: {said}"


def links_in(
    archive: Archive, group: GroupKey, words: str, filters: Filters, audience: Audience, limit: int
) -> list[Link]:
    """Each address once: the newest first or, with words, the best matches."""

    links: dict[str, Link] = {}
    for message in _carriers(archive, group, words, filters, audience):
        for link in _links(message):
            links.setdefault(link.url, link)
        if len(links) >= limit:
            break
    return [*links.values()][:limit]


def _carriers(archive: Archive, group: GroupKey, words: str, filters: Filters, audience: Audience) -> Iterator[Message]:
    if words:  # cards are ranked apart first, or talk about the same thing could crowd them out
        for among in (replace(filters, kinds=filters.kinds or kinds_named("link")), filters):
            hits = archive.index.find([group], words, among, audience, MOST_HITS)
            yield from (hit.message for hit in hits if hit.matched)
        return
    records = archive.index.admitted(group, filters, audience, holding=["http", "https"])
    ids = in_chat_order(records)["msg_id"][::-1].tolist()
    for start in range(0, len(ids), PAGE):
        yield from archive.messages.load(ids[start : start + PAGE], audience)


def _links(message: Message) -> Iterator[Link]:
    pieces: tuple[Message | Forwarded, ...] = (message, *message.children)
    for piece in pieces:
        if piece.kind not in _NOT_PAGES:
            card = [one_line(piece.url)] if _ADDRESS.match(piece.url) else []
            for url in card + _ADDRESS.findall(piece.body):
                yield Link(message, _ADDRESS.sub("", piece.body), url)
