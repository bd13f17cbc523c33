"""The entry that each MCP client wants in its configuration, and where it goes."""

import json
from collections.abc import Callable
from typing import NamedTuple

from wechat_oracle.service.installation import Launch

NAME = "wechat-oracle"
# The bot's OpenClaw agent may use every tool of a server called `wechat-oracle`, and this one serves many groups.
NAME_IN_OPENCLAW = "wechat-archive"


class Client(NamedTuple):
    entry: Callable[[Launch], str]
    place: str


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _usual(launch: Launch) -> str:
    return _json({"mcpServers": {NAME: launch}})


def _vscode(launch: Launch) -> str:
    return _json({"servers": {NAME: {"type": "stdio", **launch}}})


def _openclaw(launch: Launch) -> str:
    return _json({"mcp": {"servers": {NAME_IN_OPENCLAW: launch}}})


def _codex(launch: Launch) -> str:
    def table(name: str, values: dict[str, object]) -> str:  # JSON's strings and lists are TOML's too
        lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
        return "\n".join([f"[mcp_servers.{name}]", *lines])

    command = table(NAME, {"command": launch["command"], "args": launch["args"]})
    return f"{command}\n\n{table(f'{NAME}.env', {**launch['env']})}"


CLIENTS = {
    "claude-desktop": Client(_usual, "claude_desktop_config.json (Settings > Developer > Edit Config)"),
    "claude-code": Client(_usual, ".mcp.json in your project's folder"),
    "cursor": Client(_usual, ".cursor/mcp.json in your home folder"),
    "vscode": Client(_vscode, ".vscode/mcp.json in your workspace"),
    "codex": Client(_codex, ".codex/config.toml in your home folder"),
    "openclaw": Client(_openclaw, ".openclaw/openclaw.json in your home folder (for the bot, use `openclaw config`)"),
    "other": Client(_usual, "your client's list of MCP servers"),
}
