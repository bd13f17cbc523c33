"""Where the names come from for messages that were read off the window."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.message import Audience
from wechat_oracle.desktop.names import Archived, ReadName
from wechat_oracle.desktop.results import Chat
from wechat_oracle.media.needs import Needs

if TYPE_CHECKING:
    from PIL.Image import Image

    from wechat_oracle.media.ocr import Ocr


def archived_senders(archive: Archive) -> Archived:
    def last_messages(chat: Chat, count: int) -> list[tuple[str, str]]:
        groups = [group for group in archive.groups.all() if group.name == chat.name]
        messages = archive.messages.recent(groups[0].key, count, Audience.OWNERS_MODEL) if len(groups) == 1 else []
        return [(message.body, message.sender) for message in messages]

    return last_messages


def name_reader() -> ReadName | None:
    """None without the `ocr` extra. The engine loads at the first name."""
    return None if Needs("ocr").missing() else _read_name


def _read_name(strip: Image) -> str:
    if not (engine := _engine()):
        return ""
    with TemporaryDirectory() as folder:
        strip.save(file := Path(folder, "name.png"))
        return engine.read(file).partition("\n")[0]


@cache
def _engine() -> Ocr | None:
    try:
        from wechat_oracle.media.ocr import Ocr

        return Ocr()
    except Exception as error:  # a guess at a name is not worth the messages
        logger.warning("{}", Needs("ocr").broken(str(error)))
        return None
