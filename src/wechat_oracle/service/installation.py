"""How another program starts this install, so that it finds the same settings and the same archive."""

import os
import sys
from typing import TypedDict

from pydantic import SecretStr

from wechat_oracle.service.settings import Settings


class Launch(TypedDict):
    command: str
    args: list[str]
    env: dict[str, str]


def launch_entry(*arguments: str) -> Launch:
    """To be run in the present working folder, where `.env` is. Keys stay there, and out of the entry."""
    names = {f"WO_{name.upper()}" for name, field in Settings.model_fields.items() if field.annotation is not SecretStr}
    return {
        "command": sys.executable,
        "args": ["-P", "-m", "wechat_oracle", *arguments],
        "env": {name: value for name, value in sorted(os.environ.items()) if name.upper() in names and value},
    }
