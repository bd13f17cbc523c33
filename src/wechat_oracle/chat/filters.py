"""What narrows a search, parsed once for every interface."""

import re
import time
from collections.abc import Iterable
from typing import Self
from zoneinfo import ZoneInfo

from msgspec import Struct

from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.kinds import KINDS, Kind, kinds_named
from wechat_oracle.chat.periods import Moment, period_of, read_period
from wechat_oracle.chat.spelling import fold
from wechat_oracle.errors import RequestError

_QUOTED = r"""["“「](?P<quoted>[^"”」]{1,80})["”」]"""
# A name picked from WeChat's @ list ends in U+2005 and may hold spaces.
_PIECE = re.compile(
    rf"""(?:(?P<key>from|since|until|type)[:：][ ]?)?
         (?: @(?P<picked>[^@\u2005\n]{{1,40}})\u2005 | (?P<at>@)?{_QUOTED} | (?P<word>\S+) )""",
    re.IGNORECASE | re.VERBOSE,
)
_LIMIT = re.compile(
    r"(?<!\S)(?:limit[:：] ?(\d+(?![!-~])|\S*)|(?:最近 ?)?(\d+) ?条(?:消息)?(?!\S))|\A(?!20[1-9]\d\Z)(-?\d+)\Z",
    re.IGNORECASE,
)
_UP_TO = re.compile(r"\A(?: ?[到至~～–]| to | - )")
_LONGEST_PERIOD = 3  # words, as in "last 3 hours"
_LONGEST_PERIOD_CHARACTERS = 24


class Filters(Struct, frozen=True, kw_only=True):
    sender: str = ""
    start: int = 0
    end: int = 2**32
    kinds: frozenset[Kind] = frozenset()
    talk_only: bool = False  # leave out slash commands and the bot's own messages
    without: frozenset[MsgId] = frozenset()  # these neither match nor lend context
    zone: ZoneInfo | None = None  # with it, a period that the query's words mention ranks higher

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
        filters = cls(
            sender=sender or "",
            start=period_of(since, zone).start if since else 0,
            end=period_of(until, zone).end if until else 2**32,
            kinds=frozenset(
                kind for names in types for name in re.findall("[^,，、]+", names) for kind in _kinds(name)
            ),
            zone=zone,
        )
        if filters.start >= filters.end and since and until:
            raise RequestError(f"'{since}' is after '{until}'. Swap them.", "开始日期比结束日期还晚，是不是写反了？")
        return filters

    @property
    def narrows(self) -> bool:
        return bool(self.sender or self.kinds or self.start or self.end < 2**32)


def split_filters(text: str, zone: ZoneInfo) -> tuple[str, Filters]:
    """Split `from:林岚 since:2026-05 包车` into its words and its filters."""
    words, given = split_query(text, zone)
    return words, _filters_of(given, zone)


def split_query(
    text: str, zone: ZoneInfo, known: dict[str, str] | None = None, *, mentions: bool = True, bare_period: bool = True
) -> tuple[str, dict[str, str]]:
    """The words, and what was written for each filter, here or in `known`. With `mentions`, @name means from:name."""
    pieces = list(_PIECE.finditer(text))
    words: list[str] = []
    given = dict(known or {})
    while pieces:
        piece = pieces.pop(0)
        key = (piece["key"] or "").lower()
        value = piece["picked"] or piece["quoted"] or piece["word"]
        if not key and mentions and piece[0].startswith("@") and piece[0] != "@":
            key, value = "from", value.removeprefix("@")
        if not key:
            words.append(piece[0].strip())
            continue
        if key in given:
            raise RequestError(f"'{key}:' is given twice. Keep one.", f"{key}: 只能写一次")
        if key in ("since", "until"):  # since:last week
            following = [value, *(later[0] for later in pieces[: _LONGEST_PERIOD - 1])]
            size = next((size for size in _sizes(following) if read_period(" ".join(following[:size]), zone)), 1)
            value, pieces = " ".join(following[:size]), pieces[size - 1 :]
        given[key] = value
    if bare_period and not given.keys() & {"since", "until"}:
        words, given = _with_bare_period(words, given, zone)
    return " ".join(re.sub(rf"\A{_QUOTED}\Z", r"\1", word) for word in words), given


def _with_bare_period(words: list[str], given: dict[str, str], zone: ZoneInfo) -> tuple[list[str], dict[str, str]]:
    """An unquoted period before or after the words is a filter, unless nothing else would be left to look for."""
    for size in _sizes(words):
        for period, rest in ((words[:size], words[size:]), (words[-size:], words[:-size])):
            if (rest or given) and read_period(said := " ".join(period), zone, plain=True):
                return rest, given | {"since": said, "until": said}
    return words, given


def split_range(text: str, zone: ZoneInfo) -> tuple[str, Filters]:
    """As `split_filters`, where a period is what is expected: it may stand alone, or run into the words after it."""
    words, given = split_query(text, zone, bare_period=False)
    if not given.keys() & {"since", "until"}:
        if since := _opening_period(words, zone):
            words = words.removeprefix(since)
            onward = _UP_TO.sub("", words).lstrip()
            if until := _opening_period(onward, zone):
                words = onward.removeprefix(until)
            words, given = words.strip().removeprefix("的"), given | {"since": since, "until": until or since}
        else:
            rest, given = _with_bare_period(words.split(), given, zone)
            words = " ".join(rest)
    return words, _filters_of(given, zone)


def _opening_period(words: str, zone: ZoneInfo) -> str:
    for end in range(min(len(words), _LONGEST_PERIOD_CHARACTERS), 0, -1):
        said, rest = words[:end], words[end:]
        if said[-1].isspace() or (said[-1].isascii() and re.match("[A-Za-z0-9/.:-]", rest)):
            continue
        # In 周六 聚餐 and 今晚聚餐 the day is what is talked of. A date, or a time that has begun, is the range.
        dated = rest.startswith(" ") and not said.isdigit() and any(map(str.isdigit, said))
        period = read_period(said, zone, plain=bool(rest) and not (dated or _UP_TO.match(rest)))
        if period and not (rest and period.start > time.time()):
            return said
    return ""


def split_limit(text: str) -> tuple[str, int | None]:
    """Take out `limit:100`, `最近100条`, or a number that is all there is and is no year."""
    found = [*_LIMIT.finditer(text)]
    if len(found) > 1:
        raise RequestError("'limit:' is given twice. Keep one.", "limit: 只能写一次")
    if not found:
        return text, None
    count = next(filter(None, found[0].groups()), "")
    if not (re.fullmatch(r"\d{1,18}", count) and int(count)):
        raise RequestError("The limit must be a positive number.", "条数要写成正整数")
    return _LIMIT.sub(" ", text).strip(), int(count)


def _filters_of(given: dict[str, str], zone: ZoneInfo) -> Filters:
    return Filters.of(zone, given.get("from"), given.get("since"), given.get("until"), [given.get("type", "")])


def _sizes(words: list[str]) -> range:
    return range(min(_LONGEST_PERIOD, len(words)), 0, -1)


def _kinds(name: str) -> frozenset[Kind]:
    """The kinds meant by a type's or a kind's name, or by its label in either language."""
    wanted = fold(name)
    labelled = (kind for kind, about in KINDS.items() if wanted in (about.chinese, about.english.lower()))
    return kinds_named(next(labelled, wanted) if wanted else name)
