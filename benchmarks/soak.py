"""Keeps `run`, two MCP servers and the viewer busy in real time, beside imports and OCR, and prints JSON.

WeFlow and the model are the tests' stand-ins. The exit status is 1 if a process or the logs grow, or work is lost.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, chdir, suppress
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urljoin

import httpx2
import mcp
import psutil
from mcp_speed import connected
from PIL import Image, ImageDraw

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import GROUP, Process, eventually, row, stored, write_export
from media_files import encoded
from standins.model import Model, call
from standins.weflow import WeFlow

BOT = "小助手"
WORDS = ("地暖", "物业", "停车", "快递", "周末", "装修", "电梯", "团购", "维修", "师傅", "推荐", "价格")
PAST_MESSAGES, IMPORTED_MESSAGES = 20_000, 2000
STRETCHES = 10  # the run is cut into this many. The last is compared with the middle one, when caches are warm
MAY_GROW = {"mib": 8, "handles": 8}
LOGS = ("run.process.log", "events.jsonl", "dispatcher.log", "llm_debug.log", "mcp.log")
LOG_BYTES, OLD_LOGS = 10**7, 3


class Soak:
    def __init__(self, weflow: WeFlow, model: Model, seconds: float) -> None:
        self.done: Counter[str] = Counter()
        self.faults: list[str] = []
        self.samples = defaultdict(lambda: [[] for _ in range(STRETCHES)])  # by process and measure
        self._weflow, self._model, self._seconds = weflow, model, seconds
        self._chance = Random(0)
        self._watched: dict[str, psutil.Process] = {}

    async def run(self) -> None:
        self._weflow.add_group(GROUP, "邻里群")
        self._model.default = lambda asked: (
            call("search_group_messages", query=self._words(2))
            if "search_group_messages" in asked.tools and not asked.tool_results
            else "这件事群里聊过。"
        )
        await self._import(GROUP, PAST_MESSAGES)
        self.done.clear()
        fill_logs()
        async with AsyncExitStack() as stack:
            stack.callback((bot := Process("run", "--plain")).kill)
            self._watch("run")
            stack.callback((viewer := Process("web")).kill)
            self._watch("web")
            clients = []
            for transport in ("stdio", "streamable-http"):
                clients.append(await stack.enter_async_context(connected(transport, dict(os.environ))))
                self._watch(f"mcp {transport}")
            browser = await stack.enter_async_context(httpx2.AsyncClient(trust_env=False, timeout=120))
            eventually(lambda: self._weflow.subscribed and viewer.out)
            await browser.get(link := viewer.out.strip())
            self._began = time.monotonic()
            await asyncio.gather(
                self._every(1, self._talk),
                self._every(8, self._ask),
                self._every(60, self._show_picture),
                self._every(60, self._import, "2002@chatroom", IMPORTED_MESSAGES),
                self._every(2, self._browse, browser, link),
                *(self._every(2, self._call_tool, client) for client in clients),
                self._every(min(5, self._seconds / STRETCHES / 3), self._sample),
            )
            with suppress(AssertionError):
                eventually(lambda: not self._undone(bot), seconds=120)
            self.faults += self._undone(bot)
            self.faults += [f"A traceback:\n{each.err[-2000:]}" for each in (bot, viewer) if "Traceback" in each.err]

    def _watch(self, name: str) -> None:
        """The process that was just started."""
        (self._watched[name],) = set(psutil.Process().children()) - {*self._watched.values()}

    async def _every(self, seconds: float, act: Callable[..., Awaitable[None]], *arguments: object) -> None:
        while (left := self._began + self._seconds - time.monotonic()) > 0:
            await asyncio.gather(act(*arguments), asyncio.sleep(min(seconds, left)))

    def _words(self, count: int) -> str:
        return "".join(self._chance.sample(WORDS, count))

    async def _talk(self) -> None:
        self._weflow.say(GROUP, f"wxid_{self._chance.randrange(40)}", self._words(4))
        self.done["messages"] += 1

    async def _ask(self) -> None:
        request = self._chance.choice([f"@{BOT} {self._words(2)}怎么样", "/recent 5", "/stats"])
        self._weflow.say(GROUP, f"wxid_{self.done['questions'] % 40}", request)
        self.done.update(["messages", "questions"])

    async def _show_picture(self) -> None:
        picture = Image.new("RGB", (400, 100), "white")
        ImageDraw.Draw(picture).text((10, 30), f"Order {7919 + self.done['pictures']}", "black", font_size=36)
        self._weflow.picture(GROUP, "wxid_0", encoded(picture, "JPEG"))
        self.done.update(["messages", "pictures"])

    async def _import(self, group: str, count: int) -> None:
        start = int(time.time()) - 100 * 86_400 + self.done["imported"]
        rows = [row(self._words(4), f"邻居{number % 40}", start + number) for number in range(count)]
        command = [sys.executable, "-m", "wechat_oracle", "ingest", "backfill", write_export(rows, group=group)]
        await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
        self.done["imported"] += count

    async def _browse(self, browser: httpx2.AsyncClient, link: str) -> None:
        page = self._chance.choice(["", f"/search?q={self._words(2)}", "/pictures", "/activity", "/decisions"])
        (await browser.get(urljoin(link, f"/g/1{page}"))).raise_for_status()
        self.done["pages"] += 1

    async def _call_tool(self, client: mcp.Client) -> None:
        tools = {
            "search_group_messages": {"query": self._words(2)},
            "count_messages": {},
            "read_period": {"period": "今天"},
        }
        tool = self._chance.choice([*tools])
        if (result := await client.call_tool(tool, {"group_id": GROUP} | tools[tool])).is_error:
            self.faults.append(f"{tool}: {result.content[0].text}")
        self.done["tool_calls"] += 1

    async def _sample(self) -> None:
        stretch = min(int((time.monotonic() - self._began) / self._seconds * STRETCHES), STRETCHES - 1)
        for name, process in self._watched.items():
            self.samples[name, "mib"][stretch].append(process.memory_info().rss / 2**20)
            self.samples[name, "handles"][stretch].append(
                process.num_handles() if psutil.WINDOWS else process.num_fds()
            )

    def _undone(self, bot: Process) -> list[str]:
        live = stored(group=GROUP)[PAST_MESSAGES:]
        found = {
            "messages": len(live),
            "imported": len(stored(group="2002@chatroom")),
            "pictures": sum("Order" in (message.transcript or "") for message in live),
            "questions": bot.err.count(": replied"),
        }
        return [f"{count} of {self.done[name]} {name}" for name, count in found.items() if count != self.done[name]]


def log_files(log: str) -> list[Path]:
    return [*Path("data").glob(f"{Path(log).stem}.*")]


def fill_logs() -> None:
    """As months would leave them, so that they must turn over during the run."""
    for log in map(Path, LOGS):
        for name in [*(f"{log.stem}.2000-01-01_00-00-0{age}_000000{log.suffix}" for age in range(OLD_LOGS)), log]:
            with Path("data", name).open("wb") as file:
                file.truncate(LOG_BYTES - 200)


def report(soak: Soak) -> dict[str, object]:
    processes, faults = defaultdict(dict), soak.faults
    for (name, measure), stretches in soak.samples.items():
        processes[name][measure] = course = [round(median(each), 1) for each in stretches if each]
        if (growth := course[-1] - course[(len(course) - 1) // 2]) > MAY_GROW[measure]:
            faults.append(f"{name} grew by {growth:.0f} {measure}")
    logs = {log: sorted(file.stat().st_size for file in log_files(log)) for log in LOGS}
    faults += [f"{log} grew" for log, sizes in logs.items() if len(sizes) > OLD_LOGS + 1 or sizes[-1] > LOG_BYTES]
    return {"faults": faults, "done": soak.done, "processes": processes, "log_bytes": logs}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float, nargs="?", default=20)
    seconds = parser.parse_args().minutes * 60
    with TemporaryDirectory() as folder, chdir(folder), WeFlow() as weflow, Model() as model:
        for name in [name for name in os.environ if name.startswith("WO_")]:
            del os.environ[name]
        os.environ.update(
            WO_BOT_NAME=BOT,
            WO_REPLY_BACKEND="stdout",
            WO_STATE_DIR=folder,
            WO_WEFLOW_BASE_URL=weflow.url,
            WO_WEFLOW_TOKEN=weflow.token,
            WO_LLM_ENDPOINT=model.url,
            WO_LLM_API_KEY=model.key,
            WO_MEDIA_SPARE_MB="0",
            WECHAT_MCP_TOKEN=os.urandom(16).hex(),
        )
        asyncio.run((soak := Soak(weflow, model, seconds)).run())
        print(json.dumps(report(soak)))
    return bool(soak.faults)


if __name__ == "__main__":
    sys.exit(main())
