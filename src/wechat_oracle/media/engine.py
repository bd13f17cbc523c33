"""OCR or speech in a process of its own, where it can crash or hang without harm. `child` is the other end."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from loguru import logger

from wechat_oracle.chat.wording import one_line, shorten
from wechat_oracle.errors import UserError
from wechat_oracle.media.needs import Needs

PATIENCE_SECONDS = 600  # for one file, on one slow core that other programs come first on

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime reports to its maker by default
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_XET": "1",  # that transfer protocol goes round a mirror
}
if sys.platform == "win32":
    _FLAGS = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
else:
    _FLAGS = 0


class Answer(msgspec.Struct):
    """One line from the child: to its start, and then to each path."""

    kind: Literal["done", "failed", "note"]
    text: str = ""


class EngineError(UserError):
    """The engine cannot start, which is no file's fault."""


class UnreadableError(Exception):
    """This one file cannot be read."""


def cause_of(error: Exception) -> str:
    return shorten(one_line(str(error)), 200).rstrip(".") or type(error).__name__


class Engine:
    def __init__(self, needs: Needs, variables: Mapping[str, str]) -> None:
        """`variables` are added to the child's environment, where it has none of that name."""
        self.needs = needs
        self._variables = variables
        self._child: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        if self._child:
            return
        self._child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "wechat_oracle.media.child", self.needs.extra, self.needs.model),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**self._variables, **os.environ, **_ENVIRONMENT},
            creationflags=_FLAGS,
            limit=2**24,
        )
        answer = await self._answer()  # no deadline: a model may be on its way over a slow line
        if answer is None or answer.kind == "failed":
            await self.stop()
            raise EngineError(answer.text if answer else self.needs.broken("it crashed"))

    async def read(self, file: Path) -> str:
        """The words in the file. A crash or a hang may be the machine's doing, so it earns one more try."""
        for _ in range(2):
            await self.start()
            assert self._child and self._child.stdin
            self._child.stdin.write(msgspec.json.encode(str(file)) + b"\n")
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    answer, cause = await self._answer(), "it crashes the engine"
            except TimeoutError:
                answer, cause = None, "it takes too long"
            if answer and answer.kind == "failed":
                raise UnreadableError(answer.text)
            if answer:
                return answer.text
            await self.stop()
        raise UnreadableError(cause)

    async def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(ProcessLookupError):
                child.kill()
            try:
                await child.wait()
            finally:  # even when cancelled, or its pipes outlive the event loop
                await child.communicate(b"")

    async def _answer(self) -> Answer | None:
        """None when the child has died."""
        assert self._child and self._child.stdout
        while (line := await self._child.stdout.readline()).endswith(b"\n"):
            answer = msgspec.json.decode(line, type=Answer)
            if answer.kind != "note":
                return answer
            logger.info("{}", answer.text)
        return None
