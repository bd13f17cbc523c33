"""What the bot decided in a group, and what its models cost."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta

from starlette.responses import Response

from wechat_oracle.archive.decisions import Decisions
from wechat_oracle.archive.runs import Runs
from wechat_oracle.chat.periods import period_of
from wechat_oracle.service.spending import spending as spending_since
from wechat_oracle.web import charts
from wechat_oracle.web.phrases import day_name
from wechat_oracle.web.visit import Visit

PAGE, MOST_PAGES = 40, 25
DAYS = 30


def decisions(visit: Visit) -> Response:
    group, page = visit.group.key, visit.number("page", MOST_PAGES) or 0
    found = Decisions(visit.archive.db).latest(group, (page + 1) * PAGE + 1, woken_only=not visit.text("all"))
    return visit.page(
        "decisions",
        policy=visit.archive.policies.of(group, visit.settings.default_policy),
        decisions=[(each, Runs(visit.archive.db).of(each.turn)) for each in found[page * PAGE :][:PAGE]],
        page=page,
        more=len(found) > (page + 1) * PAGE and page + 1 < MOST_PAGES,
    )


def spending(visit: Visit) -> Response:
    group, wording = visit.group, visit.wording
    today = datetime.now(wording.zone).date()
    days = [today - timedelta(ago) for ago in reversed(range(DAYS))]
    everywhere = spending_since(visit.settings, visit.archive, period_of(days[0], wording.zone).start)
    lines = [line for line in everywhere if line.group_id == group.id]
    charged, by_purpose = Counter[object](), defaultdict(list)
    for line in lines:
        charged[line.day] += line.charged
        if visit.text("day") in ("", str(line.day)):
            by_purpose[line.purpose, line.model].append(line)
    bars = {
        day: charts.Datum(charged[day], f"{day_name(wording, day)} · {charged[day]:,}", visit.link(day=day))
        for day in days
    }
    return visit.page(
        "spending",
        budget=visit.archive.policies.of(group.key, visit.settings.default_policy).budget,
        today=charged[today],
        lines=lines,
        everywhere=everywhere,
        by_day=charts.bars(bars),
        by_purpose=by_purpose,
    )
