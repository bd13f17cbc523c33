"""What the Windows driver calls, with the names and signatures of uiautomation 2.0.29, comtypes and Win32."""

# ruff: noqa: N802, N803

import ctypes
import threading
from types import SimpleNamespace

from standins.desktop.machine import OTHER_APP, WECHAT
from standins.desktop.paint import paint

desktop = None
HANDLES = {
    name: 100 + index for index, name in enumerate(["main", "login", "second", "detached", "add", "request", "moments"])
}
NAMES = {handle: name for name, handle in HANDLES.items()}
IMPOSTOR = 50  # another Qt program, with 微信 in its title
GONE, TIMED_OUT = -2147220991, -2146233083

_com = threading.local()
_memory = {}


class COMError(Exception):
    def __init__(self, hresult):
        self.hresult = hresult


def _live(key):
    desktop.call()
    if desktop.frozen:
        desktop.now += 2
        raise COMError(TIMED_OUT)
    if node := desktop.layout.nodes.get(key):
        return node
    raise COMError(GONE)


def _points(x, y):
    return round(x / desktop.scale), round(y / desktop.scale)


class Control:
    def __init__(self, key):
        self.key = key

    Name = property(lambda self: _live(self.key).title)
    ClassName = property(lambda self: _live(self.key).cls)
    AutomationId = property(lambda self: _live(self.key).id)
    ControlTypeName = property(lambda self: _live(self.key).role)
    HasKeyboardFocus = property(lambda self: desktop.has_focus(_live(self.key)))
    Element = property(lambda self: SimpleNamespace(FindAll=self._find_all))

    @property
    def BoundingRectangle(self):
        left, top, width, height = _live(self.key).frame or (0, 0, 0, 0)
        left, top, right, bottom = (round(edge * desktop.scale) for edge in (left, top, left + width, top + height))
        return SimpleNamespace(left=left, top=top, right=right, bottom=bottom)

    @staticmethod
    def CreateControlFromElement(element):
        return Control(element.key)

    def _find_all(self, scope, condition):
        assert (scope, condition) == (4, "true")
        found = list(_live(self.key).walk())[1:]
        return SimpleNamespace(Length=len(found), GetElement=found.__getitem__)

    def GetChildren(self):
        return [Control(child.key) for child in _live(self.key).children]

    def GetPattern(self, patternId):
        try:
            node = _live(self.key)
        except COMError:
            return None
        if patternId == PatternId.ValuePattern:
            return _ValuePattern(self.key) if isinstance(node.value, str) else None
        if patternId == PatternId.TogglePattern:
            return SimpleNamespace(ToggleState=node.value) if isinstance(node.value, int) else None
        return None if node.selected is None else SimpleNamespace(IsSelected=node.selected)

    def SetFocus(self):
        try:
            desktop.set_focus(_live(self.key))
        except COMError:
            return False
        return True


class _ValuePattern:
    def __init__(self, key):
        self.key = key

    Value = property(lambda self: _live(self.key).value.replace("\n", "\r"))

    def SetValue(self, value, waitTime=0.5):
        if _live(self.key).field_name == "box" and value:
            desktop.reach("write")
        desktop.write(_live(self.key).field_name, value)
        desktop.sleep(waitTime)
        return True


PatternId = SimpleNamespace(ValuePattern=10002, SelectionItemPattern=10010, TogglePattern=10015)


def _system(function):
    def called(*arguments, **options):
        desktop.call()
        return function(*arguments, **options)

    return called


def _control_from_handle(handle):
    assert getattr(_com, "ready", False), "COM was not initialised in this thread"
    return Control(_live(NAMES[handle]).key)


def _foreground():
    return HANDLES[desktop.windows[-1]] if desktop.front == WECHAT else IMPOSTOR


def _bring_up(handle, insisting=False):
    if handle == IMPOSTOR:
        desktop.another_app_comes_up()
    elif not desktop.minimised:
        desktop.activate(NAMES[handle], insisting=insisting)
    return True


def _mouse(how):
    def click(x, y, waitTime=0.5):
        desktop.click(_points(x, y), how)
        desktop.sleep(0.05 + waitTime)

    return click


def _wheel(direction):
    def turn(wheelTimes=1, interval=0.05, waitTime=0.5):
        desktop.scroll(direction * wheelTimes * desktop.notch)
        desktop.sleep(interval * wheelTimes + waitTime)

    return turn


def _send_keys(text, interval=0.01, waitTime=0.5, charMode=True, debug=False):
    desktop.key({"{Enter}": "enter", "{Esc}": "escape", "{Ctrl}v": "paste"}[text])
    desktop.sleep(waitTime)


def _send_character(char, charMode=True):
    desktop.reach(char)
    mangled = chr(ord(char) & 0xFFFF)
    desktop.post(char, lambda: desktop.type(mangled))


uiautomation = SimpleNamespace(
    Control=Control,
    PatternId=PatternId,
    SW=SimpleNamespace(Restore=9),
    Logger=SimpleNamespace(SetLogFile=lambda logFile: None),
    InitializeUIAutomationInCurrentThread=lambda: setattr(_com, "ready", True),
    ControlFromHandle=_control_from_handle,
    IsDesktopLocked=_system(lambda: desktop.locked),
    IsWindowVisible=_system(lambda handle: not (desktop.in_tray and NAMES[handle] == "main")),
    IsIconic=_system(lambda handle: desktop.minimised),
    ShowWindow=_system(lambda handle, cmdShow: setattr(desktop, "minimised", cmdShow != 9)),
    GetForegroundWindow=_system(_foreground),
    SetForegroundWindow=_system(lambda handle: _bring_up(handle)),
    SwitchToThisWindow=_system(lambda handle: _bring_up(handle, insisting=True)),
    WindowFromPoint=_system(lambda x, y: HANDLES["main"] if desktop.owner_at(_points(x, y)) == WECHAT else IMPOSTOR),
    GetCursorPos=_system(lambda: tuple(round(value * desktop.scale) for value in desktop.pointer)),
    SetCursorPos=_system(lambda x, y: setattr(desktop, "pointer", _points(x, y))),
    Click=_mouse("click"),
    RightClick=_mouse("right"),
    WheelUp=_wheel(-1),
    WheelDown=_wheel(1),
    SendKeys=_send_keys,
    SendUnicodeChar=_send_character,
)
_client = SimpleNamespace(IUIAutomation=SimpleNamespace(CreateTrueCondition=lambda: "true"))
MODULES = {
    "uiautomation": uiautomation,
    "uiautomation.uiautomation": SimpleNamespace(_AutomationClient=SimpleNamespace(instance=lambda: _client)),
    "comtypes": SimpleNamespace(COMError=COMError),
}


def _enum_windows(callback, _):
    for handle in [IMPOSTOR, *(HANDLES[name] for name in reversed(desktop.layout.windows))]:
        callback(handle, 0)


def _program(process, flags, path, size):
    path.value = r"C:\Program Files\Tencent\Weixin\Weixin.exe" if process.value == WECHAT else r"C:\Tools\notes.exe"


def _allocate(data):
    buffer = ctypes.create_string_buffer(data, len(data))
    _memory[ctypes.addressof(buffer)] = buffer
    return ctypes.addressof(buffer)


def _next_format(previous):
    forms = [0, *desktop.clipboard, 0]
    return forms[forms.index(previous) + 1]


def _set_clipboard(contents):
    desktop.clipboard, desktop.clipboard_version = contents, desktop.clipboard_version + 1


_WIN32 = {
    "EnumWindows": _enum_windows,
    "GetClassNameW": lambda window, name, size: setattr(name, "value", "Qt51514QWindowIcon"),
    "GetWindowThreadProcessId": lambda window, into: setattr(
        into._obj, "value", WECHAT if window.value in NAMES else OTHER_APP
    ),
    "OpenProcess": lambda access, inherit, process: process,
    "QueryFullProcessImageNameW": _program,
    "CloseHandle": lambda handle: True,
    "IsHungAppWindow": lambda window: desktop.frozen_until > desktop.now + 20,
    "GetDpiForWindow": lambda window: round(96 * desktop.scale),
    # The count is about to wrap, and comes back as a signed number.
    "GetLastInputInfo": lambda into: setattr(into._obj, "tick", round(desktop.last_input * 1000 - 1_002_000) % 2**32),
    "GetTickCount": lambda: round(desktop.now * 1000 - 1_002_000),
    "Sleep": lambda milliseconds: desktop.sleep(milliseconds / 1000),
    "OpenClipboard": lambda owner: "clipboard" not in desktop.stuck,
    "CloseClipboard": lambda: True,
    "GetClipboardSequenceNumber": lambda: desktop.clipboard_version,
    "EnumClipboardFormats": _next_format,
    "GetClipboardData": lambda form: _allocate(desktop.clipboard[form]),
    "EmptyClipboard": lambda: _set_clipboard({}),
    "SetClipboardData": lambda form, memory: _set_clipboard(desktop.clipboard | {form: _memory.pop(memory.value).raw}),
    "GlobalAlloc": lambda flags, size: _allocate(b"\xff" * size.value),
    "GlobalLock": lambda memory: memory.value,
    "GlobalSize": lambda memory: len(_memory[memory.value]),
    "GlobalUnlock": lambda memory: True,
}
_dll = SimpleNamespace(**{name: _system(function) for name, function in _WIN32.items()})
windows_ctypes = SimpleNamespace(
    **vars(ctypes) | {"WinDLL": lambda name: _dll, "WINFUNCTYPE": lambda *types: lambda function: function}
)


def _grab(bbox, all_screens):
    left, top, right, bottom = (edge / desktop.scale for edge in bbox)
    return paint(desktop, (left, top, right - left, bottom - top))


image_grab = SimpleNamespace(grab=_system(_grab))
