"""Logs go to stderr, and for commands that run long or call a model to rotating files as well."""

import sys
from pathlib import Path
from typing import Any, get_args

from loguru import logger

from wechat_oracle.journal import Journal

# `diagnose` would write the values of variables, keys among them, beside a traceback.
_NO_SECRETS: dict[str, Any] = {"diagnose": False, "backtrace": False}
_ROTATING: dict[str, Any] = {"rotation": "10 MB", "retention": 3, "encoding": "utf-8", "delay": True}


def start_logging(level: str, folder: Path | None = None, process: str = "", sink: Any = None) -> None:
    """With a folder, the journals are kept there, and a named process's log too. `sink` takes the place of stderr."""
    logger.remove()
    ordinary: dict[str, Any] = {"level": level, "filter": lambda line: "journal" not in line["extra"], **_NO_SECRETS}
    logger.add(sink or sys.stderr, format="{time:HH:mm:ss} <level>{level: <7}</level> {message}", **ordinary)
    if folder:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for journal in get_args(Journal):
            _keep_journal(folder, journal)
        if process:
            logger.add(folder / f"{process}.process.log", **ordinary, **_ROTATING)


def keep_log(file: Path) -> None:
    """Everything in one file, the journals too, for a program that has no data folder."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    logger.add(file, level="TRACE", **_NO_SECRETS, **_ROTATING)


def _keep_journal(folder: Path, journal: Journal) -> None:
    logger.add(
        folder / journal,
        level="TRACE",
        format="{message}",
        filter=lambda line: line["extra"].get("journal") == journal,
        **_ROTATING,
    )
