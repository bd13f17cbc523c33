"""Two tellings of one message, as one that is as rich as the richest."""

from msgspec.structs import replace

from wechat_oracle.archive.writing.identity import has_exact_id
from wechat_oracle.chat.content import Forwarded, is_placeholder
from wechat_oracle.chat.incoming import BY_NAME, Post
from wechat_oracle.chat.kinds import KINDS


def merge(stored: Post, new: Post) -> Post:
    """The more faithful telling wins, and the other fills its gaps. Between equals, what is stored stays."""
    first, second = (new, stored) if new.verbatim and not stored.verbatim else (stored, new)
    equals = first.verbatim == second.verbatim

    def fuller(this: str, that: str) -> str:
        return that if not this or (equals and this in that) else this

    children = _merge_lines(*sorted((first, second), key=_forward_richness, reverse=True))
    vague = first.kind == "unknown" or (equals and first.kind in ("text", KINDS[second.kind].type))
    return Post(
        t=stored.t,
        wx_msg_id=new.wx_msg_id if has_exact_id(new) else stored.wx_msg_id or new.wx_msg_id,
        sender=max(first.sender, second.sender, key=lambda who: (bool(who), not (who or "").startswith(BY_NAME))),
        own=stored.own or new.own,
        bot=stored.bot or new.bot,
        visibility=max(stored.visibility, new.visibility),
        verbatim=first.verbatim,
        kind="forward" if children else second.kind if vague and second.kind != "unknown" else first.kind,
        body=fuller(first.body, second.body),
        description=fuller(first.description, second.description),
        url=first.url or second.url,
        transcript=max(stored.transcript, new.transcript, key=lambda text: (bool(text), text is not None)),
        children=children,
        media=stored.media or new.media,
        reply_to=first.reply_to or second.reply_to,
        quote_text=max(fuller(first.quote_text, second.quote_text), second.quote_text, key=_says_something),
        quote_name=first.quote_name or second.quote_name,
        quote_sender=first.quote_sender or second.quote_sender,
    )


def _says_something(text: str) -> bool:
    return not is_placeholder(text)


def _forward_richness(post: Post) -> tuple[bool, int, int]:
    """WeChat's own record comes first, then the one with more words, then the one with more facts."""
    lines = post.children
    facts = sum(bool(line.t) + bool(line.url) + bool(line.depth) for line in lines)
    return post.verbatim and bool(lines), sum(_says_something(line.body) for line in lines), facts


def _merge_lines(richer: Post, other: Post) -> tuple[Forwarded, ...]:
    if [line.sender for line in richer.children] != [line.sender for line in other.children]:
        return richer.children
    return tuple(
        replace(line, t=line.t or twin.t, url=line.url or twin.url, media=line.media or twin.media)
        for line, twin in zip(richer.children, other.children, strict=True)
    )
