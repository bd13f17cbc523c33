"""What a message says, whichever source told us."""

import re

from msgspec import Struct

from wechat_oracle.chat.kinds import Kind

_PLACEHOLDER = re.compile(r"\[[^\[\]]{1,8}\]")


class MediaFile(Struct, frozen=True, gc=False):
    """A file in the media folder, which stores each content once."""

    path: str
    size: int


class Forwarded(Struct, frozen=True, gc=False):
    """One line of a merged forward. The lines of a nested forward follow it, one `depth` further in."""

    sender: str
    body: str
    kind: Kind = "text"
    t: int | None = None
    url: str = ""
    depth: int = 0
    media: MediaFile | None = None


class Content(Struct, kw_only=True, omit_defaults=True, gc=False):
    kind: Kind = "text"
    body: str = ""  # the sender's words, or a card's title; never a label such as [链接]
    description: str = ""
    url: str = ""
    transcript: str | None = None  # None: not read yet. Empty: read, and it holds no words
    quote_text: str = ""
    children: tuple[Forwarded, ...] = ()
    media: MediaFile | None = None

    @property
    def text(self) -> str:
        """Everything that can be searched. The index is made from this: a change needs a new index version."""
        if not (self.description or self.url or self.transcript or self.quote_text or self.children):
            return self.body
        lines = [self.body, self.description, self.url, self.transcript]
        lines += (f"{child.sender}: {child.body} {child.url}".strip(": ") for child in self.children)
        if not is_placeholder(self.quote_text):
            lines.append(f"> {self.quote_text}")
        return "\n".join(filter(None, lines))


def is_placeholder(text: str) -> bool:
    """Whether the text is empty or a mere label, such as [图片]."""
    return not text or _PLACEHOLDER.fullmatch(text) is not None
