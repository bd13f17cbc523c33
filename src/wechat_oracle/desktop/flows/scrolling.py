"""Reading a list that shows only a screenful, by laying its screens edge to edge on one long strip."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wechat_oracle.desktop.drivers.base import Element, Rect
from wechat_oracle.desktop.errors import GoneError
from wechat_oracle.desktop.hand import Hand

Direction = Literal[-1, 1]
UP: Direction = -1
DOWN: Direction = 1

MOVE_SECONDS = 0.5
_PLACEHOLDER = "virtual_cell"
_LEAP_NOTCHES, _MAX_LEAPS = 100, 40
_SLACK = 1.5  # frames are rounded


@dataclass(frozen=True)
class Row:
    id: str
    style: str
    text: str
    frame: Rect
    from_end: int | None  # known where rows that scrolled away leave a placeholder
    element: Element = field(compare=False)

    @property
    def looks(self) -> tuple[str, str, int]:
        return self.id, self.text, round(self.frame.height)


class Screen(NamedTuple):
    frame: Rect
    rows: list[Row]


class Scroller:
    def __init__(self, hand: Hand, find_list: Callable[[], Element], *, start: Direction | None = None) -> None:
        """`find_list` is asked before every read, and raises if this is no longer the right list."""
        self._hand, self._find_list = hand, find_list
        self.certain = True  # that no row was missed or taken twice
        self.broke_off = False  # at screens that would not join
        self._notch = 0.0  # how far one moves the list, once that has been seen
        self._offset = 0.0  # from a height on the screen to one on the strip
        self._strip: dict[float, Row] = {}
        self.screen = self._steady()
        if start:
            self._leap(start)
        self._lay(self.screen)

    def rows(self) -> list[tuple[float, Row]]:
        """All that have been seen, from the top, each with its place on the strip."""
        return sorted(self._strip.items())

    def place(self, row: Row) -> float:
        """Of a row that is on the screen."""
        top = row.frame.top + self._offset
        return next((known for known in self._strip if abs(known - top) <= _SLACK), top)

    def unmoved(self) -> bool:
        return self._read() == self.screen

    def move(self, direction: Direction, tries: int = 3) -> bool:
        """Show more, overlapping what shows now. False at the end, or where the screens will not join."""
        half_a_screen = max(1, int(self.screen.frame.height / 2 / self._notch)) if self._notch else 1
        for notches in [half_a_screen] + [1] * (tries - 1):
            if not (screen := self._turn(direction * notches, self.screen)):
                self.certain &= not self._could_hide_a_move()
                continue
            if self._join(screen, direction, notches):
                return True
            # Too far: come back a notch at a time.
            for _ in range(notches - 1):
                screen = self._turn(-direction, screen) or screen
                if self._join(screen, direction, 0):
                    return True
            self.certain, self.broke_off = False, True
            break
        return False

    def reread(self, below: float) -> None:
        """After a click that changed the rows from this place down."""
        self.screen = self._changed(self.screen, seconds=2) or self.screen
        self._strip = {place: row for place, row in self._strip.items() if place < below}
        self._lay(self.screen)

    def reveal(self, place: float) -> Row:
        """Scroll until the row at this place is wholly in view."""
        while True:
            for row in self.screen.rows:
                if self.place(row) == place and self.screen.frame.shows_whole(row.frame):
                    return row
            if not self.move(UP if place - self._offset < self.screen.frame.top else DOWN):
                raise GoneError

    def return_to_start(self) -> None:
        """Without waiting to see it. The list is not read again afterwards."""
        if self._offset and self._notch:
            notches = int(abs(self._offset) / self._notch) + 2
            self._hand.scroll(self.screen.frame.centre, -notches if self._offset > 0 else notches)

    def _leap(self, direction: Direction) -> None:
        unchanged = 0
        for _ in range(_MAX_LEAPS):
            # Leaps differ in length, or one across rows that are all alike could look like none.
            screen = self._turn(direction * (_LEAP_NOTCHES + unchanged), self.screen)
            self.screen, unchanged = screen or self.screen, 0 if screen else unchanged + 1
            if unchanged == 3:
                return
        self.certain = False

    def _turn(self, notches: int, before: Screen) -> Screen | None:
        self._hand.scroll(before.frame.centre, notches)
        return self._changed(before, MOVE_SECONDS)

    def _changed(self, before: Screen, seconds: float) -> Screen | None:
        def differs() -> bool:
            return _layout(self._read()) != _layout(before)

        # The last look raises if the list has gone, which must not pass for its end.
        return self._steady() if self._hand.wait(differs, seconds) or differs() else None

    def _steady(self) -> Screen:
        if not (screen := self._hand.wait_steady(self._read)):
            raise GoneError
        return screen

    def _read(self) -> Screen:
        listing = self._find_list()
        frame, children = listing.frame(), listing.children()
        counted = any(child.id == _PLACEHOLDER for child in children)
        rows = [
            Row(child.id, child.style, child.name(), at, len(children) - index if counted else None, child)
            for index, child in enumerate(children)
            if child.id != _PLACEHOLDER and frame.shows(at := child.frame())
        ]
        return Screen(frame, sorted(rows, key=lambda row: row.frame.top))

    def _join(self, screen: Screen, direction: Direction, notches: int) -> bool:
        """Find how far the list moved. Where rows repeat, several distances fit."""
        fits = {
            shift: old.from_end is not None and old.from_end == new.from_end
            for old in self.screen.rows
            for new in screen.rows
            if old.looks == new.looks and _agree(self.screen.rows, screen.rows, shift := old.frame.top - new.frame.top)
            if shift * direction >= 0
        }
        if not fits:
            return False

        def evidence(shift: float) -> tuple[bool, bool]:
            return fits[shift], bool(shift) and abs(abs(shift) - notches * self._notch) <= _SLACK

        shift = max(fits, key=lambda shift: (evidence(shift), bool(shift), -abs(shift)))  # else the longest overlap
        if len(fits) > 1 and not any(evidence(shift)):
            self.certain = False
        elif notches:
            self._notch = max(self._notch, abs(shift) / notches)
        self._offset += shift
        self.screen = screen
        self._lay(screen)
        return True

    def _lay(self, screen: Screen) -> None:
        self._strip.update({self.place(row): row for row in screen.rows})

    def _could_hide_a_move(self) -> bool:
        rows = self.screen.rows
        return len(rows) > 2 and rows[0].from_end is None and _repeats(rows)


def _layout(screen: Screen) -> list[tuple[object, ...]]:
    return [(row.looks, row.frame.top, row.from_end) for row in screen.rows]


def _repeats(rows: list[Row]) -> bool:
    """Whether the screen would look the same from somewhere else."""
    looks = [row.looks for row in rows]
    return any(looks[step:] == looks[:-step] for step in range(1, len(looks) // 2 + 1))


def _agree(old: list[Row], new: list[Row], shift: float) -> bool:
    """Whether, after this move, each new row that lies among the old ones is one of them."""
    top, bottom = old[0].frame.top, old[-1].frame.bottom
    return all(
        any(row.looks == other.looks and abs(row.frame.top + shift - other.frame.top) <= _SLACK for other in old)
        for row in new
        if row.frame.bottom + shift > top + _SLACK and row.frame.top + shift < bottom - _SLACK
    )
