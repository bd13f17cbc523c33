"""Working through the pictures and voice notes that wait for a transcript, newest first."""

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.transcripts import Medium, Transcripts
from wechat_oracle.errors import UserError
from wechat_oracle.media.backlog import PLURALS, held_up, missing_folder
from wechat_oracle.media.engine import Engine, EngineError, UnreadableError
from wechat_oracle.waiting import doze

POLL_SECONDS = 3  # for what another process stores
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 15, 1800  # after a problem
PROGRESS_SECONDS = 15


@dataclass
class Outcome:
    done: int = 0  # messages
    failed: int = 0  # files
    problems: list[str] = field(default_factory=list)  # why others still wait


class Transcriber:
    """Each medium has a lane, so that a model's download holds up no picture. They take turns on one core."""

    def __init__(self, archive: Archive, folder: Path, engines: dict[Medium, Engine]) -> None:
        core = asyncio.Lock()
        self._lanes = [_Lane(archive, folder, medium, engine, core) for medium, engine in engines.items()]

    def wake(self) -> None:
        for lane in self._lanes:
            lane.bell.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for lane in self._lanes:
                tasks.create_task(lane.run())

    async def catch_up(self) -> Outcome:
        """Return when all that can be read has been."""
        outcome = Outcome()
        async with asyncio.TaskGroup() as tasks:
            for lane in self._lanes:
                tasks.create_task(lane.catch_up(outcome))
        return outcome


class _Lane:
    def __init__(self, archive: Archive, folder: Path, medium: Medium, engine: Engine, core: asyncio.Lock) -> None:
        self.bell = asyncio.Event()
        self._transcripts = Transcripts(archive.db)
        self._folder, self._medium, self._engine, self._core = folder, medium, engine, core
        self._only_worker = FileLock(f"{archive.path.resolve()}.{medium}.lock")
        self._reported_at = 0.0

    async def run(self) -> None:
        pause, told = FIRST_PAUSE_SECONDS, None
        while True:
            self.bell.clear()
            await self.catch_up(outcome := Outcome())
            if outcome.problems:
                if told != (told := outcome.problems[0]):
                    logger.warning("{}", told)
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
            else:
                pause, told = FIRST_PAUSE_SECONDS, None
                await doze(self.bell, POLL_SECONDS)

    async def catch_up(self, outcome: Outcome) -> None:
        self._reported_at = 0.0
        try:
            while await asyncio.to_thread(self._transcripts.newest, self._medium):
                try:
                    with self._only_worker.acquire(timeout=0):
                        await self._work(outcome)
                except Timeout:  # another worker is at it
                    await self._report()
                    await asyncio.sleep(1)
        except (UserError, OSError) as error:
            outcome.problems.append(held_up(self._medium, str(error)))

    async def _work(self, outcome: Outcome) -> None:
        transcripts = self._transcripts
        try:
            while file := await asyncio.to_thread(transcripts.newest, self._medium):
                if not file.known:
                    await self._read(file.path, outcome)
                await self._hand_out(file.path, outcome)
        except EngineError:
            for path in await asyncio.to_thread(transcripts.known, self._medium):
                await self._hand_out(path, outcome)
            raise
        finally:
            await self._engine.stop()

    async def _read(self, path: str, outcome: Outcome) -> None:
        self._require_folder()
        await self._start_engine()
        await self._report()
        try:
            async with self._core:
                text, failure = await self._engine.read(self._folder / path), None
        except UnreadableError as error:
            self._require_folder()  # its disk may have gone just now
            text, failure = "", str(error)
        if await asyncio.to_thread(self._transcripts.record, path, text, failure) and failure:
            outcome.failed += 1
            logger.warning("Cannot read {}: {}", self._folder / path, failure)

    async def _hand_out(self, path: str, outcome: Outcome) -> None:
        filled = await asyncio.to_thread(self._transcripts.hand_out, path)
        outcome.done += filled

    def _require_folder(self) -> None:
        if problem := missing_folder(self._folder):
            raise UserError(problem)

    async def _start_engine(self) -> None:
        needs = self._engine.needs
        if missing := needs.missing():  # not worth storing: `status` looks for itself
            raise EngineError(missing)
        problem = ""
        try:
            await self._engine.start()
        except EngineError as error:
            problem = str(error)
        await asyncio.to_thread(self._transcripts.note_start, needs.name, problem)
        if problem:
            raise EngineError(problem)

    async def _report(self) -> None:
        if time.time() - self._reported_at >= PROGRESS_SECONDS:
            self._reported_at = time.time()
            left = await asyncio.to_thread(self._transcripts.waiting, self._medium)
            logger.info("Reading {}: {:,} to go", PLURALS[self._medium], left)
