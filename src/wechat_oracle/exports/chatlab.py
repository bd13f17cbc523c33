"""One ChatLab 0.0.2 document."""

import time
from collections.abc import Iterator

from msgspec import json
from msgspec.structs import replace

from wechat_oracle.archive.listing import Listing, NameSpan
from wechat_oracle.chat.ids import MemberId, is_group
from wechat_oracle.chat.kinds import Kind
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import Wording
from wechat_oracle.exports.destination import Destination
from wechat_oracle.exports.text import full_text
from wechat_oracle.sources.chatlab.document import TYPES

_OWN_CODES = {kind: code for code, kind in TYPES.items()}
_NEAREST: dict[Kind, Kind] = {"music": "miniprogram", "channels": "miniprogram", "system": "notice"}


def write(listing: Listing, destination: Destination, wording: Wording) -> Iterator[None]:
    group, names = listing.group, listing.names()
    if not listing.is_whole:  # a part names only the people in it
        senders = {message.member.id for message, *_ in listing if message.member}
        names = {member: names[member] for member in names if member in senders}
    people = {member: _names(member, spans) for member, spans in names.items()}
    meta = {"name": group.name, "platform": "wechat", "type": "group" if is_group(group.id) else "private"}
    head = {
        "chatlab": {"version": "0.0.2", "exportedAt": int(time.time()), "generator": "WeChat Oracle"},
        "meta": meta | _given(groupId=group.id, ownerId=listing.owner()),
        "members": [{"platformId": member} | known for member, known in people.items()],
    }
    destination.file.write(f'{json.encode(head).decode()[:-1]},"messages":[')
    for index, (message, *_) in enumerate(listing):
        sender = message.member.id if message.member else MemberId("SYSTEM")
        row = {"sender": sender} | people.get(sender, {"accountName": sender}) | _said(message, Wording(wording.zone))
        destination.file.write(f"{',' * bool(index)}\n{json.encode(row).decode()}")
        yield
    destination.file.write("\n]}\n")


def _names(member: MemberId, spans: list[NameSpan]) -> dict[str, object]:
    latest = {span.kind: span.text for span in spans}
    name = latest.get("nickname") or latest.get("display") or latest.get("group_nickname") or latest.get("remark")
    return _given(accountName=name or member, groupNickname=latest.get("group_nickname"))


def _said(message: Message, chinese: Wording) -> dict[str, object]:
    return {
        "timestamp": message.t,
        "type": _OWN_CODES.get(_NEAREST.get(message.kind, message.kind), _OWN_CODES["unknown"]),
        "content": _content(message, chinese),
    } | _given(
        platformMessageId=message.wx_msg_id,
        replyToMessageId=message.reply_to,
        # The format has no place for these, and its readers pass over them.
        description=message.description,
        url=message.url,
        transcript=message.transcript,
        hidden=message.hidden and message.visibility.name.lower(),
    )


def _content(message: Message, chinese: Wording) -> str:
    """The text as WeFlow would render it, so that importing it finds the same message."""
    if message.type == "system" or message.kind == "unknown":
        return message.body
    url = message.url if message.kind == "link" else ""
    transcript = message.transcript if message.kind == "voice" else None
    text = full_text(replace(message, description="", url=url, transcript=transcript), chinese)
    if message.kind == "quote" and message.quote_text:
        return f"{text}[引用 {message.quote_name and f'{message.quote_name}：'}{message.quote_text}]"
    return text


def _given(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}
