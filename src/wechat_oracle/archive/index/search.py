"""The one search, behind every interface."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.database import Database
from wechat_oracle.archive.index import ranking, text_index, version
from wechat_oracle.archive.index.scope import Scope
from wechat_oracle.archive.index.terms import terms_of
from wechat_oracle.archive.index.timeline import Records, Timeline
from wechat_oracle.archive.index.tokens import fold, is_word, pairs, runs
from wechat_oracle.archive.members import Members
from wechat_oracle.archive.messages import Messages
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience, Hit
from wechat_oracle.errors import RequestError

MAX_QUERY_CHARACTERS = 500
CACHED_MESSAGES = 2_000_000  # timelines beyond this are dropped, least recently used first
LEADERS = 3  # the best by their own words go first, so that context cannot bury a message that says it all

_CANDIDATE = np.dtype([("msg_id", "u4"), ("t", "u4"), ("seq", "u2"), ("own", "f4"), ("total", "f4"), ("complete", "?")])
_COMPLETE, _LEADER = 200.0, 100.0  # above any score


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
        if len(query) > MAX_QUERY_CHARACTERS:
            raise RequestError(
                f"The query is over {MAX_QUERY_CHARACTERS} characters. Shorten it.",
                f"要找的内容太长了，请缩到 {MAX_QUERY_CHARACTERS} 字以内",
            )
        with self._lock, self._db.read():
            version.require_current(self._db)
            senders = Members(self._db).find(groups, filters.sender, audience) if filters.sender else []
            scope = Scope(audience, filters, senders)
            if exact or not runs(query):
                return list(islice(self._containing(groups, query, scope), limit))
            return self._ranked(groups, query, scope, limit)

    def _ranked(self, groups: Sequence[GroupKey], query: str, scope: Scope, limit: int) -> list[Hit]:
        terms = terms_of(self._db, query)
        found = [np.zeros(0, _CANDIDATE)]
        for group in groups:
            postings = [ranking.Posting(text_index.holding(self._db, group, t.tokens), t.telling) for t in terms]
            if any(posting.telling and len(posting.arrivals) for posting in postings):
                timeline = self._timeline(group)
                scored = ranking.score(timeline, postings, scope)
                # Whatever could lead or place once the groups are merged.
                rows = np.union1d(
                    _top(scored.own + _COMPLETE * scored.complete, LEADERS),
                    _top(scored.total + _COMPLETE * scored.complete, limit),
                )
                candidates = _candidates(timeline.at(scored.positions[rows]))
                for name in ("own", "total", "complete"):
                    candidates[name] = getattr(scored, name)[rows]
                found.append(candidates)
        best = _in_order(np.concatenate(found))[:limit]
        by_id = {msg_id: (total, own > 0) for msg_id, own, total in best[["msg_id", "own", "total"]].tolist()}
        return [Hit(found, *by_id[found.msg_id]) for found in Messages(self._db).load(list(by_id), scope.audience)]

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
            arrivals = text_index.holding(self._db, group, tokens, "AND") if tokens else None
            if fragment is not None:
                here = text_index.in_group(fragment, group)
                arrivals = here if arrivals is None else np.intersect1d(arrivals, here)
            if arrivals is None or len(arrivals):
                records = self._timeline(group).records[slice(None) if arrivals is None else arrivals]
                found.append(_candidates(records[scope.admits(records)]))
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


def _top(values: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Where the highest values are, with all that tie for the last place."""
    floor = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    return np.flatnonzero(values >= floor)


def _in_order(candidates: Records) -> Records:
    """Messages that hold the whole query, then the rest. Among equals the newer wins."""
    when, tier = _chat_order(candidates), _COMPLETE * candidates["complete"]
    leaders = np.lexsort((when, candidates["own"] + tier))[-LEADERS:]
    leaders = leaders[candidates["own"][leaders] > 0]
    rank = tier + candidates["total"]
    rank[leaders] = tier[leaders] + _LEADER + candidates["own"][leaders]
    return candidates[np.lexsort((when, rank))[::-1]]
