"""What narrows a search, parsed once for every interface."""

import re
from collections.abc import Iterable
from typing import Self
from zoneinfo import ZoneInfo

from msgspec import Struct

from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.kinds import Kind, kinds_named
from wechat_oracle.chat.periods import Moment, period_of
from wechat_oracle.errors import RequestError

# A name picked from WeChat's @ list ends in U+2005 and may hold spaces.
_FILTER = re.compile(
    r"""(?:^|(?<=\s))(?:
        @(?P<picked>[^@\u2005\n]{1,40})\u2005
      | (?P<key>(?:from|since|until|type)[:：][ ]?|@) (?:["“「](?P<quoted>[^"”」]{1,80})["”」] | (?P<word>\S+))
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class Filters(Struct, frozen=True, kw_only=True):
    sender: str = ""
    start: int = 0
    end: int = 2**32
    kinds: frozenset[Kind] = frozenset()
    talk_only: bool = False  # leave out slash commands and the bot's own messages
    without: frozenset[MsgId] = frozenset()  # these neither match nor lend context

    @classmethod
    def of(
        cls,
        zone: ZoneInfo,
        sender: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        types: Iterable[str] = (),
    ) -> Self:
        """Build filters from what a person wrote. `since` and `until` both include the period they name."""
        return cls(
            sender=sender or "",
            start=period_of(since, zone).start if since else 0,
            end=period_of(until, zone).end if until else 2**32,
            kinds=frozenset(kind for name in types for kind in kinds_named(name)),
        )

    @property
    def narrows(self) -> bool:
        return bool(self.sender or self.kinds or self.start or self.end < 2**32)


def split_filters(text: str, zone: ZoneInfo) -> tuple[str, Filters]:
    """Split `from:林岚 since:2026-05 包车` into its words and its filters."""
    given: dict[str, str] = {}
    for match in _FILTER.finditer(text):
        key = (match["key"] or "").rstrip(":： @").lower() or "from"
        if key in given:
            raise RequestError(f"'{key}:' is given twice. Keep one.", f"{key}: 只能写一次")
        given[key] = match["picked"] or match["quoted"] or match["word"]
    types = given["type"].replace("，", ",").split(",") if "type" in given else ()
    filters = Filters.of(zone, given.get("from"), given.get("since"), given.get("until"), types)
    return " ".join(_FILTER.sub(" ", text).split()), filters
