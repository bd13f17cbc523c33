"""The window still shows what the archive hides. It has no message ids, so this goes by text, as a best effort."""

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Visibility
from wechat_oracle.desktop.hand import unspaced
from wechat_oracle.desktop.results import Line

TELLING = 4  # characters. A shorter text turns up inside other messages by chance
# WeChat removes a recalled message itself, and its words have often been sent again, corrected.
_STILL_SHOWN = (Visibility.WITHHELD, Visibility.OPTED_OUT)


def without_hidden(archive: Archive, group: GroupKey, lines: list[Line]) -> list[Line]:
    recent = [
        message for message in archive.messages.recent(group, 2 * len(lines) + 20, Audience.OWNER) if message.body
    ]
    opted_out = set(archive.members.opted_out_names(group))
    plain = {unspaced(message.body) for message in recent if message.visibility is Visibility.VISIBLE}
    quoting = [message.body for message in recent if message.visibility is Visibility.QUOTE_HIDDEN]
    hidden = [unspaced(message.body) for message in recent if message.visibility in _STILL_SHOWN]

    def permitted(line: Line) -> Line | None:
        shown = unspaced(line.text)
        if line.sender_name in opted_out:
            return None
        if shown in plain:
            return line
        if own_words := [body for body in quoting if shown.startswith(unspaced(body))]:
            return line._replace(text=max(own_words, key=len))
        return None if any(text == shown or (len(text) >= TELLING and text in shown) for text in hidden) else line

    return [*filter(None, map(permitted, lines))]
