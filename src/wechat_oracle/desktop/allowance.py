"""How much the account has done lately, counted across all our programs. Used only under the window lock."""

import time
from pathlib import Path

import msgspec

from wechat_oracle.desktop.errors import OverLimitError

MINUTE, DAY = 60, 86_400


class Allowance:
    def __init__(self, folder: Path, what: str, limit: int, seconds: int) -> None:
        """A `limit` of 0 is none, but the count is still kept for programs that have one."""
        self._file = folder / f"{what.lower().replace(' ', '-')}.json"
        self._what, self._limit, self._seconds = what, limit, seconds

    def require(self) -> None:
        if self._limit and len(recent := self._recent()) >= self._limit:
            left = recent[-self._limit] + self._seconds - time.time()
            period, wait = ("minute", "a minute") if self._seconds == MINUTE else ("day", f"{left // 3600 + 1:.0f} h")
            raise OverLimitError(
                f"The account has reached its limit of {self._limit} {self._what} a {period}. Try again in {wait}."
            )

    def spend(self) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode([*self._recent(), time.time()]))
        draft.replace(self._file)

    def _recent(self) -> list[float]:
        try:
            times = msgspec.json.decode(self._file.read_bytes(), type=list[float])
        except FileNotFoundError, msgspec.DecodeError:  # a power cut can leave it empty
            return []
        return sorted(at for at in times if abs(time.time() - at) < self._seconds)
