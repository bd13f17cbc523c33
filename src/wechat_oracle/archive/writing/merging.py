"""Two tellings of one message, as one that is as rich as the richest."""

from wechat_oracle.archive.writing.identity import has_exact_id
from wechat_oracle.chat.content import Forwarded, is_placeholder
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.kinds import KINDS


def merge(stored: Post, new: Post) -> Post:
    """The more faithful telling wins, and the other fills its gaps. Between equals, what is stored stays."""
    first, second = (new, stored) if new.verbatim and not stored.verbatim else (stored, new)
    equals = first.verbatim == second.verbatim

    def fuller(this: str, that: str) -> str:
        return that if not this or (equals and this in that) else this

    children = max(first.children, second.children, key=_richness)
    vague = first.kind == "unknown" or (equals and first.kind in ("text", KINDS[second.kind].type))
    return Post(
        t=stored.t,
        wx_msg_id=new.wx_msg_id if has_exact_id(new) else stored.wx_msg_id or new.wx_msg_id,
        sender=first.sender or second.sender,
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


def _richness(children: tuple[Forwarded, ...]) -> tuple[bool, int]:
    """Lines read from WeChat's own record have times; those cut out of a rendering do not."""
    facts = sum(1 + bool(child.url) + bool(child.media) + bool(child.depth) for child in children)
    return any(child.t for child in children), facts
