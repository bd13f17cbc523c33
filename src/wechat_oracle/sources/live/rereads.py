"""What must be read again.

A failed read inside WeFlow looks like a short page, WeChat delivers rows late, and a recall rewrites an old row.
So no stretch of time counts as settled until it has been read several times.
"""

from dataclasses import dataclass

PAUSES = (60, 120, 420, 3000)  # so 1, 3, 10 and 60 minutes after the first read


@dataclass(eq=False)
class Reread:
    since: int
    due: float
    stage: int

    def is_due(self, now: float) -> bool:
        return not 0 < self.due - now <= 2 * PAUSES[self.stage]  # any longer, and the clock was put back


class Rereads:
    def __init__(self) -> None:
        self._waiting: list[Reread] = []

    @property
    def earliest(self) -> int:
        return min([reread.since for reread in self._waiting[:]], default=2**32)

    def plan(self, since: int, now: float, stage: int = 0) -> None:
        for waiting in self._waiting:
            if waiting.stage == stage and not waiting.is_due(now):
                waiting.since = min(waiting.since, since)
                return
        self._waiting.append(Reread(since, now + PAUSES[stage], stage))

    def due(self, now: float) -> list[Reread]:
        return [reread for reread in self._waiting if reread.is_due(now)]

    def complete(self, rereads: list[Reread], now: float) -> None:
        for reread in rereads:
            if reread.stage + 1 < len(PAUSES):
                self.plan(reread.since, now, reread.stage + 1)
            self._waiting.remove(reread)
