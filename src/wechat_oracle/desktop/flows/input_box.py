"""One chat's input box. Before each change, the chat is confirmed and the box must hold only what we put there."""

from collections.abc import Callable
from contextlib import suppress

from wechat_oracle.desktop.drivers.base import Element
from wechat_oracle.desktop.errors import DesktopError, GoneError, NotNowError
from wechat_oracle.desktop.flows.opening import require_chat
from wechat_oracle.desktop.hand import Hand, unspaced
from wechat_oracle.desktop.leftovers import Leftovers
from wechat_oracle.desktop.results import Chat, Sent
from wechat_oracle.desktop.view import INPUT_BOX, MENTIONS, SEARCH_RESULTS, SIDEBAR_ROW, View

SEND_SECONDS = 6


class InputBox:
    def __init__(self, hand: Hand, chat: Chat, leftovers: Leftovers) -> None:
        self._hand, self._chat, self._leftovers = hand, chat, leftovers
        self.text = ""  # what it should hold now
        self._written = ""
        self._was_filled = True  # otherwise an empty box proves nothing

    def empty(self) -> None:
        """Of what we left in it. Anything else is the owner's."""
        self._hand.wait(lambda: self._hand.look().main.get(INPUT_BOX))
        held = self._read(self._hand.look())
        if held not in self._leftovers:
            raise NotNowError("The chat's input box holds a draft. Send or clear it.")
        self.text = held
        if held:
            self.write("")

    def write(self, text: str) -> None:
        def set_value(window: Element, box: Element) -> None:
            self._hand.guard(window)
            self._written = text
            box.set_value(text)

        if not self.change(set_value, text):
            raise NotNowError("WeChat's input box did not take the text. Try again.")

    def change(self, act: Callable[[Element, Element], None], to: str, *or_else: str, typed: bool = False) -> bool:
        """Act on the window and the box, and say whether it then holds `to`. `or_else` is ours too, if it appears."""
        self._leftovers.note(self.text, to, *or_else)
        self._hand.settle()
        view = self._hand.look()
        if typed:
            _require_focus(_box(view))
        act(view.main.root, self._confirmed(view))
        if self._hand.wait(lambda: unspaced(self._read(self._hand.look())) == unspaced(to)):
            self.text = to
            return True
        return False

    def focus(self) -> None:
        def has_focus() -> bool:
            return _box(self._hand.look()).has_focus()

        if has_focus():
            return
        self._hand.guard()
        _box(self._hand.look()).focus()
        if not self._hand.wait(has_focus, 0.5):
            self._hand.click(_box(self._hand.look()))
            self._hand.wait(has_focus)

    def check(self) -> View:
        """That Enter would send our text, and to this chat."""
        self._hand.settle()
        view = self._hand.look()
        if view.anywhere(SEARCH_RESULTS) or view.anywhere(MENTIONS):
            raise NotNowError("A popup is open in WeChat.")
        if any(row.id != SIDEBAR_ROW + self._chat.name and row.is_selected() for row in view.sidebar_rows()):
            raise NotNowError("WeChat is turning to another chat.")
        _require_focus(self._confirmed(view))
        self._hand.guard(view.main.root)
        return view

    def submit(self) -> None:
        hand, view = self._hand, self.check()
        button = view.main.one("button", "send_button") if hand.driver.sends_by_button else None
        point = hand.aim(button) if button else None
        _require_focus(_box(view))
        self._confirmed(view)
        if point:
            hand.click_at(point, view.main.root)
        else:
            hand.press("enter", view.main.root)

    def leave_to(self, fill_and_submit: Callable[[], bool], text: str) -> None:
        """For a library that does both in one call, and says whether it got to the end."""
        self._leftovers.note(text)
        self._was_filled = fill_and_submit()
        self.text = text

    def outcome(self) -> Sent:
        """Only watches: from here on, nothing may lead to a second try."""
        empty_reads, kept_throughout = 0, True
        for _ in self._hand.polls(SEND_SECONDS):
            try:
                held = unspaced(self._read(self._hand.look()))
            except DesktopError:
                held = None
            empty_reads = empty_reads + 1 if held == "" and self._was_filled else 0
            kept_throughout &= held == unspaced(self.text)
            if empty_reads == 2:
                self._leftovers.clear()
                return Sent("sent")
        if kept_throughout and self.withdraw():
            return Sent("not_sent", "WeChat did not send the text. In its settings, make Enter the key that sends.")
        return Sent("unconfirmed", "The window changed or froze as the message was sent. Look before sending it again.")

    def withdraw(self) -> bool:
        """Take our text out again, if that is safe."""
        with suppress(DesktopError):
            view = self._hand.look()
            if view.chat() == self._chat:
                self.empty()
                self._leftovers.clear()
                return True
            if self._written and unspaced((box := _box(view)).value()) == unspaced(self._written):
                self._hand.fill(box, "")  # the chat changed in the instant before the write
        return False

    def _confirmed(self, view: View) -> Element:
        if unspaced(self._read(view)) != unspaced(self.text):
            raise NotNowError("The text in WeChat's input box was changed by someone else.")
        return _box(view)

    def _read(self, view: View) -> str:
        """Every chat shares the box, so the title is read on both sides."""
        require_chat(view, self._chat)
        held = _box(view).value()
        require_chat(view, self._chat)
        return held


def _require_focus(box: Element) -> None:
    if not box.has_focus():
        raise NotNowError("WeChat's input box does not have the keyboard.")


def _box(view: View) -> Element:
    if not (box := view.main.get(INPUT_BOX)):
        raise GoneError
    return box
