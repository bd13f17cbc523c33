"""The daily budgets. A call reserves its worst case first, so that parallel calls cannot overspend."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.usage import Tokens
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.periods import today
from wechat_oracle.errors import UserError

MIN_OUTPUT_TOKENS = 200  # a call with less room than this is not worth making


class OverBudgetError(UserError):
    pass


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
    charged: int = 0


class Reservation(NamedTuple):
    call_id: int
    max_output: int


def estimate_tokens(text: str) -> int:
    """About 0.6 for a Chinese character and 0.3 for an English one, rounded up."""
    return (len(text) + len(text.encode(errors="replace"))) // 6 + 1


class Meter:
    def __init__(self, archive: Archive, budget: Budget) -> None:
        self._archive, self._budget = archive, budget

    def turn_allowance(self, tab: Tab) -> float:
        """What the turn may still spend: no single one gets more than a tenth of a day's budget."""
        limits = [limit for limit in (self._budget.per_group, self._budget.total) if limit]
        return min(limits, default=float("inf")) / 10 - tab.charged

    def reserve(self, tab: Tab, model: str, prompt: int, max_output: int) -> Reservation:
        usage, budget = self._archive.usage, self._budget
        with self._archive.db.write():
            by_group, by_all = usage.charged_since(today(self._archive.zone).start, tab.group)
            left = {
                "this group's WO_BUDGET_DAILY_TOKENS": budget.per_group - by_group
                if budget.per_group
                else float("inf"),
                "WO_BUDGET_TOTAL_DAILY_TOKENS": budget.total - by_all if budget.total else float("inf"),
                "the tenth of WO_BUDGET_DAILY_TOKENS that one turn may use": self.turn_allowance(tab),
            }
            tightest = min(left, key=left.__getitem__)
            room = int(min(max_output, left[tightest] - prompt))
            if room < min(max_output, MIN_OUTPUT_TOKENS):
                raise OverBudgetError(f"The call would go over {tightest}. Raise it, or wait until tomorrow.")
            return Reservation(usage.reserve(time.time(), tab.group, tab.purpose, model, prompt + room), room)

    def settle(self, tab: Tab, reservation: Reservation, tokens: Tokens) -> None:
        tab.charged += tokens.charged
        self._archive.usage.settle(reservation.call_id, tokens)
