"""Counting: who, when and how often."""

from collections import Counter
from typing import Annotated, Literal

import numpy as np
from msgspec.structs import replace
from pydantic import Field

from wechat_oracle.agent.evidence import as_name
from wechat_oracle.agent.tools.desk import Desk, fitting
from wechat_oracle.archive.index.figures import Figures
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.spelling import fold

MAX_MATCHES = 5000  # each is read, to be sure that it has the words
MAX_ROWS = 31
LATEST = 5

By = Literal["member", "day", "month", "weekday", "hour", "type"]


def count_messages(
    desk: Desk,
    by: By = "member",
    period: str = "",
    sender: str = "",
    keyword: Annotated[str, Field(description="只数含这个词的")] = "",
    types: list[str] | None = None,
) -> str:
    """数消息并排名；period 留空是全部"""
    archive, filters = desk.archive, desk.during(period, sender, types)
    records, notes = archive.index.admitted(desk.group, filters, desk.audience), []
    if keyword := keyword.strip():
        hits = archive.index.find([desk.group], keyword, filters, desk.audience, MAX_MATCHES, exact=True)
        # To quote a word is not to say it.
        ids = [hit.message.msg_id for hit in hits if fold(keyword) in fold(replace(hit.message, quote_text="").text)]
        records = records.compress(np.isin(records["msg_id"], ids))
        notes += ["（太多了，只数了最近的这些）"] * (len(hits) == MAX_MATCHES)
    figures = Figures(archive, desk.group, filters, desk.audience, records)
    ranked = Counter(_counts(desk, figures, by)).most_common(MAX_ROWS)
    rows = [f"{place}. {label}：{count} 条" for place, (label, count) in enumerate(ranked, 1) if count]
    return "\n".join(fitting([f"{_extent(desk, figures)}，{figures.speakers} 人", *notes, *rows], desk.room))


def look_up_member(desk: Desk, name: str) -> str:
    """查一位群友：发言量、活跃时间、最近说的话"""
    archive, filters = desk.archive, desk.filters(name.strip() or "@")
    figures = Figures(archive, desk.group, filters, desk.audience)
    if not (found := figures.by_member(1)):
        return "记录里没有这位群友的发言"
    [(member, said)], hours = found, figures.by_hour()
    everyone = Figures(archive, desk.group, desk.filters(), desk.audience).by_member()
    rank = 1 + sum(speaker.messages > said for speaker in everyone)
    who = as_name(desk.evidence.wording.name(member))
    if desk.audience is not Audience.GROUP:
        who += f"（{as_name(member.id)}）"
    about = f"{who}：{_extent(desk, figures)}，在 {len(everyone)} 人里排第 {rank}，{hours.index(max(hours))} 点最常发言"
    latest = archive.index.find([desk.group], "", filters, desk.audience, LATEST)
    lines = desk.evidence.show((hit.message for hit in latest), 100, desk.room - len(about))
    return "\n".join([about, *lines.values()])


def _extent(desk: Desk, figures: Figures) -> str:
    if figures.first_t is None or figures.last_t is None:
        return "共 0 条"
    first, last = map(desk.evidence.wording.minute, (figures.first_t, figures.last_t))
    return f"共 {figures.messages} 条（{first} 至 {last}）"


def _counts(desk: Desk, figures: Figures, by: By) -> dict[str, int]:
    counts: Counter[str] = Counter()
    match by:
        case "member":
            desk.evidence.drawn_on += figures.samples(MAX_ROWS)
            for member, said in figures.by_member(MAX_ROWS):
                name = as_name(desk.evidence.wording.name(member))
                counts[f"{name}（另一位，{member.key}）" if name in counts else name] = said
        case "day" | "month":
            for day, said in figures.by_day().items():
                counts[f"{day:%Y-%m-%d}" if by == "day" else f"{day:%Y-%m}"] += said
        case "weekday":
            weekdays = zip("一二三四五六日", figures.by_weekday_and_hour(), strict=True)
            return {f"星期{name}": sum(hours) for name, hours in weekdays}
        case "hour":
            return {f"{hour} 点": said for hour, said in enumerate(figures.by_hour())}
        case "type":
            return {str(kind): said for kind, said in figures.by_kind().items()}
    return counts
