"""Dates and periods as people say them, read in the archive's time zone."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from wechat_oracle.chat.spelling import fold
from wechat_oracle.errors import RequestError, UserError

Moment = str | date | datetime
_Span = tuple[datetime, datetime]

_UNITS = {
    "minute": "分钟|minutes?|mins?",
    "hour": "个?小时|个?钟头|hours?|h",
    "day": "天|日|days?|d",
    "week": "周|个?星期|个?礼拜|weeks?|w",
    "month": "个?月|months?",
    "year": "年|years?",
}
# Each as a unit, and how many of those ago.
_NAMED = {
    **dict.fromkeys(["今天", "今日", "today"], ("day", 0)),
    **dict.fromkeys(["昨天", "昨日", "yesterday"], ("day", 1)),
    "前天": ("day", 2),
    "大前天": ("day", 3),
    "今年": ("year", 0),
    "去年": ("year", 1),
    "前年": ("year", 2),
}
_AGO = {"本": 0, "这": 0, "this": 0, "上": 1, "last": 1, "上上": 2}
_HOURS = {"凌晨": (0, 6), "早上": (5, 12), "上午": (5, 12), "中午": (11, 14), "下午": (12, 18), "晚上": (18, 24)}
_SHORT_FORMS = {"今早": "今天早上", "今晚": "今天晚上", "昨晚": "昨天晚上", "last night": "昨天晚上"}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DIGITS = "零一二三四五六七八九"

_UNIT = f"(?P<unit>{'|'.join(_UNITS.values())})"
_NUMBER = r"(?:\d{1,4}|[一二两三四五六七八九十]{1,3})"
_MONTH = f"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"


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


def period_of(moment: Moment, zone: ZoneInfo, now: datetime | None = None) -> Period:
    """The stretch of time that `moment` names: a date, a time, or words such as 昨天 and "last week"."""
    if isinstance(moment, datetime):
        second = int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())
        return Period(second, second + 1)
    if period := read_period(str(moment), zone, now):
        return period
    raise RequestError(
        f"'{moment}' is not a date. Write one such as 2026-05, 2026-05-15, yesterday, 'last week' or 最近3小时.",
        "日期没看懂，可以这样写：2026-05、2026-05-15、昨天、上周、最近3小时",
    )


def today(zone: ZoneInfo) -> Period:
    return period_of(datetime.now(zone).date(), zone)


def read_period(text: str, zone: ZoneInfo, now: datetime | None = None, *, plain: bool = False) -> Period | None:
    """The period that the whole text names. With `plain`, not one that may as well be a number or a day talked of."""
    text = fold(text)
    text = _SHORT_FORMS.get(text, text)
    for form in _FORMS:
        if (form.plain or not plain) and (found := re.fullmatch(form.pattern, text)):
            try:
                start, end = form.read(found.groupdict(""), (now or datetime.now(zone)).astimezone(zone))
                return Period(int(start.timestamp()), int(end.timestamp()))
            except ValueError, OverflowError:
                return None
    return None


def period_within(text: str, zone: ZoneInfo) -> Period | None:
    """The period that a sentence mentions most fully, as 去年谁推荐过牙医 does."""
    text = fold(text)
    mentions = (
        found[0]
        for form in _FORMS
        if form.in_sentences
        for found in re.finditer(f"(?<![a-z0-9]){form.pattern}(?![a-z])", text)
    )
    fullest = max(mentions, key=len, default="")
    return read_period(fullest, zone) if fullest != text else None


def _named(parts: dict[str, str], now: datetime) -> _Span:
    start, end = _whole(now, *_NAMED[parts["name"]])
    if hours := _HOURS.get(parts.get("hours", "")):
        return start + timedelta(hours=hours[0]), start + timedelta(hours=hours[1])
    return start, end


def _this_or_last(parts: dict[str, str], now: datetime) -> _Span:
    return _whole(now, _unit(parts["unit"]), _AGO[parts["which"]])


def _weekday(parts: dict[str, str], now: datetime) -> _Span:
    back = now.weekday() - min("一二三四五六日天".index(parts["weekday"]), 6)
    return _whole(now, "day", back + 7 * _AGO[parts["which"]] if parts["which"] else back % 7)


def _ago(parts: dict[str, str], now: datetime) -> _Span:
    return _whole(now, _unit(parts["unit"]), _number(parts["count"]))


def _latest(parts: dict[str, str], now: datetime) -> _Span:
    unit, count = _unit(parts["unit"]), parts["count"] or "1"
    if count != "半":
        return _shift(now, unit, -_number(count)), now + timedelta(seconds=1)
    return now - (now - _shift(now, unit, -1)) / 2, now + timedelta(seconds=1)


def _calendar(parts: dict[str, str], now: datetime) -> _Span:
    given = {unit: _number(parts[unit]) for unit in ("month", "day", "hour", "minute", "second") if parts.get(unit)}
    year = parts.get("year", "")
    if year:
        ago = _NAMED[year][1] if year in _NAMED else now.year - int(year[:4])
    else:  # the last one, not the next
        ago = int((given["month"], given.get("day", 1)) > (now.month, now.day))
    start = datetime(now.year - ago, **{"month": 1, "day": 1} | given, tzinfo=now.tzinfo)
    return start, _shift(start, next(reversed(given), "year"), 1)


def _whole(now: datetime, unit: str, ago: int) -> _Span:
    """A calendar day, week from Monday, month and so on."""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    current = {
        "minute": now.replace(second=0, microsecond=0),
        "hour": now.replace(minute=0, second=0, microsecond=0),
        "day": midnight,
        "week": midnight - timedelta(days=now.weekday()),
        "month": midnight.replace(day=1),
        "year": midnight.replace(month=1, day=1),
    }[unit]
    return _shift(current, unit, -ago), _shift(current, unit, 1 - ago)


def _shift(moment: datetime, unit: str, count: int) -> datetime:
    if unit in ("month", "year"):
        year, month = divmod(moment.year * 12 + moment.month - 1 + count * (12 if unit == "year" else 1), 12)
        return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))
    step = timedelta(**{f"{unit}s": count})
    # Days follow the clock on the wall; hours do not, when it changes for the summer.
    return moment + step if unit in ("day", "week") else (moment.astimezone(UTC) + step).astimezone(moment.tzinfo)


def _unit(word: str) -> str:
    return next(unit for unit, words in _UNITS.items() if re.fullmatch(words, word))


def _number(word: str) -> int:
    """The value of digits, a Chinese number below 100 or a month's name."""
    if word.isdigit():
        return int(word)
    if word.isascii():
        return 1 + [name[:3] for name in _MONTHS].index(word[:3])
    tens, ten, ones = word.replace("两", "二").rpartition("十")
    return 10 * _DIGITS.index(tens or "一") * bool(ten) + _DIGITS.index(ones or "零")


class _Form(NamedTuple):
    pattern: str
    read: Callable[[dict[str, str], datetime], _Span]
    plain: bool = True  # as a word by itself it can only be meant as a period
    in_sentences: bool = True


_YEAR = r"(?P<year>\d{4}年|[今去前]年)"
_TIME = r"(?:[ t](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
_FORMS = [
    _Form(f"(?P<name>今天|昨天|前天)(?P<hours>{'|'.join(_HOURS)})", _named),
    _Form(f"(?P<name>{'|'.join(_NAMED)})", _named),
    _Form(f"(?P<which>{'|'.join(_AGO)}) ?{_UNIT}", _this_or_last),
    _Form("(?P<which>本|这|上上|上)?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])", _weekday, plain=False),
    _Form(f"(?:最近|近|过去|last|past) ?(?P<count>{_NUMBER}|半)? ?{_UNIT}[内来]?", _latest),
    _Form(r"(?P<count>\d{1,4})(?P<unit>min|h|d|w)", _latest, plain=False, in_sentences=False),
    _Form(f"(?P<count>{_NUMBER}) ?{_UNIT}(?:以?前| ago)", _ago, plain=False),
    _Form(rf"{_YEAR}(?:(?P<month>{_NUMBER})月份?)?", _calendar),
    _Form(rf"{_YEAR}?(?P<month>{_NUMBER})月(?:份|(?P<day>{_NUMBER})[日号]?{_TIME})?", _calendar, plain=False),
    _Form(
        rf"(?P<year>\d{{4}})(?:[-/.年](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?){_TIME})?)?",
        _calendar,
        plain=False,
        in_sentences=False,
    ),
    _Form(rf"(?:{_DAY} (?:of )?)?{_MONTH},? (?P<year>\d{{4}})", _calendar, plain=False),
    _Form(rf"{_MONTH} {_DAY},? ?(?P<year>\d{{4}})", _calendar, plain=False),
    _Form(
        f"(?P<count>{_NUMBER}|半) ?(?P<unit>分钟|个?小时|天|周|个月|minutes?|hours?|days?|weeks?|months?)内?",
        _latest,
        plain=False,
        in_sentences=False,
    ),
]
