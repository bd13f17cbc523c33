"""Time that passes only when there is nothing else to do, and an event loop that lives by it."""

import asyncio
import heapq
import itertools
import math
import selectors
from datetime import datetime

START = 1_778_810_400


class Clock:
    def __init__(self):
        self.now = float(START)  # the true time, which dates WeChat's messages
        self.error = 0.0  # of the machine's clock
        self.uptime = 0.0
        self.stirred_at = self.now
        self._agenda = []
        self._order = itertools.count()

    def time(self):
        return self.now + self.error

    def monotonic(self):
        return self.uptime

    def datetime(self):
        """A `datetime` class whose `now` reads this clock."""
        return type(
            "datetime", (datetime,), {"now": staticmethod(lambda zone: datetime.fromtimestamp(self.time(), zone))}
        )

    def after(self, seconds, action, *arguments):
        heapq.heappush(self._agenda, (self.now + seconds, next(self._order), action, arguments))

    def wait(self, seconds):
        """Let time pass, but no further than the next thing that happens."""
        due = self._agenda[0][0] if self._agenda else math.inf
        step = max(0, min(seconds, due - self.now))
        self.now, self.uptime = self.now + step, self.uptime + step
        if step < seconds:
            _, _, action, arguments = heapq.heappop(self._agenda)
            self.stirred_at = self.now
            action(*arguments)

    def block(self, seconds):
        """The world goes on, and the process does not."""
        over = []
        self.after(seconds, over.append, True)
        while not over:
            self.wait(math.inf)

    def suspend(self, seconds):
        """The machine sleeps, and its timers with it."""
        uptime = self.uptime
        self.block(seconds)
        self.uptime = uptime


class Loop(asyncio.SelectorEventLoop):
    """Runs a thread's work inline, at a random moment, so that every order of threads gets its turn."""

    def __init__(self, clock, chance):
        super().__init__(_Selector(self._idle))
        self._clock, self._chance = clock, chance
        self._threads = 0

    def time(self):
        return self._clock.uptime

    def run_in_executor(self, _executor, work, *arguments):
        future = self.create_future()

        def run():  # even if nobody waits any more, as a thread would
            try:
                ending = future.set_result, work(*arguments)
            except BaseException as error:
                ending = future.set_exception, error
            self.call_later(self._moment(), end, *ending)

        def end(settle, value):
            self._threads -= 1
            if not future.done():
                settle(value)

        self._threads += 1
        self.call_later(self._moment(), run)
        return future

    def _moment(self):
        return self._chance.random() ** 8 / 5

    def _idle(self, seconds):
        """The longer nothing has happened, the later timers fire. So a quiet day costs a dozen polls, not 28,800."""
        if seconds != 0:
            quiet = 0 if self._threads else self._clock.now - self._clock.stirred_at
            self._clock.wait(math.inf if seconds is None else max(seconds + 1e-6, quiet))


class _Selector(selectors.SelectSelector):
    def __init__(self, idle):
        super().__init__()
        self._idle = idle

    def select(self, timeout=None):
        self._idle(timeout)
        return []
