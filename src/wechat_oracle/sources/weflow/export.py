"""WeFlow's JSON export, in its plain and `arkme-json` forms."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

import msgspec
from msgspec import Struct, field

from wechat_oracle.chat.ids import GroupId, MemberId, is_group, wx_msg_id_from
from wechat_oracle.chat.incoming import Chat, Name, Post, Seconds, names_of
from wechat_oracle.errors import UserError
from wechat_oracle.sources.reading import Item, Problem, SourceFile
from wechat_oracle.sources.weflow.notices import finish_notice
from wechat_oracle.sources.weflow.raw import looks_like_xml, read_raw
from wechat_oracle.sources.weflow.rendered import read_rendered
from wechat_oracle.sources.weflow.types import APP, kind_of

_MEDIA_PATH = re.compile(r"[^\n\[][^\n]*[/\\][^\n/\\]+")
_NAME_REFRESH_SECONDS = 30 * 86_400


class _Session(Struct, rename="camel"):
    wxid: str | None = None
    display_name: str | None = None
    nickname: str | None = None
    remark: str | None = None
    last_timestamp: Seconds | None = None


class _Sender(Struct, rename="camel"):
    wxid: MemberId
    number: int | None = field(default=None, name="senderID")
    display_name: str | None = None
    nickname: str | None = None
    remark: str | None = None
    group_nickname: str | None = None


class _Row(Struct, rename="camel", gc=False):
    create_time: Seconds
    local_type: int = 0
    content: str | None = None
    is_send: bool | None = None
    sender_username: MemberId | None = None
    sender_display_name: str | None = None
    sender_number: int | None = field(default=None, name="senderID")
    platform_message_id: str | int | float | None = None
    reply_to_message_id: str | int | float | None = None
    quoted_content: str | None = None
    quoted_sender: str | None = None
    app_msg_type: int | None = None
    app_msg_desc: str | None = None
    link_title: str | None = None
    link_url: str | None = None
    emoji_md5: str | None = None
    emoji_caption: str | None = None


def read(file: SourceFile) -> Iterator[Item]:
    try:
        session = msgspec.convert(next(file.json_values("session"), None), _Session, strict=False)
    except msgspec.ValidationError as error:
        raise UserError("it has no `session`, so it is not a WeFlow JSON export. Export the chat as JSON.") from error
    name = session.display_name or session.nickname or session.remark or ""
    chat = Chat(GroupId(session.wxid or file.path.stem), name, session.last_timestamp or 0)
    yield chat

    stickers = _sticker_files(file)
    numbered: dict[int | None, _Sender] | None = None
    named: dict[MemberId, tuple[str, int]] = {}
    for position, value in enumerate(file.json_values("messages.item"), 1):
        try:
            row = msgspec.convert(value, _Row, strict=False)
        except msgspec.ValidationError as error:
            yield Problem(f"message {position}", str(error))
            continue
        if row.sender_number is not None:
            if numbered is None:
                numbered = {sender.number: sender for sender in _senders(file)}
                yield from (name for sender in numbered.values() for name in _names(sender, chat.seen_at))
            row.sender_username = numbered[row.sender_number].wxid if row.sender_number in numbered else None
        post = _post(row, file, stickers)
        if post.sender and row.sender_display_name:
            shown, until = named.get(post.sender, ("", 0))
            if shown != row.sender_display_name or post.t > until:
                named[post.sender] = row.sender_display_name, post.t + _NAME_REFRESH_SECONDS
                yield from names_of(post.sender, post.t, {"display": row.sender_display_name})
        yield post


def _senders(file: SourceFile) -> list[_Sender]:
    try:
        return msgspec.convert(
            next(SourceFile(file.path, file.zone).json_values("senders"), []), list[_Sender], strict=False
        )
    except msgspec.ValidationError as error:
        raise UserError(f"its `senders` cannot be read ({error}). Export it again.") from error


def _names(sender: _Sender, seen_at: int) -> list[Name]:
    if is_group(sender.wxid):
        return []
    return names_of(
        sender.wxid,
        seen_at,
        {
            "group_nickname": sender.group_nickname or "",
            "nickname": sender.nickname or "",
            "remark": sender.remark or "",
            "display": sender.display_name or "",
        },
    )


def _post(row: _Row, file: SourceFile, stickers: dict[str | None, str]) -> Post:
    sender, content = row.sender_username, row.content or ""
    if sender and content.startswith(sender):
        content = content.removeprefix(f"{sender}:\n")
    content = content.strip()
    post = Post(
        t=row.create_time,
        wx_msg_id=wx_msg_id_from(row.platform_message_id),
        sender=sender if sender and not is_group(sender) else None,
        own=bool(row.is_send),
    )
    if row.local_type == 1:
        post.body = content
        return post

    post.kind = kind_of(row.local_type | (row.app_msg_type or 0) << 32 if row.local_type == APP else row.local_type)
    if post.kind == "quote":
        post.reply_to = wx_msg_id_from(row.reply_to_message_id)
        post.quote_text, post.quote_name = row.quoted_content or "", row.quoted_sender or ""
    if post.kind != "quote" and looks_like_xml(content):
        read_raw(post, content, file.zone)
    elif post.kind in ("image", "voice", "video", "sticker", "file") and _is_path(post, content):
        post.media = file.media(content)
        if post.kind == "file":
            post.body = re.sub(r"\A\d+_", "", PureWindowsPath(content).name)
    else:
        read_rendered(post, content)

    if post.kind == "sticker":
        post.body = row.emoji_caption or post.body
        if not post.media and row.emoji_md5 in stickers:  # some builds write the file but do not point to it
            post.media = file.media(stickers[row.emoji_md5])
    elif post.kind in ("link", "music"):
        post.body, post.url = row.link_title or post.body, row.link_url or post.url
        post.description = row.app_msg_desc or post.description
    elif post.kind in ("notice", "revoke", "pat"):
        finish_notice(post)
    return post


def _is_path(post: Post, content: str) -> bool:
    # A voice row may hold a transcript instead, and that may have a slash in it.
    return bool(_MEDIA_PATH.fullmatch(content)) and (
        post.kind != "voice" or content.endswith((".wav", ".silk", ".mp3"))
    )


def _sticker_files(file: SourceFile) -> dict[str | None, str]:
    """The export's stickers by their md5, in any of its three layouts."""
    folders = ("../emojis", "media/emojis", f"media/{file.path.stem}/emojis")
    return {
        path.stem: f"{folder}/{path.name}" for folder in folders for path in (file.path.parent / folder).glob("*.*")
    }
