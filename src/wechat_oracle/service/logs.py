"""Logs go to stderr, and for long-running commands to a rotating file as well."""

import sys
from pathlib import Path

from loguru import logger


def start_logging(level: str, file: Path | None = None) -> None:
    # `diagnose` would write the values of variables, keys among them, beside a traceback.
    logger.remove()
    logger.add(
        sys.stderr,
        level=level,
        format="{time:HH:mm:ss} <level>{level: <7}</level> {message}",
        diagnose=False,
        backtrace=False,
    )
    if file:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        logger.add(file, level=level, rotation="10 MB", retention=3, encoding="utf-8", diagnose=False, backtrace=False)
