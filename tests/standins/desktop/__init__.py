"""A machine with WeChat on it, behind the calls of `uiautomation`, Win32 and pyobjc. The real drivers run on it.

desktop = Desktop("windows", "zh")
desktop.add_chat("邻里群", members=["林岚"]).say("林岚", "几点集合")
with desktop.installed():
    ...  # or give a process the variables of desktop.for_subprocess(folder), and call desktop.reload() after
assert desktop.sent == [("邻里群", "八点", ())]
"""

from standins.desktop.app import ME, NOTICE
from standins.desktop.installing import Desktop
from standins.desktop.machine import Crash

__all__ = ["ME", "NOTICE", "Crash", "Desktop"]
