"""The whole simulated desktop, and putting it in the system's place."""

import os
import pickle
import sys
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest

from standins.desktop import macos_api, windows_api
from standins.desktop.app import App
from standins.desktop.layout import SEND_BUTTON, Layout, Node
from standins.desktop.machine import WECHAT

VARIABLE = "SIMULATED_DESKTOP"
RECORDS = ("sent", "friend_requests", "published")


class Desktop(App):
    def __init__(self, system="windows", language="zh"):
        self._layout = self._file = None
        super().__init__(system, language)
        self.prompts, self.button_down_at = [], 0

    def __setattr__(self, name, value):
        self.__dict__[name] = value
        if name != "now" and name != "calls" and name != "_layout":
            self.__dict__["_layout"] = None

    def __getstate__(self):
        return self.__dict__ | {"_layout": None}

    def changed(self):
        self._layout = None

    @property
    def layout(self):
        if not self._layout:
            self._layout = Layout(self)
        return self._layout

    def has_focus(self, node):
        return node.field_name == self.focus and self.front == WECHAT and self.windows[-1] == "main"

    def set_focus(self, node):
        if node.field_name and not self.ignores_focus:
            self.focus = node.field_name

    def click(self, point, how):
        def land():
            window, node = self.layout.at(point, "click")
            if window in self.windows:
                self.raise_window(window)
            if self.searching and not (node and (node.key.startswith("results") or node.field_name == "search")):
                self.searching = False
            if node:
                node.click(how, point)

        self.reach("enter" if Node("", "", SEND_BUTTON).holds(point) else "click")
        self.post(how, land, point)

    def scroll(self, down):
        def land():
            if node := self.layout.at(point, "scroll")[1]:
                node.scroll(down)

        self.reach("scroll")
        self.post("scroll", land, point := self.pointer)

    def key(self, name):
        self.reach(name)
        self.post(name, getattr(self, name))

    def submit(self, chat):
        super().submit(chat)
        self._report()

    def confirm_request(self):
        super().confirm_request()
        self._report()

    def publish(self):
        super().publish()
        self._report()

    @contextmanager
    def installed(self):
        api = macos_api if self.system == "macos" else windows_api
        with ExitStack() as patches:
            modules = patches.enter_context(pytest.MonkeyPatch.context())
            for name, module in api.MODULES.items():
                modules.setitem(sys.modules, name, module)
            replaced = {"hand.time": self, "drivers.system": lambda: "Darwin" if api is macos_api else "Windows"}
            if api is macos_api:
                replaced["drivers.macos.subprocess"] = api.mac_subprocess
            else:
                replaced |= {"drivers.win32.ctypes": api.windows_ctypes, "drivers.windows.ImageGrab": api.image_grab}
            for target, stand_in in replaced.items():
                module, _, name = f"wechat_oracle.desktop.{target}".rpartition(".")
                patches.enter_context(patch.object(import_module(module), name, stand_in))
            patches.enter_context(patch.object(api, "desktop", self))
            yield self

    def for_subprocess(self, folder):
        """Variables that give a Python process a copy of this desktop."""
        self._file = Path(folder, "desktop.pickle").absolute()
        self._file.write_bytes(pickle.dumps(self))
        here = Path(__file__).parent
        paths = [str(here / "startup"), str(here.parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        return {VARIABLE: str(self._file), "PYTHONPATH": os.pathsep.join(paths)}

    def reload(self):
        """Learn what has gone out of the copy."""
        for report in sorted(self._file.parent.glob("desktop-*.report"))[-1:]:
            self.__dict__.update(pickle.loads(report.read_bytes()))
        return self

    def _report(self):
        if self._file:  # a new file each time, since Windows cannot replace one that is being read
            records = {name: getattr(self, name) for name in RECORDS}
            (draft := self._file.with_name("desktop.draft")).write_bytes(pickle.dumps(records))
            draft.replace(self._file.with_name(f"desktop-{sum(map(len, records.values())):06}.report"))
