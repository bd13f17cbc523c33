"""Dates as people write them, read in the archive's time zone."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from wechat_oracle.errors import RequestError, UserError

Moment = str | date | datetime

_DATE = re.compile(r"(\d{4})(?:[-/.年](\d{1,2})(?:[-/.月](\d{1,2}))?)?[年月日号]?")


class Period(NamedTuple):
    start: int
    end: int  # the first second after it


def zone_named(name: str | None) -> ZoneInfo:
    """The named time zone, or the machine's."""
    try:
        if name:
            return ZoneInfo(name)
        from tzlocal import get_localzone

        return get_localzone()
    except (LookupError, ValueError, OSError) as error:
        cause = f"'{name}' is not a time zone" if name else "The machine's time zone is unknown"
        raise UserError(f"{cause}. Set WO_TIMEZONE to a name such as Asia/Shanghai.") from error


def period_of(moment: Moment, zone: ZoneInfo) -> Period:
    """The year, month, day or second that `moment` names."""
    if isinstance(moment, datetime):
        second = int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())
        return Period(second, second + 1)
    try:
        start, end = _calendar_span(unicodedata.normalize("NFKC", str(moment)).strip(), zone)
        return Period(int(start.timestamp()), int(end.timestamp()))
    except (ValueError, OverflowError) as error:
        raise RequestError(
            f"'{moment}' is not a date. Write a year, month or day, such as 2026, 2026-05 or 2026-05-15.",
            "日期没看懂，可以这样写：2026、2026-05 或 2026-05-15",
        ) from error


def today(zone: ZoneInfo) -> Period:
    return period_of(datetime.now(zone).date(), zone)


def _calendar_span(text: str, zone: ZoneInfo) -> tuple[datetime, datetime]:
    if not (parts := _DATE.fullmatch(text)):
        raise ValueError(text)
    year, month, day = parts.groups()
    start = datetime(int(year), int(month or 1), int(day or 1), tzinfo=zone)
    if day:
        return start, start + timedelta(days=1)
    if month:
        return start, (start + timedelta(days=31)).replace(day=1)
    return start, start.replace(year=start.year + 1)
