"""What the bot's agent in OpenClaw may do. Left to its defaults, it would hand a shell to everyone in the group."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from wechat_oracle.llm.completion import Json

SERVER = "wechat-oracle"
SERVE = ("openclaw", "mcp-serve")
SECTIONS = ("agents", "tools", "mcp", "gateway")  # all of OpenClaw's configuration that matters here


def entry(agent_id: str, launch: Mapping[str, object]) -> Json:
    """A patch for OpenClaw's configuration: an agent with our tools and nothing else. A null removes a key."""
    tools = {
        "allow": [f"{SERVER}__*"],
        "alsoAllow": None,
        "codeMode": False,
        "exec": {"security": "deny"},
        "fs": {"workspaceOnly": True},
    }
    # Its memory would carry what one group said to another.
    memory = {"search": {"enabled": False, "rememberAcrossConversations": False}}
    server = {**launch, "requestTimeoutMs": 180_000, "toolFilter": {"exclude": ["resources_*", "prompts_*"]}}
    return {
        "gateway": {"http": {"endpoints": {"chatCompletions": {"enabled": True}}}},
        "tools": {"toolSearch": False},
        "mcp": {"sessionIdleTtlMs": 60_000, "servers": {SERVER: server}},
        "agents": {
            "defaults": {"skipBootstrap": True},
            "entries": {agent_id: {"skills": [], "contextInjection": "never", "memory": memory, "tools": tools}},
        },
    }


def dangers(config: Json, agent_id: str) -> Iterator[str]:
    """Each way in which the agent could reach more than one turn's tools. What is not understood counts as one."""
    if not isinstance(agent := _at(config, "agents", "entries", agent_id), dict):
        yield "is not in OpenClaw's configuration"
        return
    allowed = _at(agent, "tools", "allow")
    only_ours = isinstance(allowed, list) and allowed and all(str(name).startswith(f"{SERVER}__") for name in allowed)
    denied = _at(agent, "tools", "deny")
    if not (only_ours or (isinstance(denied, list) and "*" in denied)) or any(_every(agent.get("tools"), "alsoAllow")):
        yield "may use tools that are not ours, which can include a shell"
    if _at(agent, "runtime", "type") not in (None, "embedded"):
        yield "runs in an outside program (its `runtime`) with tools of its own"
    inherited = [agent, _at(config, "agents", "defaults")]
    if "claude-cli" in json.dumps(inherited) and "deny" not in _every(_at(agent, "tools", "exec"), "security", "mode"):
        yield "may use Claude's own shell"
    is_off = _at(agent, "tools", "codeMode") is False
    modes = _every(agent if is_off else [*inherited, config.get("tools")], "codeMode")
    if any(mode.get("enabled") if isinstance(mode, dict) else mode for mode in modes):
        yield "may run code (`codeMode`)"
    if (search := _at(config, "tools", "toolSearch")) and _at(search, "mode") not in ("tools", "directory"):
        yield "may run code (`tools.toolSearch`)"
    servers = _at(config, "mcp", "servers") or {}
    for name in servers:
        if name.lower().partition("__")[0] == SERVER and tuple(_at(servers, name, "args") or ())[-2:] != SERVE:
            yield f"may use the MCP server '{name}', which is not `openclaw mcp-serve` and so not bound to one group"


def foreign(config: Json, port: int) -> bool:
    """Whether the configuration is that of some other gateway than the one on this port."""
    return _at(config, "gateway", "mode") == "remote" or _at(config, "gateway", "port") not in (None, port)


def server_of(config: Json) -> Json | None:
    server: Json | None = _at(config, "mcp", "servers", SERVER)
    return server


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _every(value: object, *keys: str) -> Iterator[Any]:
    """The values of these keys, at any depth."""
    if isinstance(value, dict):
        yield from (value[key] for key in keys if key in value)
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from _every(part, *keys)
