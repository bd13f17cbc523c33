"""A real @-mention, which notifies the member. It can only be made by picking them from WeChat's popup."""

import re
from functools import partial

from wechat_oracle.desktop.drivers.base import Element, Point, Rect, Typist
from wechat_oracle.desktop.errors import GoneError
from wechat_oracle.desktop.flows.input_box import InputBox
from wechat_oracle.desktop.hand import Hand
from wechat_oracle.desktop.view import MENTIONS

TOKEN = "\ufffc"  # how the box reports a mention
POPUP_SECONDS = 1.5
# A space or an emoji breaks the popup's filter.
_TYPABLE = re.compile(r"[^\s\x00-\x1f\u200d\u2190-\u2bff\ufe0f\U00010000-\U0010ffff]{0,12}")


def write_with_mention(hand: Hand, box: InputBox, member: str, body: str) -> bool:
    """On any doubt the box is left empty and the answer is False."""
    typist = hand.driver
    if not isinstance(typist, Typist) or member in hand.labels["everyone"]:
        return False
    box.focus()
    try:
        if _type_name(hand, typist, box, member) and _pick(hand, box, member) and _paste(hand, typist, box, body):
            return True
    except GoneError:
        pass
    box.empty()
    return False


def _type_name(hand: Hand, typist: Typist, box: InputBox, member: str) -> bool:
    def type_one(character: str, window: Element, _: Element) -> None:
        with hand.acting(window=window):
            typist.type_character(character)

    return all(
        box.change(partial(type_one, character), box.text + character, typed=True)
        and hand.wait(lambda: hand.look().anywhere(MENTIONS), POPUP_SECONDS)
        for character in "@" + _TYPABLE.findall(member)[0]
    )


def _pick(hand: Hand, box: InputBox, member: str) -> bool:
    """Never by Enter, which takes whoever is highlighted, or sends the fragment if the popup has gone."""

    def the_one() -> Element | None:
        if not (popup := hand.look().anywhere(MENTIONS)):
            return None
        items = [item for item in popup.children() if item.name() == member]
        return items[0] if len(items) == 1 and popup.frame().shows_whole(items[0].frame()) else None

    def where() -> Rect | None:
        return item.frame() if (item := the_one()) else None

    def click(point: Point, window: Element, _: Element) -> None:
        hand.click_at(point, window)

    if not hand.wait_steady(where, POPUP_SECONDS) or not (item := the_one()):
        return False
    return box.change(partial(click, hand.aim(item)), TOKEN) and bool(
        hand.wait(lambda: not hand.look().anywhere(MENTIONS), POPUP_SECONDS)
    )


def _paste(hand: Hand, typist: Typist, box: InputBox, body: str) -> bool:
    """Setting the value would destroy the token."""

    def paste(window: Element, _: Element) -> None:
        with hand.acting(window=window):
            typist.paste()

    with typist.lend_clipboard(body) as owners:
        if owners is None:
            return False
        # An input method may turn Ctrl+V into a `v`. A frozen WeChat may paste when the owner's clipboard is back.
        return box.change(paste, TOKEN + body, TOKEN + "v", TOKEN + (owners or TOKEN), typed=True)
