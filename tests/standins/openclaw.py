"""Stand-ins for OpenClaw's gateway and its `config` command, and for the model behind a real gateway."""

import asyncio
import json
import os
import re
import sys
from collections import deque
from pathlib import Path

from .model import Failure, Request, Stall
from .server import Server

NO_SUMMARY = "The tool run finished, but no final summary was produced. I did not repeat any completed actions."

_TOKEN = re.compile(r"turn_token 是 (\w+)")
_COMMAND = """\
import json, pathlib, sys
file = pathlib.Path(__file__).with_name("openclaw.json")
with file.with_name("asked.txt").open("a") as asked:
    print(*sys.argv[1:], file=asked)
def fail(message):
    print(json.dumps({"ok": False, "error": {"type": "cli_error", "message": message}}))
    sys.exit(1)
def redacted(part):
    return part | {"env": dict.fromkeys(part["env"], "__OPENCLAW_REDACTED__")} if "env" in part else part
if sys.argv[2] == "file":
    value = {"path": str(file)}
else:
    try:
        value = json.loads(file.read_text(), object_hook=redacted)[sys.argv[3]]
    except KeyError:
        fail(f"Config path is valid but unset: {sys.argv[3]}.")
    except ValueError:
        fail("OpenClaw config is invalid")
print(json.dumps(value))
"""


class Run(Request):
    """One request, as the agent's model sees it."""

    def __init__(self, body, tools):
        super().__init__(body)
        self._tools = tools
        self.results = []

    @property
    def token(self):
        return _TOKEN.search(self.text)[1]

    def call(self, name, /, **arguments):
        """Calls a tool over MCP, and gives the text of its result, or the image."""
        self.results.append(self._tools(name, {"turn_token": self.token} | arguments))
        return self.results[-1]


class OpenClaw(Server):
    def __init__(self, folder, mcp_server):
        """`mcp_server()` gives what an MCP client connects to."""
        super().__init__()
        self.token = "gateway-test-91c2"
        self.usage = {"prompt_tokens": 9000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 4000}}
        self.runs = []
        self._steps, self._mcp_server = deque(), mcp_server
        self._folder = Path(folder).absolute()
        self._folder.mkdir()
        self.file = self._folder / "openclaw.json"
        self.file.write_text("{}")
        self.command = _executable(self._folder)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def config(self):
        return json.loads(self.file.read_text())

    @property
    def times_asked(self):
        return len((self._folder / "asked.txt").read_text().splitlines())

    def patch(self, patch):
        """As `openclaw config patch`."""
        self.file.write_text(json.dumps(patched(self.config, patch)))

    def script(self, *steps):
        """A step is the final text, a failure, a stall, or a function of the `Run` that gives one of those."""
        self._steps.extend(steps)

    def call(self, name, arguments):
        from mcp import Client

        async def called():
            async with Client(self._mcp_server(), mode="legacy") as client:
                return (await client.call_tool(name, arguments)).content[0]

        block = asyncio.run(called())
        return block.text if block.type == "text" else block

    def answer(self, exchange):
        if exchange.bearer != self.token:
            exchange.send_json(401, {"error": {"message": "Unauthorized", "type": "unauthorized"}})
        elif "chatCompletions" not in self.file.read_text():
            exchange.send(404, b"Not Found", "text/plain")
        elif exchange.path == "/v1/models":
            exchange.send_json(200, {"data": [{"id": f"openclaw/{name}"} for name in self.config["agents"]["entries"]]})
        elif exchange.path != "/v1/chat/completions":
            exchange.send(404, b"Not Found", "text/plain")
        else:
            self.runs.append(run := Run(json.loads(exchange.body), self.call))
            assert "user" not in run.body and "x-openclaw-session-key" not in exchange.headers, "it would be replayed"
            step = self._steps.popleft() if self._steps else "[[SILENT]]"
            self._finish(exchange, step(run) if callable(step) else step)

    def _finish(self, exchange, step):
        match step:
            case Stall(seconds):
                self.stopped.wait(seconds)
            case Failure(status, message):
                exchange.send_json(status, {"error": {"message": message or "internal error", "type": "api_error"}})
            case _:
                choice = {"index": 0, "message": {"role": "assistant", "content": step}, "finish_reason": "stop"}
                exchange.send_json(200, {"choices": [choice], "usage": self.usage})


class Provider(Server):
    """A real gateway asks its model for a stream. With no step left, this one says nothing."""

    def __init__(self):
        super().__init__()
        self.tokens = []
        self.script()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def script(self, *steps):
        """A step is a text, a `tool`, or a function of the request that gives a text."""
        self._steps, self.requests = deque(steps), []

    def answer(self, exchange):
        self.requests.append(request := Request(json.loads(exchange.body)))
        self.tokens += _TOKEN.findall(request.text)
        step = self._steps.popleft() if self._steps else ""
        if isinstance(step, tuple):
            function = {"name": step[0], "arguments": json.dumps({"turn_token": self.tokens[-1]} | step[1])}
            call = {"index": 0, "id": f"call_{len(self.requests)}", "type": "function", "function": function}
            choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
        else:
            choice = {"delta": {"content": step(request) if callable(step) else step}, "finish_reason": "stop"}
        chunk = {"choices": [{"index": 0, **choice}], "usage": {"prompt_tokens": 5000, "completion_tokens": 20}}
        exchange.stream([f"data: {json.dumps(chunk)}\n\n", "data: [DONE]\n\n"], "text/event-stream")


def tool(name, /, **arguments):
    return f"wechat-oracle__{name}", arguments


def patched(value, patch):
    if not isinstance(patch, dict):
        return patch
    value = value if isinstance(value, dict) else {}
    merged = value | {key: patched(value.get(key), part) for key, part in patch.items()}
    return {key: part for key, part in merged.items() if part is not None}


def _executable(folder):
    (script := folder / "command.py").write_text(_COMMAND)
    line = f'"{sys.executable}" -S -I "{script}"'
    command = folder / ("openclaw.cmd" if os.name == "nt" else "openclaw")
    command.write_text(f"@{line} %*\n" if os.name == "nt" else f'#!/bin/sh\nexec {line} "$@"\n')
    command.chmod(0o700)
    return command
