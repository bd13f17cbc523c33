"""Checks both MCP servers with the MCP Inspector and the MCP conformance suite. Opt-in: it downloads them.

Run it with the project's Python. It serves a sample archive from a temporary folder, and never touches WeChat.
"""

import asyncio
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import node_programs
from install import ROOT

PACKAGES = ["@modelcontextprotocol/inspector@2.19.0", "@modelcontextprotocol/conformance@0.1.16"]
# The suite's other scenarios call fixture tools of its own.
SCENARIOS = ["server-initialize", "ping", "tools-list", "prompts-list", "dns-rebinding-protection"]
SAMPLE = ROOT / "tests" / "samples" / "weflow" / "export"
ORACLE = [sys.executable, "-m", "wechat_oracle"]
WECHAT_MCP = str(Path(sys.executable).with_name("wechat-mcp"))
EVERY_TOOL = ["--write", "--desktop"]
TOKEN = secrets.token_urlsafe()

# A tool, its arguments and what the result must hold. The calls to `wechat-mcp` all end before the window.
ARCHIVE_CALLS = [
    ("list_groups", [], "周末徒步小队"),
    ("search_group_messages", ["group_id=周末徒步小队", "query=护膝", "limit=3"], "护膝"),
    ("get_message_context", ["group_id=周末徒步小队", "msg_id=2"], "> [2]"),
]
WINDOW_CALLS = [
    ("fetch_messages_by_chat", ["chat_name=nobody", "last_n=0"], "last_n"),
    ("reply_to_messages_by_chat", ["chat_name= "], "name is blank"),
    ("add_contact_by_wechat_id", ["wechat_id=nobody", "privacy=unheard-of"], "chats_only"),
    ("publish_moment_without_media", ["content= "], "validate_input"),
    ("fetch_moments_by_name", ["name=nobody", "last_n=0"], "last_n"),
]

failures: list[str] = []


async def run(program: str, *arguments: str) -> tuple[int | None, str, str]:
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(shutil.which(program) or program, *arguments, **pipes)
    out, err = await process.communicate()
    return process.returncode, out.decode(errors="replace"), err.decode(errors="replace")


async def check(title: str, command: list[str], expected: str = "") -> str:
    status, out, err = await run(*command)
    passed = status == 0 and expected in out
    print(f"ok    {title}" if passed else f"FAIL  {title}\n{out}{err}", flush=True)
    failures.extend([] if passed else [title])
    return out


async def inspect(title: str, target: list[str], calls: list[tuple[str, list[str], str]]) -> None:
    inspector = ["mcp-inspector", "--cli", *target, "--method"]
    await check(f"{title}: strict tools/list", [*inspector, "tools/list", "--strict"], calls[0][0])
    for tool, pairs, expected in calls:
        arguments = [part for pair in pairs for part in ("--tool-arg", pair)]
        await check(f"{title}: {tool}", [*inspector, "tools/call", "--tool-name", tool, *arguments], expected)


@asynccontextmanager
async def serving(command: list[str], transport: str) -> AsyncIterator[str]:
    """Starts a server on a free port and gives its address."""
    options = ["--transport", transport, "--port", "0"]
    process = await asyncio.create_subprocess_exec(*command, *options, stderr=asyncio.subprocess.PIPE)
    try:
        said = ""
        while not (address := re.search(r"http://\S+", said)):
            if not (line := await process.stderr.readline()):
                sys.exit(f"The server did not start:\n{said}")
            said += line.decode()
        yield address[0]
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.communicate()


@asynccontextmanager
async def adding_the_token(url: str) -> AsyncIterator[str]:
    """A proxy for the conformance suite, which cannot send a token. Every other byte passes as it is, Host included."""
    target = urlsplit(url)

    async def pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, header: str) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(2**16):
                writer.write(re.sub(rb" HTTP/1\.1\r\n", lambda line: line[0] + header.encode(), data))
        writer.close()

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, requests = await asyncio.open_connection(target.hostname, target.port)
        await asyncio.gather(pipe(reader, requests, f"Authorization: Bearer {TOKEN}\r\n"), pipe(answers, writer, ""))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        yield f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}{target.path}"


async def check_server(title: str, command: list[str], entry: str, calls: list[tuple[str, list[str], str]]) -> None:
    Path("client.json").write_text(entry, encoding="utf-8")  # noqa: ASYNC240
    (name,) = json.loads(entry)["mcpServers"]
    await inspect(f"{title}, stdio", ["--config", "client.json", "--server", name], calls)
    bearer = ["--header", f"Authorization: Bearer {TOKEN}"]
    async with serving(command, "sse") as url:
        await inspect(f"{title}, sse", [url, *bearer], calls[:1])
    async with serving(command, "streamable-http") as url, adding_the_token(url) as proxy:
        await inspect(f"{title}, streamable-http", [url, *bearer], calls[:1])
        for scenario in SCENARIOS:
            suite = ["conformance", "server", "--url", proxy, "--scenario", scenario]
            await check(f"{title}, conformance: {scenario}", suite, " 0 failed")


async def check_both(isolated: dict[str, str]) -> None:
    await check("import the sample", [*ORACLE, "ingest", "backfill", str(SAMPLE)])
    entry = await check("mcp config", [*ORACLE, "mcp", "config", "claude-desktop", *EVERY_TOOL])
    await check_server("mcp serve", [*ORACLE, "mcp", "serve", *EVERY_TOOL], entry, ARCHIVE_CALLS)
    entry = json.dumps({"mcpServers": {"wechat-mcp": {"command": WECHAT_MCP, "env": isolated}}})
    await check_server("wechat-mcp", [WECHAT_MCP], entry, WINDOW_CALLS)


def main() -> None:
    path = node_programs.install("mcp", *PACKAGES)
    with TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("WO_", "WECHAT_MCP_"))]:
            del os.environ[name]
        isolated = {"WO_STATE_DIR": str(Path(folder, "state"))}
        os.environ.update(isolated, PATH=path, WECHAT_MCP_TOKEN=TOKEN, HOME=folder, NO_PROXY="127.0.0.1")
        os.environ["MCP_INSPECTOR_SECRET_STORE"] = "memory"  # and not the user's keychain
        with chdir(folder):
            asyncio.run(check_both(isolated))
    sys.exit(f"{len(failures)} checks failed." if failures else 0)


if __name__ == "__main__":
    main()
