"""The two systems' accessibility and input calls, behind one small interface. No driver knows a flow."""

from platform import system

from wechat_oracle.desktop.drivers.base import Driver
from wechat_oracle.desktop.errors import NotReadyError
from wechat_oracle.desktop.states import State


def has_driver() -> bool:
    return system() in ("Windows", "Darwin")


def attach() -> Driver:
    """A driver for one operation, since WeChat may have been restarted since the last."""
    if not has_driver():
        raise NotReadyError(State.UNSUPPORTED)
    if system() == "Windows":
        from wechat_oracle.desktop.drivers.windows import WindowsDriver

        return WindowsDriver()
    from wechat_oracle.desktop.drivers.macos import MacDriver

    return MacDriver()
