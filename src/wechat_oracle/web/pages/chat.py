"""A group's timeline, one stretch at a time."""

from itertools import pairwise
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response

from wechat_oracle.archive.browsing import Browsing
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.periods import period_of
from wechat_oracle.web.visit import Visit

STRETCH = 60
PAUSE_SECONDS = 5 * 60  # after which the time is shown again, as in WeChat


class Stretch(NamedTuple):
    earlier: Message | None  # the neighbours that it leaves out
    messages: list[Message]
    later: Message | None


def timeline(visit: Visit) -> Response:
    """The newest messages, or those `at`, `before` or `after` a message, or from a `date`."""
    focus = visit.number("at")
    if date := visit.text("date"):
        focus = Browsing(visit.archive).first_since(visit.group.key, period_of(date, visit.settings.zone).start)
    earlier, messages, later = _stretch(visit, focus)
    day = visit.wording.moment
    stamped = {
        message.msg_id
        for previous, message in pairwise([earlier, *messages])
        if message
        and not (previous and message.t - previous.t < PAUSE_SECONDS and day(message.t).day == day(previous.t).day)
    }
    return visit.page(
        "chat",
        messages=messages,
        earlier=earlier,
        later=later,
        focus=focus,
        stamped=stamped,
        quoted=visit.messages(*(message.quoted_id for message in messages)),
    )


def _stretch(visit: Visit, focus: int | None) -> Stretch:
    if focus is not None:
        earlier, found, later = _around(visit, focus, STRETCH // 2, STRETCH // 2)
    elif (anchor := visit.number("before")) is not None:
        earlier, (*found, later), _ = _around(visit, anchor, STRETCH, 0)
    elif (anchor := visit.number("after")) is not None:
        _, (earlier, *found), later = _around(visit, anchor, 0, STRETCH)
    else:
        found, later = visit.archive.messages.recent(visit.group.key, STRETCH + 1, Audience.OWNER), None
        earlier = found.pop(0) if len(found) > STRETCH else None
    return Stretch(earlier, found, later)


def _around(visit: Visit, anchor: int, before: int, after: int) -> Stretch:
    found = visit.archive.messages.around(visit.group.key, MsgId(anchor), before + 1, after + 1, Audience.OWNER)
    if not found:
        raise HTTPException(404)
    place = [message.msg_id for message in found].index(MsgId(anchor))
    later = found.pop() if len(found) - place - 1 > after else None
    earlier = found.pop(0) if place > before else None
    return Stretch(earlier, found, later)
