"""Reading the last messages of the chat that is open."""

import re
from typing import TYPE_CHECKING, NamedTuple

from wechat_oracle.desktop import pixels
from wechat_oracle.desktop.drivers.base import Element
from wechat_oracle.desktop.errors import GoneError
from wechat_oracle.desktop.flows.opening import require_chat
from wechat_oracle.desktop.flows.scrolling import DOWN, UP, Row, Scroller
from wechat_oracle.desktop.hand import Hand
from wechat_oracle.desktop.results import Chat, History, Line, Side
from wechat_oracle.desktop.view import MESSAGES

if TYPE_CHECKING:
    from PIL.Image import Image

_TIME_LABEL = re.compile(r".{0,20}?\d{1,2}:\d\d(?: [AP]M)?")


class _Sighting(NamedTuple):
    side: Side
    name_strip: Image | None = None


def read_history(hand: Hand, chat: Chat, count: int) -> tuple[History, list[Image | None]]:
    """With each line, the part of its picture that may hold the sender's name."""

    def message_list() -> Element:
        view = hand.look()
        require_chat(view, chat)
        if not (messages := view.main.get(MESSAGES)):
            raise GoneError
        return messages

    scroller = Scroller(hand, message_list, start=DOWN)
    seen: dict[float, _Sighting] = {}
    while True:
        seen = _sightings(hand, scroller) | seen
        # One more than is wanted, so that the oldest has been wholly in view.
        if sum(_is_message(row) for _, row in scroller.rows()) > count or not scroller.move(UP, tries=5):
            break
    message_list()
    scroller.return_to_start()
    lines, strips, label = [], [], ""
    for place, row in scroller.rows():
        if _is_message(row):
            side, strip = seen.get(place, _Sighting("UNKNOWN"))
            name = chat.name if side == "OTHER" and chat.kind == "contact" else ""
            lines.append(Line(side, row.text, name, time_label=label))
            strips.append(strip)
        elif _TIME_LABEL.fullmatch(row.text):
            label = row.text
    return History(chat, lines[-count:], not scroller.certain), strips[-count:]


def _is_message(row: Row) -> bool:
    """Not a time label or a notice. On Windows, pictures and quotes have a class but no id."""
    return row.id == "chat_bubble_item_view" or (row.style.startswith("mmui::") and row.style != "mmui::ChatItemView")


def _sightings(hand: Hand, scroller: Scroller) -> dict[float, _Sighting]:
    window, (area, rows) = hand.look().main.root, scroller.screen
    picture = hand.driver.capture(window, area)
    if picture is None or not scroller.unmoved():
        return {}
    per_unit, background = picture.width / area.width, pixels.background_of(picture)
    scale = per_unit * hand.driver.zoom(window)
    found = {}
    for row in rows:
        if _is_message(row) and area.shows_whole(row.frame):
            top, bottom = ((edge - area.top) * per_unit for edge in (row.frame.top, row.frame.bottom))
            cut = picture.crop((0, top, picture.width, bottom))
            if (side := pixels.side_of(cut, background, scale)) != "UNKNOWN":
                found[scroller.place(row)] = _Sighting(side, pixels.name_strip(cut, scale) if side == "OTHER" else None)
    return found
