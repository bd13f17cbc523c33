"""Transcribing one voice note now, ahead of the worker's queue."""

import asyncio
from pathlib import Path

from loguru import logger

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.transcripts import Transcripts
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.media.engine import Engine, EngineError, UnreadableError

PATIENCE_SECONDS = 90  # someone is waiting. The worker has time for a model's download


class Hearing:
    def __init__(self, archive: Archive, media_folder: Path, engine: Engine) -> None:
        self._transcripts, self._folder, self._engine = Transcripts(archive.db), media_folder, engine
        self._one_at_a_time = asyncio.Lock()

    async def transcribe(self, voice: MediaFile) -> str | None:
        """The words, which are stored too. None if they cannot be had: the operator is told why."""
        try:
            if missing := self._engine.needs.missing():
                raise EngineError(missing)
            async with asyncio.timeout(PATIENCE_SECONDS), self._one_at_a_time:
                try:
                    words = await self._engine.read(self._folder / voice.path)
                finally:
                    await self._engine.stop()
        except (EngineError, UnreadableError, TimeoutError) as error:
            logger.warning("A voice note was not transcribed. {}", str(error) or "It took too long.")
            return None
        await asyncio.to_thread(self._store, voice.path, words)
        return words

    def _store(self, path: str, words: str) -> None:
        if self._transcripts.record(path, words):
            self._transcripts.hand_out(path)
