"""The operating system: a clock that moves only when it is used, the keyboard, the pointer and the clipboard."""

import heapq
from itertools import count

CALL_SECONDS = 0.0005
WECHAT, OTHER_APP = 4100, 7700  # process ids

_order = count()


class Crash(BaseException):
    """Our process was killed. Every later call raises this too, so that no clean-up can run."""


class Machine:
    def __init__(self, system):
        self.system = system
        self.now, self.calls = 1000.0, 0
        self.front = OTHER_APP
        self.last_input, self.pointer = 0.0, (5, 5)
        self.locked = self.dead = False
        self.trusted = self.may_capture = True
        self.cover = None  # the frame of another app's window that stays on top
        self.clipboard, self.clipboard_version = {13: "主人复制的\0".encode("utf-16-le"), 8: b"a picture"}, 1
        self.inputs = []  # everything that we posted
        self.reached = []  # each write, click and key, with the number of its call
        self.strays = []  # what of that reached another app
        self.frozen_until = 0.0
        self.lag = 0.03  # before WeChat acts on an input
        self._due, self._traps, self._countdown = [], {}, None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.catch_up()

    def call(self):
        """Every call into the system passes here."""
        self.calls += 1
        self.now += CALL_SECONDS
        if self._countdown and self.calls >= self._countdown[0]:
            (_, action), self._countdown = self._countdown, None
            action()
        if self.dead:
            raise Crash
        if self._due and self._due[0][0] <= self.now:
            self.catch_up()

    def later(self, seconds, action):
        """WeChat's own event queue, which stands still while it is frozen."""
        heapq.heappush(self._due, (self.now + seconds, next(_order), action))

    def catch_up(self):
        while self._due and self._due[0][0] <= self.now and not self.frozen:
            heapq.heappop(self._due)[2]()
            self.changed()

    @property
    def frozen(self):
        return self.now < self.frozen_until

    def changed(self):
        raise NotImplementedError

    # Interference

    def after_calls(self, calls, action):
        self._countdown = (self.calls + calls, action)

    def before(self, moment, action):
        """Once, as we are about to `write`, `click`, `scroll`, `paste`, type a character, or send with `enter`."""
        self._traps[moment] = action

    def stand_down(self):
        self._traps, self._countdown = {}, None

    def reach(self, moment):
        if action := self._traps.pop(moment, None):
            action()
        self.call()
        self.reached.append((self.calls, moment))

    def freeze(self, seconds=30):
        self.frozen_until = self.now + seconds

    def crash(self):
        self.dead = True

    def owner_moves_the_mouse(self):
        self.last_input, self.pointer = self.now, (self.pointer[0] + 40, self.pointer[1] + 25)

    def owner_types(self):
        self.last_input = self.now

    def another_app_comes_up(self):
        self.front = OTHER_APP
        self.changed()

    def owner_at(self, point):
        x, y = point
        covered = self.cover and self.cover[0] <= x < self.cover[2] and self.cover[1] <= y < self.cover[3]
        return OTHER_APP if covered else self.front

    def post(self, what, action, point=None):
        """Our input. It resets the idle time as anyone's does, and goes to whoever is in front."""
        self.inputs.append(what)
        self.last_input, self.pointer = self.now, point or self.pointer
        if (self.owner_at(point) if point else self.front) == WECHAT and not self.locked:
            self.later(self.lag, action)
        else:
            self.strays.append(what)
