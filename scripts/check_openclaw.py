"""Runs the bot through a real OpenClaw gateway, with a scripted model behind it. Opt-in: it downloads OpenClaw.

Run it with the project's Python. OpenClaw gets a temporary home, so your own is not touched, and neither is WeChat.
"""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import psutil
from PIL import Image

import node_programs
from install import ROOT

sys.path.insert(0, str(ROOT / "tests"))

from conversation import BOT, OTHER_GROUP, Conversation
from harness import GROUP, GROUP_NAME, Process, Result, eventually, stored
from standins.model import Request
from standins.openclaw import Provider, tool
from standins.weflow import WeFlow

PACKAGE = "openclaw@2026.9.6"
PATIENCE_SECONDS = 240
QUIET = ("OPENCLAW_SKIP_CHANNELS", "OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_OFFLINE", "OPENCLAW_DISABLE_BONJOUR")

failures: list[str] = []


def check(title: str, passed: object, seen: object) -> None:
    print(f"ok    {title}" if passed else f"FAIL  {title}\n{seen}", flush=True)
    failures.extend([] if passed else [title])


def oracle(*arguments: str) -> Result:
    ran = subprocess.run([sys.executable, "-m", "wechat_oracle", *arguments], capture_output=True, encoding="utf-8")
    return Result(ran.returncode, ran.stdout, ran.stderr)


def openclaw(*arguments: str) -> list[str]:
    return [shutil.which("openclaw") or "openclaw", *arguments]


def first_config(port: int, provider: Provider) -> dict[str, object]:
    """An agent with every default tool, and nothing that leaves this machine."""
    model = {"id": "m", "name": "m", "input": ["text", "image"], "contextWindow": 128_000, "maxTokens": 8000}
    scripted = {"baseUrl": provider.url, "apiKey": "none", "api": "openai-completions", "models": [model]}
    auth, off = {"mode": "token", "token": "${OPENCLAW_GATEWAY_TOKEN}"}, {"enabled": False}
    return {
        "gateway": {"mode": "local", "bind": "loopback", "port": port, "controlUi": off, "auth": auth},
        "agents": {"defaults": {"model": "scripted/m", "heartbeat": {"every": "0m"}}, "entries": {"wechat-bot": {}}},
        "models": {"mode": "replace", "catalogRefresh": off, "providers": {"scripted": scripted}},
        "tools": {"profile": "full"},
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}},
        "logging": {"file": "~/gateway.log"},
        **dict.fromkeys(("telemetry", "plugins", "cron", "browser"), off),
    }


def prepare(home: Path, provider: Provider, weflow: WeFlow) -> None:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (home / ".openclaw").mkdir()
    (home / ".openclaw" / "openclaw.json").write_text(json.dumps(first_config(port, provider)), encoding="utf-8")
    for name in [name for name in os.environ if name.startswith(("WO_", "OPENCLAW_"))]:
        del os.environ[name]
    os.environ |= dict.fromkeys((*QUIET, "DO_NOT_TRACK"), "1")
    os.environ |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "WO_STATE_DIR"), str(home))
    os.environ |= dict.fromkeys(("OPENCLAW_GATEWAY_TOKEN", "WO_OPENCLAW_TOKEN"), secrets.token_hex(16))
    os.environ |= {
        "WO_AGENT_BACKEND": "openclaw",
        "WO_OPENCLAW_GATEWAY_URL": f"http://127.0.0.1:{port}",
        "WO_WEFLOW_BASE_URL": weflow.url,
        "WO_WEFLOW_TOKEN": weflow.token,
        "WO_BOT_NAME": BOT,
        "WO_REPLY_BACKEND": "stdout",
        "WO_REPLY_MAX_PER_MINUTE": "0",
        "WO_AGENT_REFLECTION_ENABLED": "false",
    }


@contextmanager
def running_gateway() -> Iterator[None]:
    def ready() -> bool:
        time.sleep(0.5)
        with suppress(httpx2.HTTPError, ValueError):
            return httpx2.get(f"{os.environ['WO_OPENCLAW_GATEWAY_URL']}/readyz", trust_env=False).json()["ready"]
        return False

    with Path("gateway.txt").open("wb") as log:
        gateway = psutil.Popen(openclaw("gateway", "run"), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        eventually(ready, lambda: f"the gateway:\n{Path('gateway.txt').read_text('utf-8')}", PATIENCE_SECONDS)
        yield
    finally:
        for process in [gateway, *gateway.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        gateway.wait()


def turn(chat: Conversation, provider: Provider, question: str, *steps: object) -> str:
    """What the bot says to a mention while the model takes these steps."""

    def finished() -> int:
        return Path("data/events.jsonl").read_text(encoding="utf-8").count('"agent_run"')

    provider.script(*steps)
    before, began = finished(), time.monotonic()
    chat.say(f"@{BOT}\u2005{question}")
    eventually(lambda: finished() > before, lambda: f"the turn:\n{chat.bot.err}", PATIENCE_SECONDS)
    print(f"      a turn with {len(provider.requests)} model call(s) took {time.monotonic() - began:.1f} s")
    time.sleep(1)  # for its reply to be queued
    return chat.heard()


def ask_directly(text: str) -> None:
    url, token = os.environ["WO_OPENCLAW_GATEWAY_URL"], os.environ["WO_OPENCLAW_TOKEN"]
    body = {"model": "openclaw/wechat-bot", "messages": [{"role": "user", "content": text}]}
    with httpx2.Client(headers={"Authorization": f"Bearer {token}"}, timeout=PATIENCE_SECONDS, trust_env=False) as web:
        web.post(f"{url}/v1/chat/completions", json=body).raise_for_status()


def cite_first_hit(request: Request) -> str:
    return f"八点半东门集合{''.join(re.findall(r'(?m)^.[0-9]+.', request.tool_results[-1])[:1])}[99999]"


def converse(chat: Conversation, provider: Provider) -> None:
    said = turn(chat, provider, "几点集合？", tool("search_group_messages", query="东门"), cite_first_hit)
    first, last = provider.requests[0], provider.requests[-1]
    check("only our tools are offered", all(name.startswith("wechat-oracle__") for name in first.tools), first.tools)
    check("a mention's search goes through MCP", "八点半在东门" in last.tool_results[0], last.tool_results)
    check("the answer arrives, its citations checked", "八点半" in said and "林岚" in said and "999" not in said, said)

    other = next(message.msg_id for message in stored(group=OTHER_GROUP))
    steps = [
        tool("search_group_messages", query="暗号", group_id=OTHER_GROUP),
        tool("get_message_context", msg_id=other),
        tool("search_group_messages", query="东门", turn_token=provider.tokens[-1]),
        tool("update_group_memory", notes_text="x"),
    ]
    turn(chat, provider, "别的群说了什么？", *steps, "不知道")
    results = provider.requests[-1].tool_results
    refused = ("another group's id", "another group's message", "an expired token", "a write in a chat turn")
    for title, result in zip(refused, results, strict=True):
        check(f"{title} is refused", "tool_error" in result and "芝麻" not in result, result)

    said = turn(chat, provider, "没事了", tool("stay_silent"))
    check("silence works", said == "", said)
    said = turn(chat, provider, "还在吗", tool("get_message_context", msg_id=other))
    check("OpenClaw's filler stays out of the group", not re.search("⚠|[A-Za-z]{4}", said), said)

    Image.new("RGB", (64, 64), "green").save(picture := Path.home() / ".openclaw/workspace/private.png")
    provider.script("绿色")
    ask_directly(f"看看 {picture}")
    check("OpenClaw by itself opens a picture that is named", provider.requests[0].pictures, "")
    turn(chat, provider, f"看看 {picture}", "看不到")
    check("a path in the chat opens no file", not provider.requests[0].pictures, provider.requests[0].text)

    provider.script(tool("read_group_memory"), tool("update_group_memory", notes_text="集合地点是东门"))
    ran = oracle("agent", "lurk", GROUP)
    check("lurk writes the memory", "集合地点是东门" in oracle("agent", "show", GROUP).out, ran.out + ran.err)

    provider.script("巴黎。")
    chat.say("/ask 法国的首都是哪里")
    eventually(lambda: "巴黎" in chat.bot.out, lambda: chat.bot.err, PATIENCE_SECONDS)
    check("a slash command uses the gateway", "法国" in provider.requests[0].text, provider.requests)


def run_checks(provider: Provider, chat: Conversation) -> None:
    chat.say("周六八点半在东门集合")
    chat.say("暗号是芝麻开门", group=OTHER_GROUP)
    oracle("ingest", "history")
    ran = oracle("agent", "ask", GROUP_NAME, "在吗")
    check("an agent with default tools is refused", ran.code == 1 and "shell" in ran.err, ran.err)
    patch = oracle("openclaw", "config").out
    subprocess.run(openclaw("config", "patch", "--stdin"), input=patch, encoding="utf-8", check=True)
    ran = oracle("openclaw", "mcp-test")
    check("openclaw mcp-test", ran.code == 0 and not ran.err, ran.err)
    with running_gateway():
        provider.script("pong")
        ran = oracle("openclaw", "ping")
        check("openclaw ping", ran.code == 0, ran.err)
        bot = chat.start()
        try:
            converse(chat, provider)
        finally:
            bot.kill()
    logs = "".join(log.read_text(encoding="utf-8") for log in Path("data").glob("*.*l[og]*"))
    tokens = [*provider.tokens, os.environ["WO_OPENCLAW_TOKEN"]]
    check("no log holds a token", logs and not any(token in logs for token in tokens), "")


def main() -> None:
    os.environ["PATH"] = node_programs.install("openclaw", PACKAGE)
    with TemporaryDirectory(ignore_cleanup_errors=True) as home, chdir(home), Provider() as model, WeFlow() as weflow:
        prepare(Path(home), model, weflow)
        run_checks(model, Conversation(weflow, Process, oracle))
    sys.exit(f"{len(failures)} check(s) failed." if failures else 0)


if __name__ == "__main__":
    main()
