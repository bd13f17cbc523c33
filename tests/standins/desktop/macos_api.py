"""What the Mac driver calls, with the names and signatures of pyobjc 13.1."""

import subprocess
from types import SimpleNamespace
from typing import NamedTuple

from standins.desktop.layout import MAIN, Node
from standins.desktop.machine import OTHER_APP, WECHAT
from standins.desktop.paint import paint
from standins.desktop.words import WORDS

desktop = None
FAILED, STALE, CANNOT_COMPLETE, NO_SUCH_ATTRIBUTE, NOT_TRUSTED, NO_VALUE = (
    -25200,
    -25202,
    -25204,
    -25205,
    -25211,
    -25212,
)
COMMAND_KEY = 0x100000

_PLAIN = {"AXRole": "role", "AXSubrole": "cls", "AXIdentifier": "id", "AXTitle": "title"}
_MENUS = {
    "app": Node("app", "AXApplication"),
    "menu bar": Node("menu bar", "AXMenuBar", children=[item := Node("menu item", "AXMenuItem")]),
    "menu item": item,
}


class Ref(NamedTuple):
    key: str


class Point(NamedTuple):
    x: float
    y: float


def _live(ref):
    desktop.call()
    if not desktop.trusted:
        return NOT_TRUSTED, None
    if desktop.frozen:
        desktop.now += 2
        return CANNOT_COMPLETE, None
    node = desktop.layout.nodes.get(ref.key) or _MENUS.get(ref.key)
    return (0, node) if node else (STALE, None)


def _of_the_app(name):
    windows = desktop.layout.windows
    if desktop.in_tray:
        windows = {}
    if name == "AXWindows":
        return [] if desktop.in_another_space else [Ref(key) for key in reversed(windows)]
    if name == "AXMainWindow":
        return Ref("main") if "main" in windows else None
    if name == "AXFocusedWindow":
        return Ref(desktop.windows[-1])
    if name == "AXFocusedUIElement":
        return next((Ref(key) for key, node in desktop.layout.nodes.items() if desktop.has_focus(node)), None)
    return Ref("menu bar") if name == "AXMenuBar" else None


def _copy(element, name, out):
    error, node = _live(element)
    if error:
        return error, None
    if element.key == "menu item" and name == "AXTitle":
        return 0, WORDS["moments"][desktop.language == "zh"] if desktop.moments_entry == "menu" else "Zoom"
    if name in _PLAIN:
        value = getattr(node, _PLAIN[name]) or None
    elif name == "AXChildren":
        value = [Ref(child.key) for child in node.children]
    elif name == "AXValue":
        if node.field_name == "box" and "reading the box" in desktop.stuck:
            return FAILED, None
        value = node.value
    elif name in ("AXPosition", "AXSize"):
        value = node.frame and (name, node.frame)
    elif element.key == "app":
        value = _of_the_app(name)
    else:
        return NO_SUCH_ATTRIBUTE, None
    return (NO_VALUE, None) if value is None else (0, value)


def _set(element, name, value):
    _, node = _live(element)
    if name == "AXValue" and value and node and node.field_name == "box":
        desktop.reach("write")
    error, node = _live(element)
    if error:
        return error
    if name == "AXValue":
        desktop.write(node.field_name, value)
        return NO_SUCH_ATTRIBUTE  # it works though it says that it cannot
    if name == "AXFocused":
        desktop.set_focus(node)
    else:
        desktop.minimised = value
    return 0


def _perform(element, action):
    error, _ = _live(element)
    if not error and action == "AXRaise":
        desktop.raise_window(element.key)
    elif not error and element.key == "menu item":  # anything else ignores a press, and reports success
        desktop.later(desktop.lag, desktop.toggle_moments)
    return error


def _unwrap(value, kind, out):
    name, (x, y, width, height) = value
    if kind != (1 if name == "AXPosition" else 2):
        return False, None
    return True, Point(x, y) if kind == 1 else SimpleNamespace(width=width, height=height)


def _system(function):
    def called(*arguments):
        desktop.call()
        return function(*arguments)

    return called


def _event(**facts):
    return SimpleNamespace(flags=COMMAND_KEY, fields={}, **facts)  # a new event takes the modifiers that are down


def _post(tap, event):
    assert (tap, event.flags) == (0, 0)
    if event.kind == "key":
        if event.down:
            desktop.key({36: "enter", 53: "escape"}[event.code])
    elif event.kind == "wheel":
        if event.unit == 0 and event.fields.get(88):  # scrolling by lines is ignored
            desktop.scroll(-event.delta * desktop.notch // 60)
    elif event.kind == 2:
        held = desktop.now - desktop.button_down_at
        desktop.click(tuple(event.at), "hold" if held >= 1.4 else "click")
    else:
        desktop.call()
        desktop.pointer, desktop.last_input, desktop.button_down_at = tuple(event.at), desktop.now, desktop.now


def _on_screen(option, relative_to):
    def window(process, layer, number, frame=MAIN):
        bounds = dict(zip(("X", "Y", "Width", "Height"), frame, strict=True))
        return {
            "kCGWindowOwnerPID": process,
            "kCGWindowLayer": layer,
            "kCGWindowNumber": number,
            "kCGWindowBounds": bounds,
        }

    ours = [] if desktop.minimised else [window(WECHAT, 0, 7)]
    theirs = [window(OTHER_APP, 0, 9)]
    return [window(1, 25, 1, (0, 0, 1600, 24)), *(ours + theirs if desktop.front == WECHAT else theirs + ours)]


def _capture(rect, option, number, flags):
    assert number == 7
    picture = paint(desktop, MAIN)
    stride = picture.width * 4 + 32
    return SimpleNamespace(size=picture.size, stride=stride, data=picture.tobytes("raw", "BGRX", stride))


def _running(process):
    act = (lambda _: desktop.activate()) if process == WECHAT else lambda _: desktop.another_app_comes_up()
    return SimpleNamespace(processIdentifier=lambda: process, activateWithOptions_=_system(act))


MODULES = {
    "ApplicationServices": SimpleNamespace(
        kAXValueCGPointType=1,
        kAXValueCGSizeType=2,
        kAXTrustedCheckOptionPrompt="AXTrustedCheckOptionPrompt",
        AXIsProcessTrusted=_system(lambda: desktop.trusted),
        AXIsProcessTrustedWithOptions=_system(lambda options: desktop.prompts.append("accessibility")),
        AXUIElementCreateSystemWide=lambda: Ref("system"),
        AXUIElementCreateApplication=lambda process: Ref("app"),
        AXUIElementSetMessagingTimeout=lambda element, seconds: 0,
        AXUIElementCopyAttributeValue=_copy,
        AXUIElementSetAttributeValue=_set,
        AXUIElementPerformAction=_perform,
        AXUIElementCopyElementAtPosition=_system(lambda element, x, y, out: (0, desktop.owner_at((x, y)))),
        AXUIElementGetPid=lambda element, out: (0, element),
        AXValueGetValue=_unwrap,
    ),
    "Quartz": SimpleNamespace(
        kCGHIDEventTap=0,
        kCGEventLeftMouseDown=1,
        kCGEventLeftMouseUp=2,
        kCGEventMouseMoved=5,
        kCGScrollEventUnitPixel=0,
        kCGScrollWheelEventIsContinuous=88,
        kCGEventSourceStateHIDSystemState=1,
        kCGAnyInputEventType=0xFFFFFFFF,
        kCGWindowListOptionOnScreenOnly=1,
        kCGWindowListOptionIncludingWindow=8,
        kCGWindowImageBoundsIgnoreFraming=1,
        kCGNullWindowID=0,
        CGRectNull=None,
        CGPoint=Point,
        CGSessionCopyCurrentDictionary=_system(lambda: {"CGSSessionScreenIsLocked": True} if desktop.locked else {}),
        CGEventSourceSecondsSinceLastEventType=_system(lambda source, kind: desktop.now - desktop.last_input),
        CGEventCreate=_system(lambda source: _event(at=Point(*desktop.pointer))),
        CGEventGetLocation=lambda event: event.at,
        CGEventCreateKeyboardEvent=lambda source, code, down: _event(kind="key", code=code, down=down),
        CGEventCreateMouseEvent=lambda source, kind, at, button: _event(kind=kind, at=at),
        CGEventCreateScrollWheelEvent=lambda source, unit, wheels, delta: _event(kind="wheel", unit=unit, delta=delta),
        CGEventSetFlags=lambda event, flags: setattr(event, "flags", flags),
        CGEventSetLocation=lambda event, at: setattr(event, "at", at),
        CGEventSetIntegerValueField=lambda event, field, value: event.fields.update({field: value}),
        CGEventPost=_post,
        CGPreflightScreenCaptureAccess=_system(lambda: desktop.may_capture),
        CGRequestScreenCaptureAccess=_system(lambda: desktop.prompts.append("screen recording")),
        CGWindowListCopyWindowInfo=_system(_on_screen),
        CGWindowListCreateImage=_system(_capture),
        CGImageGetWidth=lambda image: image.size[0],
        CGImageGetHeight=lambda image: image.size[1],
        CGImageGetBytesPerRow=lambda image: image.stride,
        CGImageGetDataProvider=lambda image: image,
        CGDataProviderCopyData=lambda provider: provider.data,
    ),
    "AppKit": SimpleNamespace(
        NSApplicationActivateIgnoringOtherApps=2,
        NSRunningApplication=SimpleNamespace(
            runningApplicationsWithBundleIdentifier_=_system(
                lambda bundle: [_running(WECHAT)] * (desktop.running and bundle == "com.tencent.xinWeChat")
            ),
            runningApplicationWithProcessIdentifier_=_running,
        ),
    ),
}


def _open(command, **options):
    assert command[1:] == ["-b", "com.tencent.xinWeChat"]
    desktop.later(2, lambda: desktop.activate(insisting=True))


mac_subprocess = SimpleNamespace(run=_open, TimeoutExpired=subprocess.TimeoutExpired)
