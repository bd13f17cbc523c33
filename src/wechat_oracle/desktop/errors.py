"""Why an operation on the window did not happen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from wechat_oracle.desktop.states import State
from wechat_oracle.errors import UserError


class DesktopError(UserError):
    stage = ""  # the step that failed, when adding a contact or publishing a Moment


class NoSuchChatError(DesktopError):
    """No chat has exactly this name, or several have."""

    def __init__(self, text: str, contacts: Sequence[str] = (), group_chats: Sequence[str] = ()) -> None:
        super().__init__(text)
        self.contacts, self.group_chats = list(contacts), list(group_chats)


class NotNowError(DesktopError):
    """The same request may work later."""


class NotReadyError(NotNowError):
    def __init__(self, state: State) -> None:
        super().__init__(str(state))
        self.state = state


class OverLimitError(NotNowError):
    """The account has done as much of this as it may for now."""


class InUseError(NotNowError):
    """The owner is at the machine, and the window has not been touched."""


class TakenOverError(NotNowError):
    """The owner came back, or turned to another window, in the middle of a flow."""


class GoneError(NotNowError):
    """An element was removed while it was being used."""

    def __init__(self) -> None:
        super().__init__("WeChat's window changed while it was being read. Try again.")


@contextmanager
def stage(name: str) -> Iterator[None]:
    try:
        yield
    except DesktopError as error:
        error.stage = error.stage or name
        raise
