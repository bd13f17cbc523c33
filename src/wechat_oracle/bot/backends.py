"""Where the courier hands a part over."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.outbox import Delivery, Part
from wechat_oracle.chat.message import Group
from wechat_oracle.desktop.errors import DesktopError
from wechat_oracle.desktop.results import Mention
from wechat_oracle.desktop.wechat import WeChat

Send = Callable[[Group, str], Delivery]


class Receipt(NamedTuple):
    delivery: Delivery
    reason: str | None = None
    mention: Mention = "none"


class Backend(ABC):
    @abstractmethod
    def send(self, group: Group, part: Part, begin: Callable[[], None]) -> Receipt:
        """Call `begin` just before the point of no return. A DesktopError says that the point was not reached."""


def print_reply(group: Group, text: str) -> Delivery:
    print(text, flush=True)
    return "sent"


class TextBackend(Backend):
    def __init__(self, send: Send) -> None:
        self._send = send

    def send(self, group: Group, part: Part, begin: Callable[[], None]) -> Receipt:
        begin()
        return Receipt(self._send(group, part.text), mention="plain" if part.mention else "none")


class WindowBackend(Backend):
    def __init__(self, archive: Archive, wechat: WeChat) -> None:
        self._archive, self._wechat = archive, wechat

    def send(self, group: Group, part: Part, begin: Callable[[], None]) -> Receipt:
        # The window knows a group only by its name, and may not be showing the namesake.
        if group.name == group.id:
            raise DesktopError(f"The group {group.id} has no name to find it by. Name it in WeChat.")
        if sum(other.name == group.name for other in self._archive.groups.all()) > 1:
            raise DesktopError(f"Several groups are named '{group.name}'. Rename one, or give it a remark.")
        ours = self._archive.outbox.unfinished(group.key)
        sent = self._wechat.send(group.name, part.body, "group", mention=part.mention, ours=ours, before_enter=begin)
        if sent.mention == "plain":
            logger.info("The reply's @ went as plain text, which notifies nobody")
        return Receipt("failed" if sent.outcome == "not_sent" else sent.outcome, sent.reason or None, sent.mention)
