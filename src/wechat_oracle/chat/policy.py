"""How the bot behaves in one group."""

import re
from datetime import datetime, time
from typing import Literal, Self
from unicodedata import normalize

from msgspec import Struct

Mode = Literal["record", "answer", "join"]

_CLOCK = r"([01]?\d|2[0-4])(?::([0-5]\d)|点)?"
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class Hours(Struct, frozen=True):
    """Part of every day. It may run past midnight."""

    start: time
    end: time

    @classmethod
    def of(cls, text: str) -> Self:
        found = re.fullmatch(rf"{_CLOCK} *[-~–—到至] *{_CLOCK}", _plain(text))
        if not found or (start := _time(found[1], found[2])) == (end := _time(found[3], found[4])):
            raise ValueError("Give two different times, as in 22:00-08:00.")
        return cls(start, end)

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"

    def __contains__(self, moment: datetime) -> bool:
        now = moment.time()
        return self.start <= now < self.end if self.start < self.end else not self.end <= now < self.start


class DigestPlan(Struct, frozen=True):
    at: time
    weekday: int | None = None  # 0 is Monday. None: every day

    @classmethod
    def of(cls, text: str) -> Self:
        weekday = rf"(?:weekly\W*)?({'|'.join(_WEEKDAYS)})[a-z]*|每?(?:周|星期)([一二三四五六日天])"
        found = re.fullmatch(rf"(?:daily|每天|{weekday})?\W*{_CLOCK}", _plain(text))
        if not found:
            raise ValueError("Give a time, with a weekday for a weekly one: 21:00, or 'sun 20:00'.")
        english, chinese, hour, minute = found.groups()
        day = _WEEKDAYS.index(english) if english else min(6, "一二三四五六日天".index(chinese)) if chinese else None
        return cls(_time(hour, minute), day)

    def __str__(self) -> str:
        return f"{'daily' if self.weekday is None else _WEEKDAYS[self.weekday]} {self.at:%H:%M}"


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


def _plain(text: str) -> str:
    return normalize("NFKC", text).strip().lower()


def _time(hour: str, minute: str | None) -> time:
    return time(int(hour) % 24, int(minute or 0))
