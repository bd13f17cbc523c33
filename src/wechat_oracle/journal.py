"""The logs that have a file of their own. Until `service.logs` gives them one, what is written is dropped."""

import json
from datetime import datetime
from typing import Literal

from loguru import logger

Journal = Literal["events.jsonl", "dispatcher.log", "llm_debug.log", "openclaw.log", "mcp.log"]


def write(journal: Journal, text: str) -> None:
    logger.bind(journal=journal).trace("{}", text)


def record(journal: Journal, event: str, **facts: object) -> None:
    """One line of JSON."""
    now = datetime.now().astimezone().isoformat(timespec="milliseconds")
    write(journal, json.dumps({"ts": now, "event": event, **facts}, ensure_ascii=False, default=str))


def event(name: str, **facts: object) -> None:
    """What happened and how long it took: ids and figures, never chat text."""
    record("events.jsonl", name, **facts)
