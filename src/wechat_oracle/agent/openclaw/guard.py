"""Refusing to use an agent until OpenClaw's own command has shown that it is restricted."""

import json
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wechat_oracle.agent.openclaw.policy import SECTIONS, dangers, foreign
from wechat_oracle.chat.wording import one_line
from wechat_oracle.llm.client import ModelError
from wechat_oracle.llm.completion import Json
from wechat_oracle.network import is_loopback

APPLY_CONFIG = "Run `wechat-oracle openclaw config`, and apply what it prints."
PATIENCE_SECONDS = 120
_UNSET = re.compile("path (?:is valid but unset|not found)")


class Guard:
    def __init__(self, command: str, gateway_url: str, agent_id: str) -> None:
        self._command, self._url, self._agent_id = command, gateway_url, agent_id
        self._file: Path | None = None
        self._known: tuple[bytes | None, Json] = None, {}
        self._reading = threading.Lock()

    def check(self) -> None:
        """Raises unless it is safe to send group text to the agent."""
        if not is_loopback(self._url):
            raise ModelError(
                "The tools of an OpenClaw on another machine cannot be checked, and it could not call ours. "
                "Point WO_OPENCLAW_GATEWAY_URL at a gateway on 127.0.0.1."
            )
        config, address = self.config(), urlsplit(self._url)
        if foreign(config, address.port or {"http": 80, "https": 443}[address.scheme]):
            raise ModelError(
                f"`{self._command}` is set up for another gateway, so the tools at {self._url} cannot be checked. "
                "Correct WO_OPENCLAW_GATEWAY_URL, or set OPENCLAW_CONFIG_PATH as it is for that gateway."
            )
        if danger := next(dangers(config, self._agent_id), None):
            raise ModelError(f"OpenClaw's agent '{self._agent_id}' {danger}, so it is not used. {APPLY_CONFIG}")

    def config(self) -> Json:
        """The gateway takes up an edit at once, so we do too. Asking takes seconds, so only after an edit."""
        with self._reading:
            with suppress(KeyError, TypeError):
                self._file = self._file or Path(self._ask("file")["path"])
            if (version := self._version()) is None or version != self._known[0]:
                with ThreadPoolExecutor() as pool:
                    values = pool.map(partial(self._ask, "get"), SECTIONS)
                    self._known = version, dict(zip(SECTIONS, values, strict=True))
            return self._known[1]

    def _version(self) -> bytes | None:
        """The file's text, if that alone decides the configuration."""
        with suppress(OSError):
            if self._file and b"$include" not in (text := self._file.read_bytes()):
                return text
        return None

    def _ask(self, *words: str) -> Any:
        if not (program := shutil.which(self._command)):
            raise ModelError(
                f"The command `{self._command}` was not found, so the agent's tools cannot be checked. "
                "Put it on PATH, or its full path in WO_OPENCLAW_COMMAND."
            )
        command = [program, "config", *words, "--json"]
        try:
            ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS)
            if ran.returncode == 0:
                return json.loads(ran.stdout)
            if _UNSET.search(said := (ran.stdout + ran.stderr).decode(errors="replace")):
                return None
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            said = str(error)
        raise ModelError(
            f"`openclaw config {' '.join(words)}` failed, so the agent's tools cannot be checked: "
            f"{one_line(said)[:200]} Run `openclaw config validate`."
        )
