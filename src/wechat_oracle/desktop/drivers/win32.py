"""The Win32 calls that `uiautomation` lacks or gets wrong."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_size_t, create_unicode_buffer, wintypes
from pathlib import PureWindowsPath
from typing import Any

UNICODE_TEXT = 13
_REMADE_FORMATS = {2, 9}  # a bitmap and its palette, which Windows makes again from the DIB beside them
_HANDLE_FORMATS = {3, 14, *range(0x80, 0x8F), *range(0x200, 0x400)}  # not plain memory, so they cannot be copied
_QUERY_LIMITED_INFORMATION, _MOVEABLE = 0x1000, 2

Clipboard = dict[int, bytes]


class _LastInput(ctypes.Structure):
    _fields_ = (("size", wintypes.UINT), ("tick", wintypes.DWORD))


class Win32:
    def __init__(self) -> None:
        self._ctypes: Any = ctypes  # its Windows half is unknown to a type check for other systems
        # Copies of our own, so that these result types reach no other library.
        self._user, self._kernel = user, kernel = self._ctypes.WinDLL("user32"), self._ctypes.WinDLL("kernel32")
        for function in (user.GetClipboardData, kernel.OpenProcess, kernel.GlobalAlloc, kernel.GlobalLock):
            function.restype = wintypes.HANDLE
        kernel.GlobalSize.restype = c_size_t

    def top_windows(self) -> list[int]:
        found: list[int] = []

        def collect(window: int, _: int) -> bool:
            found.append(window)
            return True

        self._user.EnumWindows(self._ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(collect), None)
        return found

    def class_name(self, window: int) -> str:
        name = create_unicode_buffer(256)
        self._user.GetClassNameW(wintypes.HWND(window), name, len(name))
        return name.value

    def process(self, window: int) -> int:
        process = wintypes.DWORD()
        self._user.GetWindowThreadProcessId(wintypes.HWND(window), byref(process))
        return process.value

    def program(self, process: int) -> str:
        path = create_unicode_buffer(1024)
        if handle := self._kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, process):
            self._kernel.QueryFullProcessImageNameW(wintypes.HANDLE(handle), 0, path, byref(wintypes.DWORD(len(path))))
            self._kernel.CloseHandle(wintypes.HANDLE(handle))
        return PureWindowsPath(path.value).name.lower()

    def is_hung(self, window: int) -> bool:
        return bool(self._user.IsHungAppWindow(wintypes.HWND(window)))

    def zoom(self, window: int) -> float:
        return int(self._user.GetDpiForWindow(wintypes.HWND(window)) or 96) / 96

    def idle_seconds(self) -> float:
        last = _LastInput(ctypes.sizeof(_LastInput))
        self._user.GetLastInputInfo(byref(last))
        return int((self._kernel.GetTickCount() - last.tick) % 2**32) / 1000  # the count wraps after 49 days

    def clipboard_version(self) -> int:
        return int(self._user.GetClipboardSequenceNumber())

    def read_clipboard(self) -> Clipboard | None:
        """All of it, or None if it is in use or holds what could not be put back."""
        with self._open_clipboard() as opened:
            if not opened:
                return None
            saved, form = {}, 0
            while form := self._user.EnumClipboardFormats(form):
                if form in _HANDLE_FORMATS:
                    return None
                if form not in _REMADE_FORMATS:
                    memory = wintypes.HANDLE(self._user.GetClipboardData(form))
                    if not (address := self._kernel.GlobalLock(memory)):
                        return None
                    saved[form] = ctypes.string_at(address, self._kernel.GlobalSize(memory))
                    self._kernel.GlobalUnlock(memory)
            return saved

    def write_clipboard(self, contents: Clipboard) -> bool:
        with self._open_clipboard() as opened:
            if opened:
                self._user.EmptyClipboard()
                for form, data in contents.items():
                    memory = wintypes.HANDLE(self._kernel.GlobalAlloc(_MOVEABLE, c_size_t(len(data))))
                    ctypes.memmove(self._kernel.GlobalLock(memory), data, len(data))
                    self._kernel.GlobalUnlock(memory)
                    self._user.SetClipboardData(form, memory)
            return opened

    @contextmanager
    def _open_clipboard(self) -> Iterator[bool]:
        for _ in range(100):  # whatever watches the clipboard opens it briefly after each change
            if self._user.OpenClipboard(None):
                try:
                    yield True
                finally:
                    self._user.CloseClipboard()
                return
            self._kernel.Sleep(10)
        yield False
