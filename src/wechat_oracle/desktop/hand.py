"""All input to the window passes here, and stops as soon as the owner or another app has the machine."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import dist, inf

from wechat_oracle.desktop.drivers.base import Driver, Element, Key, Point
from wechat_oracle.desktop.errors import GoneError, InUseError, NotNowError, NotReadyError, TakenOverError
from wechat_oracle.desktop.labels import Labels
from wechat_oracle.desktop.states import State
from wechat_oracle.desktop.view import View

POLL_SECONDS = 0.05
PATIENCE_SECONDS = 3
ECHO_SECONDS = 0.15  # the system counts our input like the owner's, and may do so this late
DOUBLE_CLICK_SECONDS, SAME_SPOT = 0.6, 5


def now() -> float:
    return time.monotonic()


class Trail:
    """Our own last input. It outlives a flow, or the next would take it for the owner's."""

    input_at = clicked_at = -inf
    clicked: Point = (inf, inf)


class Hand:
    def __init__(self, driver: Driver, labels: Labels, trail: Trail, idle_seconds: float, deadline: float) -> None:
        """With `idle_seconds` 0 the owner asked for this themselves, so their input is no reason to stop."""
        self.driver, self.labels = driver, labels
        self._trail, self._yields, self._deadline = trail, idle_seconds > 0, deadline
        self._pointer = driver.pointer()
        self._quiet_since = now() - driver.idle_seconds()
        if self._yields and self._quiet_since > max(now() - idle_seconds, trail.input_at + ECHO_SECONDS):
            raise InUseError("The keyboard or mouse is in use. Replies go once it has been still for a moment.")

    def look(self) -> View:
        """The tree is rebuilt now and then, so a look that meets a removed element starts again."""
        for _ in range(3):
            with suppress(GoneError):
                return View(self.driver.windows(), self.labels)
        raise GoneError

    def polls(self, seconds: float) -> Iterator[None]:
        """At once, and then every moment until the time is up."""
        end = now() + seconds
        yield
        while now() < end:
            time.sleep(POLL_SECONDS)
            yield

    def wait[T](self, find: Callable[[], T | None], seconds: float = PATIENCE_SECONDS) -> T | None:
        for _ in self.polls(seconds):
            self.mind_the_owner()
            with suppress(GoneError):
                if found := find():
                    return found
        return None

    def wait_steady[T](self, read: Callable[[], T | None], seconds: float = PATIENCE_SECONDS) -> T | None:
        """For something that may still be moving: the same, twice running."""
        last: T | None = None

        def unchanged() -> T | None:
            nonlocal last
            before, last = last, read()
            return last if last == before else None

        return self.wait(unchanged, seconds)

    def mind_the_owner(self) -> None:
        if now() > self._deadline:
            raise NotReadyError(State.FROZEN)
        if self._yields and now() > (ours_until := self._trail.input_at + ECHO_SECONDS):
            moved = dist(self.driver.pointer(), self._pointer) > SAME_SPOT
            if moved or now() - self.driver.idle_seconds() > max(ours_until, self._quiet_since + ECHO_SECONDS):
                self._trail.input_at = -inf
                raise TakenOverError("The keyboard or mouse came into use.")

    def settle(self) -> None:
        """Wait until the owner's input can be told from ours."""
        if self._yields:
            self.wait(lambda: now() > self._trail.input_at + ECHO_SECONDS)

    def guard(self, window: Element | None = None) -> None:
        if not self.driver.in_front(window):
            raise TakenOverError("Another window came in front of WeChat's.")
        self.mind_the_owner()

    def bring_forward(self, window: Element | None) -> None:
        for insist, seconds in ((False, 1), (True, 5)):
            self.mind_the_owner()
            self.driver.activate(window, insist=insist)
            if self.wait(lambda: self.driver.in_front(window), seconds):
                return
        raise NotNowError("WeChat's window would not come to the front. Close any dialog that it shows.")

    @contextmanager
    def acting(self, point: Point | None = None, window: Element | None = None) -> Iterator[None]:
        """Around any input. `point` is where it leaves the pointer."""
        self.guard(window)
        try:
            yield
        finally:
            self._trail.input_at, self._pointer = now(), point or self._pointer

    def aim(self, element: Element) -> Point:
        """Where a click would reach the element, as it lies now."""
        trail = self._trail
        if dist(element.frame().centre, trail.clicked) <= SAME_SPOT:  # a double click detaches a chat
            self.wait(lambda: now() > trail.clicked_at + DOUBLE_CLICK_SECONDS)
        if (frame := element.frame()).empty:
            raise GoneError
        return self._reachable(frame.centre)

    def click(self, element: Element) -> None:
        self.click_at(self.aim(element))

    def click_at(self, point: Point, window: Element | None = None) -> None:
        with self.acting(point, window):
            self.driver.click(point)
            self._trail.clicked, self._trail.clicked_at = point, now()

    def scroll(self, point: Point, notches: int) -> None:
        with self.acting(self._reachable(point)):
            self.driver.scroll(point, notches)

    def press(self, key: Key, window: Element | None = None) -> None:
        with self.acting(window=window):
            self.driver.press(key)

    def fill(self, field: Element, text: str) -> bool:
        self.guard()
        field.set_value(text)
        return bool(self.wait(lambda: unspaced(field.value()) == unspaced(text)))

    def accept_pointer(self) -> None:
        """After input that another library made."""
        self._pointer = self.driver.pointer()

    def _reachable(self, point: Point) -> Point:
        if not self.driver.owns(point):
            raise NotNowError("Another window covers WeChat's, or part of it is off the screen. Move it.")
        return point


def unspaced(text: str) -> str:
    """For comparing: a field gives line breaks and spaces back in its own way."""
    return "".join(text.split())
