"""Scoring one group's messages against a query.

An answer seldom repeats the question's words, so a message also scores by the talk around it.
Everything is measured in shares of the query's total weight, which makes scores comparable between groups.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.index.excerpt import AFTER, BEFORE, Excerpt, widen
from wechat_oracle.archive.index.scope import Scope
from wechat_oracle.archive.index.text_index import Arrivals
from wechat_oracle.archive.index.timeline import MAYBE, SURELY, Positions, Records, Timeline
from wechat_oracle.chat.ids import MemberKey
from wechat_oracle.chat.matching import Term
from wechat_oracle.chat.periods import Period
from wechat_oracle.chat.spelling import is_word

Scores = NDArray[Any]

K1, B = 1.2, 0.75  # BM25's saturation and length penalty
RARITY = 1.3  # the power of a term's inverse frequency
QUESTION = 0.5  # what a message's own words count for when it only asks...
QUOTED = 0.3  # ...and when they are in the message that it quotes

# What is added to the score of a message's own words:
BEST_AROUND = 0.55  # a share of it, if no neighbour has more, so that one conversation does not fill the page
ANSWER = 0.65  # the words of the question that it follows
TOPIC = 0.9  # how much of the query its thread has said
DETAIL = 2.8  # one part of the query is what its thread is about, and it has the rest or follows one that has
NAMED = 2.0  # and a factor on the whole, when the query names its sender, and again when it names its time
HINDSIGHT_SECONDS = 3 * 86_400  # people also talk of a day after it

SEEDS = 60  # context is worked out for the talk around this many matches...
MATCHES = 200  # ...and for this many matches
_NEIGHBOURHOOD = 5  # seeds are chosen by what is said in the same 2**5 messages
_FOLLOWERS = 3  # this many messages after a match are results whatever they say...
_ON_SUBJECT = 0.25  # ...and so are those whose thread is this surely about a part of the query


class Tier(IntEnum):
    """A higher tier goes first, whatever the scores."""

    PARTIAL = 0
    QUOTING = 1  # it has the whole query, but some of it is in the message that it quotes
    COMPLETE = 2


class Named(NamedTuple):
    """Whom and when the query's words mention. Unlike a filter, they leave nothing out."""

    members: Mapping[MemberKey, str]
    period: Period | None

    def factor(self, records: Records) -> Scores:
        factor = np.ones(len(records), np.float32)
        if self.members:
            factor[np.isin(records["member"], list(self.members))] *= NAMED
        if self.period:
            times = records["t"].astype(np.int64)
            factor[(times >= self.period.start) & (times < self.period.end + HINDSIGHT_SECONDS)] *= NAMED
        return factor


class Scored(NamedTuple):
    positions: Positions
    tier: NDArray[np.uint8]
    score: Scores
    matched: NDArray[np.bool_]


def score(timeline: Timeline, postings: Mapping[Term, Arrivals], named: Named, scope: Scope) -> Scored:
    """Score the messages that match, and those near the best matches."""
    matches = _Matches(timeline, postings, named, scope)
    admitted = scope.admits(matches.records)
    # The answer that a filter asks for may follow a question that it leaves out.
    sources = [admitted] if admitted.all() else [admitted, scope.in_period(matches.records)]
    factor = named.factor(matches.records)
    promise = (matches.own + matches.said_nearby()) * factor
    seeds = np.concatenate([_best(matches.positions[some], promise[some], SEEDS) for some in sources])
    chosen = widen(seeds, AFTER, BEFORE, len(timeline))
    chosen[_best(matches.positions[admitted], promise[admitted], MATCHES)] = True
    near = np.flatnonzero(chosen)
    near = near[scope.admits(timeline.at(near))]

    far = admitted & ~chosen[matches.positions]
    alone = factor * (matches.own * _stating(matches.records) + TOPIC * (_saturate(1) * matches.held) ** 2)
    found = [Scored(matches.positions[far], matches.tier[far], alone[far], far[far])]
    if len(near):
        found.append(_in_context(Excerpt(timeline, near), matches, named))
    return Scored(*map(np.concatenate, zip(*found, strict=True)))


class _Matches:
    """The messages with a telling term, in chat order, and how they score by their own words."""

    def __init__(self, timeline: Timeline, postings: Mapping[Term, Arrivals], named: Named, scope: Scope) -> None:
        self.size = size = len(timeline)
        self.terms = list(postings)
        self.places = [
            timeline.position_of[arrivals[scope.counts(timeline.records.take(arrivals))]].astype(np.intp)
            for arrivals in postings.values()
        ]
        counts = np.array([len(place) for place in self.places])
        rarity = np.log1p((size - counts + 0.5) / (np.maximum(counts, 1) + 0.5))
        weights = rarity**RARITY * [term.weight for term in self.terms]
        self.weights = (weights / weights.sum()).astype(np.float32)

        has = np.zeros(size, np.bool_)
        for term, place in zip(self.terms, self.places, strict=True):
            if term.telling:
                has[place] = True
        self.positions = np.flatnonzero(has)
        self.records = timeline.at(self.positions)

        quoted = timeline.quoted_by(self.positions)
        quoting = np.flatnonzero(quoted >= 0)
        self.held = np.zeros(len(self.positions), np.float32)
        self.tier = np.full(len(self.positions), Tier.COMPLETE, np.uint8)
        for term, place, weight in zip(self.terms, self.places, self.weights, strict=True):
            has[:] = False
            has[place] = True
            holds = has[self.positions]
            borrowed = quoting[holds[quoting] & has[quoted[quoting]]]
            share = holds.astype(np.float32)
            share[borrowed] = QUOTED
            # A sender's messages have their name, in effect.
            if called := [key for key, name in named.members.items() if _is_in(term, name)]:
                share[np.isin(self.records["member"], called)] = 1
            self.held += weight * share
            if term.needed:
                self.tier *= holds
                self.tier[borrowed] = np.minimum(self.tier[borrowed], Tier.QUOTING)
        length = self.records["length"] / np.float32(timeline.mean_length)
        self.own = self.held * (K1 + 1) / (1 + K1 * (1 - B + B * length))

    def said_nearby(self) -> Scores:
        """Roughly, how much of the query is said around each."""
        said = np.zeros((self.size >> _NEIGHBOURHOOD) + 1, np.float32)
        for term, place, weight in zip(self.terms, self.places, self.weights, strict=True):
            if term.telling:
                said[place >> _NEIGHBOURHOOD] += weight
        return said[self.positions >> _NEIGHBOURHOOD]

    def spread(self, values: NDArray[Any], positions: Positions) -> NDArray[Any]:
        """The matches' values at these positions, and 0 where there is no match."""
        rows = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        return values[rows] * (self.positions[rows] == positions)

    def holds(self, positions: Positions) -> Scores:
        """A row for each position and a spare one for -1, with a 1 for each term that it has."""
        row_at = np.zeros(self.size, np.int32)
        row_at[positions] = np.arange(1, len(positions) + 1)
        table = np.zeros((len(positions) + 2, len(self.places)), np.float32)
        for column, place in enumerate(self.places):
            rows = row_at[place]
            table[rows[rows > 0], column] = 1
        return table[1:]


def _in_context(excerpt: Excerpt, matches: _Matches, named: Named) -> Scored:
    rows, weights = excerpt.rows, matches.weights
    records = excerpt.records[rows]
    holds = matches.holds(excerpt.positions)
    own_all = matches.spread(matches.own, excerpt.positions)
    own, own_around = own_all[rows], excerpt.around(own_all) * (excerpt.closeness > 0)
    stating, answers = _stating(records), excerpt.records["asks"][excerpt.replies_to] >= MAYBE

    # For each term: is it in the message, in the one that it replies to, in its thread?
    here, asked = holds[rows], holds[excerpt.replies_to]
    heard = _saturate((excerpt.around(holds) @ excerpt.closeness[:, :, None])[:, :, 0])
    exchange = np.maximum(here * stating[:, None], asked * np.where(answers, 1, QUESTION)[:, None])
    subject, rest = _subject_and_rest(matches, heard, exchange)

    total = own * stating * (1 + BEST_AROUND * (own >= own_around.max(axis=1)))
    total += ANSWER * answers * (asked @ weights) + TOPIC * (heard @ weights) ** 2 + DETAIL * subject * np.sqrt(rest)
    total *= named.factor(records)

    follows = own_around[:, BEFORE - _FOLLOWERS : BEFORE + 1].any(axis=1)
    kept = follows | np.append(own_all > 0, False)[excerpt.replies_to] | (subject > _ON_SUBJECT)
    positions = excerpt.positions[rows[kept]]
    return Scored(positions, matches.spread(matches.tier, positions), total[kept].astype(np.float32), own[kept] > 0)


def _subject_and_rest(matches: _Matches, heard: Scores, exchange: Scores) -> tuple[Scores, Scores]:
    """How surely each thread is about one part of the query, and how much of the other parts each exchange has."""
    part_of = np.array([term.part for term in matches.terms])
    inside = (part_of[:, None] == np.unique(part_of)) * matches.weights[:, None]
    if inside.shape[1] == 1:
        return np.zeros(len(heard)), np.zeros(len(heard))
    outside = matches.weights[:, None] - inside
    subject = (heard @ inside / inside.sum(axis=0)) ** 2 * np.sqrt(inside.sum(axis=0))
    best = np.arange(len(heard)), subject.argmax(axis=1)
    return subject[best], (exchange @ outside / outside.sum(axis=0))[best]


def _stating(records: Records) -> Scores:
    return np.where(records["asks"] == SURELY, QUESTION, 1)


def _is_in(term: Term, name: str) -> bool:
    return term.tokens[0] == name if is_word(name) else term.tokens[0] in name


def _best(positions: Positions, scores: Scores, count: int) -> Positions:
    """Among equals the newer wins."""
    if len(positions) <= count:
        return positions
    good = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return positions[good[np.argsort(scores[good], kind="stable")[-count:]]]


def _saturate(count: Any) -> Any:
    """One mention in a thread is nearly as good as many."""
    return count / (count + 0.1)
