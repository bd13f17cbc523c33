"""Having the model write about a part, or about earlier notes, unless it already has."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec

from wechat_oracle.agent.marks import MARK, numbers_in
from wechat_oracle.agent.moderation import withhold_refused
from wechat_oracle.agent.summaries.parts import Part
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.summaries import Span, SummaryParts
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording
from wechat_oracle.llm.client import Model, ModelError, RefusedError
from wechat_oracle.llm.completion import Json
from wechat_oracle.llm.meter import Tab
from wechat_oracle.llm.sizes import worst_case

MOST_REFUSALS = 4  # in one part. The next summary goes on from there


class Note(NamedTuple):
    text: str
    read: list[Message]  # all that it covers, in chat order
    shown: list[Message]  # what its writer saw, and so may cite
    refused: int

    @property
    def cited(self) -> list[Message]:
        ids = {number for marks in re.findall(MARK, self.text) for number in numbers_in(marks)}
        return [message for message in self.shown if message.msg_id in ids]


@dataclass(frozen=True)
class Scribe:
    archive: Archive
    model: Model
    tab: Tab
    audience: Audience
    wording: Wording
    instructions: str
    output_tokens: int

    def cost(self, material: str) -> int:
        return worst_case(self._request(material))

    def recall(self, part: Part) -> Note | None:
        text = self._store.get(self._fingerprint(part.listing))
        return _note_on(part, text) if text else None

    async def read(self, part: Part, span: Span | None = None) -> Note:
        """A line that the provider's moderation refuses is found and skipped."""
        for _ in range(MOST_REFUSALS):
            try:
                return _note_on(part, await self._write(part.listing, part.passed, span) if part.passed else "")
            except RefusedError:
                lines = dict(reversed(part.lines.items()))  # so that a message is blamed before a quote of it
                if not (culprits := await withhold_refused(self.archive, self.model, self.tab, lines)):
                    raise
                part = replace(part, refused=part.refused.union(culprits))
        return _note_on(part, await self._write(part.listing, part.passed, span))

    async def merge(self, notes: Sequence[Note]) -> Note:
        material = "\n\n".join(f"# {self.wording.minute(note.read[0].t)}\n{note.text}" for note in notes)
        merged, kept = joined(notes), await asyncio.to_thread(self._store.get, self._fingerprint(material))
        return merged._replace(text=kept or await self._write(material, merged.read))

    @property
    def _store(self) -> SummaryParts:
        return SummaryParts(self.archive.db, self.tab.group, self.audience)

    async def _write(self, material: str, sources: Sequence[Message], span: Span | None = None) -> str:
        if not (text := (await self.model.complete(self.tab, self._request(material), self.output_tokens)).text):
            raise ModelError("The model wrote no summary. Try again, or raise WO_LLM_SUM_MAX_TOKENS.")
        await asyncio.to_thread(self._store.keep, self._fingerprint(material), text, sources, span)
        return text

    def _request(self, material: str) -> list[Json]:
        return [{"role": "system", "content": self.instructions}, {"role": "user", "content": material}]

    def _fingerprint(self, material: str) -> bytes:
        asked = [self.model.endpoint.model, self.output_tokens, self.audience.name, self._request(material)]
        return hashlib.sha256(msgspec.json.encode(asked)).digest()


def joined(notes: Sequence[Note]) -> Note:
    """The notes one after the other, as they are."""
    return Note(
        "\n".join(dict.fromkeys(note.text for note in notes)),
        [message for note in notes for message in note.read],
        [message for note in notes for message in note.cited],
        sum(note.refused for note in notes),
    )


def _note_on(part: Part, text: str) -> Note:
    return Note(text, part.passed, part.passed, len(part.messages) - len(part.passed))
