"""The reply backend that the settings name."""

from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.backends import Backend, TextBackend, WindowBackend, print_reply
from wechat_oracle.bot.courier import Courier
from wechat_oracle.desktop import wx4py_sender
from wechat_oracle.desktop.drivers import has_driver
from wechat_oracle.desktop.states import State
from wechat_oracle.desktop.wechat import WeChat
from wechat_oracle.service.senders import name_reader
from wechat_oracle.service.settings import Settings


def open_wechat(settings: Settings) -> WeChat:
    """For what the owner asks for themselves, so it does not wait for them to leave the keyboard."""
    return WeChat(settings.state_dir, per_minute=settings.reply_max_per_minute, read_name=name_reader())


def build_courier(settings: Settings, archive: Archive) -> Courier:
    backend = _backend(settings, archive) if settings.reply else None
    return Courier(archive, backend, settings.reply_max_per_minute, settings.default_policy)


def backend_problem(settings: Settings) -> str:
    """Why the chosen backend can never work here, with the fix. Empty if it can."""
    if settings.reply_backend != "stdout" and not has_driver():
        return str(State.UNSUPPORTED)
    if settings.reply_backend == "wx4py" and not wx4py_sender.is_installed():
        return wx4py_sender.NOT_INSTALLED
    return ""


def _backend(settings: Settings, archive: Archive) -> Backend:
    if settings.reply_backend == "stdout":
        return TextBackend(print_reply)
    if problem := backend_problem(settings):
        logger.warning("No reply can be sent. {}", problem)
    uses_wx4py = settings.reply_backend == "wx4py"
    wechat = WeChat(
        settings.state_dir,
        per_minute=settings.reply_max_per_minute,
        idle_seconds=settings.desktop_idle_seconds,
        sender=wx4py_sender.Wx4pySender(settings.wx4py_log_level, settings.data_dir) if uses_wx4py else None,
    )
    return WindowBackend(archive, wechat)
