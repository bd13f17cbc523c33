"""The `jsonl` format, from which an import gets everything back."""

import re
from collections.abc import Iterator
from typing import cast

from msgspec import json

from wechat_oracle.archive.listing import Entry, Listing
from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.incoming import member_named
from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.chat.message import Group, Message
from wechat_oracle.chat.wording import Wording
from wechat_oracle.exports.destination import Destination
from wechat_oracle.sources.jsonl import (
    DATATYPES,
    AuthorName,
    Child,
    ChildDetails,
    Details,
    KnownName,
    Line,
    VisibilityName,
)

_DATATYPE_OF = {kind: number for number, kind in DATATYPES.items()}
_OTHER_LINE_ENDS = re.compile("[\x85\u2028\u2029]")  # some readers also end a line at these


def write(listing: Listing, destination: Destination, _: Wording) -> Iterator[None]:
    untold = listing.names()
    for entry in listing:
        # Names go on the first line of a whole export. A part of one names only the people in it.
        sender = entry.message.member.id if entry.message.member else None
        members = list(untold) if listing.is_whole else filter(None, [sender, entry.quote_sender])
        names = [KnownName(member, *span) for member in members for span in untold.pop(member, ())]
        text = json.encode(_line(listing.group, entry, names, destination)).decode()
        destination.file.write(_OTHER_LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", text) + "\n")
        yield


def _line(group: Group, entry: Entry, names: list[KnownName], destination: Destination) -> Line:
    message, member = entry.message, entry.message.member
    content = _content_text(message)
    return Line(
        group_id=group.id,
        t=message.t,
        type=message.type,
        wx_msg_id=message.wx_msg_id,
        group_name=group.name,
        sender_wxid=member.id if member and member.id != member_named(member.name) else None,
        sender_display=member.name if member else None,
        content_text=content or None,
        media_path=destination.attach(message.media),
        reply_to_wx_msg_id=message.reply_to,
        quote_text=message.quote_text or None,
        transcript=message.transcript,
        forwarded_items=[_child(seq, child, message.t, destination) for seq, child in enumerate(message.children)],
        wo=Details(
            kind=message.kind,
            body=None if content == message.body else message.body,
            description=message.description,
            url=message.url,
            author=cast(AuthorName, message.author.name.lower()),
            visibility=cast(VisibilityName, message.visibility.name.lower()),
            verbatim=entry.verbatim,
            quote_wxid=entry.quote_sender,
            quote_name=entry.quote_name,
            names=names,
        ),
    )


def _content_text(message: Message) -> str:
    """A program that knows only 0.1's keys looks here for a card's label and its URL."""
    if message.type != "link":
        return message.body
    return f"{f'[{KINDS[message.kind].chinese}] {message.body}'.strip()}\n{message.url}".strip()


def _child(seq: int, child: Forwarded, parent_t: int, destination: Destination) -> Child:
    return Child(
        seq=seq,
        t=parent_t if child.t is None else child.t,
        datatype=_DATATYPE_OF.get(child.kind, 0),
        sender_display=child.sender or None,
        content=child.body or None,
        media_path=destination.attach(child.media),
        wo=ChildDetails(child.kind, child.url, child.depth, undated=child.t is None),
    )
