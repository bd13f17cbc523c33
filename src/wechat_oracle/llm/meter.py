"""The daily budgets. A call reserves its worst case first, so that parallel calls cannot overspend."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.usage import Tokens
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.periods import today
from wechat_oracle.errors import UserError

MIN_OUTPUT_TOKENS = 200  # a call with less room than this is not worth making
SMALLEST_TURN = 1000  # no turn starts with less
LONGEST_CALL_SECONDS = 600  # a reservation that is still open after this will stay


class OverBudgetError(UserError):
    """This call does not fit. A smaller or a later one may."""


class BudgetSpentError(OverBudgetError):
    """No more turns can start today."""


@dataclass(frozen=True)
class Budget:
    """Tokens a day; 0 means no limit."""

    per_group: int
    total: int


@dataclass
class Tab:
    """What one turn has spent."""

    group: GroupKey
    purpose: str
    uninvited: bool = False  # nobody asked for it, so it stops at half of the day's budget
    charged: int = 0
    ceiling: float = math.inf  # for `charged`
    opened_at: float = field(default_factory=time.time)

    @contextmanager
    def at_most(self, tokens: float) -> Iterator[None]:
        """Hold one part of the turn to so many more tokens."""
        earlier, self.ceiling = self.ceiling, min(self.ceiling, self.charged + tokens)
        try:
            yield
        finally:
            self.ceiling = earlier


class Reservation(NamedTuple):
    call_id: int
    tokens: int
    max_output: int


class _Left(NamedTuple):
    tokens: float
    of: str


class Meter:
    def __init__(self, archive: Archive, budget: Budget) -> None:
        self.archive, self._budget = archive, budget

    def allowance(self, tab: Tab) -> float:
        """What the turn may still spend."""
        return self._left(tab).tokens

    def reserve(self, tab: Tab, purpose: str, model: str, prompt: int, max_output: int) -> Reservation:
        with self.archive.db.write():
            left = self._left(tab)
            room = int(min(max_output, left.tokens - prompt))
            if room < min(max_output, MIN_OUTPUT_TOKENS) or (not tab.charged and left.tokens < SMALLEST_TURN):
                raise self._refusal(tab, left)
            call_id = self.archive.usage.reserve(time.time(), tab.group, purpose, model, prompt + room)
            tab.charged += prompt + room
            return Reservation(call_id, prompt + room, room)

    def settle(self, tab: Tab, reservation: Reservation, tokens: Tokens) -> None:
        with self.archive.db.write():
            self.archive.usage.settle(reservation.call_id, tokens)
            tab.charged += tokens.charged - reservation.tokens

    def _left(self, tab: Tab, open_after: float = math.inf) -> _Left:
        """The tightest limit. No single turn gets more than a tenth of a day's budget."""
        used = self.archive.usage.charged_in(today(self.archive.zone), tab.group, open_after)
        per_group = self.archive.policies.decided(tab.group).get("budget", self._budget.per_group)
        budgets = {"WO_BUDGET_DAILY_TOKENS": per_group, "WO_BUDGET_TOTAL_DAILY_TOKENS": self._budget.total}
        limits = [_Left(tab.ceiling - tab.charged, "this step's share of WO_BUDGET_DAILY_TOKENS")]
        for (name, budget), spent in zip(budgets.items(), used, strict=True):
            if budget:
                limits.append(_Left(budget // (2 if tab.uninvited else 1) - spent, f"what is left of today's {name}"))
                limits.append(_Left(budget // 10 - tab.charged, f"the tenth of {name} that one turn may use"))
        return min(limits)

    def _refusal(self, tab: Tab, left: _Left) -> OverBudgetError:
        # Calls that are under way will give back most of what they reserved.
        for_next_turn = self._left(
            Tab(tab.group, tab.purpose, tab.uninvited), open_after=time.time() - LONGEST_CALL_SECONDS
        )
        if for_next_turn.tokens < SMALLEST_TURN:
            return BudgetSpentError(f"No question fits in {for_next_turn.of}. Raise that setting.")
        return OverBudgetError(f"The call would go over {left.of}. Ask for less, or raise that setting.")
