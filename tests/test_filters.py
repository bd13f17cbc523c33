"""Periods and filters as people write them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import MAY_15, row
from searching import DAY, ZONE, archive_of, found
from wechat_oracle.chat.filters import Filters, split_filters
from wechat_oracle.chat.periods import period_of, period_within
from wechat_oracle.errors import RequestError

NOW = datetime(2026, 3, 31, 15, 30, tzinfo=ZONE)  # a Tuesday
JUST_AFTER = "2026-03-31 15:30:01"


@pytest.mark.parametrize(
    ("sayings", "start", "end"),
    [
        ("今天|today|2026-3-31|３月３１日", "2026-03-31", "2026-04-01"),
        ("昨天|Yesterday|1天前|周一|本周一|30 March, 2026|Mar 30th 2026", "2026-03-30", "2026-03-31"),
        ("前天|上周日|上个星期天|2 days ago|2026/3/29|2026年3月29号", "2026-03-29", "2026-03-30"),
        ("昨晚|昨天晚上|last night", "2026-03-30 18:00", "2026-03-31"),
        ("本周|这个星期|this week", "2026-03-30", "2026-04-06"),
        ("上周|上週|上个礼拜|last week", "2026-03-23", "2026-03-30"),
        ("上上周", "2026-03-16", "2026-03-23"),
        ("周三|上周三", "2026-03-25", "2026-03-26"),
        ("上个月|上月|last month|2026年2月|2026-02|二月|今年2月份|February 2026", "2026-02-01", "2026-03-01"),
        ("十二月|去年12月|2025.12|3个月前", "2025-12-01", "2026-01-01"),
        ("去年|last year|2025|2025年", "2025-01-01", "2026-01-01"),
        ("最近3小时|近三个小时|last 3 hours|past 180 minutes|3h", "2026-03-31 12:30", JUST_AFTER),
        ("最近半小时", "2026-03-31 15:00", JUST_AFTER),
        ("最近两周|过去十四天|14d", "2026-03-17 15:30", JUST_AFTER),
        ("最近一个月|past month", "2026-02-28 15:30", JUST_AFTER),
        ("2026-03-01 08:05|2026-03-01T08：05", "2026-03-01 08:05", "2026-03-01 08:06"),
    ],
)
def test_periods(sayings, start, end):
    expected = tuple(datetime.fromisoformat(edge).replace(tzinfo=ZONE).timestamp() for edge in (start, end))
    assert {saying: period_of(saying, ZONE, NOW) for saying in sayings.split("|")} == dict.fromkeys(
        sayings.split("|"), expected
    )


def test_periods_across_a_clock_change():
    zone = ZoneInfo("Europe/London")
    now = datetime(2026, 3, 29, 3, 0, tzinfo=zone)
    day, hours = period_of("today", zone, now), period_of("3h", zone, now)
    assert (day.end - day.start, hours.end - hours.start) == (23 * 3600, 3 * 3600 + 1)


@pytest.mark.parametrize("text", ["2026-02-30", "13月", "0000", "9999", "最近9999年", "三三月", "someday", "20260"])
def test_what_is_not_a_date_is_refused(text):
    with pytest.raises(RequestError, match="not a date"):
        period_of(text, ZONE)


@pytest.mark.parametrize(
    ("text", "words", "filters"),
    [
        ("from:林岚 since:2026-05 包车", "包车", {"sender": "林岚", "since": "2026-05"}),
        ("包车 FROM： 林岚 until：2026年5月", "包车", {"sender": "林岚", "until": "2026-05"}),
        ('from:"Ann Lee" 包车', "包车", {"sender": "Ann Lee"}),
        ("from:“Ann Lee”", "", {"sender": "Ann Lee"}),
        ("@Ann Lee\u2005包车", "包车", {"sender": "Ann Lee"}),
        ("@林岚 包车", "包车", {"sender": "林岚"}),
        ("type:link，图片 攻略", "攻略", {"types": ["link", "image"]}),
        ("since:last week rent", "rent", {"since": "last week"}),
        ("昨天 停水", "停水", {"since": "昨天", "until": "昨天"}),
        ("water cut last week", "water cut", {"since": "上周", "until": "上周"}),
        ("type:link 上周", "", {"types": ["link"], "since": "上周", "until": "上周"}),
        ("昨天", "昨天", {}),
        ("“昨天” 歌词", "昨天 歌词", {}),
        ("昨天停水", "昨天停水", {}),
        ("歌名 昨天 歌词", "歌名 昨天 歌词", {}),
        ("since:2026 昨天", "昨天", {"since": "2026"}),
        ("2026 预算", "2026 预算", {}),
        ("周三 聚餐", "周三 聚餐", {}),
        ("a@b.com https://x.cn/from:a", "a@b.com https://x.cn/from:a", {}),
    ],
)
def test_a_query_is_split_into_words_and_filters(text, words, filters):
    assert split_filters(text, ZONE) == (words, Filters.of(ZONE, **filters))


PIECES = [
    "since:",
    "from：",
    "type:",
    "@",
    '"',
    " ",
    "\u2005",
    "最近",
    "半",
    "十",
    "3",
    "2026",
    "年",
    "月",
    "上",
    "周",
    "-",
    "٣",
]


@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=8).map("".join))
def test_any_text_is_parsed_or_refused_politely(text):
    period = period_within(text, ZONE)
    assert period is None or period.start < period.end
    try:
        words, _ = split_filters(text, ZONE)
    except RequestError as error:
        assert error.chinese
    else:
        assert set(words) <= {*text, " "}


def test_a_sender_is_found_by_any_name_they_have_had():
    renamed = row("改名了", "林嵐", t=MAY_15 + DAY, senderDisplayName="岚姐 Lan")
    with archive_of([row("你好", "林嵐"), renamed, row("早", "岚姐夫")]) as archive:
        for name in ("林岚", "岚姐 lan", "ＬＡＮ", renamed["senderUsername"]):
            assert found(archive, "", sender=name) == ["改名了", "你好"]
