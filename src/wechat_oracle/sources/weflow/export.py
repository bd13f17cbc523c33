"""WeFlow's JSON export, in its plain and `arkme-json` forms."""

from collections.abc import Iterator

from msgspec import Struct, field

from wechat_oracle.chat.ids import GroupId, MemberId, is_group, wx_msg_id_from
from wechat_oracle.chat.incoming import Chat, Name, Post, Seconds, names_of
from wechat_oracle.errors import UserError
from wechat_oracle.sources.naming import NameChanges
from wechat_oracle.sources.reading import Item, Problem, SourceFile
from wechat_oracle.sources.weflow.notices import finish_notice
from wechat_oracle.sources.weflow.raw import looks_like_xml, read_raw
from wechat_oracle.sources.weflow.rendered import read_path, read_rendered
from wechat_oracle.sources.weflow.types import kind_of_row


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
    local_type: int | None = None
    type: str | int | None = None
    content: str | None = None
    is_send: bool | float | None = None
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
    contact_card_nickname: str | None = None
    finder_title: str | None = None
    finder_desc: str | None = None


def read(file: SourceFile) -> Iterator[Item]:
    if (session := file.json_value("session", _Session)) is None:
        raise UserError("it has no `session`, so it is not a WeFlow JSON export. Export the chat as JSON.")
    name = session.display_name or session.nickname or session.remark or ""
    chat = Chat(GroupId(session.wxid or file.path.stem), name, session.last_timestamp or 0)
    yield chat

    stickers, names = _sticker_files(file), NameChanges()
    numbered: dict[int | None, _Sender] | None = None
    for row in file.json_rows("messages", _Row):
        if isinstance(row, Problem):
            yield row
            continue
        if row.sender_number is not None:
            if numbered is None:
                numbered = {sender.number: sender for sender in file.json_value("senders", list[_Sender]) or ()}
                yield from (name for sender in numbered.values() for name in _names(sender, chat.seen_at))
            row.sender_username = numbered[row.sender_number].wxid if row.sender_number in numbered else None
        post = _post(row, file, stickers)
        yield from names.see(post.sender, post.t, row.sender_display_name)
        yield post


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
    post.kind = kind_of_row(row.local_type, row.app_msg_type, row.type)
    if post.kind == "text":
        post.body = content
        return post

    if post.kind == "quote":
        post.reply_to = wx_msg_id_from(row.reply_to_message_id)
        post.quote_text, post.quote_name = row.quoted_content or "", row.quoted_sender or ""
    if not post.reply_to and looks_like_xml(content):
        read_raw(post, content, file.zone)
    elif not read_path(post, content, file.media):
        read_rendered(post, content)

    if post.kind == "sticker":
        post.body = row.emoji_caption or post.body
        if not post.media and row.emoji_md5 in stickers:  # some builds write the file but do not point to it
            post.media = file.media(stickers[row.emoji_md5])
    elif post.kind in ("link", "music", "unknown"):
        post.body, post.url = row.link_title or post.body, row.link_url or post.url
        post.description = row.app_msg_desc or post.description
    elif post.kind == "contact_card":
        post.body = post.body or row.contact_card_nickname or ""
    elif post.kind == "channels":
        post.body = post.body or row.finder_desc or row.finder_title or ""
    finish_notice(post)
    return post


def _sticker_files(file: SourceFile) -> dict[str | None, str]:
    """The export's stickers by their md5, in any of its three layouts."""
    folders = ("../emojis", "media/emojis", f"media/{file.path.stem}/emojis")
    return {
        path.stem: f"{folder}/{path.name}" for folder in folders for path in (file.path.parent / folder).glob("*.*")
    }
