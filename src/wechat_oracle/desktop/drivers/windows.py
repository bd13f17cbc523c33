"""Windows, through UI Automation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, wraps
from typing import Any

import uiautomation as auto
from comtypes import COMError
from PIL import ImageGrab
from PIL.Image import Image
from uiautomation.uiautomation import _AutomationClient

from wechat_oracle.desktop.drivers.base import Element, Key, Point, Rect, Role
from wechat_oracle.desktop.drivers.win32 import UNICODE_TEXT, Win32
from wechat_oracle.desktop.errors import GoneError, NotReadyError
from wechat_oracle.desktop.states import State

_ROLES: dict[str, Role] = {
    "ButtonControl": "button",
    "RadioButtonControl": "button",
    "CheckBoxControl": "checkbox",
    "EditControl": "edit",
    "ListControl": "list",
    "MenuItemControl": "menu_item",
    "TextControl": "text",
}
_KEYS: dict[Key, str] = {"enter": "{Enter}", "escape": "{Esc}"}
_TIMED_OUT, _DESCENDANTS = 0x80131505, 4


def _asks_wechat[**P, T](call: Callable[P, T]) -> Callable[P, T]:
    @wraps(call)
    def explained(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return call(*arguments, **options)
        except COMError as error:
            raise (NotReadyError(State.FROZEN) if error.hresult % 2**32 == _TIMED_OUT else GoneError()) from error

    return explained


class Control:
    def __init__(self, control: Any, handle: int = 0) -> None:
        self._control, self.handle = control, handle

    @cached_property
    @_asks_wechat
    def id(self) -> str:
        path: str = self._control.AutomationId or ""
        return path if path.startswith(("session_item_", "search_item_")) else path.rpartition(".")[2]

    @property
    def role(self) -> Role:
        return _ROLES.get(self.native_role, "other")

    @cached_property
    @_asks_wechat
    def native_role(self) -> str:
        return str(self._control.ControlTypeName)

    @cached_property
    @_asks_wechat
    def style(self) -> str:
        return self._control.ClassName or ""

    @_asks_wechat
    def name(self) -> str:
        return str(self._control.Name)

    @_asks_wechat
    def value(self) -> str:
        return self._pattern(auto.PatternId.ValuePattern).Value or ""

    @_asks_wechat
    def frame(self) -> Rect:
        frame = self._control.BoundingRectangle
        return Rect(frame.left, frame.top, frame.right, frame.bottom)

    @_asks_wechat
    def has_focus(self) -> bool:
        return bool(self._control.HasKeyboardFocus)

    @_asks_wechat
    def is_selected(self) -> bool:
        pattern = self._control.GetPattern(auto.PatternId.SelectionItemPattern)
        return bool(pattern and pattern.IsSelected)

    @_asks_wechat
    def is_checked(self) -> bool:
        toggle = self._control.GetPattern(auto.PatternId.TogglePattern)
        return bool((toggle and toggle.ToggleState == 1) or self.is_selected())

    @_asks_wechat
    def children(self) -> list[Element]:
        return [Control(child) for child in self._control.GetChildren()]

    @_asks_wechat
    def descendants(self) -> list[Element]:
        # On some machines a walk from child to child misses half the tree.
        everything = _AutomationClient.instance().IUIAutomation.CreateTrueCondition()
        found = self._control.Element.FindAll(_DESCENDANTS, everything)
        elements = (found.GetElement(index) for index in range(found.Length if found else 0))
        return [Control(control) for control in map(auto.Control.CreateControlFromElement, elements) if control]

    @_asks_wechat
    def set_value(self, text: str) -> None:
        self._pattern(auto.PatternId.ValuePattern).SetValue(text, waitTime=0)

    def focus(self) -> None:
        self._control.SetFocus()

    def _pattern(self, pattern_id: int) -> Any:
        if not (pattern := self._control.GetPattern(pattern_id)):  # the library hides the error
            raise GoneError
        return pattern


class WindowsDriver:
    sends_by_button = hides_when_behind = False

    def __init__(self) -> None:
        auto.InitializeUIAutomationInCurrentThread()
        auto.Logger.SetLogFile("")  # or it leaves a file in the working folder
        self._win32 = Win32()
        self._program = cache(self._win32.program)

    def obstacle(self) -> State | None:
        if auto.IsDesktopLocked():
            return State.LOCKED
        return None if self._handles() else State.NOT_RUNNING

    def ask_for_permissions(self) -> None:
        """Windows needs none."""

    @_asks_wechat
    def windows(self) -> list[Element]:
        showing = [handle for handle in self._handles() if auto.IsWindowVisible(handle)]
        if any(map(self._win32.is_hung, showing)):
            raise NotReadyError(State.FROZEN)
        return [Control(control, handle) for handle in showing if (control := auto.ControlFromHandle(handle))]

    def idle_seconds(self) -> float:
        return self._win32.idle_seconds()

    def pointer(self) -> Point:
        x, y = auto.GetCursorPos()
        return x, y

    def front(self) -> int:
        return auto.GetForegroundWindow() or 0

    def give_back(self, front: int) -> None:
        auto.SetForegroundWindow(front)

    def in_front(self, window: Element | None = None) -> bool:
        return self.front() == handle_of(window) if window else self._is_wechat(self.front())

    def activate(self, window: Element | None, *, insist: bool) -> None:
        if window:
            handle = handle_of(window)
            if auto.IsIconic(handle):
                auto.ShowWindow(handle, auto.SW.Restore)
            if insist:  # Windows may refuse the plain request from a program in the background
                auto.SwitchToThisWindow(handle)
                window.focus()
            auto.SetForegroundWindow(handle)

    def owns(self, point: Point) -> bool:
        return self._is_wechat(auto.WindowFromPoint(*map(round, point)) or 0)

    def click(self, point: Point) -> None:
        auto.Click(*map(round, point), waitTime=0)

    @contextmanager
    def other_click(self, point: Point) -> Iterator[None]:
        auto.RightClick(*map(round, point), waitTime=0)
        yield

    def scroll(self, point: Point, notches: int) -> None:
        auto.SetCursorPos(*map(round, point))
        (auto.WheelDown if notches > 0 else auto.WheelUp)(abs(notches), interval=0, waitTime=0)

    def press(self, key: Key) -> None:
        auto.SendKeys(_KEYS[key], waitTime=0)

    def choose_from_menu(self, labels: frozenset[str]) -> bool:
        return False  # there is no menu bar

    def capture(self, window: Element, area: Rect) -> Image | None:
        left, top, right, bottom = map(round, area)
        corners = [(x, y) for x in (left + 1, right - 2) for y in (top + 1, bottom - 2)]
        if not all(map(self.owns, [area.centre, *corners])):  # this reads the screen, with whatever lies on top
            return None
        try:
            return ImageGrab.grab((left, top, right, bottom), all_screens=True)
        except OSError:
            return None

    def zoom(self, window: Element) -> float:
        return self._win32.zoom(handle_of(window))

    def type_character(self, character: str) -> None:
        auto.SendUnicodeChar(character)

    def paste(self) -> None:
        auto.SendKeys("{Ctrl}v", waitTime=0)

    @contextmanager
    def lend_clipboard(self, text: str) -> Iterator[str | None]:
        # The library's SetClipboardText cuts off text that has emoji.
        saved = self._win32.read_clipboard()
        if saved is None or not self._win32.write_clipboard({UNICODE_TEXT: f"{text}\0".encode("utf-16-le")}):
            yield None
            return
        ours = self._win32.clipboard_version()
        try:
            yield saved.get(UNICODE_TEXT, b"").decode("utf-16-le", "replace").partition("\0")[0]
        finally:
            if self._win32.clipboard_version() == ours:  # otherwise the owner has copied something newer
                self._win32.write_clipboard(saved)

    @contextmanager
    def keep_clipboard(self) -> Iterator[bool]:
        """Undo whatever the block does to the clipboard. False if that will not be possible."""
        saved = self._win32.read_clipboard()
        try:
            yield saved is not None
        finally:
            if saved is not None:
                self._win32.write_clipboard(saved)

    def _handles(self) -> list[int]:
        # Listing the desktop's children through UI Automation can hang for a minute.
        qt_windows = (handle for handle in self._win32.top_windows() if self._win32.class_name(handle).startswith("Qt"))
        return list(filter(self._is_wechat, qt_windows))

    def _is_wechat(self, handle: int) -> bool:
        return self._program(self._win32.process(handle)) == "weixin.exe"


def handle_of(window: Element) -> int:
    assert isinstance(window, Control)
    return window.handle
