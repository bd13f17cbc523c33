"""Driving the product as its users do: through files, commands and the Python API."""

import json
import subprocess
import sys
import threading
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

import wechat_oracle

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_EXPORT = SAMPLES / "weflow" / "export" / "texts" / "群聊_周末徒步小队.json"
ARCHIVE = Path("data") / "wechat-oracle.db"
GROUP, GROUP_NAME = "1001@chatroom", "邻里群"
MAY_15 = 1_778_810_400  # 2026-05-15 10:00 in Shanghai

_ids = count(8_000_000_000_000_000_001)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Process:
    """A running command. `out` and `err` grow as it prints."""

    def __init__(self, *arguments):
        self.out = self.err = ""
        self._process = subprocess.Popen(
            [sys.executable, "-m", "wechat_oracle", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        streams = {"out": self._process.stdout, "err": self._process.stderr}
        self._readers = [threading.Thread(target=self._collect, args=pair, daemon=True) for pair in streams.items()]
        for reader in self._readers:
            reader.start()

    def _collect(self, name, stream):
        with stream:
            for line in stream:
                setattr(self, name, getattr(self, name) + line)

    @property
    def running(self):
        return self._process.poll() is None

    def prints(self, text):
        eventually(lambda: text in self.out, lambda: f"{text!r} in stdout:\n{self.out}\nstderr:\n{self.err}")

    def logs(self, text):
        eventually(lambda: text in self.err, lambda: f"{text!r} in stderr:\n{self.err}")

    def wait(self):
        code = self._process.wait(60)
        for reader in self._readers:
            reader.join(10)
        return Result(code, self.out, self.err)

    def kill(self):
        self._process.kill()
        return self.wait()


def eventually(condition, describe=lambda: "the condition", seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {describe()}"
        time.sleep(0.02)
    return value


def row(text, sender="林岚", t=MAY_15, **fields):
    """A row of a WeFlow export, with an id of its own unless `platformMessageId` says otherwise."""
    return {
        "createTime": t,
        "localType": 1,
        "content": text,
        "isSend": 0,
        "senderUsername": f"wxid_{sender.encode().hex()}",
        "senderDisplayName": sender,
        "platformMessageId": str(next(_ids)),
    } | fields


def write_export(rows, path="export.json", group=GROUP, name=GROUP_NAME):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    export = {"weflow": {"generator": "WeFlow"}, "session": {"wxid": group, "displayName": name}, "messages": rows}
    path.write_text(json.dumps(export, ensure_ascii=False, indent=2), encoding="utf-8")
    return path


def stored(path=ARCHIVE, **filters):
    """Every message in the archive, in chat order."""
    try:
        with wechat_oracle.open_archive(path, timezone="Asia/Shanghai") as archive:
            return [hit.message for hit in archive.search(limit=10**9, **filters)][::-1]
    except wechat_oracle.UserError:  # a process that was just started has yet to make it
        return []
