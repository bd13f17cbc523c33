"""The computer: a process that can die between any two steps, and a disk that fills."""

import asyncio
import math
import sqlite3
from contextlib import suppress
from functools import partial

from .clock import Loop


class Killed(BaseException):
    """Raised by whatever a dead process tries to do, so that none of its tidying up has any effect."""


class Machine:
    def __init__(self, clock, chance):
        self.alive = False
        self.steps_left = math.inf  # until the process is killed
        self.refused_writes = 0  # as a share of all. A disk that is nearly full takes some
        self.connect = partial(sqlite3.connect, factory=partial(_Connection, self))
        self._clock, self._chance = clock, chance

    def run(self, main):
        """Until the process is killed."""
        self._loop, self.alive = Loop(self._clock, self._chance), True
        self._loop.set_exception_handler(lambda *_: None)  # about the tasks that die with it
        task = self._loop.create_task(main())
        task.add_done_callback(lambda _: self.kill())
        with suppress(Killed):
            self._loop.run_forever()
        if task.done() and not task.cancelled() and isinstance(task.exception(), Exception):
            raise task.exception()
        self._loop.run_until_complete(self._bury())
        self._loop.close()

    def kill(self):
        if self.alive:
            self.alive, self.steps_left = False, math.inf
            self._loop.stop()

    def step(self):
        """A point at which the process may die."""
        self.steps_left -= 1
        if self.steps_left <= 0:
            self.kill()
        if not self.alive:
            raise Killed

    def refuses_write(self):
        return self.refused_writes and self._chance.random() < self.refused_writes

    async def _bury(self):
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.sleep(0)
        await self._loop.shutdown_asyncgens()


class _Connection(sqlite3.Connection):
    def __init__(self, machine, *arguments, **options):
        super().__init__(*arguments, **options)
        self._machine, self._changes = machine, 0

    def execute(self, sql, parameters=()):
        self._machine.step()
        if sql.startswith("BEGIN"):
            self._changes = self.total_changes
        return super().execute("PRAGMA synchronous = OFF" if sql.startswith("PRAGMA sync") else sql, parameters)

    def __exit__(self, failure, *details):
        """With a write-ahead log, it is the commit that finds the disk full."""
        try:
            self._machine.step()
            if not failure and self.total_changes > self._changes and self._machine.refuses_write():
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode = sqlite3.SQLITE_FULL
                raise error
        except BaseException:
            self.rollback()
            raise
        super().__exit__(failure, *details)
        self._machine.step()
