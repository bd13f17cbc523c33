"""Import, start-up, search and live figures, in seconds and in Y, as one Markdown table.

TOOLS is a folder with make_export.py, yardstick.py and live_rig.py. Run it on an otherwise idle machine.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import search_speed

PRODUCT = [sys.executable, "-m", "wechat_oracle"]


def output_of(*command: object) -> str:
    return subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True, text=True).stdout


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", metavar="TOOLS", type=Path)
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    tools = options.tools.resolve()
    y = float(output_of(tools / "yardstick.py"))
    print(f"Y = {y} s\n\n| Work | Seconds | Y | More |\n|---|---|---|---|")

    def report(work: str, seconds: float, more: str = "") -> None:
        print(f"| {work} | {seconds:.3g} | {seconds / y:.3g} | {more} |", flush=True)

    with TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            export, data = Path(folder, f"{count}.json"), Path(folder, str(count))
            output_of(tools / "make_export.py", export, "--messages", count, "--seed", options.seed)
            archive = data / "wechat-oracle.db"
            for work in (f"Import {count:,}", "The same again"):
                seconds, peak = timed(data, "ingest", "backfill", export)
                report(work, seconds, f"{peak:.0f} MiB; {archive.stat().st_size / 1e6:.0f} MB on disk")
        for command in ("status", "--help"):
            report(f"`{command}`", median(timed(data, command)[0] for _ in range(5)))
        figures = search_speed.measure(archive)
        memory = f"{figures.pop('extra_memory_mib'):.0f} MiB for all searches"
        for name, seconds in figures.items():
            report(f"Search: {name.removesuffix('_seconds').replace('_', ' ')}", seconds, memory)
            memory = ""

        print("\nLive, on a copy of the million:\n", flush=True)
        rig = [tools / "live_rig.py", "--archive", archive, "--command", shlex.join([*PRODUCT, "run", "--plain"])]
        for scenario in ("latency", "burst", "gap", "downtime", "kill", "idle"):
            print(json.dumps(json.loads(output_of(*rig, scenario))), flush=True)


if __name__ == "__main__":
    main()
