"""How the bot behaves in one group."""

from datetime import datetime, time
from typing import Literal

from msgspec import Struct

Mode = Literal["record", "answer", "join"]


class Hours(Struct, frozen=True):
    """Part of every day. It may run past midnight."""

    start: time
    end: time

    def __contains__(self, moment: datetime) -> bool:
        now = moment.time()
        return self.start <= now < self.end if self.start < self.end else not self.end <= now < self.start


class DigestPlan(Struct, frozen=True):
    at: time
    weekday: int | None = None  # 0 is Monday. None: every day


class Policy(Struct, frozen=True, kw_only=True):
    mode: Mode = "answer"
    probability: float = 0
    budget: int = 0  # tokens a day; 0: no limit
    quiet_hours: Hours | None = None
    digest: DigestPlan | None = None
    post_digest: bool = False  # otherwise it is only kept
    nickname: str = ""  # what wakes the bot here
    paused: bool = False
    search_days: int = 0  # how far back members may look; 0: no limit

    def is_quiet(self, moment: datetime) -> bool:
        return self.quiet_hours is not None and moment in self.quiet_hours
