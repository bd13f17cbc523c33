"""Stands in for the OCR engine where a test needs it to stall, crash or keep count. Put this folder on PYTHONPATH.

A picture "says" its width. A few widths mean trouble. Each reading is a line of `engine.log` in the working folder.
"""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

BLANK, CRASHES, HANGS, WAITS_FOR_GO = 201, 202, 203, 204


class RapidOCR:
    def __init__(self, params):
        print("Engines chatter on stdout")
        if Path("engine.broken").exists():
            raise ImportError("DLL load failed")

    def __call__(self, picture):
        if picture.width < 100:  # the trial at the start
            return None
        with Path("engine.log").open("a", encoding="utf-8") as log:
            niceness = os.nice(0) if hasattr(os, "nice") else None
            print(json.dumps({"width": picture.width, "pid": os.getpid(), "niceness": niceness}), file=log)
        if picture.width == CRASHES:
            os._exit(3)
        while picture.width == HANGS or (picture.width == WAITS_FOR_GO and not Path("go").exists()):
            time.sleep(0.02)
        words = None if picture.width == BLANK else [f"宽度 w{picture.width}"]
        return SimpleNamespace(txts=words, boxes=[np.ones((4, 2))])
