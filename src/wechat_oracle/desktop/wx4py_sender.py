"""wx4py's own opening and sending, with our checks between them. The only module that imports it (AGPL)."""

import logging
import os
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from loguru import logger

from wechat_oracle.desktop.errors import NotNowError
from wechat_oracle.desktop.flows.input_box import InputBox
from wechat_oracle.desktop.flows.opening import show_chats
from wechat_oracle.desktop.flows.sending import Sender
from wechat_oracle.desktop.hand import Hand
from wechat_oracle.desktop.results import Chat, Kind
from wechat_oracle.desktop.view import INPUT_BOX

NOT_INSTALLED = (
    "WO_REPLY_BACKEND=wx4py needs Windows and the `wx4py` extra. "
    "Set WO_REPLY_BACKEND=desktop, or run `python scripts/install.py wx4py` in the program's folder."
)
# It types the name as keys, so braces would be commands, and a group's name is anybody's to choose.
_UNSAFE_TO_TYPE = re.compile(r"[{}\x00-\x1f\U00010000-\U0010ffff]")


def is_installed() -> bool:
    return find_spec("wx4py") is not None


class Wx4pySender(Sender):
    def __init__(self, log_level: str, log_folder: Path) -> None:
        self._logging = {
            "WECHAT_LOG_LEVEL": log_level,
            "WECHAT_LOG_FILE": str(log_folder / "wx4py.log"),
            "WECHAT_SEND_AUDIT_LOG_FILE": str(log_folder / "wx4py_send_audit.jsonl"),
        }

    def open(self, hand: Hand, name: str, kind: Kind | None) -> Chat:
        if not is_installed():
            raise NotNowError(NOT_INSTALLED)
        view = show_chats(hand)
        # It clears the search box with keys, which erase a draft if the focus stays in the chat.
        has_draft = (box := view.main.get(INPUT_BOX)) and box.value()
        if kind and view.chat() != (name, kind) and not has_draft and not _UNSAFE_TO_TYPE.search(name):
            page = self._attach(hand)
            self._call(hand, lambda: page.open_chat(name, kind))
        return super().open(hand, name, kind)  # it takes the first name that merely contains the one it was given

    def send_plain(self, hand: Hand, box: InputBox, text: str, commit: Callable[[], None]) -> None:
        from wechat_oracle.desktop.drivers.windows import WindowsDriver

        assert isinstance(hand.driver, WindowsDriver)
        page = self._attach(hand)
        with hand.driver.keep_clipboard() as kept:
            if not kept:
                super().send_plain(hand, box, text, commit)
                return
            box.focus()
            commit()
            box.check()
            box.leave_to(lambda: self._call(hand, lambda: page.send_message(text)), text)

    def _attach(self, hand: Hand) -> Any:
        """To the window that we found. Its `connect()` edits the registry, and may kill WeChat or another program."""
        from wechat_oracle.desktop.drivers.windows import handle_of

        os.environ.update(self._logging)  # read once, at import
        from wx4py.core.uia_wrapper import UIAWrapper
        from wx4py.core.window import WeChatWindow
        from wx4py.features.chat import ChatWindow

        for name in [name for name in logging.root.manager.loggerDict if name.startswith("wx4py")]:
            log = logging.getLogger(name)  # each also writes to stdout
            log.handlers = [handler for handler in log.handlers if isinstance(handler, logging.FileHandler)]
        window, handle = WeChatWindow(), handle_of(hand.look().main.root)
        try:
            window._hwnd, window._uia, window._initialized = handle, UIAWrapper(handle), True
        except Exception as error:
            raise NotNowError(f"wx4py could not read WeChat's window ({error}). Try again.") from error
        return ChatWindow(window)

    def _call(self, hand: Hand, call: Callable[[], bool]) -> bool:
        done = False
        with hand.acting():
            try:
                done = call()
            except Exception as error:
                logger.warning("wx4py failed: {!r}", error)
        hand.accept_pointer()
        return done
