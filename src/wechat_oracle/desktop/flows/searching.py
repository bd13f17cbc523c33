"""The search box and its results. Enter is never pressed here: it would open a web search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from wechat_oracle.desktop.drivers.base import Element
from wechat_oracle.desktop.errors import DesktopError, GoneError, NotNowError, TakenOverError
from wechat_oracle.desktop.flows.scrolling import DOWN, Row, Scroller
from wechat_oracle.desktop.hand import Hand
from wechat_oracle.desktop.view import SEARCH_RESULTS, SEARCH_ROW

RESULTS_SECONDS, LINGER_SECONDS = 4, 1.5
MAX_STEPS = 80

Section = Literal["contacts_section", "groups_section", "mixed_section"]
_SECTIONS: tuple[Section, ...] = ("contacts_section", "groups_section", "mixed_section")


class Result(NamedTuple):
    section: Section
    name: str
    place: float


@contextmanager
def search(hand: Hand, query: str, is_awaited: Callable[[str], bool]) -> Iterator[Results]:
    """Results come in parts, so without a row that `is_awaited` the full time is waited out."""
    if not (box := hand.look().main.leftmost("edit", "search_box")):
        raise DesktopError("Cannot find WeChat's search box. If its name is new, add it to labels.toml.")

    try:
        hand.click(box)
        if not hand.fill(box, query):
            raise NotNowError("WeChat's search box did not take the text. Try again.")
        _await_results(hand, is_awaited)
        yield Results(hand)
    except TakenOverError:
        raise
    except DesktopError:
        with suppress(DesktopError):
            close_search(hand)
        raise


def _await_results(hand: Hand, is_awaited: Callable[[str], bool]) -> None:
    def names() -> list[str]:
        shown = [row.name() for row in _results(hand).children()]
        return shown if hand.labels["placeholder_section"].isdisjoint(shown) else []

    # The popup opens on the last query's results, and those may hold the awaited row too.
    first = hand.wait(lambda: _results(hand) and [names()], RESULTS_SECONDS)
    hand.wait(lambda: [names()] != first, LINGER_SECONDS)
    if not hand.wait(lambda: any(map(is_awaited, names())), RESULTS_SECONDS) and not names():
        raise NotNowError("WeChat's search gave no results in time. Try again.")


def close_search(hand: Hand) -> None:
    if hand.look().anywhere(SEARCH_RESULTS):  # with no popup, Esc hides WeChat in the tray
        hand.press("escape")
        hand.wait(lambda: not hand.look().anywhere(SEARCH_RESULTS))


class Results:
    def __init__(self, hand: Hand) -> None:
        self._hand, self._list = hand, Scroller(hand, lambda: _results(hand))

    def chats(self) -> list[Result]:
        """From the whole list, with its sections of chats unfolded."""
        expands = tuple(self._hand.labels["expand_row"])
        unfolded: set[float] = set()
        for _ in range(MAX_STEPS):
            folds = [
                place
                for section, place, row in self._sectioned()
                if section and not row.id and row.text.startswith(expands) and place not in unfolded
            ]
            if folds:
                unfolded.add(folds[0])
                self.click(folds[0])
                self._list.reread(below=folds[0])
            elif not self._show_more():
                break
        return [
            Result(section, row.text, place)
            for section, place, row in self._sectioned()
            if section and row.id.startswith(SEARCH_ROW)
        ]

    @property
    def all_seen(self) -> bool:
        """Not so if the results changed as they were read."""
        return not self._list.broke_off

    def find(self, is_wanted: Callable[[str], bool]) -> float | None:
        for _ in range(MAX_STEPS):
            if places := [place for place, row in self._list.rows() if is_wanted(row.text)]:
                return places[0]
            if not self._show_more():
                break
        return None

    def click(self, place: float) -> None:
        point = self._hand.aim(self._list.reveal(place).element)
        if not self._list.unmoved():
            raise GoneError
        self._hand.click_at(point)

    def _show_more(self) -> bool:
        frame, rows = self._list.screen
        has_room_left = not rows or rows[-1].frame.bottom + rows[-1].frame.height <= frame.bottom
        return not has_room_left and self._list.move(DOWN)

    def _sectioned(self) -> Iterator[tuple[Section | None, float, Row]]:
        """A row belongs to the header above it. Any other row without an id ends the section."""
        section = None
        for place, row in self._list.rows():
            yield section, place, row
            if not row.id:
                section = next((key for key in _SECTIONS if row.text in self._hand.labels[key]), None)


def _results(hand: Hand) -> Element:
    if not (results := hand.look().anywhere(SEARCH_RESULTS)):
        raise GoneError
    return results
