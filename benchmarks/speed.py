"""The figures of docs/performance.md, as Markdown. Run it on an otherwise idle machine.

TOOLS is a folder with make_export.py, yardstick.py and live_rig.py.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import archives
import search_speed
import web_speed
from measuring import PRODUCT, timed

HERE = Path(__file__).parent
ONE_GROUP = ["--env", "WO_GROUPS=测试群1"]
SCENARIOS = [["latency"], ["latency", "--llm-delay", 2], ["burst"], ["gap"], ["downtime"], ["kill"], ["idle"]]


def output_of(*command: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, command)], text=True, encoding="utf-8")


def headline(tools: Path, folder: Path, y: float) -> None:
    def report(work: str, seconds: float, more: str = "") -> None:
        print(f"| {work} | {seconds:.3g} | {seconds / y:.3g} | {more} |", flush=True)

    print("| Work | Seconds | Y | More |\n|---|---|---|---|")
    for count in (100_000, 1_000_000):
        export, data = folder / f"{count}.json", folder / str(count)
        output_of(tools / "make_export.py", export, "--messages", count, "--seed", 7)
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
    for scenario in SCENARIOS:
        rig(tools, "--archive", archive, *scenario)
    rig(tools, "tokens", *ONE_GROUP)


def rig(tools: Path, *arguments: object) -> None:
    command = shlex.join([*PRODUCT, "run", "--plain"])
    print(output_of(tools / "live_rig.py", "--command", command, *arguments), end="", flush=True)


def every_interface(tools: Path, folder: Path) -> None:
    columns = []
    for shape in archives.SHAPES:
        data, (seconds, peak) = archives.build(tools, folder, shape)
        columns.append({"import": seconds, "import, MiB": peak} | interfaces(data))
    print("\n| Seconds |", " | ".join(archives.SHAPES), "|\n|---|" + "---|" * len(columns))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.3g}" for column in columns), "|")


def interfaces(data: Path) -> dict[str, float]:
    archive = data / "wechat-oracle.db"
    kinds = json.loads(output_of(HERE / "interface_speed.py", data))
    kinds["mcp"] = json.loads(output_of(HERE / "mcp_speed.py", archive))
    kinds["web"] = {page: max(times.values()) for page, times in web_speed.measure(archive).items()}
    return {f"{kind}: {name}": seconds for kind, times in kinds.items() for name, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", metavar="TOOLS", type=Path)
    parser.add_argument("--evals", type=Path, help="also measure search quality, on the sets in this folder")
    parser.add_argument("--long", action="store_true", help="also the slow-paced talk and every interface at scale")
    options = parser.parse_args()
    tools = options.tools.resolve()
    y = float(output_of(tools / "yardstick.py"))
    print(f"Y = {y} s\n")
    with TemporaryDirectory() as folder:
        headline(tools, Path(folder), y)
        if options.evals:
            print(output_of(HERE / "quality.py", options.evals), flush=True)
        if options.long:
            rig(tools, "tokens", "--pace", 4, *ONE_GROUP)
            every_interface(tools, Path(folder))


if __name__ == "__main__":
    main()
