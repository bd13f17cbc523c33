"""Counts of a group's messages."""

from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from harness import GROUP, row
from searching import archive_of, quote, talk
from wechat_oracle.archive.index.figures import Figures
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.message import Audience

CLOCK_CHANGES = {  # a zone, and a moment near one of its changes
    "Europe/Berlin": 1_774_746_000,
    "America/St_Johns": 1_793_507_400,
    "Australia/Lord_Howe": 1_775_314_800,
    "Asia/Kathmandu": 504_901_800,
}


def figures(archive, audience=Audience.GROUP, **filters):
    return Figures(archive, archive.groups.find(GROUP).key, Filters(**filters), audience)


@settings(max_examples=16)
@given(st.sampled_from(sorted(CLOCK_CHANGES)), st.lists(st.integers(-1500, 1500), min_size=20, max_size=60))
def test_days_and_hours_are_those_of_the_wall_clock(zone, minutes):
    times = [CLOCK_CHANGES[zone] + 60 * minute for minute in minutes]
    with archive_of([row("在", t=t) for t in times]) as archive:
        archive.zone = ZoneInfo(zone)
        counted = figures(archive)
        local = [datetime.fromtimestamp(t, archive.zone) for t in sorted(times)]
        hours = Counter((moment.weekday(), moment.hour) for moment in local)
        assert [*counted.by_day().items()] == [*Counter(moment.date() for moment in local).items()]
        assert counted.by_weekday_and_hour() == [[hours[day, hour] for hour in range(24)] for day in range(7)]
        assert (counted.messages, counted.first_t, counted.last_t) == (len(times), min(times), max(times))


def test_members_and_kinds_are_ranked():
    with archive_of(talk(("周野", "早"), "早", "吃了吗", row("[图片]", localType=3))) as archive:
        counted = figures(archive, Audience.OWNER)
        assert [(member.name, said) for member, said in counted.by_member()] == [("林岚", 3), ("周野", 1)]
        assert (counted.speakers, len(counted.by_member(1))) == (2, 1)
        assert [*counted.by_kind().items()] == [("text", 3), ("image", 1)]


def test_the_most_quoted_are_among_those_counted_whoever_quoted_them():
    bus, meal = row("包车吗"), row("聚餐吗", "周野")
    rows = talk(bus, meal, quote(bus, "包"), quote(meal, "去"), quote(meal, "我也去"))
    with archive_of(rows) as archive:

        def quoted(**filters):
            found = figures(archive, Audience.OWNER, **filters).most_quoted(5)
            return [(message.body, times) for message, times in found]

        assert quoted() == [("聚餐吗", 2), ("包车吗", 1)]
        assert quoted(sender="林岚") == [("包车吗", 1)]
        assert quoted(start=rows[1]["createTime"]) == [("聚餐吗", 2)]


def test_an_empty_period_counts_nothing():
    with archive_of(talk("早")) as archive:
        counted = figures(archive, end=1)
        assert (counted.messages, counted.speakers, counted.first_t, counted.by_day()) == (0, 0, None, {})
        assert (counted.by_member(), counted.most_quoted(3), counted.by_kind()) == ([], [], {})
        assert counted.by_hour() == [0] * 24
