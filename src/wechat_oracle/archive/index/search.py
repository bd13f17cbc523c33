"""The one search, behind every interface."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.index import ranking, text_index, version
from wechat_oracle.archive.index.scope import Scope
from wechat_oracle.archive.index.timeline import Records, Timeline
from wechat_oracle.archive.members import Members
from wechat_oracle.archive.messages import Messages
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.matching import Term, terms_of
from wechat_oracle.chat.message import Audience, Hit
from wechat_oracle.chat.periods import period_within
from wechat_oracle.chat.spelling import fold, is_word, pairs, runs
from wechat_oracle.errors import RequestError

MAX_QUERY_CHARACTERS = 500
CACHED_MESSAGES = 2_000_000  # timelines beyond this are dropped, least recently used first
MAX_TERMS = 64  # a longer query keeps its rarest
COMMON = 20_000  # a term that only adds weight is left out when this many messages have it

_ENOUGH_TOKENS = 32  # to narrow an exact search
_CANDIDATE = np.dtype([("msg_id", "u4"), ("t", "u4"), ("seq", "u2"), ("tier", "u1"), ("score", "f4"), ("matched", "?")])


class Search:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._timelines: OrderedDict[GroupKey, Timeline] = OrderedDict()
        self._lock = threading.Lock()

    def find(
        self,
        groups: Sequence[GroupKey],
        query: str,
        filters: Filters,
        audience: Audience,
        limit: int,
        *,
        exact: bool = False,
    ) -> list[Hit]:
        """The best hits first. An exact search, or one with filters alone, gives the newest first."""
        if len(query) > MAX_QUERY_CHARACTERS and not exact:
            raise RequestError(
                f"The query is over {MAX_QUERY_CHARACTERS} characters. Shorten it.",
                f"要找的内容太长了，请缩到 {MAX_QUERY_CHARACTERS} 字以内",
            )
        with self._lock, self._db.read():
            scope = self._scope(groups, filters, audience)
            if exact or not runs(query):
                return list(islice(self._containing(groups, query, scope), min(limit, sys.maxsize)))
            return self._ranked(groups, query, scope, limit)

    def admitted(self, group: GroupKey, filters: Filters, audience: Audience, holding: Sequence[str] = ()) -> Records:
        """The timeline record of every message that passes, in order of arrival. It reads no message.

        With `holding`, only those that have one of these index tokens.
        """
        with self._lock, self._db.read():
            records = self._timeline(group).records
            if holding:
                records = records.take(text_index.holding(self._db, group, [holding]))
            return records.compress(self._scope([group], filters, audience).admits(records))

    def _scope(self, groups: Sequence[GroupKey], filters: Filters, audience: Audience) -> Scope:
        version.require_current(self._db)
        senders = Members(self._db).find(groups, filters.sender, audience) if filters.sender else []
        reach = Messages(self._db).reach(groups[0], audience) if groups else range(0)  # members search one group only
        return Scope(audience, filters, senders, reach)

    def _ranked(self, groups: Sequence[GroupKey], query: str, scope: Scope, limit: int) -> list[Hit]:
        forms = {term: [text_index.inflections(self._db, token) for token in term.tokens] for term in terms_of(query)}
        period = period_within(query, scope.filters.zone) if scope.filters.zone else None
        found = [np.zeros(0, _CANDIDATE)]
        for group in groups:
            if not (postings := self._postings(group, forms)):
                continue
            timeline = self._timeline(group)
            named = ranking.Named(Members(self._db).named_in(group, query, scope.audience), period)
            scored = ranking.score(timeline, postings, named, scope)
            rows = _contenders(scored, limit)
            candidates = _candidates(timeline.at(scored.positions[rows]))
            for name in ("tier", "score", "matched"):
                candidates[name] = getattr(scored, name)[rows]
            found.append(candidates)
        best = _in_order(np.concatenate(found))[:limit]
        by_id = {msg_id: rest for msg_id, *rest in best[["msg_id", "score", "matched"]].tolist()}
        return [Hit(found, *by_id[found.msg_id]) for found in Messages(self._db).load(list(by_id), scope.audience)]

    def _postings(self, group: GroupKey, forms: dict[Term, list[list[str]]]) -> dict[Term, text_index.Arrivals]:
        """Which messages have each term that is worth scoring. Empty if nothing matches."""
        postings = {term: text_index.holding(self._db, group, forms[term]) for term in forms if term.telling}
        if not any(map(len, postings.values())):
            return {}
        if len(postings) > MAX_TERMS:
            return dict(sorted(postings.items(), key=lambda item: (not len(item[1]), len(item[1])))[:MAX_TERMS])
        lesser = sorted(forms.keys() - postings.keys(), key=lambda term: (not term.needed, -term.weight, term.tokens))
        for term in lesser[: MAX_TERMS - len(postings)]:
            if len(arrivals := text_index.holding(self._db, group, forms[term], COMMON)) < COMMON:
                postings[term] = arrivals
        return postings

    def _containing(self, groups: Sequence[GroupKey], query: str, scope: Scope) -> Iterator[Hit]:
        """The index narrows the field; the text itself decides."""
        parts = runs(query)
        # A word at either end of the query may be part of a longer one.
        ends = [run for run in parts[:1] + parts[-1:] if is_word(run)]
        tokens = [run for run in parts[1:-1] if is_word(run)]
        tokens += [token for run in parts if not is_word(run) for token in pairs(run) or [run]]
        fragment = text_index.holding_fragment(self._db, max(ends, key=len)) if ends else None
        found = [np.zeros(0, _CANDIDATE)]
        for group in groups:
            arrivals = (
                text_index.holding(self._db, group, [[token] for token in tokens[:_ENOUGH_TOKENS]]) if tokens else None
            )
            if fragment is not None:
                here = text_index.in_group(fragment, group)
                arrivals = here if arrivals is None else np.intersect1d(arrivals, here)
            if arrivals is None or len(arrivals):
                records = self._timeline(group).records[slice(None) if arrivals is None else arrivals]
                found.append(_candidates(records.compress(scope.admits(records))))
        candidates, wanted = np.concatenate(found), fold(query)
        ids = candidates["msg_id"][np.argsort(_chat_order(candidates), kind="stable")[::-1]]
        for start in range(0, len(ids), 200):
            for message in Messages(self._db).load(ids[start : start + 200].tolist(), scope.audience):
                if wanted in fold(message.text):
                    yield Hit(message, 1.0, True)

    def _timeline(self, group: GroupKey) -> Timeline:
        timeline = self._timelines.pop(group, None) or Timeline(group)
        timeline.refresh(self._db)
        while self._timelines and sum(map(len, self._timelines.values())) + len(timeline) > CACHED_MESSAGES:
            self._timelines.popitem(last=False)
        self._timelines[group] = timeline
        return timeline


def _candidates(records: Records) -> Records:
    candidates = np.zeros(len(records), _CANDIDATE)
    for name in ("msg_id", "t", "seq"):
        candidates[name] = records[name]
    return candidates


def _chat_order(candidates: Records) -> NDArray[np.int64]:
    return candidates["t"].astype(np.int64) << 16 | candidates["seq"]


def _contenders(scored: ranking.Scored, limit: int) -> NDArray[np.intp]:
    """The rows that could place once the groups are merged: each tier's best, and all that tie with them."""
    kept = np.zeros(len(scored.positions), np.bool_)
    for tier in ranking.Tier:
        scores = scored.score[within := scored.tier == tier]
        kept[within] = scores >= (np.partition(scores, -limit)[-limit] if len(scores) > limit else 0)
    return np.flatnonzero(kept)


def _in_order(candidates: Records) -> Records:
    """By tier, then by score, then the newer first. None is left with a lower score than one that it outranks."""
    rising = candidates[np.lexsort((_chat_order(candidates), candidates["score"], candidates["tier"]))]
    rising["score"] = np.maximum.accumulate(rising["score"])
    return rising[::-1]
