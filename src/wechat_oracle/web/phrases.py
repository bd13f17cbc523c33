"""Dates as the viewer says them."""

from calendar import month_abbr
from datetime import date

from wechat_oracle.chat.wording import Wording


def weekday_names(wording: Wording) -> list[str]:
    return wording.pick("周一 周二 周三 周四 周五 周六 周日", "Mon Tue Wed Thu Fri Sat Sun").split()


def month_names(wording: Wording) -> list[str]:
    return [wording.pick(f"{month}月", month_abbr[month]) for month in range(1, 13)]


def day_name(wording: Wording, when: float | date) -> str:
    day = when if isinstance(when, date) else wording.moment(when)
    return wording.pick(f"{day.year}年{day.month}月{day.day}日", f"{day.day} {day:%b %Y}")
