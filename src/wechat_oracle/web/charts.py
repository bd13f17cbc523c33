"""Where each mark of a chart goes. One template draws them all, as SVG links."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

WIDTH = 880
LEVELS = 5
_MARGIN = 40  # for the labels on the left


class Mark(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    level: int  # 0 for nothing, up to LEVELS
    title: str
    link: str


class Label(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str = "middle"


class Chart(NamedTuple):
    height: float
    marks: list[Mark]
    labels: list[Label]
    rules: Sequence[float] = ()  # the heights of lines across it
    width: int = WIDTH


class Datum(NamedTuple):
    value: int
    title: str
    link: str


def bars(data: Mapping[date, Datum], tall: int = 150) -> Chart:
    step, top = (WIDTH - _MARGIN) / len(data), _round_up(max(datum.value for datum in data.values()))
    width, base = min(step * 0.72, 36), tall + 10
    marks, labels = (
        [],
        [Label(_MARGIN - 6, base - tall * half / 2 + 4, _short(top * half // 2), "end") for half in range(3)],
    )
    for index, (day, (count, title, link)) in enumerate(data.items()):
        middle, height = _MARGIN + step * (index + 0.5), max(3, tall * count / top)
        if count:
            marks.append(Mark(middle - width / 2, base - height, width, height, LEVELS - 1, title, link))
        if index % math.ceil(len(data) / 12) == 0:
            labels.append(Label(middle, base + 18, f"{day.month}/{day.day}"))
    return Chart(base + 24, marks, labels, [base - tall * half / 2 for half in range(3)])


def calendar(
    year: int, datum: Callable[[date], Datum], most: int, weekdays: Sequence[str], months: Sequence[str]
) -> Chart:
    """A column for each week, from Monday."""
    first, step = date(year, 1, 1), (WIDTH - _MARGIN) / 54
    marks, labels = [], [Label(_MARGIN - 6, 20 + step * (row + 0.65), weekdays[row], "end") for row in (0, 2, 4, 6)]
    for offset in range((date(year + 1, 1, 1) - first).days):
        day = first + timedelta(offset)
        column, row = divmod(offset + first.weekday(), 7)
        marks.append(_cell(_MARGIN + column * step, 20 + row * step, step, step, datum(day), most))
        if day.day == 1:
            labels.append(Label(_MARGIN + column * step, 12, months[day.month - 1], "start"))
    return Chart(20 + 7 * step, marks, labels)


def week(rows: Sequence[Sequence[Datum]], weekdays: Sequence[str]) -> Chart:
    """A row for each weekday, and a column for each hour."""
    most, step, tall = max(datum.value for row in rows for datum in row), (WIDTH - _MARGIN) / 24, 25
    marks = [
        _cell(_MARGIN + hour * step, day * tall, step, tall, datum, most)
        for day, row in enumerate(rows)
        for hour, datum in enumerate(row)
    ]
    labels = [Label(_MARGIN - 6, tall * (day + 0.6), name, "end") for day, name in enumerate(weekdays)]
    labels += (Label(_MARGIN + hour * step, 7 * tall + 15, f"{hour}:00", "start") for hour in range(0, 24, 3))
    return Chart(7 * tall + 20, marks, labels)


def _cell(x: float, y: float, width: float, height: float, datum: Datum, most: int) -> Mark:
    # By the square root, so that one very busy day does not wash out the rest.
    level = math.ceil(LEVELS * math.sqrt(datum.value / most)) if datum.value else 0
    return Mark(x, y, width - 3, height - 3, level, datum.title, datum.link)


def _round_up(count: int) -> int:
    """To an even number with few digits, for the top of a scale."""
    unit: int = 2 * 10 ** max(0, len(str(count // 4)) - 1)
    return max(1, math.ceil(count / unit)) * unit


def _short(count: int) -> str:
    return next((f"{count / size:g}{unit}" for size, unit in ((10**6, "M"), (1000, "k")) if count >= size), str(count))
