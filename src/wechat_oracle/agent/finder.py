"""Finding messages by meaning: a model rewords the question, the index offers candidates, and the model picks."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from loguru import logger
from msgspec import Struct

from wechat_oracle.agent.evidence import Evidence, utterance
from wechat_oracle.agent.moderation import withhold_refused
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.address import is_command_line
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience, Author, Hit, Message
from wechat_oracle.chat.wording import Wording, one_line
from wechat_oracle.llm.client import Model, ModelError, RefusedError
from wechat_oracle.llm.meter import OverBudgetError, Tab

MOST = 5
GOOD_ENOUGH = 0.5  # of the best hit's score
REWORDINGS, REWORDING_WIDTH = 6, 60
LEADERS, WITH_CONTEXT = 20, 40  # how many hits come before any context, and how many get some
BEFORE, AFTER = 2, 3  # an answer follows its question
WIDTH = 120
MAX_CHARACTERS = 24_000
OVERHEAD_TOKENS = 700  # the instructions and the model's reply
PAUSE_SECONDS = 30 * 60  # after this the talk is about something else


class Found(NamedTuple):
    messages: list[Message]
    words: str  # what was searched for, to show the part of a long message that holds it


class _Rewordings(Struct):
    searches: list[str]


class _Picks(Struct):
    ids: list[int]


def best_of(hits: Sequence[Hit]) -> list[Message]:
    """The index's own answer."""
    bar = GOOD_ENOUGH * max((hit.score for hit in hits[:MOST]), default=0)
    return [hit.message for hit in hits[:MOST] if hit.score >= bar]


@dataclass(frozen=True)
class Finder:
    archive: Archive
    model: Model
    wording: Wording
    candidate_limit: int
    output_tokens: int

    async def find(self, group: GroupKey, query: str, filters: Filters) -> Found:
        """The messages that the model picks, or the index's best if it cannot."""
        tab, words, picked = Tab(group, "find"), query, None
        [plain] = await asyncio.to_thread(self._search, group, [query], filters)
        reworded: list[list[Hit]] = []
        try:
            searches = await self._reword(tab, query)
            reworded = await asyncio.to_thread(self._search, group, searches, filters)
            words = " ".join([query, *searches])
            picked = await self._pick(tab, query, words, _merged(plain, reworded), filters)
        except (ModelError, OverBudgetError) as error:
            logger.warning("/find went on without the model. {}", error)
        if picked is None:
            picked = [message.msg_id for message in best_of(next(filter(None, [plain, *reworded]), []))]
        # Read again, as one may have been recalled in the meantime.
        return Found(await asyncio.to_thread(self.archive.messages.load, picked, Audience.GROUP), words)

    async def _reword(self, tab: Tab, query: str) -> list[str]:
        said = await self._ask(tab, prompt("reword", most=str(REWORDINGS)), query, _Rewordings)
        searches = dict.fromkeys(one_line(search)[:REWORDING_WIDTH] for search in (said.searches if said else ()))
        return [search for search in searches if search != query and any(map(str.isalnum, search))][:REWORDINGS]

    async def _pick(
        self, tab: Tab, query: str, words: str, hits: list[Message], filters: Filters
    ) -> list[MsgId] | None:
        if not hits:
            return []
        listing, lines, offered = await asyncio.to_thread(self._candidates, tab, words, hits, filters, len(query))
        if not offered:
            return None
        asked = prompt("candidates", candidates=listing, query=query)
        try:
            said = await self._ask(tab, prompt("pick", most=str(MOST)), asked, _Picks)
        except RefusedError:
            await withhold_refused(self.archive, self.model, tab, lines)
            raise
        picked = [MsgId(number) for number in dict.fromkeys(said.ids if said else ()) if number in offered]
        if not picked and (said is None or said.ids):
            raise ModelError("It named none of the messages that it was shown. Check WO_LLM_JSON_MODE.")
        return picked[:MOST]

    async def _ask[Shape](self, tab: Tab, instructions: str, asked: str, shape: type[Shape]) -> Shape | None:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": asked}]
        return (await self.model.complete(tab, messages, self.output_tokens, as_json=True)).as_json(shape)

    def _search(self, group: GroupKey, queries: list[str], filters: Filters) -> list[list[Hit]]:
        limit = max(MOST, self.candidate_limit // max(1, len(queries)))
        return [self.archive.index.find([group], query, filters, Audience.GROUP, limit) for query in queries]

    def _candidates(
        self, tab: Tab, words: str, hits: list[Message], filters: Filters, query_length: int
    ) -> tuple[str, dict[MsgId, str], set[MsgId]]:
        """As many as there is room for, in chat order; the line of each; and which of them may be picked."""
        room = min(MAX_CHARACTERS, self.model.room(tab) - OVERHEAD_TOKENS - query_length)
        matching = {hit.msg_id for hit in hits}
        lines: dict[MsgId, tuple[int, str]] = {}
        offered: set[MsgId] = set()
        headed: set[int] = set()
        candidates = chain(hits[:LEADERS], self._context(tab.group, hits, filters), hits[LEADERS:])
        for message in Evidence.of(self.archive, tab.group, self.wording).passable(candidates):
            if message.msg_id in lines:
                continue
            # Context from another sender, or of another kind, than was asked for can be read but not picked.
            fits = message.msg_id in matching or not (filters.sender or filters.kinds)
            line = f"[{message.msg_id if fits else '-'}] {utterance(self.wording, message, WIDTH, words)}"
            spell = message.t // PAUSE_SECONDS
            room -= len(line) + 1 + (0 if spell in headed else len(self._heading(message.t)) + 1)
            if room < 0 or len(lines) == self.candidate_limit:
                break
            headed.add(spell)
            lines[message.msg_id] = message.t, line
            if fits:
                offered.add(message.msg_id)
        listing, last = [], None
        for _, (t, line) in sorted(lines.items(), key=lambda item: (item[1][0], item[0])):
            if t // PAUSE_SECONDS != last:  # a time on every line would cost as much as the words
                last = t // PAUSE_SECONDS
                listing.append(self._heading(t))
            listing.append(line)
        return "\n".join(listing), {msg_id: line for msg_id, (_, line) in lines.items()}, offered

    def _context(self, group: GroupKey, hits: list[Message], filters: Filters) -> Iterator[Message]:
        for hit in hits[:WITH_CONTEXT]:
            for message in self.archive.messages.around(group, hit.msg_id, BEFORE, AFTER, Audience.GROUP):
                to_or_by_bot = message.author is Author.BOT or message.msg_id in filters.without
                in_time = abs(message.t - hit.t) <= PAUSE_SECONDS and filters.start <= message.t < filters.end
                if in_time and not to_or_by_bot and not is_command_line(message.body):
                    yield message

    def _heading(self, t: int) -> str:
        return f"# {self.wording.minute(t)}"


def _merged(plain: list[Hit], reworded: list[list[Hit]]) -> list[Message]:
    """The plain query's best first; then it has every second place, and the rewordings share the others."""
    others = [hit for rank in zip_longest(*reworded) for hit in rank if hit]
    hits = chain(plain[:MOST], *zip_longest(others, plain[MOST:]))
    return list({hit.message.msg_id: hit.message for hit in hits if hit}.values())
