"""Reading a range from its newest part back, in parallel, for as far as the budget reaches."""

import asyncio
from collections.abc import Iterator
from itertools import accumulate

from loguru import logger

from wechat_oracle.agent.summaries.parts import Part
from wechat_oracle.agent.summaries.scribe import Note, Scribe, joined
from wechat_oracle.llm.client import ModelError
from wechat_oracle.llm.meter import MIN_OUTPUT_TOKENS, OverBudgetError

PARALLEL_CALLS = 8
MOST_FAILURES = 3  # after these the other parts are not tried
CLOSING_TOKENS = 1000  # kept back for the summary itself
UNMERGED_CHARACTERS = 2500


class Reading:
    """`noter` takes notes on each part; `writer` makes the summary from them, or from a part that stands alone."""

    def __init__(self, newest_first: Iterator[Part], noter: Scribe, writer: Scribe, room: int) -> None:
        self._parts, self._noter, self._writer, self._room = newest_first, noter, writer, room
        self._next: Part | None = None
        self._notes: list[Note] = []
        self._slots = asyncio.Semaphore(PARALLEL_CALLS)
        self.failures: list[ModelError] = []

    async def run(self, total: int) -> Note | None:
        """None if the budget reaches to nothing."""
        self._next = newest = await asyncio.to_thread(next, self._parts, None)
        if newest and len(newest.messages) < total:
            # A wave is planned for the worst case. What it leaves unspent goes to the next.
            while not self.failures and (wave := await asyncio.to_thread(self._plan_wave)):
                await asyncio.gather(*map(self._take_notes, wave))
        if notes := [note for note in self._notes if note.read]:
            merged = await self._merged(sorted(notes, key=lambda note: (note.read[0].t, note.read[0].msg_id)))
            return merged._replace(refused=sum(note.refused for note in self._notes))
        if self.failures:
            raise self.failures[0]
        return await self._alone(newest) if newest else None

    def _plan_wave(self) -> list[Part]:
        noter, wave = self._noter, []
        spare = self._allowance() - self._writer.cost("") - CLOSING_TOKENS - sum(map(_size, self._notes))
        while part := self._next:
            if note := noter.recall(part):
                self._notes.append(note)
                spare -= _size(note)
            # A note is paid for twice: when it is written, and when it is read.
            elif (spare := spare - noter.cost(part.listing) - 2 * noter.output_tokens) >= 0:
                wave.append(part)
            else:
                break
            self._next = next(self._parts, None)
        return wave

    async def _take_notes(self, part: Part) -> None:
        async with self._slots:
            try:
                if len(self.failures) < MOST_FAILURES:
                    self._notes.append(await self._noter.read(part, part.span))
            except ModelError as error:
                logger.warning("A part of a summary was left out. {}", error)
                self.failures.append(error)
            except OverBudgetError:  # another turn got there first
                self._next = None

    async def _alone(self, part: Part) -> Note | None:
        writer = self._writer
        if note := await asyncio.to_thread(writer.recall, part):
            return note
        spare = await asyncio.to_thread(self._allowance) - writer.cost("")
        part = part.newest(spare - max(MIN_OUTPUT_TOKENS, min(CLOSING_TOKENS, spare / 4)))
        try:
            return await writer.read(part) if part.messages else None
        except OverBudgetError:
            return None

    async def _merged(self, notes: list[Note]) -> Note:
        try:
            return await self._writer.merge(await self._condensed(notes))
        except (ModelError, OverBudgetError) as error:
            logger.warning("The parts of a summary were not merged. {}", error)
            self.failures += [error] if isinstance(error, ModelError) else []
        # As many of the newest as can be read unmerged. The rest count as left out.
        lengths = accumulate(len(note.text) for note in reversed(notes))
        return joined(notes[-max(1, sum(length <= UNMERGED_CHARACTERS for length in lengths)) :])

    async def _condensed(self, notes: list[Note]) -> list[Note]:
        """Notes that fit in one request, by way of notes on notes."""
        if len(notes) <= 2 or sum(map(_size, notes)) <= self._room:
            return notes
        halves = notes[: len(notes) // 2], notes[len(notes) // 2 :]
        return [await self._noter.merge(await self._condensed(half)) for half in halves]

    def _allowance(self) -> float:
        return self._writer.model.meter.allowance(self._writer.tab)


def _size(note: Note) -> int:
    return len(note.text) + 21  # with its heading
