"""llm_debug.log: each prompt and raw reply, for the operator to read. Keys and pictures stay out."""

from datetime import datetime

import msgspec

from wechat_oracle import journal
from wechat_oracle.llm.completion import Completion, Json


def log_call(purpose: str, body: Json, outcome: Completion | str) -> None:
    """`outcome` is the reply, or the error in its place."""
    tools = ", ".join(tool["function"]["name"] for tool in body.get("tools", ()))
    lines = [f"=== {datetime.now().astimezone():%Y-%m-%d %H:%M:%S} {purpose} {body['model']} tools: {tools or 'none'}"]
    for message in body["messages"]:
        lines += [f"--- {message['role']}", _text(message["content"]), *map(_json, message.get("tool_calls", ()))]
    lines += ["--- error", outcome] if isinstance(outcome, str) else ["--- reply", _json(outcome)]
    journal.write("llm_debug.log", "\n".join(lines))


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "(picture)") for part in content)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
