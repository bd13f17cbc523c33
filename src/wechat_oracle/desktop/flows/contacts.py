"""Sending a friend request. Every setting is read back, and one that did not take stops the request."""

from collections.abc import Callable
from contextlib import suppress

from wechat_oracle.desktop.drivers.base import Element, Role
from wechat_oracle.desktop.errors import DesktopError, GoneError, TakenOverError, stage
from wechat_oracle.desktop.flows.opening import show_chats
from wechat_oracle.desktop.flows.searching import search
from wechat_oracle.desktop.hand import Hand, unspaced
from wechat_oracle.desktop.results import FriendRequest
from wechat_oracle.desktop.view import Tree

WINDOW_SECONDS, LOOK_UP_SECONDS = 5, 8
SAME_LINE = 6  # points


def add_contact(hand: Hand, request: FriendRequest, commit: Callable[[], None]) -> None:
    with stage("search_wechat_id"):
        _look_up(hand, request.wechat_id)
    with stage("add_contacts_window"):
        if not hand.wait(lambda: _card(hand), WINDOW_SECONDS):
            raise DesktopError("WeChat's Add Contacts window did not open. The account may be a contact already.")
    with stage("click_add_to_contacts_button"):
        hand.click(_add_button(hand))
    with stage("send_friend_request_window"):
        if not (form := hand.wait(lambda: _form(hand), WINDOW_SECONDS)):
            raise DesktopError("WeChat's request window did not open. Look whether it added the contact at once.")
    with stage("confirm_request"):
        try:
            hand.bring_forward(form.root)
            _fill_in(hand, request)
        except TakenOverError:
            raise
        except DesktopError:
            with suppress(DesktopError):
                hand.click(_field(hand, "button", "cancel_button"))
            raise
    with stage("click_ok_button"):
        point = hand.aim(_field(hand, "button", "confirm_button"))
        commit()
        hand.click_at(point, form.root)
        if not hand.wait(lambda: not _form(hand), WINDOW_SECONDS):
            raise DesktopError("The request window stayed open. Look at it before trying again.")


def _look_up(hand: Hand, wechat_id: str) -> None:
    def is_card(text: str) -> bool:
        """One that still names an earlier query is not."""
        rests = (text.removeprefix(words) for words in hand.labels["look_up_card"] if text.startswith(words))
        return any(rest.strip(" :：\n") in ("", wechat_id) for rest in rests)

    if _form(hand):
        raise DesktopError("A friend request is already open in WeChat. Send or cancel it.")
    show_chats(hand)
    before = _card_text(hand)
    with search(hand, wechat_id, is_card) as results:
        if (place := results.find(is_card)) is None:
            raise DesktopError(f"WeChat does not offer to look up '{wechat_id}'. Check the ID.")
        results.click(place)
    # A window that was left open shows the last person until the next arrives.
    if before and wechat_id not in before and not hand.wait(lambda: _card_text(hand) != before, LOOK_UP_SECONDS):
        raise DesktopError("WeChat's Add Contacts window still shows an earlier search. Close it and try again.")


def _add_button(hand: Hand) -> Element:
    def button() -> Element | None:
        card = _card(hand)
        if card and any(words in text for text in _card_text(hand) for words in hand.labels["no_such_account"]):
            with stage("account_not_found"):
                raise DesktopError("WeChat knows no account with this ID. Check it.")
        return (card.get("add_friend_button") or card.one("button", "add_button")) if card else None

    if not (found := hand.wait(button, LOOK_UP_SECONDS)):
        raise DesktopError("WeChat offers no Add to Contacts button. The account is unknown, or a contact already.")
    return found


def _fill_in(hand: Hand, request: FriendRequest) -> None:
    texts = {"request_message": request.message, "request_remark": request.remark}
    for label, text in texts.items():
        if text is not None and not hand.fill(_field(hand, "edit", label), text):
            raise _did_not_take(label)
    if request.chats_only:
        _choose_privacy(hand, "privacy_chats_only", shows_switches=False)
    else:
        _choose_privacy(hand, "privacy_all", shows_switches=True)
        _switch(hand, "hide_my_posts", on=request.hide_my_posts)
        _switch(hand, "hide_their_posts", on=request.hide_their_posts)
    for label, text in texts.items():
        if text is not None and unspaced(_field(hand, "edit", label).value()) != unspaced(text):
            raise _did_not_take(label)


def _choose_privacy(hand: Hand, label: str, *, shows_switches: bool) -> None:
    """Its button may not say whether it is on. The switches for Moments show under only one of the choices."""
    hand.click(_option(hand, label))

    def taken() -> bool:
        switches = [box for box in _open_form(hand).all("checkbox", "hide_my_posts") if not box.frame().empty]
        return _option(hand, label).is_checked() or bool(switches) == shows_switches

    if not hand.wait(taken):
        raise _did_not_take(label)


def _option(hand: Hand, label: str) -> Element:
    """The button of that name, or the nearest one to the left of the words."""
    form = _open_form(hand)
    if button := form.one("button", label):
        return button
    words, reach = _field(hand, "text", label).frame(), SAME_LINE * hand.driver.zoom(form.root)
    beside = [
        (frame.left, button)
        for button in form.all("button")
        if (frame := button.frame()).left < words.left and abs(frame.centre[1] - words.centre[1]) <= reach
    ]
    if not beside:
        raise _did_not_take(label)
    return max(beside, key=lambda pair: pair[0])[1]


def _switch(hand: Hand, label: str, *, on: bool) -> None:
    if (box := _field(hand, "checkbox", label)).is_checked() != on:
        hand.click(box)
        if not hand.wait(lambda: _field(hand, "checkbox", label).is_checked() == on):
            raise _did_not_take(label)


def _field(hand: Hand, role: Role, label: str) -> Element:
    if not (found := _open_form(hand).one(role, label)):
        raise DesktopError(f"The request window has no `{label}`, so nothing was sent. Add its name to labels.toml.")
    return found


def _did_not_take(label: str) -> DesktopError:
    return DesktopError(f"WeChat did not take the setting `{label}`, so nothing was sent. Try again.")


def _card(hand: Hand) -> Tree | None:
    return hand.look().window("add_window", "mmui::AddFriendWindow")


def _card_text(hand: Hand) -> list[str]:
    return [text.name() for text in card.all("text")] if (card := _card(hand)) else []


def _form(hand: Hand) -> Tree | None:
    return hand.look().window("request_window", "mmui::VerifyFriendWindow")


def _open_form(hand: Hand) -> Tree:
    if not (form := _form(hand)):
        raise GoneError
    return form
