"""The states that WeChat can be found in. Each value says what is so, then what to do."""

from enum import Enum


class State(Enum):
    READY = "WeChat is ready.", ""
    NO_CHAT_OPEN = "WeChat is ready, with no chat open.", ""
    OTHER_TAB = "WeChat is ready, with another tab than Chats showing.", ""
    UNSUPPORTED = (
        "Desktop WeChat can be driven only on Windows and macOS.",
        "Set WO_REPLY_BACKEND=stdout to print the bot's replies here.",
    )
    NOT_TRUSTED = (
        "This program may not control other apps.",
        "In System Settings > Privacy & Security > Accessibility, allow the app that started it, "
        "then restart that app.",
    )
    LOCKED = "The screen is locked.", "Unlock it, and turn off automatic locking while the bot runs."
    NOT_RUNNING = "WeChat is not running.", "Start WeChat 4 and log in."
    SEVERAL = "More than one WeChat is open.", "Quit all but the one whose account should speak."
    NO_WINDOW = "WeChat's main window is closed.", "Open it. It may then stay behind other windows."
    LOGGED_OUT = "WeChat shows its login window.", "Log in. If WeChat logged you out, stop automating it for a while."
    TREE_HIDDEN = (
        "WeChat hides its window's contents from accessibility tools.",
        "Some accounts and devices do, and there is no known cure. Recording and search still work.",
    )
    FROZEN = "WeChat is not responding.", "Wait for it, or restart it yourself."

    def __init__(self, detail: str, fix: str) -> None:
        self.detail, self.fix = detail, fix

    @property
    def usable(self) -> bool:
        return not self.fix

    def __str__(self) -> str:
        return f"{self.detail} {self.fix}".strip()
