"""Borrowing the screen: WeChat comes to the front for a flow, and what was there before comes back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wechat_oracle.desktop.errors import DesktopError, NotReadyError, TakenOverError
from wechat_oracle.desktop.flows.opening import open_chat
from wechat_oracle.desktop.hand import Hand
from wechat_oracle.desktop.states import State

_MAY_CHANGE_IN_FRONT = (State.NO_WINDOW, State.TREE_HIDDEN)


@contextmanager
def visit(hand: Hand, *, unasked: bool = False) -> Iterator[None]:
    """An `unasked` visit also reopens the chat that the owner was in, or their next words would go to ours."""
    driver = hand.driver
    front, was_in_front, theirs = driver.front(), driver.in_front(), None
    try:
        _come_forward(hand)
        theirs = hand.look().chat() if unasked else None
        yield
    except TakenOverError:
        front, theirs = 0, None  # the screen is the owner's again, as it is
        raise
    finally:
        with suppress(DesktopError):
            if theirs and was_in_front:
                open_chat(hand, *theirs)
        with suppress(DesktopError):
            if front and front != driver.front():
                hand.guard()
                driver.give_back(front)


def _come_forward(hand: Hand) -> None:
    try:
        hand.look().main  # noqa: B018
    except NotReadyError as error:
        if error.state not in _MAY_CHANGE_IN_FRONT or not hand.driver.hides_when_behind:
            raise
        hand.driver.activate(None, insist=False)
        hand.wait(lambda: _shows_main(hand))
    view = hand.look()
    if not (state := view.state()).usable:
        raise NotReadyError(state)
    hand.bring_forward(view.main.root)


def _shows_main(hand: Hand) -> bool:
    with suppress(NotReadyError):
        return bool(hand.look().main)
    return False
