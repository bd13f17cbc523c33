"""macOS, through the Accessibility API and Quartz events."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ApplicationServices as Services
import Quartz
from AppKit import NSApplicationActivateIgnoringOtherApps, NSRunningApplication
from PIL import Image

from wechat_oracle.desktop.drivers.ax import AxElement
from wechat_oracle.desktop.drivers.base import Element, Key, Point, Rect
from wechat_oracle.desktop.states import State

BUNDLE = "com.tencent.xinWeChat"
ANSWER_SECONDS = 2
NOTCH_PIXELS = 40  # some builds ignore scrolling by lines
_KEYS: dict[Key, int] = {"enter": 36, "escape": 53}


class MacDriver:
    sends_by_button = hides_when_behind = True

    def __init__(self) -> None:
        self._system = Services.AXUIElementCreateSystemWide()
        Services.AXUIElementSetMessagingTimeout(self._system, ANSWER_SECONDS)  # set here, it holds for every element
        running = NSRunningApplication.runningApplicationsWithBundleIdentifier_(BUNDLE)
        self._processes = [int(app.processIdentifier()) for app in running]
        self._apps = [AxElement(app, app) for app in map(Services.AXUIElementCreateApplication, self._processes)]

    def obstacle(self) -> State | None:
        if not Services.AXIsProcessTrusted():
            return State.NOT_TRUSTED
        if (Quartz.CGSessionCopyCurrentDictionary() or {}).get("CGSSessionScreenIsLocked"):
            return State.LOCKED
        return None if self._apps else State.NOT_RUNNING

    def ask_for_permissions(self) -> None:
        Services.AXIsProcessTrustedWithOptions({Services.kAXTrustedCheckOptionPrompt: True})
        Quartz.CGRequestScreenCaptureAccess()

    def windows(self) -> list[Element]:
        # The list is empty while WeChat is in another Space.
        return [
            AxElement(window, app.ref)
            for app in self._apps
            for window in app.optional("AXWindows") or [app.optional("AXMainWindow")]
            if window is not None
        ]

    def idle_seconds(self) -> float:
        source, any_input = Quartz.kCGEventSourceStateHIDSystemState, Quartz.kCGAnyInputEventType
        return float(Quartz.CGEventSourceSecondsSinceLastEventType(source, any_input))

    def pointer(self) -> Point:
        at = Quartz.CGEventGetLocation(Quartz.CGEventCreate(None))
        return at.x, at.y

    def front(self) -> int:
        # NSWorkspace's answer goes stale in a program with no run loop.
        return next((int(window["kCGWindowOwnerPID"]) for window in _on_screen() if window["kCGWindowLayer"] == 0), 0)

    def give_back(self, front: int) -> None:
        if app := NSRunningApplication.runningApplicationWithProcessIdentifier_(front):
            app.activateWithOptions_(NSApplicationActivateIgnoringOtherApps)

    def in_front(self, window: Element | None = None) -> bool:
        return (not window or _ax(window).is_the_apps("AXFocusedWindow")) and self.front() in self._processes

    def activate(self, window: Element | None, *, insist: bool) -> None:
        if insist:  # the plain request can report success and do nothing
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(["/usr/bin/open", "-b", BUNDLE], capture_output=True, timeout=5, check=False)
        self.give_back(self._processes[0])
        if window:
            _ax(window).set("AXMinimized", False)
            _ax(window).perform("AXRaise")

    def owns(self, point: Point) -> bool:
        error, element = Services.AXUIElementCopyElementAtPosition(self._system, *point, None)
        return not error and Services.AXUIElementGetPid(element, None)[1] in self._processes

    def click(self, point: Point) -> None:
        with self.other_click(point):
            pass

    @contextmanager
    def other_click(self, point: Point) -> Iterator[None]:
        _mouse(Quartz.kCGEventMouseMoved, point)
        _mouse(Quartz.kCGEventLeftMouseDown, point)
        try:
            yield
        finally:
            _mouse(Quartz.kCGEventLeftMouseUp, point)

    def scroll(self, point: Point, notches: int) -> None:
        _mouse(Quartz.kCGEventMouseMoved, point)  # the wheel turns whatever is under the pointer
        pixels = -NOTCH_PIXELS if notches > 0 else NOTCH_PIXELS
        for _ in range(abs(notches)):
            event = Quartz.CGEventCreateScrollWheelEvent(None, Quartz.kCGScrollEventUnitPixel, 1, pixels)
            Quartz.CGEventSetIntegerValueField(event, Quartz.kCGScrollWheelEventIsContinuous, 1)
            Quartz.CGEventSetLocation(event, Quartz.CGPoint(*point))
            _post(event)

    def press(self, key: Key) -> None:
        for down in (True, False):
            _post(Quartz.CGEventCreateKeyboardEvent(None, _KEYS[key], down))

    def choose_from_menu(self, labels: frozenset[str]) -> bool:
        app = self._apps[0]
        items = AxElement(bar, app.ref).descendants() if (bar := app.optional("AXMenuBar")) is not None else []
        item = next((item for item in items if item.role == "menu_item" and item.name() in labels), None)
        return item is not None and _ax(item).perform("AXPress")

    def capture(self, window: Element, area: Rect) -> Image.Image | None:
        frame = window.frame()
        numbers = [
            shown["kCGWindowNumber"]
            for shown in _on_screen()
            if shown["kCGWindowOwnerPID"] in self._processes and _is_at(shown["kCGWindowBounds"], frame)
        ]
        if not numbers or not Quartz.CGPreflightScreenCaptureAccess():
            return None
        only_it, no_shadow = Quartz.kCGWindowListOptionIncludingWindow, Quartz.kCGWindowImageBoundsIgnoreFraming
        if (image := Quartz.CGWindowListCreateImage(Quartz.CGRectNull, only_it, numbers[0], no_shadow)) is None:
            return None
        size = Quartz.CGImageGetWidth(image), Quartz.CGImageGetHeight(image)
        rows = bytes(Quartz.CGDataProviderCopyData(Quartz.CGImageGetDataProvider(image)))
        picture = Image.frombytes("RGB", size, rows, "raw", "BGRX", Quartz.CGImageGetBytesPerRow(image))
        scale = picture.width / frame.width
        left, top = (area.left - frame.left) * scale, (area.top - frame.top) * scale
        return picture.crop((left, top, left + area.width * scale, top + area.height * scale))

    def zoom(self, window: Element) -> float:
        return 1


def _ax(element: Element) -> AxElement:
    assert isinstance(element, AxElement)
    return element


def _on_screen() -> Any:
    return Quartz.CGWindowListCopyWindowInfo(Quartz.kCGWindowListOptionOnScreenOnly, Quartz.kCGNullWindowID) or ()


def _is_at(bounds: Any, frame: Rect) -> bool:
    wanted = {"X": frame.left, "Y": frame.top, "Width": frame.width, "Height": frame.height}
    return all(abs(bounds[side] - value) <= 1 for side, value in wanted.items())


def _mouse(kind: int, point: Point) -> None:
    _post(Quartz.CGEventCreateMouseEvent(None, kind, Quartz.CGPoint(*point), 0))


def _post(event: Any) -> None:
    Quartz.CGEventSetFlags(event, 0)  # or it inherits whichever modifier is down
    Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
