"""Scoring one group's messages against a query.

An answer seldom repeats the question's words, so a message also scores by the talk around it.
Scores are shares of the query's total weight, which makes them comparable between groups.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wechat_oracle.archive.index.scope import Scope
from wechat_oracle.archive.index.text_index import Arrivals
from wechat_oracle.archive.index.timeline import Positions, Timeline

Scores = NDArray[Any]

K1, B = 1.2, 0.5  # BM25's saturation and length penalty
PREVIOUS, NEXT, TOPIC = 0.7, 0.2, 2.0  # what the neighbours add to a message's own score
TOPIC_REACH = 8  # messages either side
PAUSE_SECONDS = 30 * 60  # context reaches no further in time
SEEDS = 1000  # context is worked out around this many of the best matches...
SEED_REACH = 4  # ...for this many messages either side


class Posting(NamedTuple):
    arrivals: Arrivals
    telling: bool


class Scored(NamedTuple):
    positions: Positions
    own: Scores  # by its own words
    total: Scores  # with its context
    complete: NDArray[np.bool_]  # it holds every telling term


def score(timeline: Timeline, postings: Sequence[Posting], scope: Scope) -> Scored:
    """Score the messages that match, and those near the best matches."""
    sizes = np.array([len(posting.arrivals) for posting in postings])
    weights = np.log1p((len(timeline) - sizes + 0.5) / (np.maximum(sizes, 1) + 0.5))
    weights /= weights.sum()
    places = [np.sort(timeline.position_of[posting.arrivals]) for posting in postings]
    telling = [place for place, posting in zip(places, postings, strict=True) if posting.telling]

    told = np.zeros(len(timeline), np.uint16)
    for place in telling:
        told[place] += 1
    matches = np.flatnonzero(told)
    records = timeline.at(matches)
    counted = scope.counts(records)
    told[matches[~counted]] = 0
    matches, records = matches[counted], records[counted]

    held = np.zeros(len(timeline), np.float32)
    for place, weight in zip(places, weights.astype(np.float32), strict=True):
        held[place] += weight
    own = np.zeros(len(timeline), np.float32)
    own[matches] = held[matches] * (K1 + 1) / (1 + K1 * (1 - B + B * records["length"] / timeline.mean_length))

    admitted = matches[scope.admits(records)]
    seeds = np.union1d(_best(matches, own), _best(admitted, own))
    near = _near(timeline, seeds)
    near = near[scope.admits(timeline.at(near))]
    topic = _topic(timeline, near, places, weights, scope)
    in_context = own[near] + _neighbours(timeline, near, own) + TOPIC * topic

    far = np.setdiff1d(admitted, near, assume_unique=True)
    positions = np.concatenate([near, far])
    total = np.concatenate([in_context, own[far] + TOPIC * _saturate(1) * held[far]])
    return Scored(positions, own[positions], total, told[positions] == len(telling))


def _best(positions: Positions, own: Scores) -> Positions:
    if len(positions) <= SEEDS:
        return positions
    scores = own[positions]
    good = positions[scores >= np.partition(scores, -SEEDS)[-SEEDS]]
    return good[np.argsort(own[good], kind="stable")[-SEEDS:]]


def _close_in_time(timeline: Timeline, these: Positions, those: Positions) -> NDArray[np.bool_]:
    gaps = timeline.time_at[these].astype(np.int64) - timeline.time_at[those]
    return np.abs(gaps) <= PAUSE_SECONDS


def _spread(timeline: Timeline, positions: Positions, reach: int) -> tuple[Positions, NDArray[np.bool_]]:
    """A row of neighbours for each position, and which of them belong to the same stretch of talk."""
    wanted = positions[:, None] + np.arange(-reach, reach + 1)
    around = wanted.clip(0, len(timeline) - 1)
    return around, (around == wanted) & _close_in_time(timeline, around, positions[:, None])


def _near(timeline: Timeline, seeds: Positions) -> Positions:
    around, same_talk = _spread(timeline, seeds, SEED_REACH)
    return np.unique(around[same_talk])


def _neighbours(timeline: Timeline, positions: Positions, own: Scores) -> Scores:
    around, same_talk = _spread(timeline, positions, 1)
    previous, _, following = (own[around] * same_talk).T
    quoted = timeline.at(positions)["quoted"]
    previous = np.where(quoted >= 0, own[timeline.position_of[quoted]], previous)
    return PREVIOUS * previous + NEXT * following


def _topic(
    timeline: Timeline, positions: Positions, places: Sequence[NDArray[np.int32]], weights: Scores, scope: Scope
) -> Scores:
    """How much of the query is said close by."""
    around, same_talk = _spread(timeline, positions, TOPIC_REACH)
    heard, cell = np.unique(around, return_inverse=True)
    closeness = same_talk * scope.counts(timeline.at(heard))[cell]
    closeness = closeness * np.exp(-np.abs(np.arange(-TOPIC_REACH, TOPIC_REACH + 1)) / TOPIC_REACH)
    topic = np.zeros(len(positions))
    for place, weight in zip(places, weights, strict=True):
        if len(place):
            holds = place[place.searchsorted(heard.astype(np.int32)).clip(max=len(place) - 1)] == heard
            topic += weight * _saturate((holds[cell] * closeness).sum(axis=1))
    return topic


def _saturate(count: Any) -> Any:
    return count / (count + 0.3)
