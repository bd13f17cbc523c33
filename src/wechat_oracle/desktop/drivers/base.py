"""What a driver offers. A read that fails raises GoneError or NotReadyError; it never gives an empty value."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, Self, runtime_checkable

from wechat_oracle.desktop.states import State

if TYPE_CHECKING:
    from PIL.Image import Image

Role = Literal["button", "checkbox", "edit", "list", "menu_item", "sheet", "text", "other"]
Key = Literal["enter", "escape"]
Point = tuple[float, float]


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def shows(self, row: Self) -> bool:
        """Whether any of a row is in view, in a list with this frame."""
        return not row.empty and row.top < self.bottom and row.bottom > self.top

    def shows_whole(self, row: Self) -> bool:
        return not row.empty and self.top <= row.top and row.bottom <= self.bottom


class Element(Protocol):
    """A node of the tree. Its properties are read once, and its methods ask each time."""

    @property
    def id(self) -> str: ...
    @property
    def role(self) -> Role: ...
    @property
    def native_role(self) -> str: ...
    @property
    def style(self) -> str:
        """The class name on Windows, the subrole on a Mac."""

    def name(self) -> str: ...
    def value(self) -> str: ...
    def frame(self) -> Rect: ...
    def has_focus(self) -> bool: ...
    def is_selected(self) -> bool: ...
    def is_checked(self) -> bool: ...
    def children(self) -> list[Element]: ...
    def descendants(self) -> list[Element]:
        """The rows of lists may be left out."""

    def set_value(self, text: str) -> None: ...
    def focus(self) -> None: ...


class Driver(Protocol):
    sends_by_button: bool
    hides_when_behind: bool  # its windows may be unreadable until it is the active app

    def obstacle(self) -> State | None:
        """What the system itself says is in the way."""

    def ask_for_permissions(self) -> None: ...
    def windows(self) -> list[Element]: ...
    def idle_seconds(self) -> float: ...
    def pointer(self) -> Point: ...
    def front(self) -> int:
        """Whatever has the keyboard, for `give_back`."""

    def give_back(self, front: int) -> None: ...
    def in_front(self, window: Element | None = None) -> bool:
        """Whether keys would go to WeChat, or to this window of it."""

    def activate(self, window: Element | None, *, insist: bool) -> None: ...
    def owns(self, point: Point) -> bool: ...
    def click(self, point: Point) -> None: ...
    def other_click(self, point: Point) -> AbstractContextManager[None]:
        """A right click on Windows. On a Mac, the button is held down for the block."""

    def scroll(self, point: Point, notches: int) -> None:
        """Positive is towards the end of the list."""

    def press(self, key: Key) -> None: ...
    def choose_from_menu(self, labels: frozenset[str]) -> bool:
        """Press an item of the menu bar, if there is such an item."""

    def capture(self, window: Element, area: Rect) -> Image | None: ...
    def zoom(self, window: Element) -> float:
        """Frame units per point."""


@runtime_checkable
class Typist(Protocol):
    """A driver that can make a real mention."""

    def type_character(self, character: str) -> None: ...
    def paste(self) -> None: ...
    def lend_clipboard(self, text: str) -> AbstractContextManager[str | None]:
        """Hold the text for the block, then what was there before. Gives that as text, or None if it cannot be done."""
