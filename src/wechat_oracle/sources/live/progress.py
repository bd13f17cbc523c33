"""How far a group has been read, and what must be read again.

A failed read inside WeFlow looks like a short page, WeChat delivers rows late, and a recall rewrites an old row.
So no stretch of time counts as settled until it has been read several times.
"""

from dataclasses import dataclass, field

REREAD_PAUSES = (60, 120, 420, 3000)  # so 1, 3, 10 and 60 minutes after the first read


@dataclass(eq=False)
class Reread:
    since: int
    due: float
    round: int


@dataclass
class Progress:
    newest: int  # the time of the newest row read
    rereads: list[Reread] = field(default_factory=list)

    @property
    def cursor(self) -> int:
        """Where to resume after a restart so that nothing unsettled is passed over."""
        return min([self.newest, *(reread.since for reread in self.rereads)])

    def unsettle(self, since: int, now: float, round: int = 0) -> None:  # noqa: A002
        for waiting in self.rereads:
            if waiting.round == round and waiting.due > now:
                waiting.since = min(waiting.since, since)
                return
        self.rereads.append(Reread(since, now + REREAD_PAUSES[round], round))

    def due(self, now: float) -> list[Reread]:
        return [reread for reread in self.rereads if reread.due <= now]

    def complete(self, rereads: list[Reread], now: float) -> None:
        for reread in rereads:
            self.rereads.remove(reread)
            if reread.round + 1 < len(REREAD_PAUSES):
                self.unsettle(reread.since, now, reread.round + 1)
