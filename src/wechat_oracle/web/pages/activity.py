"""A group's figures as charts, each mark a link to its messages."""

from collections import Counter
from datetime import date, timedelta
from urllib.parse import urlencode

from starlette.responses import Response

from wechat_oracle.archive.browsing import Browsing
from wechat_oracle.archive.index.figures import Figures
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.message import Audience
from wechat_oracle.web import charts
from wechat_oracle.web.charts import Chart, Datum
from wechat_oracle.web.phrases import day_name, month_names, weekday_names
from wechat_oracle.web.visit import Visit

MOST_BARS = 92  # a longer period is drawn as calendars
TOP_MEMBERS = 15


def activity(visit: Visit) -> Response:
    group, wording = visit.group, visit.wording
    period = {name: visit.text("period") for name in ("since", "until") if visit.text("period")}
    filters = Filters.of(wording.zone, None, period.get("since"), period.get("until"))
    figures = Figures(visit.archive, group.key, filters, Audience.OWNER)
    days, weekdays = figures.by_day(), weekday_names(wording)

    def listing(**narrowing: object) -> str:
        return f"/g/{group.key}/search?{urlencode(period | narrowing)}"

    hours = [
        [
            Datum(count, f"{weekdays[day]} {hour}:00 · {count:,}", listing(hour=day * 24 + hour))
            for hour, count in enumerate(row)
        ]
        for day, row in enumerate(figures.by_weekday_and_hour())
    ]
    namesakes = Counter(member.name.casefold() for member in Browsing(visit.archive).members(group.key))
    speakers = [
        (member, count, listing(**{"from": member.name if namesakes[member.name.casefold()] == 1 else member.id}))
        for member, count in figures.by_member(TOP_MEMBERS)
    ]
    first, last = (wording.moment(t or 0).year for t in (group.first_t, group.last_t))
    return visit.page(
        "activity",
        figures=figures,
        days=days,
        by_day=_by_day(visit, days) if days else {},
        by_hour=charts.week(hours, weekdays),
        speakers=speakers,
        years=range(last, max(first, last - 9) - 1, -1) if first < last else (),
    )


def _by_day(visit: Visit, days: dict[date, int]) -> dict[int | None, Chart]:
    """One chart, or one for each year."""
    wording, timeline = visit.wording, f"/g/{visit.group.key}"

    def datum(day: date) -> Datum:
        count = days.get(day, 0)
        return Datum(count, f"{day_name(wording, day)} · {count:,}", f"{timeline}?date={day}")

    if (span := (max(days) - min(days)).days + 1) <= MOST_BARS:
        return {None: charts.bars({day: datum(day) for day in (min(days) + timedelta(n) for n in range(span))})}
    return {
        year: charts.calendar(year, datum, max(days.values()), weekday_names(wording), month_names(wording))
        for year in sorted({day.year for day in days}, reverse=True)
    }
