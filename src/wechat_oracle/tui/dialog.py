"""What the dialogs share: a frame, a line for notices, and errors that stop nothing else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from loguru import logger
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, OptionList, Static

from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import UserError
from wechat_oracle.tui.colours import BAD, FAINT


class Dialog[Result](ModalScreen[Result]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close")]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading
        self._notice = Static(id="notice")

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = Text(one_line(self._heading))
            yield from self.body()
            yield self._notice
        yield Footer()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def tell(self, text: str, colour: str = FAINT) -> None:
        self._notice.update(Text(one_line(text), colour))

    def report(self, problem: str) -> None:
        self.tell(problem, BAD)

    def action_close(self) -> None:
        self.dismiss()

    def action_move(self, by: int) -> None:
        """Go through the dialog's list while typing goes on in its box."""
        options = self.query_one(OptionList)
        options.action_cursor_down() if by > 0 else options.action_cursor_up()


class Box(Input):
    """Enter is the box's own key, as a dialog's would overtake text that was typed or pasted just before it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "Go")]


@contextmanager
def reporting(report: Callable[[str], None]) -> Iterator[None]:
    """A failure on a screen must not end the recording."""
    try:
        yield
    except (UserError, OSError) as error:
        report(str(error))
    except Exception:
        logger.exception("A part of the terminal UI failed")
        report("That failed. The log has the cause.")
