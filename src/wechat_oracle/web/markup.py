"""Chat text as HTML. Every character is escaped; the only tags are the ones made here."""

import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import urlsplit

from markupsafe import Markup, escape

from wechat_oracle.chat.facts import Names
from wechat_oracle.chat.matching import matching_part, matching_spans
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import Wording, one_line
from wechat_oracle.web.emoticons import with_emoji

SNIPPET_WIDTH = 180

# Chinese runs on after an address with no space, and a sentence's last mark is not part of it.
_ADDRESS = re.compile(r"https?://[\w\-.~:/?#@!$&*+,;=%]*[\w\-~/#=%]", re.ASCII | re.IGNORECASE)
_LINK = Markup('<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>')


def site(url: str) -> str:
    """The host of a web address. Anything else, such as javascript:, has none and must not become a link."""
    try:
        return (urlsplit(url).hostname or "") if re.match("(?i)https?://[^\\\\/?#]+(?:[/?#]|$)", url) else ""
    except ValueError:
        return ""


def addresses(text: str) -> list[str]:
    return [*dict.fromkeys(filter(site, _ADDRESS.findall(text)))]


def rich(text: str, query: str = "", exact: bool = False) -> Markup:
    """With its addresses as links, WeChat's faces as emoji, and the query's words marked."""
    return Markup().join(
        _LINK.format(piece) if is_address else marked(piece, query, exact)
        for piece, is_address in _cut(text, [found.span() for found in _ADDRESS.finditer(text) if site(found[0])])
    )


def marked(text: str, query: str = "", exact: bool = False) -> Markup:
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if matches else escape(with_emoji(piece))
        for piece, matches in _cut(text, matching_spans(text, query, exact=exact) if query else [])
    )


def snippet(wording: Wording, message: Message, query: str = "", exact: bool = False) -> Markup:
    """A message on one line, cut to the part that matches."""
    around = matching_part(message.text, query, exact=exact) if query else ""
    return marked(wording.says(message, SNIPPET_WIDTH, around), query, exact)


def with_citations(text: str, names: Iterable[str], link: Callable[[tuple[str, str]], str | None]) -> Markup:
    """An answer or a digest. Each sender and date that it cites leads to where `link` says."""
    cited = re.compile(rf"({Names(names).pattern.pattern}) (\d{{4}}-\d\d-\d\d)")
    links = {found.span(): link((found[1], found[2])) for found in cited.finditer(text)}
    targets = iter(filter(None, links.values()))
    return Markup().join(
        Markup('<a class="citation" href="{}">{}</a>').format(next(targets), piece) if cites else rich(piece)
        for piece, cites in _cut(text, [span for span in links if links[span]])
    )


def initials(name: str) -> str:
    """What stands in for a portrait: 周姐 for 3栋-周姐, K for Kevin."""
    words = [word for word in re.findall(r"[^\W_]+", re.split("[(（]", name)[0]) if not re.search(r"\d", word)]
    word = words[0 if name.isascii() else -1] if words else one_line(name) or "?"
    return word if len(word) == 2 else word[0].upper()


def _cut(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """The whole text in pieces, each with whether it is one of the spans."""
    done = 0
    for start, end in spans:
        yield text[done:start], False
        yield text[start:end], True
        done = end
    yield text[done:], False
