"""Running the command, and what that takes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

PRODUCT = [sys.executable, "-m", "wechat_oracle"]


def timed(data: Path, *arguments: object) -> tuple[float, float]:
    """A command's wall time, and the peak MiB of it and its children together."""
    began, peak = time.perf_counter(), 0
    environment = os.environ | {"WO_DATA_DIR": str(data)}
    process = psutil.Popen(
        [*PRODUCT, *map(str, arguments)], env=environment, cwd=data.parent, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
            process.wait(0.1)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - began, peak / 2**20
